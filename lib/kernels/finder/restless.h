// Signals of constant power that move about within their band, as FM video and sweeps do.
// Their moves are not bursts.
#pragma once

#include "band_survey.h"

namespace gr::rfprint {

struct Restless {
    Band band;
    float power;
    bool roams;  // It leaves every frequency for longer than a block.

    bool accounts_for(const Spectrogram& gram, Index row, int bin) const;
};

// Those on the air around a block. One that roams comes last.
std::vector<Restless> find_restless(const Spectrogram& gram, Index block, const Survey& survey);

}  // namespace gr::rfprint
