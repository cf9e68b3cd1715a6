// How far the loudest packet of each recent epoch stood above the steady power. Gain lifts packets
// and noise alike, and so leaves these heights as they were. A jammer lowers them.
#pragma once

#include "spectrogram.h"

namespace gr::rfprint {

class PacketHeights {
public:
    void add(float height, bool floor_is_covered);

    // Whether they have held since the floor was covered, with `height` as the latest.
    bool have_held(float height) const;

private:
    Spectrum before_, since_;
};

}  // namespace gr::rfprint
