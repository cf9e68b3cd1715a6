# Two extensions, so that work on plain arrays never loads the GNU Radio runtime.
file(GLOB kernel_bindings CONFIGURE_DEPENDS kernels/*.cc)
pybind11_add_module(_kernels NO_EXTRAS ${kernel_bindings})
target_compile_options(_kernels PRIVATE -Wno-psabi)
target_link_libraries(_kernels PRIVATE rfprint-kernels)

file(GLOB block_bindings CONFIGURE_DEPENDS blocks/*.cc)
pybind11_add_module(_blocks NO_EXTRAS ${block_bindings})
target_link_libraries(_blocks PRIVATE gnuradio-rfprint)
# conda-forge's GNU Radio leaves the compiler out of pybind11's ABI tag, and its modules must too.
file(STRINGS ${Gnuradio_DIR}/GrPybind.cmake untagged REGEX PYBIND11_COMPILER_TYPE)
if(untagged)
    target_compile_definitions(_blocks PRIVATE PYBIND11_COMPILER_TYPE="" PYBIND11_BUILD_ABI="")
endif()
if(RFPRINT_CHECK_BINDINGS)
    add_custom_command(TARGET _blocks POST_BUILD
        COMMAND ${Python_EXECUTABLE} ${PYTHON_FLAGS} ${PROJECT_SOURCE_DIR}/cmake/check_bindings.py
            $<TARGET_FILE:_blocks> ${pybind11_VERSION})
endif()

if(RFPRINT_IN_PLACE)
    set_target_properties(_kernels _blocks PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/rfprint)
endif()
