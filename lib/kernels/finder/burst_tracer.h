// Finds the rectangles that stand above the steady spectrum, strongest first. Each one then
// explains its own skirts, images and splatter, so that they seed no others.
#pragma once

#include <optional>

#include "band_survey.h"

namespace gr::rfprint {

struct Burst {
    Index first, end;  // Rows
    Band band;
    double start, stop;  // In rows, to a fraction.
    double head;         // Rows at the start in which an AGC had not yet settled.
    Spectrum excess;     // The mean power above the background.
    float strongest, peak, power, background;
    bool rises;  // It is far stronger than what came just before.
    bool floorless;
};

class BurstTracer {
public:
    static constexpr int longest_blocks = Spectrogram::steady_blocks - 2;

    explicit BurstTracer(Spectrogram& gram) : gram_(gram), bins_(gram.bins) {}

    // The bursts that show in these blocks. They may reach longest_blocks either way.
    std::vector<Burst> trace(Index first_block, Index end_block, const Survey& survey);

    // The band of a sweep that the last call met, and left to be reported as steady.
    std::optional<Band> roaming() const { return roaming_; }

private:
    struct Seed {
        Index row;
        int bin;
        float rise;
    };
    // A signal of constant power that moves about within its band, as FM video does.
    struct Restless {
        Band band;
        float power;
        bool roams;
    };

    void take_background(Index block);
    void find_seeds(Index first, Index end, std::vector<Seed>& seeds);
    std::vector<Restless> find_restless(Index block, const Survey& survey) const;
    std::optional<Restless> find_roaming(Index block) const;
    bool stands(const Seed& seed, const std::vector<Restless>& restless) const;
    float rise_in(Index row, Band band, float excess) const;
    Index reach(Index from, int direction, Index limit, Band band, float rise, float excess) const;
    void measure(Burst& burst, float excess);
    Band band_around(Burst& burst, int bin) const;
    Burst grow(const Seed& seed, Index lowest, Index highest);
    void explain(const Burst& burst);
    bool is_click(const Burst& burst) const;
    bool absorbed(const Burst& burst, std::vector<Burst>& stronger) const;

    Spectrogram& gram_;
    const int bins_;
    Index background_block_ = -1;
    std::optional<Band> roaming_;
    float faintest_ = 0;
    bool silent_ = false;
    Spectrum background_, weight_, typical_, constant_, parts_, scratch_;
};

}  // namespace gr::rfprint
