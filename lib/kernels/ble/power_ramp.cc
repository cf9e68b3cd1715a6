#include "power_ramp.h"

#include <algorithm>
#include <cmath>

namespace gr::rfprint {
namespace {

constexpr int least_silence = 4, samples_before = 16, samples_after = 32;
constexpr double shortest = 0.4, longest = 40;

// Where a step from 0 to 1 fits best.
int half_way(const float* envelope, int count) {
    int best = count;
    double sum = 0, best_sum = 0;
    for (int n = count - 1; n >= 0; --n)
        if ((sum += envelope[n] - 0.5) > best_sum) best_sum = sum, best = n;
    return best;
}

}  // namespace

std::optional<PowerRamp> fit_power_ramp(const float* envelope, int count, double noise) {
    const int step = half_way(envelope, count);
    if (step < least_silence || step == count) return {};
    const int first = std::max(0, step - samples_before),
              end = std::min(count, step + samples_after);

    // Fitted as (half-way point, time constant), which are far less correlated.
    double middle = step - 0.5, constant = 4, variance = 0;
    for (int pass = 0; pass < 6; ++pass) {
        const double key_up = middle - M_LN2 * constant, decay = std::exp(-1 / constant);
        const int rising = std::max<int>(first, std::floor(key_up) + 1);
        double left = std::exp(-(rising - key_up) / constant);
        double mm = 1e-3, mc = 0, cc = 1e-5, me = 0, ce = 0;
        for (int n = rising; n < end; ++n, left *= decay) {
            // Noise raises the mean of a magnitude; without this the ramp would follow SNR.
            const double rise = 1 - left, share = rise * rise / (rise * rise + noise);
            const double expected =
                std::sqrt((rise * rise + noise * (M_PI_2 - (M_PI_2 - 1) * share)) / (1 + noise));
            const double by_middle = -left / constant * std::sqrt(share);
            const double by_constant = by_middle * (n - middle) / constant;
            const double error = envelope[n] - expected;
            mm += by_middle * by_middle, mc += by_middle * by_constant;
            cc += by_constant * by_constant;
            me += by_middle * error, ce += by_constant * error;
        }
        const double determinant = mm * cc - mc * mc;
        middle += std::clamp((cc * me - mc * ce) / determinant, -2.0, 2.0);
        constant += std::clamp((mm * ce - mc * me) / determinant, -constant / 3, constant / 2);
        constant = std::clamp(constant, shortest, longest);
        variance = noise * mm / determinant;
    }
    // The filter makes neighbouring samples' noise alike, and the fit's errors have long tails.
    constexpr double inflation = 2.5;
    double power_before = 0;
    const int quiet = step - least_silence + 1;
    for (int n = 0; n < quiet; ++n) power_before += envelope[n] * envelope[n] / quiet;
    return PowerRamp{middle - M_LN2 * constant, constant, std::sqrt(inflation * variance),
                     power_before};
}

}  // namespace gr::rfprint
