#include <gnuradio/rfprint/kernels/samples.h>

#include "../arrays.h"

namespace {

// Never converted, since a copy would be written to in vain.
template <typename T>
using Exactly = py::array_t<T, py::array::c_style>;

template <typename Count>
void bind_scale_counts(py::module_& module) {
    module.def(
        "scale_counts",
        [](const Exactly<Count>& counts, Exactly<float>& out) {
            if (counts.size() != out.size()) throw py::value_error("the sizes must be equal");
            float* to = out.mutable_data();
            const py::gil_scoped_release release;
            gr::rfprint::scale_counts(counts.data(), counts.size(), to);
        },
        "counts"_a.noconvert(), "out"_a.noconvert());
}

template <typename Count>
void bind_restore_counts(py::module_& module) {
    module.def(
        "restore_counts",
        [](const Exactly<float>& values, Exactly<Count>& out) {
            if (values.size() != out.size()) throw py::value_error("the sizes must be equal");
            Count* to = out.mutable_data();
            const UnlessBrief release(values.size() / 2);
            return gr::rfprint::restore_counts(values.data(), values.size(), to);
        },
        "values"_a.noconvert(), "out"_a.noconvert());
}

}  // namespace

void bind_samples(py::module_& module) {
    bind_scale_counts<std::int8_t>(module);
    bind_scale_counts<std::uint8_t>(module);
    bind_scale_counts<std::int16_t>(module);
    bind_restore_counts<std::int8_t>(module);
    bind_restore_counts<std::int16_t>(module);
    module.def(
        "zero_unusable",
        [](Exactly<std::complex<float>>& samples) {
            float* components = reinterpret_cast<float*>(samples.mutable_data());
            const py::gil_scoped_release release;
            return gr::rfprint::zero_unusable(components, samples.size());
        },
        "samples"_a.noconvert());
}
