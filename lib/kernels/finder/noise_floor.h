// The receiver's own noise, remembered so that a signal which covers it is still seen. The noise
// moves with the gain, so each rise must be judged: is it the receiver's doing, or a jammer's?
#pragma once

#include <gnuradio/rfprint/kernels/burst_finder.h>

#include "band_survey.h"
#include "packet_heights.h"

namespace gr::rfprint {

constexpr float largest_gain_step = 20;  // 13 dB. A larger rise needs a witness.

class NoiseFloor {
public:
    explicit NoiseFloor(const Spectrogram& gram) : gram_(gram) {}

    Survey survey_of(Blocks blocks) const;
    void learn(Blocks epoch, const Survey& survey);

    // The most noise that the receiver has been known to make in a band.
    float highest_in(Band band) const;

    // Whether much of a segment that outlasts any frame is only that noise. It stands out when an
    // AGC has left a few blocks quieter than the idle ones.
    bool shows_through(const Segment& segment) const;

private:
    bool is_own_noise(const Survey& now, Blocks blocks) const;
    bool is_like_noise(const Survey& now, Blocks blocks) const;
    bool lines_rose(const Survey& now, float rise) const;
    Index quiet_block(Blocks blocks) const;
    float packet_height(const Survey& now, Blocks blocks) const;

    const Spectrogram& gram_;
    Survey current_{}, highest_{};
    Survey settled_{};  // The last that had the shape of the one before.
    Survey latest_{};   // A rise is believed only once the next epoch agrees.
    PacketHeights packets_;
    Index heard_ = 0;  // Epochs in which the floor was in sight.
};

}  // namespace gr::rfprint
