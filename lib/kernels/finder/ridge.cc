#include "ridge.h"

#include <cmath>

namespace gr::rfprint {
namespace {

constexpr float fade = 4;            // The most that its power changes from row to row.
constexpr float least_rise = 2.5;    // Over the background.
constexpr float least_hop_rise = 6;  // Noise has many more places to pass this in.
constexpr float over_flanks = 4;
constexpr double flank_distance = 2.2e6;
constexpr int most_missed_rows = 2;
constexpr double longest_cover = 2.5e-3;  // By a wide signal.
// FSK strays less than the first, and two packets in a row make only one hop.
constexpr double least_glide = 1.6e6, least_hopping_span = 3e6;
constexpr int least_hops = 4;
constexpr double most_at_rest = 0.6;
constexpr double least_growth = 1.1;  // With less, the rectangle fits well enough.

class Follower {
public:
    Follower(const Spectrogram& gram, const Background& background)
        : gram_(gram), background_(background), reach_(std::max(1, gram.bins_in(ridge_reach))) {}

    // The strongest patch near a bin, and where its power is centred.
    RidgePoint strongest(Index row, int bin, int within) const {
        const Band range = Band::around(bin, within, gram_.bins);
        const auto excess = [&](int k) { return excess_at(row, k); };
        float power = 0, most = -INFINITY;
        for (int k = range.first - reach_ - 1; k < range.first + reach_; ++k) power += excess(k);
        for (int k = range.first; k < range.end; ++k) {
            power += excess(k + reach_) - excess(k - reach_ - 1);
            if (power > most) most = power, bin = k;
        }
        float total = 0, moment = 0;
        for (int k = bin - reach_; k <= bin + reach_; ++k) {
            const float squared = excess(k) * std::max(0.0f, excess(k));
            total += squared, moment += squared * k;
        }
        return {total > 0 ? moment / total : bin, most};
    }

    bool is_tone(Index row, RidgePoint point) const {
        const int bin = point.nearest(), away = gram_.bins_in(flank_distance);
        if (point.power < least_rise * background_.sum_in(patch_at(bin))) return false;
        for (const int flank : {bin - away, bin + away})
            if (point.power < over_flanks * patch(row, flank)) return false;
        return true;
    }

    // Nearby, or else wherever a tone as strong has just begun.
    std::optional<RidgePoint> next(Index row, int direction, RidgePoint from) const {
        const RidgePoint near = strongest(row, from.nearest(), 2 * reach_);
        if (is_like(near, from) && is_tone(row, near)) return near;
        const RidgePoint far = strongest(row, 0, gram_.bins);
        const Index before = std::clamp<Index>(row - 3 * direction, 0, gram_.row_count - 1);
        const bool begun = patch(before, far.nearest()) < far.power / fade ||
                           patch(row - direction, far.nearest()) < far.power / fade;
        const bool plain = far.power > least_hop_rise * background_.sum_in(patch_at(far.nearest()));
        if (is_like(far, from) && begun && plain && is_tone(row, far)) return far;
        return {};
    }

    // Its place in each row after `row`, up to the last in which it is seen.
    std::vector<RidgePoint> follow(Index row, int direction, Index limit, RidgePoint at) const {
        std::vector<RidgePoint> points;
        std::size_t seen = 0;
        int missed = 0;
        for (row += direction; row != limit && missed <= most_missed_rows; row += direction) {
            if (const std::optional<RidgePoint> point = next(row, direction, at)) {
                at = {point->bin, (at.power + point->power) / 2};
                seen = points.size() + 1, missed = 0;
            } else if (!is_covered(row, at)) {
                ++missed;
            } else if (points.size() - seen > longest_cover * gram_.bin_width()) {
                break;
            }
            points.push_back(at);
        }
        points.resize(seen);
        return points;
    }

    Band patch_at(int bin) const { return Band::around(bin, reach_, gram_.bins); }
    int reach() const { return reach_; }

private:
    float excess_at(Index row, int k) const {
        if (k < 0 || k >= gram_.bins) return 0;
        const float power = gram_.power[row][k];
        return gram_.explained[row][k] > power / fade ? 0 : power - background_[k];
    }

    float patch(Index row, int bin) const {
        float power = 0;
        for (int k = bin - reach_; k <= bin + reach_; ++k) power += excess_at(row, k);
        return power;
    }

    bool is_covered(Index row, RidgePoint at) const {
        const Band band = patch_at(at.nearest());
        const float background = background_.sum_in(band);
        return sum(gram_.power[row], band.first, band.end) >
               std::max(at.power / 2, least_rise * background) + background;
    }

    static bool is_like(RidgePoint a, RidgePoint b) {
        return a.power > b.power / fade && a.power < b.power * fade * fade;
    }

    const Spectrogram& gram_;
    const Background& background_;
    const int reach_;
};

float span_of(const Spectrum& values) {
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    return *most - *least;
}

bool travels(const Spectrogram& gram, const std::vector<RidgePoint>& ridge, int reach) {
    Spectrum all, run;
    float glide = 0;
    int hops = 0;
    for (const RidgePoint& point : ridge) {
        if (!run.empty() && std::abs(point.bin - run.back()) > reach)
            glide = std::max(glide, span_of(run)), run.clear(), ++hops;
        run.push_back(point.bin), all.push_back(point.bin);
    }
    // A line that only flickers may seem to lead from one burst to another.
    const float usual = quantile(all, 0.5);
    const auto at_rest = std::count_if(all.begin(), all.end(),
                                       [&](float bin) { return std::abs(bin - usual) < 0.5f; });
    if (at_rest > most_at_rest * all.size()) return false;
    return std::max(glide, span_of(run)) * gram.bin_width() >= least_glide ||
           (hops >= least_hops && span_of(all) * gram.bin_width() >= least_hopping_span);
}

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
    Spectrum steps;
    for (std::size_t at = 1; at < path.size(); ++at)
        steps.push_back(std::abs(path[at] - path[at - 1]));
    return steps_in_span * quantile(steps, 0.6) < quantile(path, 1 - tail) - quantile(path, tail);
}

bool has_even_pace(const Spectrum& path, std::size_t stride) {
    constexpr float even = 0.75f;
    constexpr double slow = 0.25, fast = 0.75;
    Spectrum paces;
    for (std::size_t at = stride; at < path.size(); ++at)
        paces.push_back(std::abs(path[at] - path[at - stride]));
    return quantile(paces, slow) > even * quantile(paces, fast);
}

}  // namespace

std::optional<Burst> follow_ridge(const Spectrogram& gram, const Background& background,
                                  const Seed& seed, const Burst& piece, Index lowest,
                                  Index highest) {
    const Follower follower(gram, background);
    const int reach = follower.reach();
    const RidgePoint start = follower.strongest(seed.row, seed.bin, reach);
    if (!follower.is_tone(seed.row, start)) return {};
    const auto runs_on = [&](Index last, int direction) {
        const Index beyond = last + 2 * direction;
        if (beyond < lowest || beyond >= highest) return false;
        const int middle = (piece.band.first + piece.band.end) / 2;
        const RidgePoint from = follower.strongest(last, middle, piece.band.width() / 2 + 1);
        return follower.next(beyond, direction, from).has_value();
    };
    if (!runs_on(piece.first, -1) && !runs_on(piece.end - 1, 1)) return {};

    Burst burst = piece;
    burst.ridge = follower.follow(seed.row, -1, lowest - 1, start);
    burst.start = burst.first = seed.row - burst.ridge.size();
    std::reverse(burst.ridge.begin(), burst.ridge.end());
    burst.ridge.push_back(start);
    for (const RidgePoint& point : follower.follow(seed.row, 1, highest, start))
        burst.ridge.push_back(point);
    burst.stop = burst.end = burst.first + burst.ridge.size();
    if (burst.rows() < least_growth * piece.rows() || !travels(gram, burst.ridge, reach)) return {};

    burst.excess.assign(gram.bins, 0);
    burst.band = follower.patch_at(start.nearest());
    for (const RidgePoint& point : burst.ridge) {
        burst.excess[point.nearest()] += point.power / burst.rows();
        burst.band = burst.band.joined(follower.patch_at(point.nearest()));
    }
    burst.power = sum(burst.excess.data(), 0, gram.bins);
    burst.background = background.sum_in(burst.band);
    burst.rises = burst.sharp = true;
    return burst;
}

// A magnetron's frequency goes out and back once, at a pace that keeps changing. A synthesiser
// sweeps at an even pace, or over and over.
Segment::Motion motion_of(const Spectrogram& gram, const Burst& burst) {
    constexpr std::size_t least_points = 6, strides = 8;
    constexpr double least_drift = 100e3;
    constexpr double longest_run_of_bits = 2.2e-3;  // FSK steps between two tones within this.
    constexpr int out_and_back = 2, with_mode_jumps = 4;

    const bool followed = !burst.ridge.empty();
    const Segment::Motion otherwise = followed ? Segment::sweeps : Segment::still;
    const bool too_wide = burst.band.width() > gram.bins_in(2 * widest_narrow);
    if (!followed && (too_wide || burst.rows() < longest_run_of_bits * gram.bin_width()))
        return otherwise;
    const Spectrum path = path_of(gram, burst);
    if (path.size() < least_points ||
        span_of(path) * gram.bin_width() < (followed ? least_glide / 2 : least_drift))
        return otherwise;
    if (followed && (has_even_pace(path, 1) || has_even_pace(path, 1 + path.size() / strides)))
        return Segment::sweeps;
    if (!is_smooth(path)) return otherwise;
    const int swings = swings_of(path);
    return swings <= out_and_back      ? Segment::drifts
           : swings <= with_mode_jumps ? Segment::still
                                       : otherwise;
}

}  // namespace gr::rfprint
