cmake_minimum_required(VERSION 3.18)
project(gr-rfprint VERSION 0.2.0 LANGUAGES CXX C)

option(RFPRINT_IN_PLACE "Put the Python extensions in the source tree, as ./run does" OFF)
option(RFPRINT_CHECK_BINDINGS "Load the blocks once built; off for cross and sanitizer builds" ON)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
include(cmake/ChoosePython.cmake)
find_package(pybind11 CONFIG REQUIRED)
# Left on, Debian's GNU Radio would replace the Python that was just chosen.
set(ENABLE_PYTHON OFF CACHE BOOL "" FORCE)
find_package(Gnuradio 3.10 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3f)
find_library(FFTW_THREADS fftw3f_threads HINTS ${FFTW_LIBRARY_DIRS} REQUIRED)

add_subdirectory(lib)
add_subdirectory(python/rfprint/bindings)
if(NOT RFPRINT_IN_PLACE)
    include(cmake/Install.cmake)
endif()
