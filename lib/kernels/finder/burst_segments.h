// Turns traced bursts into segments, and leaves out those that are the receiver's own doing.
#pragma once

#include "burst.h"
#include "noise_floor.h"

namespace gr::rfprint {

class BurstSegments {
public:
    BurstSegments(const Spectrogram& gram, const NoiseFloor& floor) : gram_(gram), floor_(floor) {}

    // The bursts come strongest first, from blocks that end at `end_block`.
    std::vector<Heard> of(const std::vector<Burst>& bursts, const Survey& around, Index end_block);

    Index last_heard() const { return last_heard_; }  // The last sample of any burst.

private:
    struct Arch {
        Index first, end;  // Rows
        Band band;
    };
    struct PassingTone {  // Too brief to be steady, but packets may still lie on top of it.
        Index start, end;
        Tone tone;
    };

    double noise_density(const Burst& burst, const Survey& around) const;
    bool is_crossed(const Burst& burst) const;
    bool may_be_noise(const Burst& burst) const;
    std::vector<Tone> tones_under(Index start, Index end, const Survey& around) const;

    const Spectrogram& gram_;
    const NoiseFloor& floor_;
    std::vector<PassingTone> passing_tones_;
    std::vector<Arch> arches_;
    Index last_heard_ = -1;
};

}  // namespace gr::rfprint
