#include <gnuradio/rfprint/kernels/dense_network.h>

#include "../arrays.h"

using gr::rfprint::DenseNetwork;

void bind_dense_network(py::module_& module) {
    py::class_<DenseNetwork>(module, "DenseNetwork")
        .def(py::init([](std::vector<int> widths, const Array<float>& parameters) {
            return DenseNetwork(std::move(widths), parameters.data(), parameters.size());
        }))
        .def("__call__", [](const DenseNetwork& network, const Array<float>& in) {
            require_dimensions(in, 2, "frames");
            if (in.shape(1) != network.inputs())
                throw py::value_error("the network takes " + std::to_string(network.inputs()) +
                                      " bands, not " + std::to_string(in.shape(1)));
            Array<float> out({in.shape(0), py::ssize_t(network.outputs())});
            float* to = out.mutable_data();
            const py::gil_scoped_release release;
            network.process(in.data(), in.shape(0), to);
            return out;
        });
}
