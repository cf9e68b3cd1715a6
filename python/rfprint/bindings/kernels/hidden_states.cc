#include <gnuradio/rfprint/kernels/hidden_states.h>

#include "../arrays.h"

using namespace gr::rfprint;

namespace {

Array<double> paths(const Array<double>& steps, const Array<double>& start, double change_cost) {
    require_dimensions(steps, 2, "steps");
    if (!start.size() || steps.shape(1) != start.size())
        throw py::value_error("the steps do not fit the start");
    Array<double> best(start.size(), start.data());
    best_paths(steps.data(), steps.shape(0), best.size(), change_cost, best.mutable_data());
    return best;
}

// Each array has a row for each kind of sender. The result has a value for each of `pairs`.
std::vector<double> woven(const Array<double>& carries_on, const Array<double>& takes_over,
                          const std::vector<std::pair<int, int>>& pairs) {
    require_dimensions(carries_on, 2, "carries_on");
    require_dimensions(takes_over, 3, "takes_over");
    const int packets = takes_over.shape(1), places = takes_over.shape(2);
    if (carries_on.shape(1) != packets || places < 2)
        throw py::value_error("the odds do not fit each other");
    const auto odds = [&](std::size_t kind) {
        if (kind >= std::size_t(std::min(carries_on.shape(0), takes_over.shape(0))))
            throw py::value_error("no such kind of sender");
        return SenderOdds{carries_on.data(kind), takes_over.data(kind)};
    };
    std::vector<double> likelihoods;
    for (const auto& [first, second] : pairs)
        likelihoods.push_back(woven_likelihood(odds(first), odds(second), packets, places));
    return likelihoods;
}

}  // namespace

void bind_hidden_states(py::module_& module) {
    module.def("best_paths", &paths, "steps"_a, "start"_a, "change_cost"_a);
    module.def("woven_likelihoods", &woven, "carries_on"_a, "takes_over"_a, "pairs"_a);
}
