#include "arches.h"

#include <cmath>

#include "arch_shape.h"
#include "ghosts.h"
#include "ridge.h"

namespace gr::rfprint {
namespace {

constexpr float seed_rise = 2, least_rise = 0.6f;  // Noise gives a block's line about 0.15.
constexpr float fade = 4;                          // The most its power changes in a block.
constexpr int longest_cover_blocks = 40;
constexpr int longest_blocks = 95, longest_doubt = 10;  // Half a cycle at 50 Hz is about 90.

}  // namespace

// Where frames cover most of a block, the rows between them show more than its mean does.
// Returns how much noisier than a whole block the spectrum then is.
float ArchFinder::take_spectrum(Index block) {
    constexpr float gap_share = 0.4f;
    constexpr int least_rows = 3;
    const float* mean = gram_.blocks[block];
    const float gap_power = gap_share * sum(mean, 0, gram_.bins);
    const Index first = block * gram_.block_rows;
    const Index end = std::min(gram_.row_count, first + gram_.block_rows);
    int rows = 0;
    for (Index row = first; row < end; ++row) rows += *gram_.row_totals[row] < gap_power;
    if (rows < least_rows) {
        spectrum_.take(mean, background_.powers());
        return 1;
    }
    gaps_.assign(gram_.bins, 0);
    const float share = 1.0f / rows;
    for (Index row = first; row < end; ++row) {
        if (*gram_.row_totals[row] >= gap_power) continue;
        const float* power = gram_.power[row];
        for (int k = 0; k < gram_.bins; ++k) gaps_[k] += power[k] * share;
    }
    spectrum_.take(gaps_.data(), background_.powers());
    return std::sqrt(gram_.block_rows * share);
}

Line ArchFinder::look(Index block, Band range, Line expected, bool covered) {
    constexpr float plain_rise = 3, fade_under_cover = 30, whole = 0.7f;
    const float rise = least_rise * take_spectrum(block);
    Line line = spectrum_.strongest(range, rise, expected.reach);
    if (line.power < whole * expected.power) line = spectrum_.strongest(range, rise);
    const float change = covered && line.rise > plain_rise ? fade_under_cover : fade;
    const bool alike = line.power > expected.power / change && line.power < expected.power * change;
    return alike ? line : Line{};
}

ArchFinder::Trail ArchFinder::follow(Sighting at, int direction, Index limit) {
    constexpr float least_doubt = 2.5f, doubt_in_each_block = 0.5f;  // Bins
    constexpr std::size_t longer_than_packets = 12;
    Trail trail;
    float pace = 0;
    for (Index block = at.block + direction; block != limit; block += direction) {
        const int step = trail.covered + 1;
        const float ahead = pace * step;
        const int bin = std::lround(at.line.bin + ahead);
        if (bin < 0 || bin >= gram_.bins) break;
        const int doubt = least_doubt + (at.line.reach - 1 + std::abs(ahead)) / 2 +
                          doubt_in_each_block * trail.covered;
        const Line line = look(block, Band::around(bin, doubt, gram_.bins), at.line, trail.covered);
        if (line.power) {
            const float latest = (line.bin - at.line.bin) / step;
            pace += (latest - pace) * step / (step + 1);
            trail.sightings.push_back(at = {block, line});
            trail.covered = 0;
            continue;
        }
        const bool like_packet = at.line.reach > 1 && trail.sightings.size() < longer_than_packets;
        if (like_packet || trail.covered == longest_cover_blocks ||
            spectrum_.power_around(bin, at.line.reach + 1) < at.line.power / 2)
            break;
        ++trail.covered;
    }
    return trail;
}

Burst ArchFinder::burst_along(const std::vector<Sighting>& sightings) const {
    const int rows = gram_.block_rows;
    Burst burst{};
    burst.first = sightings.front().block * rows + rows / 2;
    for (std::size_t at = 1; at < sightings.size(); ++at) {
        const Line from = sightings[at - 1].line, to = sightings[at].line;
        const int count = (sightings[at].block - sightings[at - 1].block) * rows;
        for (int row = 0; row < count; ++row) {
            const float along = float(row) / count;
            RidgePoint point{from.bin + along * (to.bin - from.bin),
                             from.power + along * (to.power - from.power)};
            if (const int reach = std::max(from.reach, to.reach); reach > 1)
                point = ridge_near(gram_, background_, burst.first + burst.ridge.size(), point,
                                   reach + 1);
            burst.ridge.push_back(point);
        }
    }
    burst.end = burst.first + burst.ridge.size();
    burst.arches = burst.rises = burst.sharp = true;
    burst.seen = 1, burst.silent = background_.silent(), burst.rounding = background_.rounding();
    return burst;
}

// The sightings of an arch through `seed`, or none. `followed` gains them either way.
std::vector<ArchFinder::Sighting> ArchFinder::arch_through(Sighting seed, Blocks within,
                                                           std::vector<Sighting>& followed) {
    const Trail before = follow(seed, -1, std::max(within.first, seed.block - longest_blocks) - 1);
    const Trail after = follow(seed, 1, std::min(within.end, seed.block + longest_blocks + 1));
    followed.insert(followed.end(), after.sightings.begin(), after.sightings.end());
    std::vector<Sighting> sightings(before.sightings.rbegin(), before.sightings.rend());
    sightings.push_back(seed);
    sightings.insert(sightings.end(), after.sightings.begin(), after.sightings.end());
    const Sighting first = sightings.front(), last = sightings.back();
    if (last.block - first.block >= longest_blocks) return {};

    std::vector<PathPoint> path;
    for (const auto& [block, line] : sightings)
        path.push_back({double(block - first.block), gram_.frequency_of(line.bin)});
    const std::optional<double> apex = apex_of(std::move(path));
    if (!apex) return {};
    // The mains is symmetric, so an end that is covered lies as far from the apex as the other.
    const Index seen = last.block - first.block, spare = longest_blocks - longest_doubt - seen;
    const Index lean = std::clamp<double>(2 * *apex - seen, -longest_blocks, longest_blocks);
    if (const Index more = std::min({-lean, before.covered, spare}); more > 0)
        sightings.insert(sightings.begin(), {first.block - more, last.line});
    if (const Index more = std::min({lean, after.covered, spare}); more > 0)
        sightings.push_back({last.block + more, first.line});
    return sightings;
}

std::vector<Burst> ArchFinder::find(Blocks blocks, Index lowest, Index highest) {
    constexpr int stride = 4;
    const int rows = gram_.block_rows;
    const Blocks within{lowest / rows, highest / rows};
    std::vector<Burst> arches;
    std::vector<Sighting> followed;
    for (Index block = blocks.first; block < std::min(blocks.end, within.end); block += stride) {
        background_.move_to(std::min(block, gram_.steady_count - 1));
        if (!background_.is_passed(gram_.blocks[block], 1 + seed_rise)) continue;
        const float rise = seed_rise * take_spectrum(block);
        const Sighting seed{block, spectrum_.strongest({0, gram_.bins}, rise)};
        const auto is_seed = [&](const Sighting& other) {
            return other.block == block && std::abs(other.line.bin - seed.line.bin) < window_bins;
        };
        const int bin = seed.line.bin;
        if (!seed.line.power || gram_.explained[block * rows][bin] > seed.line.power / fade ||
            std::any_of(followed.begin(), followed.end(), is_seed))
            continue;
        if (latest_rows_.holds(block * rows) && latest_band_.holds(bin)) continue;
        const std::vector<Sighting> sightings = arch_through(seed, within, followed);
        if (sightings.empty()) continue;
        Burst burst = burst_along(sightings);
        finish_ridge(gram_, background_, burst, lowest, highest);
        burst.peak = quantile(burst.excess, 1);
        explain(gram_, background_, burst, {});
        latest_rows_ = {burst.first, burst.end}, latest_band_ = burst.band;
        arches.push_back(std::move(burst));
    }
    return arches;
}

}  // namespace gr::rfprint
