// How a burst's frequency moves, which tells an oven from a sweep and from a tone.
#pragma once

#include "burst.h"

namespace gr::rfprint {

float span_of(const Spectrum& values);

// Whether it was followed as a ridge or stays within its rectangle.
Segment::Motion motion_of(const Spectrogram& gram, const Burst& burst);

}  // namespace gr::rfprint
