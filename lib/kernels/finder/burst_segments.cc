#include "burst_segments.h"

#include <cmath>

namespace gr::rfprint {
namespace {

constexpr double least_rise = 3.2;  // A real receiver's floor breathes by a few dB.
constexpr double line_bins = 4.5;   // The widest that a tone looks.
constexpr double line_peaks = 2.7;  // A tone's power is less than this times its strongest bin's.
constexpr double dc_share = 0.4;

}  // namespace

std::vector<Tone> BurstSegments::tones_under(Index start, Index end, const Survey& around) const {
    std::vector<Tone> tones = around.tones;
    for (const PassingTone& passing : passing_tones_)
        if (passing.start < start && passing.end > end) tones.push_back(passing.tone);
    return tones;
}

std::vector<Heard> BurstSegments::of(const std::vector<Burst>& bursts, const Survey& around,
                                     Index end_block) {
    const double bin_width = gram_.bin_width();
    std::vector<Heard> heard;
    for (const Burst& burst : bursts) {
        const Extent extent = extent_of(gram_, burst.excess, burst.band);
        const Index start = gram_.sample_of(burst.start), end = gram_.sample_of(burst.stop);
        if (end <= start || extent.power <= 0) continue;
        std::vector<Tone> tones = tones_under(start, end, around);
        if (extent.bandwidth < line_bins * bin_width) {
            const bool lone_line = extent.power < line_peaks * burst.peak;
            if (lone_line && is_spur(gram_, extent.power, around)) continue;
            if (lone_line)
                passing_tones_.push_back({start, end, {0, extent.offset, float(extent.power)}});
            // A receiver's DC offset jumps after a strong burst, and then fades.
            if (!burst.rises && std::abs(extent.offset) < bin_width &&
                share_at_dc(gram_, start, end - start, extent.power) > dc_share)
                continue;
        }
        const float floor = sum(around.floor.data(), burst.band.first, burst.band.end);
        const double density = std::min(burst.background, floor) / burst.band.width();
        const double noise = density * extent.bandwidth / bin_width;
        const bool faint = extent.power < least_rise * noise;
        last_heard_ = std::max(last_heard_, end);
        heard.push_back({{burst.floorless || faint ? Segment::floorless : Segment::burst, start,
                          end - start, extent.offset, extent.bandwidth, extent.power, noise,
                          extent.core, Index(burst.head * gram_.bins)},
                         std::move(tones)});
    }
    erase_if(passing_tones_,
             [&](const PassingTone& tone) { return tone.end < gram_.block_start(end_block); });
    return heard;
}

}  // namespace gr::rfprint
