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
    if (py::isinstance<py::list>(value)) {
        const auto items = value.cast<py::list>();
        const pmt::pmt_t vector = pmt::make_vector(items.size(), pmt::PMT_NIL);
        for (std::size_t i = 0; i < items.size(); ++i) pmt::vector_set(vector, i, to_pmt(items[i]));
        return vector;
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

// `other` converts whatever is rare in our records.
py::object from_pmt(const pmt::pmt_t& value, const py::function& other) {
    if (pmt::is_null(value)) return py::none();
    if (pmt::is_bool(value)) return py::bool_(pmt::to_bool(value));
    if (pmt::is_symbol(value)) return py::str(pmt::symbol_to_string(value));
    if (pmt::is_integer(value)) return py::int_(pmt::to_long(value));
    if (pmt::is_real(value)) return py::float_(pmt::to_double(value));
    if (!pmt::is_u8vector(value)) return other(value);
    std::size_t size = 0;
    const auto* bytes = pmt::u8vector_elements(value, size);
    return py::bytes(reinterpret_cast<const char*>(bytes), size);
}

py::dict dict_of(pmt::pmt_t items, const py::function& other) {
    py::dict record;
    for (; !pmt::is_null(items); items = pmt::cdr(items)) {
        if (!pmt::is_pair(items) || !pmt::is_pair(pmt::car(items)))
            throw py::type_error("the message holds no dictionary");
        record[from_pmt(pmt::caar(items), other)] = from_pmt(pmt::cdar(items), other);
    }
    return record;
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
    module.def("dict_of", &dict_of, "items"_a, "other"_a);
    module.def("samples_of", &samples_of, "vector"_a);
}
