// What looks like a burst but is another's doing: skirts, images, splatter, an AGC's overshoot.
#pragma once

#include "background.h"
#include "burst.h"

namespace gr::rfprint {

// Marks the power that a burst may account for, so that it seeds no others.
// `lasting` is the power in each bin that lasts throughout it.
void explain(Spectrogram& gram, const Background& background, const Burst& burst,
             const Spectrum& lasting);

// A moment's splatter from something else that starts or stops, or a chance peak of the noise.
bool is_click(const Spectrogram& gram, const Background& background, const Burst& burst);

// Whether it is a ghost of one of the stronger bursts, or a part of one, which then takes it in.
bool absorbed(const Spectrogram& gram, const Burst& burst, std::vector<Burst>& stronger);

}  // namespace gr::rfprint
