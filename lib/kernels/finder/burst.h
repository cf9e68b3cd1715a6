// A rectangle of the spectrogram that stands above the background.
#pragma once

#include "heard.h"

namespace gr::rfprint {

constexpr double widest_narrow = 3.2e6;  // 802.15.4 and Bluetooth fit in this; WiFi does not.
constexpr double widest_wifi = 24e6, widest_bonded_wifi = 44e6;
constexpr int click_rows = 3;  // No packet is so short.

struct Rows {
    Index first, end;
    Index count() const { return end - first; }
    bool holds(Index row) const { return row >= first && row < end; }
};

template <typename Test>
Rows longest_run(Rows among, Test holds) {
    Rows longest{among.first, among.first};
    for (Index row = among.first, first = row; row < among.end; ++row) {
        if (!holds(row)) first = row + 1;
        if (row + 1 - first > longest.count()) longest = {first, row + 1};
    }
    return longest;
}

struct RidgePoint {
    float bin, power;
    int nearest() const { return bin + 0.5f; }
};

struct Burst {
    Index first, end;  // Rows
    Band band;
    double start, stop;  // In rows, to a fraction.
    double head;         // Rows at the start in which an AGC had not yet settled.
    Spectrum excess;     // The mean power above the background.
    float strongest, peak, power, background;
    bool rises;            // It is far stronger than what came just before.
    bool sharp;            // It starts within a few rows, as no swell of the gain does.
    bool fades_in;         // It is not sharp, though nothing covers its start.
    bool rough;            // Its power comes in spikes, as a skirt's does.
    bool silent;           // Only zeros lie around it, as a squelch or a dropout leaves.
    bool rises_with_band;  // A spur or DC that the gain has lifted along with the noise.
    bool arches;           // It goes out and back as an oven does.
    float seen;            // The share of its rectangle that no stronger burst covers.
    Rows clear;            // Where others collide with it: the longest run in which none does.
    float rounding;        // The converter's noise in a bin.
    std::vector<RidgePoint> ridge;  // For each row, if it is a moving tone.

    Index rows() const { return end - first; }
};

}  // namespace gr::rfprint
