#pragma once

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <complex>
#include <optional>
#include <string>

namespace py = pybind11;
using namespace pybind11::literals;

// Any array-like, converted only if it is not already contiguous and of this type.
template <typename T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Samples = Array<std::complex<float>>;

// Releases the GIL for a light pass over so many samples, unless that is done sooner than the GIL
// could be won back.
class UnlessBrief {
public:
    explicit UnlessBrief(py::ssize_t samples, py::ssize_t brief = 1 << 17) {
        if (samples > brief) release_.emplace();
    }

private:
    std::optional<py::gil_scoped_release> release_;
};

inline void require_dimensions(const py::array& array, int dimensions, const std::string& name) {
    if (array.ndim() != dimensions)
        throw py::value_error(name + " must have " + std::to_string(dimensions) +
                              " dimension(s), not " + std::to_string(array.ndim()));
}
