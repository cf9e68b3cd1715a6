// Divides a steady spectrum into the receiver's noise floor, tones and wider signals.
#pragma once

#include "spectrogram.h"

namespace gr::rfprint {

constexpr double widest_core = 2.1e6;  // 90% of a narrow signal's power lies within this.

struct Band {
    int first, end;
    int width() const { return end - first; }
    bool holds(int bin) const { return bin >= first && bin < end; }
    int gap_to(Band other) const { return std::max(first - other.end, other.first - end); }
    Band joined(Band other) const {
        return {std::min(first, other.first), std::max(end, other.end)};
    }
    Band widened(int by, int bins) const {
        return {std::max(0, first - by), std::min(bins, end + by)};
    }
    static Band around(int bin, int reach, int bins) {
        return Band{bin, bin + 1}.widened(reach, bins);
    }
};

struct Tone {
    int bin;
    double frequency;
    float power;
};

struct Survey {
    Spectrum floor;
    float level;  // The floor's usual height within the receiver's passband.
    float crest;  // Its height where it is highest.
    bool tones_dominate;
    std::vector<Tone> tones;  // DC and spurs too.
    std::vector<Band> humps;
};

// `remembered` is the lowest level seen earlier, or 0. `block` is one without bursts.
Survey survey(const Spectrogram& gram, const Spectrum& steady, float remembered, Index block);

// A tone weaker than the noise in 4 MHz is taken for the receiver's own.
bool is_spur(const Spectrogram& gram, double power, const Survey& around);

// Of one block's samples: 1 for FM, 2 for noise, and more for pulses.
double envelope_kurtosis(const Spectrogram& gram, Index block);

// Where the power within a band is centred, and the widths that hold 99% and 90% of it.
struct Extent {
    double offset, bandwidth, core, power;
};
Extent extent_of(const Spectrogram& gram, const Spectrum& excess, Band band);

// The share of the power in a band over some samples that is a constant offset.
double share_at_dc(const Spectrogram& gram, Index start, Index count, double power);

}  // namespace gr::rfprint
