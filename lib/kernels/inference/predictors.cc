#include <gnuradio/rfprint/kernels/predictors.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "../dsp/simd.h"

namespace gr::rfprint {
namespace {
constexpr int abreast = 16;  // Trees walked together, so that their loads overlap.
constexpr int lines_fetched_for_a_row = 8;
}  // namespace

Forest::Forest(const std::vector<Node>& nodes, std::vector<int> roots, int features, int classes)
    : steps_(nodes.size()), roots_(std::move(roots)), features_(features), classes_(classes) {
    const long count = nodes.size();
    if (features > max_features) throw std::invalid_argument("it has too many features");
    if (features < 1 || classes < 1 || roots_.empty() || roots_.size() % classes)
        throw std::invalid_argument("its trees do not match its classes");
    while (features >> feature_bits_) ++feature_bits_;
    const long farthest_child = UINT32_MAX >> feature_bits_;
    std::vector<int> depth(count, 0);
    for (long index = count - 1; index >= 0; --index) {
        const Node& node = nodes[index];
        Step& step = steps_[index];
        step.value = node.value;
        if (node.child == -1) {  // It reads a NaN and leads to itself, so a walk needs no branch.
            step.route = features;
            continue;
        }
        if (node.child <= index || node.child >= count - 1 || node.child - index > farthest_child ||
            node.feature < 0 || node.feature >= features)
            throw std::invalid_argument("a tree points outside itself");
        step.route = (node.child - index) << feature_bits_ | node.feature;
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
    constexpr std::size_t rows_at_once = 256, in_a_line = simd::cache_line / sizeof(Step);
    const std::size_t width = features_ + 1;
    const std::uint32_t bits = feature_bits_, mask = (1u << bits) - 1;
    std::vector<float> table(std::min(count, rows_at_once) * width, NAN);
    std::fill_n(out, count * classes_, 0.0f);
    for (std::size_t done = 0; done < count; done += rows_at_once) {
        const std::size_t here = std::min(count - done, rows_at_once);
        for (std::size_t row = 0; row < here; ++row)
            std::copy_n(rows + (done + row) * features_, features_, &table[row * width]);
        for (std::size_t first = 0; first < roots_.size(); first += abreast) {
            const int trees = std::min<std::size_t>(abreast, roots_.size() - first);
            const int depth = depths_[first / abreast];
            const Step* start[abreast];
            int adds_to[abreast];
            for (int t = 0; t < abreast; ++t) {
                start[t] = &steps_[roots_[first + std::min(t, trees - 1)]];
                adds_to[t] = (first + t) % classes_;
            }
            std::size_t ahead = roots_[std::min(first + abreast, roots_.size() - 1)];
            for (std::size_t row = 0; row < here; ++row) {
                for (int line = 0; line < lines_fetched_for_a_row && ahead < steps_.size(); ++line)
                    __builtin_prefetch(&steps_[ahead], 0, 2), ahead += in_a_line;
                const float* values = &table[row * width];
                const Step* at[abreast];
                std::copy_n(start, abreast, at);
                for (int level = 0; level < depth; ++level)
#pragma GCC unroll 16
                    for (int t = 0; t < abreast; ++t)
                        at[t] += (at[t]->route >> bits) +
                                 std::size_t(values[at[t]->route & mask] >= at[t]->value);
                float* margins = out + (done + row) * classes_;
                for (int t = 0; t < trees; ++t) margins[adds_to[t]] += at[t]->value;
            }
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
