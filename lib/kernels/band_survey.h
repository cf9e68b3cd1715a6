// Divides a steady spectrum into the receiver's noise floor, tones and wider signals.
#pragma once

#include "spectrogram.h"

namespace gr::rfprint {

struct Band {
    int first, end;
    int width() const { return end - first; }
    bool holds(int bin) const { return bin >= first && bin < end; }
};

struct Tone {
    int bin;
    double frequency;
    float power;
};

struct Survey {
    Spectrum floor;
    float level;              // The floor's usual height within the receiver's passband.
    std::vector<Tone> tones;  // DC and spurs too.
    std::vector<Band> humps;
};

// `remembered` is the lowest level seen earlier, or 0. `block` is one whose samples are typical.
Survey survey(const Spectrogram& gram, const Spectrum& steady, float remembered, Index block);

// Where the power within a band is centred, and the width that holds 99% of it.
struct Extent {
    double offset, bandwidth, power;
};
Extent extent_of(const Spectrogram& gram, const Spectrum& excess, Band band);

// The share of the power in a band over some samples that is a constant offset.
double share_at_dc(const Spectrogram& gram, Index start, Index count, double power);

}  // namespace gr::rfprint
