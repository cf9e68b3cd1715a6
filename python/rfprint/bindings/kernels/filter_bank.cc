#include <gnuradio/rfprint/kernels/filter_bank.h>

#include <mutex>

#include "../arrays.h"

namespace {

constexpr int brief_samples = 2048;

// With the GIL released, two Python threads could otherwise share the scratch space.
struct LockedFilterBank : gr::rfprint::FilterBank {
    using FilterBank::FilterBank;
    std::mutex mutex;
};

std::unique_ptr<LockedFilterBank> make(const Array<float>& weights, int frame_length, int hop,
                                       float alpha, bool light_use) {
    require_dimensions(weights, 2, "weights");
    return std::make_unique<LockedFilterBank>(weights.data(), weights.shape(0), weights.shape(1),
                                              frame_length, hop, alpha, light_use);
}

Array<float> apply_bank(LockedFilterBank& bank, const Samples& iq) {
    require_dimensions(iq, 1, "iq");
    const std::size_t frames = bank.frames_in(iq.size());
    Array<float> energies({frames, std::size_t(bank.filters())});
    float* out = energies.mutable_data();
    {
        const UnlessBrief release(iq.size(), brief_samples);
        const std::lock_guard lock(bank.mutex);
        bank.process(iq.data(), frames, 0, out);
    }
    return energies;
}

}  // namespace

void bind_filter_bank(py::module_& module) {
    module.def("plan_repeatably", &gr::rfprint::plan_repeatably);
    py::class_<LockedFilterBank>(module, "FilterBank")
        .def(py::init(&make), "weights"_a, "frame_length"_a, "hop"_a, "alpha"_a,
             "light_use"_a = false)
        .def("__call__", &apply_bank, "iq"_a);
}
