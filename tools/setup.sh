#!/usr/bin/env bash
# Makes .venv beside the machine's GNU Radio and builds the C++. Called by ./run.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
cd "$root"
trap 'echo "rfprint: set-up failed; the cause is above" >&2' ERR
mkdir -p build
exec 9>build/lock
flock 9
echo "$root" >build/started

# The first python3 on PATH is often not the one that GNU Radio was built for.
find_python() {
    local candidate
    for candidate in $(type -ap python3) /usr/bin/python3; do
        [[ $candidate != "$root"/.venv/* ]] || continue
        if "$candidate" -c 'from gnuradio import gr' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
}

install_system_packages() {
    # Another GNU Radio than Debian's, such as conda's, brings its own.
    [[ $(command -v gnuradio-config-info) =~ ^(/usr)?/bin/ || -z $(find_python) ]] || return 0
    local build=(gnuradio gnuradio-dev pybind11-dev libfftw3-dev python3-dev python3-venv g++ cmake
        ninja-build pkg-config)
    local companion=(gir1.2-gtk-3.0 librsvg2-common) # It needs these, and does not depend on them.
    # Our messages name these tools, and the udev rule for a Pluto runs iio_info.
    local radios=(gr-osmosdr hackrf libiio-utils soapysdr-tools)
    tools/apt-install.sh "${build[@]}" "${companion[@]}" "${radios[@]}"
}

make_environment() {
    local python
    install_system_packages
    python=$(find_python)
    if [[ -z $python ]]; then
        echo "rfprint: no python3 can import GNU Radio; install GNU Radio 3.10 and run again"
        return 1
    fi
    echo "rfprint: making a private environment in .venv with $python"
    "$python" -m venv --clear --system-site-packages .venv
    local site
    site=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
    mkdir "$site/gnuradio"
    ln -sr python/rfprint "$site/gnuradio/rfprint"
    touch .venv/made
}

install_requirements() {
    echo "rfprint: installing Python packages into .venv"
    local pip=(.venv/bin/python -m pip install --quiet --quiet --disable-pip-version-check)
    # PyPI's torch for x86-64 brings several GB of CUDA, which only --gpu needs.
    local index=${TORCH_INDEX-https://download.pytorch.org/whl/cpu}
    [[ -z $index ]] ||
        .venv/bin/python -c 'import importlib.metadata as m; m.version("torch")' 2>/dev/null ||
        "${pip[@]}" --no-deps --retries 1 --timeout 15 torch==2.13.0 --index-url "$index" 2>/dev/null ||
        echo "rfprint: no CPU-only torch is within reach; taking the standard build"
    "${pip[@]}" 'tomli; python_version < "3.11"'
    .venv/bin/python tools/requirements.py train cluster dev >.venv/requirements.txt
    "${pip[@]}" --requirement .venv/requirements.txt
    cp pyproject.toml .venv/installed.toml
}

build() {
    echo "rfprint: building the C++"
    # A CMake cache cannot follow a checkout that was moved or copied.
    grep -qsx "CMAKE_HOME_DIRECTORY:INTERNAL=$root" build/cmake/CMakeCache.txt || rm -rf build/cmake
    {
        [[ -f build/cmake/build.ninja ]] ||
            cmake -S . -B build/cmake -G Ninja -DRFPRINT_IN_PLACE=ON \
                -DPython_EXECUTABLE="$root/.venv/bin/python"
        cmake --build build/cmake --parallel "$(nproc)"
    } >build/log 2>&1 || {
        cat build/log
        return 1
    }
}

[[ -f .venv/made && -x .venv/bin/python ]] || make_environment
cmp -s pyproject.toml .venv/installed.toml || install_requirements
build
# As pip would. Where Python may not write its cache, every start would compile it all again.
.venv/bin/python -m compileall -qq python/rfprint || true
mv build/started build/ready
