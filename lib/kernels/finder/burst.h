// A rectangle of the spectrogram that stands above the background.
#pragma once

#include "band_survey.h"

namespace gr::rfprint {

constexpr double widest_narrow = 3.2e6;  // 802.15.4 and Bluetooth fit in this; WiFi does not.
constexpr double widest_wifi = 24e6;
constexpr int click_rows = 3;  // No packet is so short.

struct Burst {
    Index first, end;  // Rows
    Band band;
    double start, stop;  // In rows, to a fraction.
    double head;         // Rows at the start in which an AGC had not yet settled.
    Spectrum excess;     // The mean power above the background.
    float strongest, peak, power, background;
    bool rises;  // It is far stronger than what came just before.
    bool floorless;

    Index rows() const { return end - first; }
};

}  // namespace gr::rfprint
