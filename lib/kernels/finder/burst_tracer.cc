#include "burst_tracer.h"

#include <utility>

#include "ghosts.h"
#include "restless.h"
#include "ridge.h"

namespace gr::rfprint {
namespace {

constexpr int margin_rows = 8;  // Past the end, where the cause of a ghost may have its seed.
constexpr int early_blocks = 30;

// A sweep splatters as it flies back.
bool is_splatter_of(const Burst& burst, const Restless& sweep) {
    constexpr int touching_bins = 2;
    return burst.power < sweep.power && (burst.rough || burst.rows() <= click_rows ||
                                         burst.band.gap_to(sweep.band) <= touching_bins);
}

}  // namespace

void BurstTracer::keep_as_sweep(const Burst& burst, Index first_row, Index end_row) {
    const auto block_of = [&](Index row) {
        return std::min(
            gram_.steady_count,
            (std::clamp(row, first_row, end_row) + gram_.block_rows / 2) / gram_.block_rows);
    };
    const Blocks blocks{block_of(burst.first), block_of(burst.end)};
    if (!sweep_) sweep_ = {blocks, burst.band};
    sweep_ = {
        {std::min(blocks.first, sweep_->blocks.first), std::max(blocks.end, sweep_->blocks.end)},
        burst.band.joined(sweep_->band)};
}

std::vector<Burst> BurstTracer::trace(Index first_block, Index end_block, const Survey& survey,
                                      bool crowded) {
    const int block_rows = gram_.block_rows;
    const Index first = first_block * block_rows,
                end = std::min(gram_.row_count, end_block * block_rows);
    const Index lowest = std::max<Index>(0, first - longest_blocks * block_rows);
    const Index highest = std::min(gram_.row_count, end + longest_blocks * block_rows);
    background_.reset(first, std::min(highest, end + 2 * margin_rows));

    const std::vector<Seed> seeds =
        find_seeds(gram_, background_, first, std::min(highest, end + margin_rows));
    const Index middle = std::min(gram_.steady_count - 1, (first_block + end_block) / 2);
    std::vector<Restless> restless;
    if (!seeds.empty() && !crowded) restless = find_restless(gram_, middle, survey);
    const std::optional<Sweep> earlier = std::exchange(sweep_, {});
    const bool was_swept = earlier && earlier->blocks.end == first_block;
    if (!restless.empty() && restless.back().roams)
        sweep_ = {{first_block, std::min(end_block, gram_.steady_count)}, restless.back().band};

    // An oven is met early, since the frames that begin before it may run on into it.
    const Blocks ahead{first_block ? first_block + early_blocks : 0,
                       std::min(gram_.block_count, end_block + early_blocks)};
    std::vector<Burst> bursts = arches_.find(ahead, lowest, highest);
    for (const Seed& seed : seeds) {
        if (gram_.explained[seed.row][seed.bin] > gram_.power[seed.row][seed.bin]) continue;
        background_.move_to(seed.row / block_rows);
        const auto moves = [&](const Restless& signal) {
            return signal.accounts_for(gram_, seed.row, seed.bin);
        };
        if (!still_stands(gram_, background_, seed) ||
            std::any_of(restless.begin(), restless.end(), moves))
            continue;
        const bool may_continue = was_swept && earlier->band.holds(seed.bin);
        const Index earliest = may_continue ? first : lowest;
        Burst burst = grower_.grow(seed, earliest, highest);
        if (auto whole = follow_ridge(gram_, background_, seed, burst, earliest, highest))
            burst = std::move(*whole);
        if (burst.first >= end + click_rows) continue;  // The next call sees all that it overlaps.
        const bool continues = may_continue && burst.first <= first + click_rows;
        if (!burst.ridge.empty() && (continues || burst.rows() > longest_blocks * block_rows)) {
            keep_as_sweep(burst, first, end);
            // The next call takes it up from there.
            burst.end = std::clamp(end, burst.first + 1, burst.end);
            explain(gram_, background_, burst, {});
            restless.push_back({burst.band, burst.power, true});
            continue;
        }
        const bool click = is_click(gram_, background_, burst) ||
                           (sweep_ && is_splatter_of(burst, restless.back()));
        explain(gram_, background_, burst, grower_.lasting());
        if (!click && !absorbed(gram_, burst, bursts)) bursts.push_back(std::move(burst));
    }
    return bursts;
}

}  // namespace gr::rfprint
