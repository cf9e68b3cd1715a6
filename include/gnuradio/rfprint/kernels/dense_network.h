#pragma once

#include <cstddef>
#include <vector>

namespace gr::rfprint {

// Fully connected layers with ELU between them.
class DenseNetwork {
public:
    static constexpr int max_width = 1 << 16;

    // `parameters` holds each layer's row-major (inputs, outputs) weights, then its biases.
    DenseNetwork(std::vector<int> widths, const float* parameters, std::size_t count);

    int inputs() const { return widths_.front(); }
    int outputs() const { return widths_.back(); }

    void process(const float* in, std::size_t rows, float* out) const;

private:
    std::vector<int> widths_;
    std::vector<float> parameters_;
};

}  // namespace gr::rfprint
