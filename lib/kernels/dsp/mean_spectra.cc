#include <gnuradio/rfprint/kernels/mean_spectra.h>

#include <algorithm>

#include "simd.h"
#include "transform.h"

namespace gr::rfprint {
namespace {

using Complex = std::complex<float>;

RFPRINT_HOT Complex mean_of(const float* pairs, std::size_t count) {
    constexpr int abreast = 2 * simd::most_lanes;
    double sums[abreast] = {};
    std::size_t n = 0;
    for (; n + abreast <= 2 * count; n += abreast)
        for (int i = 0; i < abreast; ++i) sums[i] += pairs[n + i];
    for (; n < 2 * count; ++n) sums[n % 2] += pairs[n];
    for (int i = 2; i < abreast; ++i) sums[i % 2] += sums[i];
    return {float(sums[0] / count), float(sums[1] / count)};
}

RFPRINT_HOT void take_frame(const Complex* samples, Complex mean, const float* window, int size,
                            Complex* __restrict out) {
    for (int n = 0; n < size; ++n) out[n] = (samples[n] - mean) * window[n];
}

RFPRINT_HOT void add_power(const float* pairs, int size, float share, float* __restrict out) {
    for (int k = 0; k < size; ++k)
        out[k] += share * (pairs[2 * k] * pairs[2 * k] + pairs[2 * k + 1] * pairs[2 * k + 1]);
}

}  // namespace

void mean_spectra(const Complex* samples, std::size_t rows, std::size_t length, const float* window,
                  int size, float* out) {
    Transform transform(size);
    const std::size_t frames = length / size;
    std::fill_n(out, rows * size, 0.0f);
    for (std::size_t row = 0; frames && row < rows; ++row, samples += length, out += size) {
        const Complex mean = mean_of(reinterpret_cast<const float*>(samples), length);
        for (std::size_t frame = 0; frame < frames; ++frame) {
            take_frame(samples + frame * size, mean, window, size, transform.in());
            add_power(reinterpret_cast<const float*>(transform.run()), size, 1.0f / frames, out);
        }
    }
}

}  // namespace gr::rfprint
