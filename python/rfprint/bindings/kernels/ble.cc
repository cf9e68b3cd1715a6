#include <gnuradio/rfprint/kernels/channelizer.h>
#include <gnuradio/rfprint/kernels/chi_square.h>
#include <gnuradio/rfprint/kernels/hardware_fit.h>

#include "../arrays.h"

using namespace gr::rfprint;

namespace {

Samples channelize(const Channelizer& channelizer, const Samples& in, double first, int count,
                   std::complex<float> dc) {
    if (count < 0 || count > (1 << 24) || !(std::abs(first) < 1e15))
        throw py::value_error("first or count is out of range");
    Samples out(count);
    auto* to = out.mutable_data();
    const py::gil_scoped_release release;
    channelizer.process(in.data(), in.size(), first, count, dc, to);
    return out;
}

py::object fitted(const Samples& channel, int valid_begin, int valid_end, const std::string& bytes,
                  double start, double carrier_hz, double receiver_dc_hz) {
    std::optional<HardwareFit> fit;
    {
        const py::gil_scoped_release release;
        fit = fit_hardware(channel.data(), std::max(valid_begin, 0),
                           std::min<py::ssize_t>(valid_end, channel.size()),
                           {bytes.begin(), bytes.end()}, start, carrier_hz, receiver_dc_hz);
    }
    if (!fit) return py::none();
    return py::make_tuple(Array<double>(trait_count, fit->traits.data()),
                          Array<double>({trait_count, trait_count}, fit->covariance.data()),
                          fit->start, fit->lead_us, fit->level, fit->noise, fit->phase_walk,
                          fit->burstiness, fit->power_before,
                          Samples(fit->residual.size(), fit->residual.data()));
}

// (..., n) errors against (..., k, n, n) covariances give (..., k, 3).
Array<double> split_chi_squares(const Array<double>& errors, const Array<double>& covariances) {
    const auto last = covariances.ndim() - 1;
    if (last < 2 || errors.ndim() != last - 1 || !errors.size() ||
        errors.shape(last - 2) != covariances.shape(last) ||
        covariances.shape(last - 1) != covariances.shape(last) ||
        covariances.size() != errors.size() * covariances.shape(last) * covariances.shape(last - 2))
        throw py::value_error("the errors do not fit the covariances");
    const auto size = covariances.shape(last), each = covariances.shape(last - 2);
    std::vector<py::ssize_t> shape(covariances.shape(), covariances.shape() + last);
    shape.back() = 3;
    Array<double> result(shape);
    double* out = result.mutable_data();
    for (py::ssize_t i = 0; i < result.size() / 3; ++i) {
        const auto split = split_chi_square(errors.data() + i / each * size,
                                            covariances.data() + i * size * size, size);
        *out++ = split.others, *out++ = split.first_error, *out++ = split.first_variance;
    }
    return result;
}

}  // namespace

void bind_ble(py::module_& module) {
    py::class_<Channelizer>(module, "Channelizer")
        .def(py::init<double, double, double, double, double>(), "rate"_a, "offset"_a, "out_rate"_a,
             "cutoff"_a, "reach"_a)
        .def("__call__", &channelize, "samples"_a, "first"_a, "count"_a, "dc"_a);
    module.def("quiet_mean", [](const Samples& in, int piece) {
        const py::gil_scoped_release release;
        return quiet_mean(in.data(), in.size(), piece);
    });
    module.def("clipped_share",
               [](const Samples& in) { return clipped_share(in.data(), in.size()); });
    module.def("split_chi_squares", &split_chi_squares, "errors"_a, "covariances"_a);
    module.def("fit_hardware", &fitted, "channel"_a, "valid_begin"_a, "valid_end"_a, "bytes"_a,
               "start"_a, "carrier_hz"_a, "receiver_dc_hz"_a);
}
