// The phase of a perfect GFSK transmitter. Time is in symbols.
#pragma once
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "../dsp/fast_math.h"

namespace gr::rfprint {

// Rows come twice a symbol, and each stands for the mean of two samples.
constexpr double row_symbols = 0.5, sample_from_row = 0.125;
constexpr double nominal_pulse_variance = M_LN2 / (M_PI * M_PI);  // BT = 0.5.

class IdealWaveform {
public:
    static constexpr int overhang = 4;  // Rows that are built beyond each end.

    IdealWaveform(const std::uint8_t* symbols, int count, int rows)
        : rows_(rows),
          span_(simd::round_up(rows) + 2 * overhang),
          symbols_(count + 2 * pad),
          sums_(symbols_.size()),
          orders_(3 * span_) {
        for (int k = 0; k < count; ++k) symbols_[pad + k] = symbols[k] ? 1 : -1;
        std::partial_sum(symbols_.begin(), symbols_.end(), sums_.begin());
    }

    // For a modulation index of 1: the phase, the frequency and its slope at each row.
    const float* phase() const { return &orders_[overhang]; }
    const float* frequency() const { return phase() + span_; }
    const float* slope() const { return frequency() + span_; }

    // Row 0 is at `first`, counted from the start of the first symbol.
    RFPRINT_INLINE void build(double first, double pulse_variance) {
        for (const int parity : {0, 1}) {
            const double time = first + (parity - overhang) * row_symbols;
            const int symbol = std::floor(time), count = (rows_ + 1 - parity) / 2 + overhang;
            float taps[3][2 * reach + 1];
            for (int k = -reach; k <= reach; ++k) {
                const auto early = pulse(time - symbol - k - sample_from_row, pulse_variance);
                const auto late = pulse(time - symbol - k + sample_from_row, pulse_variance);
                for (int order = 0; order < 3; ++order)
                    taps[order][k + reach] = M_PI * (early[order] + late[order]) / 2;
            }
            const float* __restrict near = &symbols_[pad + symbol - reach];
            const float* __restrict finished = &sums_[pad + symbol - reach - 1];
            for (int order = 0; order < 3; ++order) {
                float* __restrict out = &orders_[order * span_ + parity];
                for (int i = 0; i < count; ++i) {
                    float sum = order ? 0 : fast::pi * finished[i];
#pragma GCC unroll 5
                    for (int k = 0; k <= 2 * reach; ++k) sum += taps[order][k] * near[i + k];
                    out[2 * i] = sum;
                }
            }
        }
    }

private:
    static constexpr int pad = 12, reach = 2;  // In symbols.

    // One symbol's share of the phase and its first two derivatives, `time` after it starts.
    static std::array<double, 3> pulse(double time, double variance) {
        std::array<double, 3> total{};
        const double sigma = std::sqrt(variance);
        for (const int edge : {0, 1}) {
            const double t = time - edge, z = t / sigma, sign = 1 - 2 * edge;
            const double step = std::erfc(-z * M_SQRT1_2) / 2;
            const double bell = std::exp(-z * z / 2) / (sigma * std::sqrt(2 * M_PI));
            const double terms[] = {t * step + variance * bell, step, bell};
            for (int order = 0; order < 3; ++order) total[order] += sign * terms[order];
        }
        return total;
    }

    int rows_, span_;
    std::vector<float> symbols_, sums_, orders_;
};

}  // namespace gr::rfprint
