#include "../arrays.h"

void bind_classifier(py::module_&);
void bind_filter_bank(py::module_&);

PYBIND11_MODULE(_kernels, module) {
    bind_classifier(module);
    bind_filter_bank(module);
}
