#include "burst_tracer.h"

#include <cmath>

#include "../dsp/simd.h"

namespace gr::rfprint {
namespace {

// Noise averaged over three rows and five bins passes this about once in 1e10 tries.
constexpr float seed_rise = 3.7f;
constexpr int tile_rows = 4, tile_bins = 8, margin_rows = 8, click_rows = 3;
constexpr double widest_narrow = 3.2e6;  // 802.15.4 and Bluetooth fit in this; WiFi does not.
constexpr double agc_seconds = 24e-6;    // A fast AGC settles within this; no packet is so short.
constexpr double widest_wifi = 24e6;
constexpr float hidden = -1;

RFPRINT_HOT void keep_highest_rise(const float* a, const float* b, const float* c,
                                   const float* weight, int bins, int row, float* __restrict padded,
                                   float* __restrict best, float* __restrict best_row) {
    for (int k = 0; k < bins; ++k) padded[k + 2] = (a[k] + b[k] + c[k]) * weight[k];
    for (int k = 0; k < bins; ++k) {
        const float rise =
            (padded[k] + padded[k + 1] + padded[k + 2] + padded[k + 3] + padded[k + 4]) *
            (1.0f / 15);
        best_row[k] = rise > best[k] ? row : best_row[k];
        best[k] = rise > best[k] ? rise : best[k];
    }
}

// Cells where a stronger burst explains more than `excess` are left out of both of these.
RFPRINT_HOT float mean_rise(const float* power, const float* explained, const float* weight,
                            Band band, float excess) {
    float total = 0, count = 0;
#pragma omp simd reduction(+ : total, count) simdlen(8)
    for (int k = band.first; k < band.end; ++k) {
        const float seen = explained[k] < excess ? 1 : 0;
        total += seen * power[k] * weight[k], count += seen;
    }
    return count > 0.35f * band.width() ? total / count : hidden;
}

RFPRINT_HOT void add_seen(const float* power, const float* explained, int bins, float excess,
                          float* __restrict totals, float* __restrict counts) {
    for (int k = 0; k < bins; ++k) {
        const float seen = explained[k] < excess ? 1 : 0;
        totals[k] += seen * power[k], counts[k] += seen;
    }
}

RFPRINT_HOT void raise_to(float* __restrict values, const float* __restrict least, int bins) {
    for (int k = 0; k < bins; ++k) values[k] = values[k] > least[k] ? values[k] : least[k];
}

int gap_between(Band a, Band b) { return std::max(a.first - b.end, b.first - a.end); }

}  // namespace

// The neighbours count too, since a steady signal may begin within a block.
void BurstTracer::take_background(Index block) {
    if (block == background_block_) return;
    background_block_ = block;
    background_.assign(bins_, faintest_);
    weight_.resize(bins_);
    silent_ = true;
    for (Index near = block - 1; near <= block + 1; ++near) {
        const float* steady = gram_.steady[std::clamp<Index>(near, 0, gram_.steady_count - 1)];
        raise_to(background_.data(), steady, bins_);
        silent_ &= steady[bins_ / 4] == 0;
    }
    for (int k = 0; k < bins_; ++k) weight_[k] = 1 / background_[k];
}

void BurstTracer::find_seeds(Index first, Index end, std::vector<Seed>& seeds) {
    scratch_.assign(3 * bins_ + 4, 0);
    float *best = scratch_.data(), *best_row = best + bins_, *padded = best_row + bins_;
    for (Index tile = first; tile < end; tile += tile_rows) {
        std::fill_n(best, bins_, 0.0f);
        for (Index row = tile; row < std::min(end, tile + tile_rows); ++row) {
            take_background(row / gram_.block_rows);
            keep_highest_rise(gram_.power[std::max<Index>(0, row - 1)], gram_.power[row],
                              gram_.power[std::min(gram_.row_count - 1, row + 1)], weight_.data(),
                              bins_, row - tile, padded, best, best_row);
        }
        int above = 0;
        for (int k = 0; k < bins_; ++k) above += best[k] > seed_rise;
        for (int group = 0; above && group < bins_; group += tile_bins) {
            const int bin = std::max_element(best + group, best + group + tile_bins) - best;
            if (best[bin] > seed_rise)
                seeds.push_back({tile + Index(best_row[bin]), bin, best[bin]});
        }
    }
}

std::vector<BurstTracer::Restless> BurstTracer::find_restless(Index block,
                                                              const Survey& survey) const {
    std::vector<Restless> restless;
    const float* steady = gram_.steady[block];
    const Index end = std::min(gram_.block_count, block + Spectrogram::steady_blocks / 2);
    for (Band band : survey.humps) {
        const int skirt = band.width() / 2;
        band = {std::max(0, band.first - skirt), std::min(bins_, band.end + skirt)};
        Spectrum powers;
        for (Index near = std::max<Index>(0, block - Spectrogram::steady_blocks / 2); near < end;
             ++near)
            powers.push_back(sum(gram_.blocks[near], band.first, band.end));
        const float usual = quantile(powers, 0.2);
        const bool moves =
            sum(steady, band.first, band.end) < 0.75f * usual ||
            (usual > *gram_.totals[block] * 0.7f && envelope_kurtosis(gram_, block) < 1.3);
        if (moves && quantile(powers, 0.6) < 1.5f * usual) restless.push_back({band, usual, false});
    }
    if (const std::optional<Restless> roaming = find_roaming(block)) restless.push_back(*roaming);
    return restless;
}

// A sweep leaves every frequency for longer than a block, so nothing of it is steady but its power.
std::optional<BurstTracer::Restless> BurstTracer::find_roaming(Index block) const {
    const Index first = std::max<Index>(0, block - Spectrogram::steady_blocks / 2);
    const Index end = std::min(gram_.block_count, block + Spectrogram::steady_blocks / 2);
    const float* steady = gram_.steady[block];
    Spectrum totals, mean(bins_, 0);
    for (Index near = first; near < end; ++near) totals.push_back(*gram_.totals[near]);
    const float usual = quantile(totals, 0.3), lasting = sum(steady, 0, bins_);
    if (lasting > 0.6f * usual || quantile(totals, 0) < 0.5f * usual ||
        quantile(totals, 0.7) > 1.6f * usual)
        return {};
    int count = 0;
    for (Index near = first; near < end; ++near) {
        if (*gram_.totals[near] > 1.3f * usual) continue;
        for (int k = 0; k < bins_; ++k) mean[k] += gram_.blocks[near][k];
        ++count;
    }
    Band band{bins_, 0};
    for (int k = 0; k < bins_; ++k)
        if (mean[k] > count * std::max(2 * steady[k], usual / (100.0f * bins_)))
            band = {std::min(band.first, k), k + 1};
    if (band.width() <= 5) return {};  // A tone or DC whose level drifts.
    // A slow sweep moves on before the next look.
    band = {std::max(0, band.first - 2), std::min(bins_, band.end + 2)};
    return Restless{band, usual - lasting + sum(steady, band.first, band.end), true};
}

bool BurstTracer::stands(const Seed& seed, const std::vector<Restless>& restless) const {
    float rise = 0;
    for (Index near = seed.row - 1; near <= seed.row + 1; ++near) {
        const Index row = std::clamp<Index>(near, 0, gram_.row_count - 1);
        const float *power = gram_.power[row], *explained = gram_.explained[row];
        for (int k = std::max(0, seed.bin - 2); k < std::min(bins_, seed.bin + 3); ++k)
            rise += power[k] / (background_[k] + explained[k]);
    }
    return rise > 15 * seed_rise &&
           std::none_of(restless.begin(), restless.end(), [&](const Restless& r) {
               return r.band.holds(seed.bin) &&
                      sum(gram_.power[seed.row], r.band.first, r.band.end) < 2.5f * r.power;
           });
}

float BurstTracer::rise_in(Index row, Band band, float excess) const {
    return mean_rise(gram_.power[row], gram_.explained[row], weight_.data(), band, excess);
}

// The last row of the burst in one direction: where the evidence for it peaks.
Index BurstTracer::reach(Index from, int direction, Index limit, Band band, float rise,
                         float excess) const {
    const float threshold = (rise - 1) / std::log(rise);  // As likely the burst as the background.
    Index last = from;
    float deficit = 0;
    for (Index row = from + direction; row != limit && deficit < 2; row += direction) {
        const float here = rise_in(row, band, excess);
        if (here == hidden)
            deficit += 0.01f;
        else if (here < 2 * threshold || deficit > 0)
            deficit -= std::clamp(std::log(here / threshold + 1e-9f), -3.0f, 0.7f);
        if (here != hidden && deficit <= 0) deficit = 0, last = row;
    }
    return last;
}

// Takes the spectrum in thirds. Their median ignores what overlaps only a part of the burst,
// and their least is what lasts throughout.
void BurstTracer::measure(Burst& burst, float excess) {
    const Index rows = burst.end - burst.first;
    const int parts = rows >= 24 ? 3 : 1;
    parts_.assign(6 * bins_, 0);
    for (Index row = 0; row < rows; ++row) {
        float* totals = &parts_[2 * bins_ * (row * parts / rows)];
        add_seen(gram_.power[burst.first + row], gram_.explained[burst.first + row], bins_, excess,
                 totals, totals + bins_);
    }
    burst.excess.resize(bins_), typical_.resize(bins_), constant_.resize(bins_);
    for (int k = 0; k < bins_; ++k) {
        float total = 0, count = 0, least = INFINITY, most = 0, all = 0;
        int seen = 0;
        for (int part = 0; part < parts; ++part) {
            const float* totals = &parts_[2 * bins_ * part];
            if (!totals[bins_ + k]) continue;
            const float mean = totals[k] / totals[bins_ + k];
            least = std::min(least, mean), most = std::max(most, mean), all += mean, ++seen;
            total += totals[k], count += totals[bins_ + k];
        }
        const bool visible = count > 0.2f * rows && background_[k] < 4 * excess;
        burst.excess[k] = visible ? total / count - background_[k] : 0;
        constant_[k] = seen ? least : 0;
        const float median =
            seen == 3 ? std::max(least, all - least - most) : all / std::max(1, seen);
        typical_[k] = visible ? std::max(0.0f, median - background_[k]) : hidden;
    }
}

Band BurstTracer::band_around(Burst& burst, int bin) const {
    const int near = gram_.bins_in(0.6e6), narrow = gram_.bins_in(widest_narrow);
    int top = bin;
    for (int k = std::max(0, bin - near); k < std::min(bins_, bin + near + 1); ++k)
        if (burst.excess[k] > burst.excess[top]) top = k;
    const float peak = burst.peak = std::max(burst.excess[top], faintest_);
    const float doubt = 0.5f + 2.5f / std::sqrt(float(burst.end - burst.first));
    const auto spread = [&](float least, int gap) {
        int edges[2] = {top, top};
        for (const int side : {0, 1}) {
            const int direction = side ? 1 : -1;
            for (int k = top + direction, missed = 0; k >= 0 && k < bins_ && missed <= gap;
                 k += direction) {
                if (typical_[k] == hidden) continue;
                const float value = std::abs(k - top) <= near
                                        ? std::max(typical_[k], burst.excess[k])
                                        : typical_[k];
                if (value > std::max(least, doubt * background_[k]))
                    edges[side] = k, missed = std::max(0, missed - 3);
                else
                    ++missed;
            }
        }
        return Band{edges[0], edges[1] + 1};
    };
    const Band band = spread(peak / 100, 2);
    if (band.width() <= narrow) return band;
    const float pedestal =
        quantile({&typical_[band.first], &typical_[band.first] + band.width()}, 0.5);
    if (peak > 8 * pedestal && band.width() > 1.5 * narrow) {  // A narrow signal on a wide one?
        const Band upper = spread(std::max(peak / 100, 3 * pedestal), 1);
        if (upper.width() <= narrow * 3 / 4) return upper;
    }
    const Band wide = spread(peak / 200, gram_.bins_in(1.5e6));  // Across a room's nulls.
    if (wide.width() <= gram_.bins_in(widest_wifi)) return wide;
    return spread(peak / 25, gram_.bins_in(1.5e6));  // Its skirts may touch the next channel.
}

Burst BurstTracer::grow(const Seed& seed, Index lowest, Index highest) {
    const int near = gram_.bins_in(0.6e6);
    Burst burst{};
    Band band{std::max(0, seed.bin - near), std::min(bins_, seed.bin + near + 1)};
    burst.first = std::max(lowest, seed.row - 1), burst.end = std::min(highest, seed.row + 2);
    float excess = seed.rise * *std::min_element(&background_[band.first],
                                                 &background_[band.first] + band.width());
    float rise = 0;
    for (int pass = 0; pass < 3; ++pass) {
        float total = 0;
        int count = 0;
        const Index stride = (burst.end - burst.first) / 16 + 1;
        for (Index row = burst.first; row < burst.end; row += stride)
            if (const float here = rise_in(row, band, excess); here != hidden)
                total += here, ++count;
        rise = std::max(2.0f, total / std::max(1, count));
        const Index first = reach(seed.row, -1, lowest - 1, band, rise, excess);
        const Index end = reach(seed.row, 1, highest, band, rise, excess) + 1;
        if (pass && first == burst.first && end == burst.end) break;
        burst.first = first, burst.end = end;
        measure(burst, excess);
        burst.band = band_around(burst, seed.bin);
        burst.band = {std::min(burst.band.first, seed.bin), std::max(burst.band.end, seed.bin + 1)};
        // Never narrower than a frequency shift, which a run of equal bits may hold for long.
        band = {std::min(band.first, burst.band.first), std::max(band.end, burst.band.end)};
    }
    const auto share = [&](Index row) {
        if (row < lowest || row >= highest) return 0.0f;
        return std::clamp((rise_in(row, band, excess) - 1) / (rise - 1), 0.0f, 1.0f);
    };
    burst.start = burst.first ? burst.first + 1 - share(burst.first) - share(burst.first - 1) : 0;
    burst.stop = burst.end < gram_.row_count
                     ? burst.end - 1 + share(burst.end - 1) + share(burst.end)
                     : burst.end;
    burst.stop = std::max(burst.stop, burst.start + 0.5);
    burst.rises = burst.first >= lowest + 3 && rise_in(burst.first - 3, band, INFINITY) < rise / 10;
    burst.power = sum(burst.excess.data(), burst.band.first, burst.band.end);
    burst.background = sum(background_.data(), burst.band.first, burst.band.end);
    burst.strongest = excess;
    burst.floorless = silent_ && burst.band.width() > bins_ * 0.6;
    return burst;
}

void BurstTracer::explain(const Burst& burst) {
    const Band band = burst.band;
    const int skirt = std::min(band.width() / 2, gram_.bins_in(2e6)) + 2;
    Spectrum during(bins_), at_edges(bins_);
    for (int k = 0; k < bins_; ++k) {
        const float away = std::max(band.first - k, k + 1 - band.end);
        const int mirror = (bins_ - k) & (bins_ - 1);
        const float image = band.holds(mirror) ? burst.excess[mirror] / 300 : 0;
        const float lasting = std::min(1.3f * (constant_[k] - background_[k]), burst.peak / 100);
        during[k] = away <= 0
                        ? std::max({burst.peak, burst.strongest, burst.excess[k]})
                        : std::max({lasting, image, burst.peak * (away <= skirt ? 2e-3f : 1e-5f)});
        at_edges[k] = away <= 0 ? during[k] / 8
                                : burst.peak * std::max(3e-4f, 0.1f / ((away + 2) * (away + 2)));
    }
    for (Index row = burst.first; row < burst.end; ++row)
        raise_to(gram_.explained[row], during.data(), bins_);
    for (const Index row : {burst.first - 1, burst.first, burst.end - 1, burst.end})
        if (row >= 0 && row < gram_.row_count)
            raise_to(gram_.explained[row], at_edges.data(), bins_);
}

// A moment's splatter from something else that starts or stops, or a chance peak of the noise.
bool BurstTracer::is_click(const Burst& burst) const {
    const Index rows = burst.end - burst.first;
    if (burst.power < burst.background * 12 / std::sqrt(float(rows) * burst.band.width()) &&
        burst.peak < 10 * *std::min_element(&background_[burst.band.first],
                                            &background_[burst.band.first] + burst.band.width()))
        return true;
    // A strong steady signal's phase noise flares now and then.
    const float steady = sum(background_.data(), 0, bins_);
    if (rows < gram_.block_rows && burst.power < std::min(steady / 300, 30 * burst.background))
        return true;
    if (rows > click_rows) return false;
    const int middle = (burst.band.first + burst.band.end) / 2;
    for (Index row = std::max<Index>(0, burst.first - 2);
         row < std::min(gram_.row_count, burst.end + 2); ++row)
        if (gram_.explained[row][middle] > burst.peak / 10) return true;
    // A break in a steady signal spreads at most that signal's own power.
    return burst.power < steady;
}

// What starts and stops with a stronger burst is a ghost of it, or another part of its band.
bool BurstTracer::absorbed(const Burst& burst, std::vector<Burst>& stronger) const {
    const auto is_wide = [&](Band band) {
        const bool cut_off = band.first <= bins_ / 10 || band.end >= bins_ - bins_ / 10;
        return band.width() > gram_.bins_in(widest_narrow) || cut_off;
    };
    for (Burst& other : stronger) {
        const Index slack = 2 + (other.end - other.first) / 50;
        const bool within = burst.first >= other.first - slack && burst.end <= other.end + slack;
        const int gap = gap_between(burst.band, other.band);
        const bool brief = other.stop - other.start < agc_seconds * gram_.bin_width();
        if (brief && gap < 0 && std::abs(burst.first - other.end) <= 1 &&
            burst.end > other.end + 3) {
            const double start = other.start, settled = other.stop + 0.5;
            other = burst;
            other.start = start, other.head = settled - start;
            return true;
        }
        const bool moment = burst.end - burst.first <= click_rows;
        if (moment && gap < 0 && std::abs(burst.first - other.first) <= 2 &&
            other.end > burst.end + 3) {
            other.start = std::min(other.start, burst.start);
            other.head = burst.stop + 0.5 - other.start;
            return true;
        }
        if (within && (gap <= 2 || moment) && burst.power < other.power / 50) return true;
        if (!within || burst.first > other.first + slack || burst.end < other.end - slack) continue;
        if (burst.power < other.power / 50) return true;
        const Band both{std::min(burst.band.first, other.band.first),
                        std::max(burst.band.end, other.band.end)};
        const bool joins =
            is_wide(other.band) || (is_wide(burst.band) && other.peak < 30 * burst.peak);
        if (!joins || gap > gram_.bins_in(2.5e6) || both.width() > gram_.bins_in(widest_wifi))
            continue;
        for (int k = burst.band.first; k < burst.band.end; ++k)
            other.excess[k] = std::max(other.excess[k], burst.excess[k]);
        other.band = both;
        other.power = sum(other.excess.data(), both.first, both.end);
        return true;
    }
    return false;
}

std::vector<Burst> BurstTracer::trace(Index first_block, Index end_block, const Survey& survey) {
    const int block_rows = gram_.block_rows;
    const Index first = first_block * block_rows,
                end = std::min(gram_.row_count, end_block * block_rows);
    const Index lowest = std::max<Index>(0, first - longest_blocks * block_rows);
    const Index highest = std::min(gram_.row_count, end + longest_blocks * block_rows);
    // Even without noise there must be a floor: 80 dB under the strongest thing in sight.
    float strongest = 0;
    for (Index row = first; row < std::min(highest, end + 2 * margin_rows); row += 2)
        strongest = std::max(strongest, sum(gram_.power[row], 0, bins_));
    faintest_ = std::max(1e-30f, strongest * 1e-8f);
    background_block_ = -1;

    std::vector<Seed> seeds;
    find_seeds(first, std::min(highest, end + margin_rows), seeds);
    std::stable_sort(seeds.begin(), seeds.end(),
                     [](const Seed& a, const Seed& b) { return a.rise > b.rise; });
    std::vector<Restless> restless;
    if (!seeds.empty())
        restless =
            find_restless(std::min(gram_.steady_count - 1, (first_block + end_block) / 2), survey);

    roaming_ = {};
    if (!restless.empty() && restless.back().roams) roaming_ = restless.back().band;

    std::vector<Burst> bursts;
    for (const Seed& seed : seeds) {
        if (gram_.explained[seed.row][seed.bin] > gram_.power[seed.row][seed.bin]) continue;
        take_background(seed.row / block_rows);
        if (!stands(seed, restless)) continue;
        Burst burst = grow(seed, lowest, highest);
        if (burst.first >= end + click_rows) continue;  // The next call sees all that it overlaps.
        const bool click = is_click(burst);
        explain(burst);
        if (!click && !absorbed(burst, bursts)) bursts.push_back(std::move(burst));
    }
    return bursts;
}

}  // namespace gr::rfprint
