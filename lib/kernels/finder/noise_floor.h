// The level of the receiver's noise, remembered through the times when a signal covers it.
#pragma once

#include "band_survey.h"

namespace gr::rfprint {

class NoiseFloor {
public:
    explicit NoiseFloor(const Spectrogram& gram) : gram_(gram) {}

    void learn(Blocks blocks);
    Survey survey_of(Blocks blocks) const;

private:
    const Spectrogram& gram_;
    float level_ = 0;
};

}  // namespace gr::rfprint
