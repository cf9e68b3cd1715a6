#include "ghosts.h"

#include <cmath>

#include "ridge.h"

namespace gr::rfprint {
namespace {

constexpr float ghost_depth = 50;  // A ghost is at least this much weaker than its cause.

constexpr float splatter_depth = 3000;
constexpr float image_depth = 300;

// Or cut off by the edge of the band, and so perhaps wide.
bool is_wide(const Spectrogram& gram, Band band) {
    const int band_edge = gram.bins / 10;
    const bool cut_off = band.first <= band_edge || band.end >= gram.bins - band_edge;
    return band.width() > gram.bins_in(widest_narrow) || cut_off;
}

// An amplifier spreads a wide signal into its neighbours, most where the signal has peaks.
bool is_skirt(const Spectrogram& gram, const Burst& burst, const Burst& other) {
    constexpr double widest_gap = 2.5e6;
    constexpr float skirt_depth = 8;
    const int gap = burst.band.gap_to(other.band);
    const int gap_around = gram.bins - burst.band.joined(other.band).width();
    return is_wide(gram, other.band) && is_wide(gram, burst.band) &&
           std::min(gap, gap_around) <= gram.bins_in(widest_gap) &&
           burst.peak < other.peak / skirt_depth;
}

// A strong oven's own noise and clipping products come and go with it.
bool is_halo(const Burst& burst, const Burst& arch) {
    constexpr float halo_depth = 10;
    const Index slack = arch.rows() / 5, late = burst.first - arch.first,
                early = arch.end - burst.end;
    // A frame may be as long by chance, but it is seldom centred on the arch.
    const bool centred = !burst.sharp || std::abs(late - early) < slack / 2;
    return burst.power < arch.power / halo_depth && centred &&
           std::max(std::abs(late), std::abs(early)) < slack;
}

bool is_clipping_product(const Spectrogram& gram, const Burst& burst, const Burst& other) {
    constexpr double doubt = 60e3;
    return burst.power < other.power / product_depth &&
           is_product_of(gram, extent_of(gram, burst.excess, burst.band).offset,
                         extent_of(gram, other.excess, other.band).offset, doubt);
}

void explain_ridge(Spectrogram& gram, const Burst& burst) {
    constexpr float margin = 2, far_share = 1e-4f;
    const float near_splatter = burst.arches ? 0.05f : 0.3f;
    // An arch moves too slowly to be smeared.
    const int reach = burst.arches ? window_bins + 1 : gram.bins_in(ridge_reach);
    const int bins = gram.bins, last = burst.rows() - 1;
    const float image_share = (burst.arches ? 0.5f : 1) / image_depth;
    const auto point = [&](int step) { return burst.ridge[std::clamp(step, 0, last)]; };
    Spectrum falling(2 * bins);  // About its middle.
    for (int k = 0; k < 2 * bins; ++k) {
        const float away = std::abs(k - bins) - reach + window_bins;
        falling[k] = away <= window_bins
                         ? margin
                         : std::max(far_share, near_splatter / (away * away * away));
    }
    for (Index row = std::max<Index>(0, burst.first - 1);
         row < std::min(gram.row_count, burst.end + 1); ++row) {
        float* explained = gram.explained.writable(row);
        const int step = row - burst.first;
        for (const RidgePoint near : {point(step - 1), point(step), point(step + 1)}) {
            const float* share = &falling[bins - near.nearest()];
            for (int k = 0; k < bins; ++k)
                explained[k] = std::max(explained[k], near.power * share[k]);
            const Band image = Band::around(bins - near.nearest(), reach, bins);
            for (int k = image.first; k < image.end; ++k)
                explained[k] = std::max(explained[k], near.power * image_share);
        }
    }
}

// A fast AGC makes a burst's opening so much stronger that it is found apart from the rest.
bool joined_to_opening(const Spectrogram& gram, const Burst& burst, Burst& other) {
    constexpr double agc_seconds = 24e-6;  // It settles within this; no packet is so short.
    constexpr double settling_rows = 0.5;
    constexpr int start_doubt = 2;
    if (burst.band.gap_to(other.band) >= 0) return false;
    const bool brief = other.stop - other.start < agc_seconds * gram.bin_width();
    if (brief && std::abs(burst.first - other.end) <= 1 && burst.end > other.end + click_rows) {
        const double start = other.start, settled = other.stop + settling_rows;
        other = burst;
        other.start = start, other.head = settled - start, other.sharp = true;
        return true;
    }
    if (burst.rows() <= click_rows && std::abs(burst.first - other.first) <= start_doubt &&
        other.end > burst.end + click_rows) {
        other.start = std::min(other.start, burst.start);
        other.head = burst.stop + settling_rows - other.start, other.sharp = true;
        return true;
    }
    return false;
}

// Two that start and stop together may be parts of one wide signal, with a null between them.
bool joined_in_band(const Spectrogram& gram, const Burst& burst, Burst& other) {
    constexpr double widest_gap = 2.5e6;
    constexpr float deepest_fade = 30;
    const Band both = burst.band.joined(other.band);
    const bool joins = is_wide(gram, other.band) ||
                       (is_wide(gram, burst.band) && other.peak < deepest_fade * burst.peak);
    if (!joins || burst.band.gap_to(other.band) > gram.bins_in(widest_gap) ||
        both.width() > gram.bins_in(widest_bonded_wifi))
        return false;
    for (int k = burst.band.first; k < burst.band.end; ++k)
        other.excess[k] = std::max(other.excess[k], burst.excess[k]);
    other.band = both;
    other.power = sum(other.excess.data(), both.first, both.end);
    return true;
}

// A quick sweep crosses more in a row than one ridge can hold.
bool joined_to_sweep(const Burst& burst, Burst& other) {
    if (burst.ridge.empty() || burst.band.gap_to(other.band) >= 0) return false;
    for (int k = burst.band.first; k < burst.band.end; ++k) other.excess[k] += burst.excess[k];
    other.band = other.band.joined(burst.band), other.power += burst.power;
    return true;
}

}  // namespace

void explain(Spectrogram& gram, const Background& background, const Burst& burst,
             const Spectrum& lasting) {
    constexpr double widest_skirt = 2e6;
    constexpr float lasting_margin = 1.3f, lasting_depth = 100;
    constexpr float skirt_share = 2e-3f, far_share = 1e-5f;  // Of its peak.
    // Switching on and off splatters, by the inverse square of the distance.
    constexpr float edge_depth = 8, near_splatter = 0.1f, far_splatter = 3e-4f;

    if (!burst.ridge.empty()) return explain_ridge(gram, burst);
    const int bins = gram.bins;
    const Band band = burst.band;
    const int skirt = std::min(band.width() / 2, gram.bins_in(widest_skirt)) + window_bins;
    Spectrum during(bins), at_edges(bins);
    for (int k = 0; k < bins; ++k) {
        const int beyond = std::max(band.first - k, k + 1 - band.end);
        const float away = std::min(beyond, bins + 1 - band.width() - beyond);  // The band wraps.
        if (away <= 0) {
            during[k] = std::max({burst.peak, burst.strongest, burst.excess[k]});
            at_edges[k] = during[k] / edge_depth;
            continue;
        }
        const int mirror = (bins - k) & (bins - 1);
        const float image = band.holds(mirror) ? burst.excess[mirror] / image_depth : 0;
        const float throughout =
            std::min(lasting_margin * (lasting[k] - background[k]), burst.peak / lasting_depth);
        const float leak = burst.peak * (away <= skirt ? skirt_share : far_share);
        during[k] = std::max({throughout, image, leak});
        const float distance = away + window_bins;
        at_edges[k] = burst.peak * std::max(far_splatter, near_splatter / (distance * distance));
    }
    gram.explained.raise(burst.first, burst.end, during);
    for (const Index row : {burst.first - 1, burst.first, burst.end - 1, burst.end})
        if (row >= 0 && row < gram.row_count) gram.explained.raise(row, row + 1, at_edges);
}

bool is_click(const Spectrogram& gram, const Background& background, const Burst& burst) {
    constexpr float chance_deviations = 12, chance_peak = 10;
    constexpr float flare_depth = 300, highest_flare = 30;
    constexpr float explained_depth = 10;
    constexpr int near_rows = 2;

    const Index rows = burst.rows();
    const float cells = float(rows) * burst.band.width();
    if (burst.power < burst.background * chance_deviations / std::sqrt(cells) &&
        burst.peak < chance_peak * background.least_in(burst.band))
        return true;
    // A strong steady signal's phase noise flares now and then.
    const float steady = background.total();
    if (rows < gram.block_rows &&
        burst.power < std::min(steady / flare_depth, highest_flare * burst.background))
        return true;
    if (rows > click_rows) return false;
    if (background.silent()) return true;  // A squelch that opened by chance.
    const int middle = (burst.band.first + burst.band.end) / 2;
    for (Index row = std::max<Index>(0, burst.first - near_rows);
         row < std::min(gram.row_count, burst.end + near_rows); ++row)
        if (gram.explained[row][middle] > burst.peak / explained_depth) return true;
    // A break in a steady signal spreads at most that signal's own power.
    return burst.power < steady;
}

bool absorbed(const Spectrogram& gram, const Burst& burst, std::vector<Burst>& stronger) {
    constexpr int least_slack = 2, rows_for_each_slack = 50, touching_bins = 2;
    for (Burst& other : stronger) {
        if (joined_to_opening(gram, burst, other)) return true;
        if (other.arches && is_halo(burst, other)) return true;
        const Index slack = least_slack + other.rows() / rows_for_each_slack;
        if (burst.first < other.first - slack || burst.end > other.end + slack) continue;
        const bool together = burst.first <= other.first + slack && burst.end >= other.end - slack;
        const bool moves = !other.ridge.empty();  // Then most of its rectangle is empty.
        if (burst.rows() <= click_rows && burst.power < other.power) return true;
        const bool touches = !moves && burst.band.gap_to(other.band) <= touching_bins;
        if (burst.power < other.power / ghost_depth && (together || touches)) return true;
        if (moves && together && joined_to_sweep(burst, other)) return true;
        if (moves) continue;
        if (together && is_clipping_product(gram, burst, other)) return true;
        if (together && joined_in_band(gram, burst, other)) return true;
        // What spreads past one edge of the band comes back in at the other.
        const bool wraps = gram.bins - burst.band.joined(other.band).width() <= touching_bins;
        if (wraps && (together || burst.band.width() <= 2 * window_bins)) return true;
        if (is_wide(gram, burst.band) && burst.power < other.power / splatter_depth) return true;
        const bool shares_an_end =
            burst.first <= other.first + least_slack || burst.end >= other.end - least_slack;
        if (shares_an_end && burst.band.gap_to(other.band) < 0 &&
            burst.peak < other.peak / ghost_depth)
            return true;
        if (is_skirt(gram, burst, other) && (2 * burst.rows() > other.rows() || burst.rough))
            return true;
    }
    return false;
}

}  // namespace gr::rfprint
