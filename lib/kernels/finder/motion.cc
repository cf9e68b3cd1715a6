#include "motion.h"

#include <cmath>

namespace gr::rfprint {
namespace {

// The centre of a burst's power in each block's worth of rows.
Spectrum path_of(const Spectrogram& gram, const Burst& burst) {
    Spectrum path, mean(gram.bins);
    for (Index first = 0; first + gram.block_rows <= burst.rows(); first += gram.block_rows) {
        float total = 0, moment = 0;
        std::fill(mean.begin(), mean.end(), 0);
        for (Index row = first; row < first + gram.block_rows; ++row) {
            if (!burst.ridge.empty())
                total += 1, moment += burst.ridge[row].bin;
            else
                for (int k = burst.band.first; k < burst.band.end; ++k)
                    mean[k] += gram.power[burst.first + row][k];
        }
        for (int k = burst.band.first; k < burst.band.end && burst.ridge.empty(); ++k) {
            const float share = mean[k] / burst.peak;
            total += share * share, moment += share * share * k;
        }
        if (total > 0) path.push_back(moment / total);
    }
    return path;
}

Spectrum steps_of(const Spectrum& path, std::size_t stride) {
    Spectrum steps;
    for (std::size_t at = stride; at < path.size(); ++at)
        steps.push_back(std::abs(path[at] - path[at - stride]));
    return steps;
}

// A magnetron may jump to another mode at low current.
Spectrum without_jumps(const Spectrum& path) {
    constexpr float usual_steps = 6;
    const float jump = usual_steps * quantile(steps_of(path, 1), 0.75);
    Spectrum joined{0};
    for (std::size_t at = 1; at < path.size(); ++at) {
        const float step = path[at] - path[at - 1];
        joined.push_back(joined.back() + (std::abs(step) < jump ? step : 0));
    }
    return joined;
}

// How many times it crosses most of its span.
int swings_of(const Spectrum& path) {
    constexpr float most = 0.6f;
    const float swing = most * span_of(path);
    float low = path[0], high = path[0];
    int swings = 0, direction = 0;
    for (const float at : path) {
        low = std::min(low, at), high = std::max(high, at);
        const int turn = direction <= 0 && at > low + swing    ? 1
                         : direction >= 0 && at < high - swing ? -1
                                                               : 0;
        if (turn) ++swings, direction = turn, low = high = at;
    }
    return swings;
}

// The centre of a modulated signal only jitters.
bool is_smooth(const Spectrum& path) {
    constexpr float steps_in_span = 4;
    constexpr double tail = 0.12;
    const Spectrum steps = steps_of(path, 1);
    return steps_in_span * quantile(steps, 0.6) < quantile(path, 1 - tail) - quantile(path, tail);
}

// Where a tone is covered, its ridge keeps the last place at which it was seen.
bool is_often_unseen(const std::vector<RidgePoint>& ridge) {
    constexpr double often = 0.4;
    std::size_t unseen = 0;
    for (std::size_t at = 1; at < ridge.size(); ++at)
        unseen += ridge[at].power == ridge[at - 1].power;
    return unseen > often * ridge.size();
}

bool has_even_pace(const Spectrum& path, std::size_t stride) {
    constexpr float even = 0.75f;
    constexpr double slow = 0.25, fast = 0.75;
    const Spectrum paces = steps_of(path, stride);
    return quantile(paces, slow) > even * quantile(paces, fast);
}

}  // namespace

float span_of(const Spectrum& values) {
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    return *most - *least;
}

// A magnetron's frequency goes out and back once, at a pace that keeps changing. A synthesiser
// sweeps at an even pace, or over and over.
Segment::Motion motion_of(const Spectrogram& gram, const Burst& burst) {
    constexpr std::size_t least_points = 6, strides = 8;
    constexpr double least_drift = 100e3, least_followed = 0.8e6;
    constexpr float least_glide_share = 0.4f, jitter = 0.2f;
    constexpr double shortest_arch = 1.2e-3;
    constexpr int out_and_back = 2, with_mode_jumps = 4;

    if (burst.arches) return Segment::arches;
    const bool followed = !burst.ridge.empty();
    const Segment::Motion otherwise = followed ? Segment::sweeps : Segment::still;
    const bool too_wide = burst.band.width() > gram.bins_in(2 * widest_narrow);
    if (!followed && (too_wide || burst.rows() < shortest_arch * gram.bin_width()))
        return otherwise;
    const Spectrum path = path_of(gram, burst);
    if (path.size() < least_points ||
        span_of(path) * gram.bin_width() < (followed ? least_followed : least_drift))
        return otherwise;
    // The centre of a packet jitters a little, and by chance at an even pace.
    const bool travels = followed || span_of(path) > jitter * burst.band.width();
    if (travels && (has_even_pace(path, 1) || has_even_pace(path, 1 + path.size() / strides)))
        return Segment::sweeps;
    if (is_often_unseen(burst.ridge)) return otherwise;
    const Spectrum glide = without_jumps(path);
    if (!is_smooth(path) || span_of(glide) < least_glide_share * span_of(path)) return otherwise;
    const int swings = std::min(swings_of(path), swings_of(glide));
    return swings <= out_and_back      ? Segment::drifts
           : swings <= with_mode_jumps ? Segment::still
                                       : otherwise;
}

}  // namespace gr::rfprint
