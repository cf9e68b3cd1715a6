// Only so that the tests can compare these with NumPy's.
#include "../../../../lib/kernels/dsp/fast_math.h"

#include "../arrays.h"

namespace fast = gr::rfprint::fast;

void bind_fast_math(py::module_& parent) {
    py::module_ module = parent.def_submodule("fast_math");
    module.def("wrap", py::vectorize([](float angle) { return fast::wrap(angle); }));
    module.def("phasor", py::vectorize([](float angle) {
                   float sine, cosine;
                   fast::sincos(angle, sine, cosine);
                   return std::complex<float>(cosine, sine);
               }));
    module.def("atan2", py::vectorize([](float y, float x) { return fast::atan2(y, x); }));
    module.def("expm1_of_negative",
               py::vectorize([](float x) { return fast::expm1_of_negative(x); }));
}
