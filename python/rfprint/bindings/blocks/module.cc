#include <gnuradio/rfprint/batcher.h>
#include <gnuradio/rfprint/fast_filter_bank.h>
#include <gnuradio/rfprint/internals.h>

#include "../arrays.h"

using namespace gr::rfprint;

void bind_messages(py::module_&);

template <typename Block>
using BlockClass = py::class_<Block, gr::block, gr::basic_block, std::shared_ptr<Block>>;

PYBIND11_MODULE(_blocks, module) {
    py::module_::import("gnuradio.gr");  // Registers the base classes.

    BlockClass<fast_filter_bank>(module, "fast_filter_bank",
                                 "Complex stream in; band_energies of each whole frame out.")
        .def(py::init(&fast_filter_bank::make), "weights"_a, "frame_length"_a = 2048, "hop"_a = 819,
             "alpha"_a = 0.97f)
        .def("set_alpha", &fast_filter_bank::set_alpha, "alpha"_a);

    py::class_<Batch>(module, "Batch")
        .def_readonly("start", &Batch::start)
        .def_readonly("count", &Batch::count)
        .def_readonly("invalid", &Batch::invalid)
        .def_readonly("after_unlock", &Batch::after_unlock)
        .def_readonly("sampled_by", &Batch::sampled_by)
        .def_readonly("rate", &Batch::rate)
        .def_readonly("frequency", &Batch::frequency)
        .def_readonly("time", &Batch::time)
        .def_property_readonly("samples", [](const py::object& self) {
            const auto& batch = self.cast<const Batch&>();
            return Samples(batch.count, reinterpret_cast<gr_complex*>(batch.components.get()),
                           self);
        });

    BlockClass<batcher>(module, "batcher")
        .def(py::init(&batcher::make), "batch_size"_a, "queued_batches"_a, "sample_rate"_a,
             "live"_a)
        .def("set_consumer", &batcher::set_consumer, "consumer"_a)
        .def("take", &batcher::take, "seconds"_a, py::call_guard<py::gil_scoped_release>())
        .def("exhausted", &batcher::exhausted)
        .def("dropped_samples", &batcher::dropped_samples);

    auto inner = module.def_submodule("internals");
    py::class_<internals::Restarts>(inner, "Restarts")
        .def(py::init())
        .def("start", &internals::Restarts::start, "block"_a);
    inner.def("keep_large_output", &internals::keep_large_output, "block"_a);
    inner.def("never_rest", &internals::never_rest, "source"_a);
    inner.def("last_items", &internals::last_items, "block"_a);
    inner.def("asked_to_stop", &internals::asked_to_stop);
    inner.def("references", &internals::references, "block"_a);
    inner.def("backlog", &internals::backlog, "block"_a, "port"_a);

    bind_messages(module);
}
