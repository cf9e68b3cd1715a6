#!/usr/bin/env bash
# Builds the C++ with ASan and UBSan in build/sanitized, and runs the tests that reach it.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."
python=$(./run python -c 'import sys; print(sys.executable)')
folder=$PWD/build/sanitized
cmake -S . -B "$folder" -G Ninja -DPython_EXECUTABLE="$python" -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_INSTALL_PREFIX="$folder/prefix" -DGR_PYTHON_DIR=python -DRFPRINT_CHECK_BINDINGS=OFF \
    -DCMAKE_CXX_FLAGS='-O1 -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all' >/dev/null
cmake --build "$folder" --parallel "$(nproc)" --target install >/dev/null

# Python is not built with ASan, so the runtime is preloaded. Python never frees all it holds.
export PYTHONPATH=$folder/prefix/python ASAN_OPTIONS=detect_leaks=0
LD_PRELOAD="$(g++ -print-file-name=libasan.so) $(g++ -print-file-name=libstdc++.so)" \
    "$python" -m pytest -q --capture=sys "$@" \
    tests/ble tests/kernels tests/classifier/test_{statistics,burst_finder,classifier_model}.py \
    tests/fingerprint/test_{filter_bank,device_files}.py tests/blocks/test_{engine_block,time_tags}.py
