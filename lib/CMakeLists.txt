file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*/*.cc)
add_library(rfprint-kernels STATIC ${kernel_sources})
target_include_directories(rfprint-kernels PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(rfprint-kernels PRIVATE PkgConfig::FFTW ${FFTW_THREADS})
# These let loops vectorise while NaN and infinity keep their meaning, unlike -ffast-math.
file(READ kernel-flags.txt flags)
separate_arguments(flags UNIX_COMMAND ${flags})
target_compile_options(rfprint-kernels PRIVATE ${flags})

file(GLOB block_sources CONFIGURE_DEPENDS blocks/*.cc)
add_library(gnuradio-rfprint SHARED ${block_sources})
target_include_directories(gnuradio-rfprint PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gnuradio-rfprint PUBLIC gnuradio::gnuradio-runtime PRIVATE rfprint-kernels)
target_compile_options(gnuradio-rfprint PRIVATE -Wall)
