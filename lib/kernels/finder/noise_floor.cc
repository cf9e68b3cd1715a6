#include "noise_floor.h"

namespace gr::rfprint {

// The floor falls at once, and follows only small rises. A large one is a signal.
void NoiseFloor::learn(Blocks blocks) {
    constexpr float small_rise = 2, pace = 0.01f;
    const Index block = gram_.quietest(blocks);
    const float* steady = gram_.steady[block];
    const float level = survey(gram_, {steady, steady + gram_.bins}, 0, block).level;
    if (level > 0 && (!level_ || level < level_))
        level_ = level;
    else if (level > 0 && level < small_rise * level_)
        level_ += pace * (level - level_);
}

Survey NoiseFloor::survey_of(Blocks blocks) const {
    return survey(gram_, gram_.highest_steady(blocks), level_, gram_.quietest(blocks));
}

}  // namespace gr::rfprint
