"""Fails the build where the blocks' extension cannot load beside GNU Radio's own."""

import importlib.util
import sys

path, pybind11_version = sys.argv[1:]
try:
    spec = importlib.util.spec_from_file_location("_blocks", path)
    spec.loader.exec_module(importlib.util.module_from_spec(spec))
except ImportError as error:
    sys.exit(
        f"The blocks were built with pybind11 {pybind11_version}, and do not load beside GNU Radio "
        f"({error}).\nUse the pybind11 and the compiler that GNU Radio was built with: on Debian, "
        "install pybind11-dev and give -Dpybind11_DIR=/usr/lib/cmake/pybind11; with conda, install "
        "the pybind11-abi that gnuradio-core asks for."
    )
