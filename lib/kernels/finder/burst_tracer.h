// Finds the rectangles that stand above the steady spectrum, strongest first. Each one then
// explains its own skirts, images and splatter, so that they seed no others.
#pragma once

#include <optional>

#include "arches.h"
#include "burst_grower.h"

namespace gr::rfprint {

class BurstTracer {
public:
    static constexpr int longest_blocks = Spectrogram::steady_blocks - 2;

    explicit BurstTracer(Spectrogram& gram)
        : gram_(gram), background_(gram), grower_(gram, background_), arches_(gram, background_) {}

    // The bursts that show in these blocks. They may reach longest_blocks either way.
    // `crowded` says that packets come so close together that their power is level.
    std::vector<Burst> trace(Index first_block, Index end_block, const Survey& survey,
                             bool crowded);

    // A sweep that the last call met, and left to be reported as steady.
    const std::optional<Sweep>& sweep() const { return sweep_; }

private:
    void keep_as_sweep(const Burst& burst, Index first_row, Index end_row);

    Spectrogram& gram_;
    Background background_;
    BurstGrower grower_;
    ArchFinder arches_;
    std::optional<Sweep> sweep_;
};

}  // namespace gr::rfprint
