#pragma once

#include <vector>

namespace gr::rfprint {

// The energies of a fit's residual. Each is row-major (frames, bands).
struct ResidualBands {
    const float *amplitude, *phase;
    int frames, bands;
};

// In each band: the power of the phase error, over that of the noise and what is `allowed` there.
// The noise is the amplitude error in that band, or its mean with so many `neighbours` to each side
// where that is more.
std::vector<double> band_ratios(ResidualBands in, int neighbours, const float* allowed);

}  // namespace gr::rfprint
