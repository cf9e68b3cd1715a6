// Cuts a segment out of the band as 4 MS/s windows.
#pragma once

#include <gnuradio/rfprint/kernels/burst_finder.h>

#include <map>

#include "band_survey.h"

namespace gr::rfprint {

struct Heard {
    Segment segment;
    std::vector<Tone> tones;  // Those under it, which its windows should be rid of.
};

class Slicer {
public:
    Slicer(double rate, Slicing slicing);

    // `gram`, if given, lets the windows of a steady signal avoid the packets on top of it.
    void add(const SampleHistory& samples, const Heard& heard, const Spectrogram* gram,
             Findings& found);

private:
    const std::vector<float>& filter(double cutoff);
    void cut(const SampleHistory& samples, Index start, double centre, double cutoff, int length,
             Complex* out);

    double rate_, step_;
    Slicing slicing_;
    int taps_, phases_;
    std::map<double, std::vector<float>> filters_;
    std::vector<Complex> mixed_;
};

}  // namespace gr::rfprint
