// An oven's half cycle is an arch in the spectrogram. It is sought before any other burst, a block
// at a time, so that the frames which cross it neither break it nor are joined by it.
#pragma once

#include "background.h"
#include "burst.h"
#include "lines.h"

namespace gr::rfprint {

class ArchFinder {
public:
    ArchFinder(Spectrogram& gram, Background& background)
        : gram_(gram), background_(background), spectrum_(gram.bins) {}

    // Those that show in these blocks, explained. They stay within rows `lowest` to `highest`.
    std::vector<Burst> find(Blocks blocks, Index lowest, Index highest);

private:
    struct Sighting {
        Index block;
        Line line;
    };
    struct Trail {
        std::vector<Sighting> sightings;
        Index covered = 0;  // Blocks beyond the last, in which it may have gone on unseen.
    };

    float take_spectrum(Index block);
    Line look(Index block, Band range, Line expected, bool covered);
    Trail follow(Sighting from, int direction, Index limit);
    std::vector<Sighting> arch_through(Sighting seed, Blocks within,
                                       std::vector<Sighting>& followed);
    Burst burst_along(const std::vector<Sighting>& sightings) const;

    Spectrogram& gram_;
    Background& background_;
    LineSpectrum spectrum_;
    Spectrum gaps_;
    Rows latest_rows_{};  // Of the last arch, whose line may waver off what it has explained.
    Band latest_band_{};
};

}  // namespace gr::rfprint
