# find_package(gnuradio-rfprint) gives gnuradio::gnuradio-rfprint, which holds the C++ blocks.
include(CMakeFindDependencyMacro)
if(NOT TARGET gnuradio::gnuradio-runtime)
    find_dependency(Gnuradio 3.10)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/gnuradio-rfprintTargets.cmake)
