// Measures a GFSK transmitter against the ideal waveform for the bits that it sent.
// docs/fingerprint.md gives the model. Samples are at 4 MS/s, and times in microseconds.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

namespace gr::rfprint {

// In the order of TRAITS in ble/hardware.py.
constexpr int trait_count = 10;

struct HardwareFit {
    std::array<double, trait_count> traits;
    std::array<double, trait_count * trait_count> covariance;
    double start;         // Of the first bit, in samples.
    double lead_us;       // From key-up to the first bit. NaN where key-up was not seen.
    double level;         // Amplitude, in the units of the samples.
    double noise;         // What the model leaves, as power in 2 MHz over the signal's.
    double phase_walk;    // In rad^2 per microsecond.
    double burstiness;    // The residual's power in its worst 24 us, over its lower quartile.
    double power_before;  // In the channel just before key-up, over the signal's.
    // At 2 MS/s: amplitude error + j phase error, white and of unit variance for an ideal radio.
    std::vector<std::complex<float>> residual;
};

// Only samples [valid_begin, valid_end) were really received. `receiver_dc_hz` is where the
// receiver's centre lies in this channel. Gives nothing where too little of the packet is there.
std::optional<HardwareFit> fit_hardware(const std::complex<float>* channel, int valid_begin,
                                        int valid_end, const std::vector<std::uint8_t>& bytes,
                                        double start, double carrier_hz, double receiver_dc_hz);

}  // namespace gr::rfprint
