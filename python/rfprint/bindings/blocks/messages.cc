// PMT conversions. GNU Radio's own go through Python lists, and cost more than a packet lasts.
#include <pmt/pmt.h>

#include "../arrays.h"

namespace {

pmt::pmt_t to_pmt(const py::handle& value) {
    if (value.is_none()) return pmt::PMT_NIL;
    if (py::isinstance<py::bool_>(value)) return pmt::from_bool(value.cast<bool>());
    if (py::isinstance<py::int_>(value)) return pmt::from_long(value.cast<long>());
    if (py::isinstance<py::float_>(value)) return pmt::from_double(value.cast<double>());
    if (py::isinstance<py::str>(value)) return pmt::intern(value.cast<std::string>());
    if (py::isinstance<py::bytes>(value)) {
        const auto bytes = value.cast<std::string>();
        return pmt::init_u8vector(bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data()));
    }
    if (py::isinstance<py::dict>(value)) {
        pmt::pmt_t dict = pmt::make_dict();
        for (const auto& [key, item] : value.cast<py::dict>())
            dict = pmt::dict_add(dict, to_pmt(key), to_pmt(item));
        return dict;
    }
    if (py::isinstance<py::array>(value)) {
        if (value.cast<py::array>().dtype().kind() == 'c') {
            const auto samples = value.cast<Samples>();
            return pmt::init_c32vector(samples.size(), samples.data());
        }
        const auto numbers = value.cast<Array<float>>();
        return pmt::init_f32vector(numbers.size(), numbers.data());
    }
    if (py::hasattr(value, "item")) return to_pmt(value.attr("item")());  // A NumPy scalar.
    throw py::type_error("no PMT for " + py::repr(value.get_type()).cast<std::string>());
}

Samples samples_of(const pmt::pmt_t& vector) {
    if (!pmt::is_c32vector(vector)) throw py::type_error("the PDU does not hold complex samples");
    std::size_t count = 0;
    const auto* samples = pmt::c32vector_elements(vector, count);
    return Samples(count, samples);
}

}  // namespace

void bind_messages(py::module_& module) {
    module.def("to_pmt", &to_pmt, "value"_a);
    module.def("samples_of", &samples_of, "vector"_a);
}
