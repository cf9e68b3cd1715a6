"""Starts GNU Radio's own programs so that they see our blocks, however those were installed."""

import os
import shutil
import sys
from pathlib import Path
from typing import NoReturn

from ..core.errors import InputError

BLOCK_DEFINITIONS = Path(__file__).parents[1] / "grc"  # In a checkout, ./run sets the path.


def launch(program: str, words: list[str]) -> NoReturn:
    script = shutil.which(program, path=f"{sys.prefix}/bin{os.pathsep}{os.environ.get('PATH', '')}")
    if script is None:
        raise InputError(f"{program} is not installed; it comes with gnuradio or gnuradio-grc")
    if BLOCK_DEFINITIONS.is_dir():
        paths = [str(BLOCK_DEFINITIONS), os.environ.get("GRC_BLOCKS_PATH")]
        os.environ["GRC_BLOCKS_PATH"] = os.pathsep.join(filter(None, paths))
    # Companion runs flowgraphs with the interpreter that started it, so that must be ours.
    os.execv(sys.executable, [sys.executable, script, *words])
