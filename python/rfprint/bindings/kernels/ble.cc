#include <gnuradio/rfprint/kernels/channelizer.h>
#include <gnuradio/rfprint/kernels/chi_square.h>

#include "../arrays.h"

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
    channelizer.process(in.data(), in.size(), first, count, dc, to);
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

}  // namespace

void bind_ble(py::module_& module) {
    py::class_<Channelizer>(module, "Channelizer")
        .def(py::init<double, double, double, double, double>(), "rate"_a, "offset"_a, "out_rate"_a,
             "cutoff"_a, "reach"_a)
        .def("__call__", &channelize, "samples"_a, "first"_a, "count"_a, "dc"_a);
    module.def("quiet_mean", [](const Samples& in, int piece) {
        const UnlessBrief release(in.size());
        return quiet_mean(in.data(), in.size(), piece);
    });
    module.def("split_chi_square", &split, "errors"_a, "covariance"_a, "most"_a);
}
