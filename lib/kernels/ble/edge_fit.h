// Finds where a packet's carrier ends, and how sharply. The same code serves the rise and the fall:
// samples run outward from inside the packet, at unit level, and time is in samples.
#pragma once
#include <gnuradio/rfprint/kernels/hardware_fit.h>

namespace gr::rfprint {

struct Estimate {
    double value, variance;
};

struct Edge {
    enum Outcome {
        found,
        not_recorded,
        obscured,  // By another signal.
        endless    // A bare carrier runs to the last sample.
    } outcome;
    Estimate half_way{}, width{};                  // Of the straight ramp that fits best.
    std::array<float, edge_shape_points> shape{};  // What that ramp leaves, each half microsecond.
};

struct EdgeSamples {
    const std::complex<float>* samples;  // Less the carrier's frequency.
    const float* envelope;               // Less what the mixer's flaws add.
    int count;
    int modulated;  // This many of them lie inside the packet.
    bool cut;       // The recording ends with the last of them.
    double per_us;
    double noise;  // Of a sample, over the signal's power.
};

Edge fit_edge(const EdgeSamples& outward);

// Of the bare carrier beside a packet, in radians a sample going outward.
std::optional<Estimate> bare_frequency(const EdgeSamples& outward, const Edge& edge);

// Whether the packet's noise is far above that beside it, and so is another signal.
bool is_quieter_outside(const EdgeSamples& outward);

}  // namespace gr::rfprint
