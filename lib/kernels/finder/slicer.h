// Chooses the 4 MS/s windows that stand for a segment, and adds both to the findings.
#pragma once

#include "cutter.h"

namespace gr::rfprint {

class Slicer {
public:
    Slicer(double rate, Slicing slicing) : cutter_(rate), slicing_(slicing) {}

    // `gram`, if given, lets the windows of a steady signal avoid the packets on top of it.
    void add(const SampleHistory& samples, const Heard& heard, const Spectrogram* gram,
             Findings& found);

private:
    void cut_windows(const SampleHistory& samples, const Heard& heard, const Spectrogram* gram,
                     Findings& found);

    Cutter cutter_;
    Slicing slicing_;
};

}  // namespace gr::rfprint
