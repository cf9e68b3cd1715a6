#include <gnuradio/rfprint/kernels/band_ratios.h>

#include <algorithm>
#include <numeric>

namespace gr::rfprint {

std::vector<double> band_ratios(ResidualBands in, int neighbours, const float* allowed) {
    std::vector<double> amplitude(in.bands), phase(in.bands), ratios(in.bands);
    for (int frame = 0; frame < in.frames; ++frame)
        for (int band = 0; band < in.bands; ++band) {
            amplitude[band] += in.amplitude[frame * in.bands + band] / in.frames;
            phase[band] += in.phase[frame * in.bands + band] / in.frames;
        }
    for (int band = 0; band < in.bands; ++band) {
        const auto first = amplitude.begin() + std::max(band - neighbours, 0);
        const auto end = amplitude.begin() + std::min(band + neighbours + 1, in.bands);
        const double noise =
            std::max(std::accumulate(first, end, 0.0) / (end - first), amplitude[band]);
        ratios[band] = phase[band] * phase[band] / (noise * noise + allowed[band]);
    }
    return ratios;
}

}  // namespace gr::rfprint
