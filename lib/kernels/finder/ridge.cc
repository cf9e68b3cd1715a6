#include "ridge.h"

#include <cmath>

#include "motion.h"

namespace gr::rfprint {
namespace {

constexpr float fade = 4;            // The most that its power changes from row to row.
constexpr float least_rise = 2.5;    // Over the background.
constexpr float least_hop_rise = 6;  // Noise has many more places to pass this in.
constexpr float over_flanks = 4;
constexpr double flank_distance = 2.2e6;
constexpr int most_missed_rows = 2;
constexpr double longest_cover = 2.5e-3;     // By a wide signal.
constexpr double longest_crossing = 0.8e-3;  // Of DC or another line.
// FSK strays less than the first, and two packets in a row make only one hop.
constexpr double least_glide = 1.6e6, least_hopping_span = 3e6;
constexpr double longest_packet = 2.2e-3;  // Of BLE.
constexpr int least_hops = 4;
constexpr double most_at_rest = 0.6;
constexpr double least_growth = 1.1;  // With less, the rectangle fits well enough.

// Sets out[k] to the power above the background, or to zero where a line or a burst hides it.
RFPRINT_HOT void take_excess(const float* power, const float* explained, const float* background,
                             const float* lines, Band band, float* __restrict out) {
    for (int k = band.first; k < band.end; ++k) {
        const bool hidden =
            (power[k] < least_rise * background[k] * lines[k]) | (explained[k] > power[k] / fade);
        out[k] = hidden ? 0 : power[k] - background[k];
    }
}

class Follower {
public:
    Follower(const Spectrogram& gram, const Background& background)
        : gram_(gram),
          background_(background),
          reach_(std::max(1, gram.bins_in(ridge_reach))),
          excess_(gram.bins + 2 * (reach_ + 1)) {}

    // The strongest patch near a bin, and where its power is centred.
    RidgePoint strongest(Index row, int bin, int within) const {
        const Band range = Band::around(bin, within, gram_.bins);
        const float* excess = excess_in(row, range.widened(reach_ + 1, gram_.bins));
        float power = 0, most = -INFINITY;
        for (int k = range.first - reach_ - 1; k < range.first + reach_; ++k) power += excess[k];
        for (int k = range.first; k < range.end; ++k) {
            power += excess[k + reach_] - excess[k - reach_ - 1];
            if (power > most) most = power, bin = k;
        }
        double total = 0, moment = 0;
        for (int k = bin - reach_; k <= bin + reach_; ++k) {
            const double squared = double(excess[k]) * std::max(0.0f, excess[k]);
            total += squared, moment += squared * k;
        }
        return {float(total > 0 ? moment / total : bin), most};
    }

    bool is_tone(Index row, RidgePoint point) const {
        const int bin = point.nearest(),
                  away = std::max(2 * reach_ + 1,
                                  std::min(gram_.bins / 3, gram_.bins_in(flank_distance)));
        if (point.power < least_rise * noise_at(bin)) return false;
        for (const int flank : {bin - away, bin + away})
            if (point.power < over_flanks * patch(row, flank)) return false;
        return true;
    }

    // Nearby, or else wherever a tone as strong has just begun.
    std::optional<RidgePoint> next(Index row, int direction, RidgePoint from, bool may_hop) const {
        const RidgePoint near = strongest(row, from.nearest(), 2 * reach_);
        if (is_like(near, from) && is_tone(row, near)) return near;
        if (!may_hop) return {};
        const RidgePoint far = strongest(row, 0, gram_.bins);
        const Index before = std::clamp<Index>(row - 3 * direction, 0, gram_.row_count - 1);
        const bool begun = patch(before, far.nearest()) < far.power / fade ||
                           patch(row - direction, far.nearest()) < far.power / fade;
        const bool plain = far.power > least_hop_rise * noise_at(far.nearest());
        if (is_like(far, from) && begun && plain && is_tone(row, far)) return far;
        return {};
    }

    // Its place in each row after `row`, up to the last in which it is seen.
    std::vector<RidgePoint> follow(Index row, int direction, Index limit, RidgePoint at) const {
        std::vector<RidgePoint> points;
        std::size_t seen = 0;
        int missed = 0;
        float highest = at.power;
        for (row += direction; row != limit && missed <= most_missed_rows; row += direction) {
            const double unseen = (points.size() - seen) / gram_.bin_width();
            const bool just_seen = points.size() - seen <= most_missed_rows;
            const std::optional<RidgePoint> point = next(row, direction, at, just_seen);
            if (point && (just_seen || point->power < fade * at.power)) {
                at = {point->bin, (at.power + point->power) / 2};
                seen = points.size() + 1, missed = 0, highest = std::max(highest, at.power);
            } else if (unseen > longest_cover) {
                break;
            } else if (is_leaving(at, highest)) {
                ++missed;
            } else if (!is_covered(row, at) && !(unseen < longest_crossing && is_under_line(at))) {
                ++missed;
            }
            points.push_back(at);
        }
        points.resize(seen);
        return points;
    }

    Band patch_at(int bin) const { return Band::around(bin, reach_, gram_.bins); }
    int reach() const { return reach_; }

private:
    // By bin. It holds within `band`, and for a patch beyond each end of the row.
    const float* excess_in(Index row, Band band) const {
        float* excess = excess_.data() + reach_ + 1;
        take_excess(gram_.power[row], gram_.explained[row], background_.powers(),
                    background_.lines(), band, excess);
        return excess;
    }

    // In a patch, leaving out DC and other lines.
    float noise_at(int bin) const {
        const Band band = patch_at(bin);
        const float beside = std::max(background_[band.first], background_[band.end - 1]);
        return background_.has_line_at(band.first) || background_.has_line_at(band.end - 1)
                   ? background_.least_in(band) * band.width()
                   : std::min(background_.sum_in(band), beside * band.width());
    }

    float patch(Index row, int bin) const {
        const Band band = patch_at(bin);
        return sum(excess_in(row, band), band.first, band.end);
    }

    bool is_covered(Index row, RidgePoint at) const {
        const Band band = patch_at(at.nearest());
        const float background = background_.sum_in(band);
        return sum(gram_.power[row], band.first, band.end) >
               std::max(at.power / 2, least_rise * background) + background;
    }

    // Out of the band or out of the air, so that nothing need be covering it.
    bool is_leaving(RidgePoint at, float highest) const {
        constexpr float faded = 30;
        return at.power < highest / faded || std::min(at.bin, gram_.bins - 1 - at.bin) < reach_;
    }

    bool is_under_line(RidgePoint at) const {
        const Band near = Band::around(at.nearest(), reach_ / 2, gram_.bins);
        return at.power > least_hop_rise * noise_at(at.nearest()) &&
               background_.sum_in(near) > at.power / fade &&
               (background_.has_line_at(near.first) || background_.has_line_at(near.end - 1) ||
                background_.has_line_at(at.nearest()));
    }

    static bool is_like(RidgePoint a, RidgePoint b) {
        return a.power > b.power / fade && a.power < b.power * fade * fade;
    }

    const Spectrogram& gram_;
    const Background& background_;
    const int reach_;
    mutable Spectrum excess_;
};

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
        return follower.next(beyond, direction, from, true).has_value();
    };
    if (!runs_on(piece.first, -1) && !runs_on(piece.end - 1, 1)) return {};

    Burst burst = piece;
    burst.first = seed.row, burst.end = seed.row + 1, burst.ridge = {start};
    finish_ridge(gram, background, burst, lowest, highest);
    if (burst.rows() < least_growth * piece.rows()) return {};
    const bool lasts = burst.rows() > longest_packet * gram.bin_width();
    if (!travels(gram, burst.ridge, reach) && !(lasts && motion_of(gram, burst) == Segment::drifts))
        return {};
    burst.rises = burst.sharp = true, burst.rises_with_band = false;
    return burst;
}

RidgePoint ridge_near(const Spectrogram& gram, const Background& background, Index row,
                      RidgePoint expected, int reach) {
    constexpr float alike = 2;
    const RidgePoint point = Follower(gram, background).strongest(row, expected.nearest(), reach);
    return point.power > expected.power / alike && point.power < expected.power * alike ? point
                                                                                        : expected;
}

void finish_ridge(const Spectrogram& gram, const Background& background, Burst& burst, Index lowest,
                  Index highest) {
    const Follower follower(gram, background);
    std::vector<RidgePoint>& ridge = burst.ridge;
    const auto before = follower.follow(burst.first, -1, lowest - 1, ridge.front());
    const auto after = follower.follow(burst.end - 1, 1, highest, ridge.back());
    ridge.insert(ridge.begin(), before.rbegin(), before.rend());
    ridge.insert(ridge.end(), after.begin(), after.end());
    burst.start = burst.first -= before.size();
    burst.stop = burst.end += after.size();

    burst.excess.assign(gram.bins, 0);
    burst.band = follower.patch_at(ridge.front().nearest());
    for (const RidgePoint& point : ridge) {
        burst.excess[point.nearest()] += point.power / burst.rows();
        burst.band = burst.band.joined(follower.patch_at(point.nearest()));
    }
    burst.power = sum(burst.excess.data(), 0, gram.bins);
    burst.background = background.sum_in(burst.band);
}

}  // namespace gr::rfprint
