#include <gnuradio/rfprint/kernels/band_ratios.h>
#include <gnuradio/rfprint/kernels/channelizer.h>
#include <gnuradio/rfprint/kernels/chi_square.h>

#include "sample_parts.h"

using namespace gr::rfprint;

namespace {

constexpr int brief_outputs = 2048;

Samples channelize(const Channelizer& channelizer, const Samples& in, double first, int count,
                   std::complex<float> dc) {
    if (count < 0 || count > (1 << 24) || !(std::abs(first) < 1e15))
        throw py::value_error("first or count is out of range");
    Samples out(count);
    auto* to = out.mutable_data();
    const UnlessBrief release(count, brief_outputs);
    channelizer.process({in.data(), in.size()}, first, count, dc, to);
    return out;
}

py::tuple split(const Array<double>& errors, const Array<double>& covariance,
                const Array<double>& most) {
    if (!errors.size() || covariance.size() != errors.size() * errors.size() ||
        most.size() != errors.size())
        throw py::value_error("the errors do not fit the covariance");
    const auto parts =
        split_chi_square(errors.data(), covariance.data(), most.data(), errors.size());
    return py::make_tuple(parts.others, parts.freedom, parts.first_error, parts.first_variance);
}

std::pair<double, int> plain(const Array<float>& values, const Array<float>& means,
                             const Array<float>& variances, double noise) {
    if (means.size() != values.size() || variances.size() != values.size())
        throw py::value_error("the values do not fit the means and variances");
    return plain_chi_square(values.data(), means.data(), variances.data(), noise, values.size());
}

std::vector<double> ratios(const Array<float>& amplitude, const Array<float>& phase, int neighbours,
                           const Array<float>& allowed) {
    require_dimensions(phase, 2, "phase");
    if (amplitude.size() != phase.size() || allowed.size() != phase.shape(1) || neighbours < 0)
        throw py::value_error("the bands do not fit each other");
    const ResidualBands bands{amplitude.data(), phase.data(), int(phase.shape(0)),
                              int(phase.shape(1))};
    return band_ratios(bands, neighbours, allowed.data());
}

}  // namespace

void bind_ble(py::module_& module) {
    py::class_<Channelizer>(module, "Channelizer")
        .def(py::init<double, double, double, double, double>(), "rate"_a, "offset"_a, "out_rate"_a,
             "cutoff"_a, "reach"_a)
        .def("__call__", &channelize, "samples"_a, "first"_a, "count"_a, "dc"_a);
    module.def("quiet_mean", [](const std::vector<Samples>& arrays, int piece) {
        const SampleParts in = parts_of(arrays);
        const UnlessBrief release(in.size());
        return quiet_mean(in, piece);
    });
    module.def("split_chi_square", &split, "errors"_a, "covariance"_a, "most"_a);
    module.def("plain_chi_square", &plain, "values"_a, "means"_a, "variances"_a, "noise"_a);
    module.def("band_ratios", &ratios, "amplitude"_a, "phase"_a, "neighbours"_a, "allowed"_a);
}
