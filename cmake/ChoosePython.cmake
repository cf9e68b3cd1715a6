# Finds the Python that GNU Radio was built for, which is often not the first on PATH.

# pip hides the machine's packages from a build through PYTHONPATH.
if(SKBUILD)
    set(PYTHON_FLAGS -E)
endif()

if(Python_EXECUTABLE)
    set(candidates ${Python_EXECUTABLE})
elseif(PYTHON_EXECUTABLE)
    set(candidates ${PYTHON_EXECUTABLE})
else()
    find_program(FIRST_PYTHON python3)
    set(candidates ${FIRST_PYTHON} /usr/bin/python3)
endif()

foreach(candidate IN LISTS candidates)
    execute_process(
        COMMAND ${candidate} ${PYTHON_FLAGS} -c "from gnuradio import gr; print(gr.prefix())"
        OUTPUT_VARIABLE gnuradio_prefix OUTPUT_STRIP_TRAILING_WHITESPACE
        RESULT_VARIABLE failed ERROR_QUIET)
    if(NOT failed)
        set(Python_EXECUTABLE ${candidate})
        break()
    endif()
endforeach()
if(failed)
    message(FATAL_ERROR
        "${candidates} cannot import GNU Radio. Build with the Python that GNU Radio was built "
        "for: give -DPython_EXECUTABLE=/usr/bin/python3, or make the virtual environment with "
        "/usr/bin/python3 -m venv --system-site-packages")
endif()

list(APPEND CMAKE_PREFIX_PATH ${gnuradio_prefix})
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
