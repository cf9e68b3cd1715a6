// Phase errors are white noise on a random walk, which would swamp a plain fit.
// A Kalman filter's innovations are white.
#pragma once
#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include "../dsp/simd.h"

namespace gr::rfprint {

class PhaseWalk {
public:
    explicit PhaseWalk(int rows)
        : rows_(rows), gain_(simd::round_up(rows)), scale_(simd::round_up(rows)) {}

    // `walk` is the variance that each row adds, over that of the white noise.
    void tune(double walk) {
        constexpr double unknown_phase = 1e6, steady_within = 1e-4;
        double doubt = unknown_phase;
        for (int i = 0; i < rows_; ++i) {
            const double next = doubt / (doubt + 1) + walk;
            gain_[i] = doubt / (doubt + 1);
            scale_[i] = 1 / std::sqrt(doubt + 1);
            if (std::abs(next - doubt) < steady_within * doubt) {
                std::fill(gain_.begin() + i, gain_.begin() + rows_, gain_[i]);
                std::fill(scale_.begin() + i, scale_.begin() + rows_, scale_[i]);
                break;
            }
            doubt = next;
        }
    }

    // In place.
    template <int count>
    RFPRINT_INLINE void whiten(float* table, int stride) const {
        simd::with_native([&](auto vector) RFPRINT_INLINED {
            constexpr bool divides = count % simd::lanes_of<decltype(vector)> == 0;
            whiten_with<count, std::conditional_t<divides, decltype(vector), simd::floats>>(table,
                                                                                            stride);
        });
    }

    // The variance that each row adds. It undoes the whitening of a residual, and compares the
    // means of neighbouring blocks. Only what stands clear of the estimate's own scatter counts.
    double measure(const float* whitened, double white_noise) const {
        constexpr int block = 24;
        constexpr double clear_by = 1.5;
        const int blocks = rows_ / block;
        double tracked = 0, previous = 0, power = 0;
        for (int b = 0; b < blocks; ++b) {
            double mean = 0;
            for (int i = b * block; i < (b + 1) * block; ++i) {
                const double surprise = whitened[i] / scale_[i];
                mean += (tracked + surprise) / block;
                tracked += gain_[i] * surprise;
            }
            if (b) power += (mean - previous) * (mean - previous) / (blocks - 1);
            previous = mean;
        }
        const double sure = power / (1 + clear_by * std::sqrt(2.0 / blocks));
        return (sure - 2 * white_noise / block) / (block * 2.0 / 3);
    }

private:
    // Each row needs the one before, so a vector is turned to lie across the columns.
    template <int count, typename Vector>
    RFPRINT_INLINE void whiten_with(float* table, int stride) const {
        constexpr int lanes = simd::lanes_of<Vector>;
        static_assert(count % lanes == 0);
        const float* __restrict gain = gain_.data(), * __restrict scale = scale_.data();
        Vector tracked[count / lanes] = {};
        for (int row = 0; row < rows_; row += lanes)
#pragma GCC unroll 6
            for (int group = 0; group < count / lanes; ++group) {
                float* corner = table + group * lanes * stride + row;
                Vector square[lanes];
                simd::transpose<Vector>(
                    [=](int j) RFPRINT_INLINED { return simd::load<Vector>(corner + j * stride); },
                    [&](int i, Vector values) RFPRINT_INLINED {
                        const Vector surprise = values - tracked[group];
                        tracked[group] += gain[row + i] * surprise;
                        square[i] = surprise * scale[row + i];
                    });
                simd::transpose<Vector>([&](int i) RFPRINT_INLINED { return square[i]; },
                                        [=](int j, Vector values) RFPRINT_INLINED {
                                            simd::store(corner + j * stride, values);
                                        });
            }
    }

    int rows_;
    std::vector<float> gain_, scale_;
};

}  // namespace gr::rfprint
