#include <gnuradio/rfprint/kernels/dense_network.h>

#include <stdexcept>

#include "../dsp/fast_math.h"

namespace gr::rfprint {
namespace {

using simd::lanes;
constexpr int rows_at_once = 2 * lanes;

// Activations are stored unit by unit, with one row in each lane, so any width vectorises.
template <int units>
RFPRINT_INLINE void weigh(const float* in, int inputs, const float* weights, int outputs,
                          float* out) {
    simd::floats sums[units][2];
    for (int j = 0; j < units; ++j)
        sums[j][0] = sums[j][1] = simd::floats{} + weights[std::size_t(inputs) * outputs + j];
    for (int i = 0; i < inputs; ++i, in += rows_at_once, weights += outputs) {
        const simd::floats low = simd::load(in), high = simd::load(in + lanes);
#pragma GCC unroll 4
        for (int j = 0; j < units; ++j)
            sums[j][0] += weights[j] * low, sums[j][1] += weights[j] * high;
    }
    for (int j = 0; j < units; ++j)
        for (int half : {0, 1}) simd::store(out + j * rows_at_once + half * lanes, sums[j][half]);
}

RFPRINT_HOT void layer(const float* in, int inputs, const float* weights, int outputs, bool last,
                       float* __restrict out) {
    int j = 0;
    for (; j + 4 <= outputs; j += 4)
        weigh<4>(in, inputs, weights + j, outputs, out + j * rows_at_once);
    for (; j < outputs; ++j) weigh<1>(in, inputs, weights + j, outputs, out + j * rows_at_once);
    if (last) return;
    for (int i = 0; i < outputs * rows_at_once; ++i)
        out[i] = (out[i] < 0 ? 0 : out[i]) + fast::expm1_of_negative(out[i] < 0 ? out[i] : 0);
}

}  // namespace

DenseNetwork::DenseNetwork(std::vector<int> widths, const float* parameters, std::size_t count)
    : widths_(std::move(widths)), parameters_(parameters, parameters + count) {
    std::size_t expected = 0;
    for (std::size_t i = 0; i < widths_.size(); ++i) {
        if (widths_[i] < 1 || widths_[i] > max_width)
            throw std::invalid_argument("a layer's width is out of range");
        if (i) expected += std::size_t(widths_[i - 1] + 1) * widths_[i];
    }
    if (widths_.size() < 2 || expected != count)
        throw std::invalid_argument("the weights do not fit the layers");
}

void DenseNetwork::process(const float* in, std::size_t rows, float* out) const {
    const int widest = *std::max_element(widths_.begin(), widths_.end());
    std::vector<float> current(widest * rows_at_once), next(current.size());
    for (std::size_t first = 0; first < rows; first += rows_at_once) {
        const int count = std::min<std::size_t>(rows_at_once, rows - first);
        for (int i = 0; i < inputs(); ++i)
            for (int row = 0; row < rows_at_once; ++row)
                current[i * rows_at_once + row] =
                    row < count ? in[(first + row) * inputs() + i] : 0;
        const float* weights = parameters_.data();
        for (std::size_t n = 1; n < widths_.size(); ++n) {
            layer(current.data(), widths_[n - 1], weights, widths_[n], n + 1 == widths_.size(),
                  next.data());
            weights += std::size_t(widths_[n - 1] + 1) * widths_[n];
            current.swap(next);
        }
        for (int row = 0; row < count; ++row)
            for (int i = 0; i < outputs(); ++i)
                out[(first + row) * outputs() + i] = current[i * rows_at_once + row];
    }
}

}  // namespace gr::rfprint
