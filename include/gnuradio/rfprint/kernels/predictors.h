#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gr::rfprint {

// Boosted trees. Tree t adds to class t % classes. The constructor refuses any that could
// read out of bounds or loop.
class Forest {
public:
    static constexpr int max_depth = 64, max_features = 1 << 20;

    // A node sends a row to `child` if its feature is below `value`, and else to `child + 1`.
    // A leaf has child -1, and its score in `value`.
    struct Node {
        int feature, child;
        float value;
    };

    Forest(const std::vector<Node>& nodes, std::vector<int> roots, int features, int classes);
    int features() const { return features_; }
    int classes() const { return classes_; }
    void margins(const float* rows, std::size_t count, float* out) const;

private:
    // Between calls the trees leave the cache, so their size sets the pace.
    struct Step {
        float value;
        std::uint32_t route;  // The feature in the low bits, and the way to the child in the rest.
    };

    std::vector<Step> steps_;
    std::vector<int> roots_, depths_;
    int features_, classes_, feature_bits_ = 1;
};

// For each row, the sum over support vectors of weight * exp(-gamma * squared distance).
void rbf_sums(const float* rows, std::size_t count, const float* vectors, const float* weights,
              std::size_t vector_count, int features, float gamma, float* out);

}  // namespace gr::rfprint
