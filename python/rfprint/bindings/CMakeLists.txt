# Two extensions, so that work on plain arrays never loads the GNU Radio runtime.
file(GLOB kernel_bindings CONFIGURE_DEPENDS kernels/*.cc)
pybind11_add_module(_kernels NO_EXTRAS ${kernel_bindings})
target_link_libraries(_kernels PRIVATE rfprint-kernels)

file(GLOB block_bindings CONFIGURE_DEPENDS blocks/*.cc)
pybind11_add_module(_blocks NO_EXTRAS ${block_bindings})
target_link_libraries(_blocks PRIVATE gnuradio-rfprint)
if(RFPRINT_CHECK_BINDINGS)
    add_custom_command(TARGET _blocks POST_BUILD
        COMMAND ${Python_EXECUTABLE} ${PYTHON_FLAGS} ${PROJECT_SOURCE_DIR}/cmake/check_bindings.py
            $<TARGET_FILE:_blocks> ${pybind11_VERSION})
endif()

if(RFPRINT_IN_PLACE)
    set_target_properties(_kernels _blocks PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/rfprint)
endif()
