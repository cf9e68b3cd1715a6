#include "burst_tracer.h"

#include "ghosts.h"
#include "restless.h"

namespace gr::rfprint {
namespace {

constexpr int margin_rows = 8;  // Past the end, where the cause of a ghost may have its seed.

}  // namespace

std::vector<Burst> BurstTracer::trace(Index first_block, Index end_block, const Survey& survey) {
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
    if (!seeds.empty()) restless = find_restless(gram_, middle, survey);
    roaming_ = {};
    if (!restless.empty() && restless.back().roams) roaming_ = restless.back().band;

    std::vector<Burst> bursts;
    for (const Seed& seed : seeds) {
        if (gram_.explained[seed.row][seed.bin] > gram_.power[seed.row][seed.bin]) continue;
        background_.move_to(seed.row / block_rows);
        const auto moves = [&](const Restless& signal) {
            return signal.accounts_for(gram_, seed.row, seed.bin);
        };
        if (!still_stands(gram_, background_, seed) ||
            std::any_of(restless.begin(), restless.end(), moves))
            continue;
        Burst burst = grower_.grow(seed, lowest, highest);
        if (burst.first >= end + click_rows) continue;  // The next call sees all that it overlaps.
        const bool click = is_click(gram_, background_, burst);
        explain(gram_, background_, burst, grower_.lasting());
        if (!click && !absorbed(gram_, burst, bursts)) bursts.push_back(std::move(burst));
    }
    return bursts;
}

}  // namespace gr::rfprint
