#pragma once

#include <optional>

namespace gr::rfprint {

struct PowerRamp {
    double key_up;  // In samples.
    double time_constant, deviation;
    double power_before;  // Up to the rise, where there should be only noise.
};

// Fits 1 - exp(-(n - key_up) / time_constant) to an envelope that settles at 1.
// `noise` is the variance of each settled sample. Gives nothing where no silence precedes the rise.
std::optional<PowerRamp> fit_power_ramp(const float* envelope, int count, double noise);

}  // namespace gr::rfprint
