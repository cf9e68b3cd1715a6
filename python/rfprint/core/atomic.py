"""Writes that leave either the old file or the whole new one."""

import os
import secrets
from contextlib import suppress
from functools import partial
from pathlib import Path

from .errors import require


def require_writable(path: Path, replace: bool) -> None:
    """For a command's output, before the work that it is to hold."""
    require(path.parent.is_dir(), f"{path.parent}: no such folder")
    require(not path.is_dir(), f"{path} is a folder; name a file")
    require(replace or not path.exists(), f"{path} already exists; give --replace to replace it")
    require(os.access(path.resolve().parent, os.W_OK), f"{path.parent} cannot be written to")


def write_atomically(path: Path, content: bytes, replace: bool, secret: bool = False) -> None:
    """A `secret` is for its owner alone, from its first byte."""
    require(replace or not path.exists(), f"{path} already exists")
    path = path.resolve()  # Through a link, not over it.
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if secret else 0o666)) as file:
            if path.exists() and not secret:
                os.fchmod(file.fileno(), path.stat().st_mode & 0o777)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        _sync_folder(path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    """Or a power cut could bring the old file back. Not every file system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
