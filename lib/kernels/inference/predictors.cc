#include <gnuradio/rfprint/kernels/predictors.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "../dsp/simd.h"

namespace gr::rfprint {
namespace {
constexpr int abreast = 16;  // Trees walked together, so that their loads overlap.
}

Forest::Forest(std::vector<Node> nodes, std::vector<int> roots, int features, int classes)
    : nodes_(std::move(nodes)), roots_(std::move(roots)), features_(features), classes_(classes) {
    const long count = nodes_.size();
    if (features < 1 || classes < 1 || roots_.empty() || roots_.size() % classes)
        throw std::invalid_argument("its trees do not match its classes");
    std::vector<int> depth(count, 0);
    scores_.assign(count, 0);
    for (long index = count - 1; index >= 0; --index) {
        Node& node = nodes_[index];
        if (node.child == -1) {  // A leaf leads to itself, so a walk needs no branch.
            scores_[index] = node.value;
            node = {0, int(index), std::numeric_limits<float>::quiet_NaN()};
            continue;
        }
        if (node.child <= index || node.child >= count - 1 || node.feature < 0 ||
            node.feature >= features)
            throw std::invalid_argument("a tree points outside itself");
        depth[index] = 1 + std::max(depth[node.child], depth[node.child + 1]);
        if (depth[index] > max_depth) throw std::invalid_argument("a tree is deeper than 64");
    }
    depths_.assign((roots_.size() + abreast - 1) / abreast, 0);
    for (std::size_t tree = 0; tree < roots_.size(); ++tree) {
        if (roots_[tree] < 0 || roots_[tree] >= count)
            throw std::invalid_argument("a tree has no root");
        depths_[tree / abreast] = std::max(depths_[tree / abreast], depth[roots_[tree]]);
    }
}

void Forest::margins(const float* rows, std::size_t count, float* out) const {
    std::fill_n(out, count * classes_, 0.0f);
    for (std::size_t first = 0; first < roots_.size(); first += abreast) {
        const int trees = std::min<std::size_t>(abreast, roots_.size() - first);
        int start[abreast], adds_to[abreast];
        for (int t = 0; t < abreast; ++t)
            start[t] = roots_[first + std::min(t, trees - 1)], adds_to[t] = (first + t) % classes_;
        for (std::size_t row = 0; row < count; ++row) {
            const float* values = rows + row * features_;
            unsigned at[abreast];
            std::copy_n(start, abreast, at);
            for (int step = 0; step < depths_[first / abreast]; ++step)
#pragma GCC unroll 16
                for (int t = 0; t < abreast; ++t) {
                    const Node& node = nodes_[at[t]];
                    at[t] = node.child + (values[node.feature] >= node.value);
                }
            for (int t = 0; t < trees; ++t) out[row * classes_ + adds_to[t]] += scores_[at[t]];
        }
    }
}

RFPRINT_HOT void rbf_sums(const float* rows, std::size_t count, const float* vectors,
                          const float* weights, std::size_t vector_count, int features, float gamma,
                          float* out) {
    for (std::size_t row = 0; row < count; ++row, rows += features) {
        double sum = 0;
        for (std::size_t v = 0; v < vector_count; ++v) {
            const float* vector = vectors + v * features;
            float distance = 0;
#pragma omp simd reduction(+ : distance) simdlen(8)
            for (int f = 0; f < features; ++f)
                distance += (rows[f] - vector[f]) * (rows[f] - vector[f]);
            sum += weights[v] * std::exp(-gamma * distance);
        }
        out[row] = sum;
    }
}

}  // namespace gr::rfprint
