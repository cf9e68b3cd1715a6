#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/rfprint/batcher.h>
#include <gnuradio/rfprint/fast_filter_bank.h>
#include <gnuradio/rfprint/restarts.h>

#include <boost/thread/thread.hpp>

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

    py::class_<Restarts>(module, "Restarts")
        .def(py::init())
        .def("start", &Restarts::start, "block"_a);
    module.def("keep_large_output", &keep_large_output, "block"_a);

    // How many items are left once the input has ended, or -1 while more may come.
    module.def("last_items", [](gr::block& block) {
        const auto reader = block.detail()->input(0);
        const gr::thread::scoped_lock lock(*reader->mutex());
        return reader->done() ? reader->items_available() : -1;
    });

    // True on a block's thread once stop() or lock() is waiting for it.
    module.def("asked_to_stop", &boost::this_thread::interruption_requested);

    // Not counting this call's own.
    module.def("references",
               [](gr::basic_block& block) { return block.shared_from_this().use_count() - 1; });

    bind_messages(module);
}
