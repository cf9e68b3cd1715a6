#include "spectrogram.h"

#include <cmath>

namespace gr::rfprint {
namespace {

constexpr double usual_bin_width = 156250, block_seconds = 110e-6;
constexpr int kept_blocks = Spectrogram::piece_blocks + Spectrogram::steady_blocks + 16;
constexpr int kept_row_blocks = 2 * Spectrogram::steady_blocks + Spectrogram::epoch_blocks + 16;

RFPRINT_HOT float total_of(const float* row, int size) { return sum(row, 0, size); }

// A constant leaves only rounding errors beside its own three bins, and those are not signals.
bool is_constant(const float* row, int size) {
    const float rounding = 1e-12f * row[size / 2];
    for (int k = 0; k < size; ++k)
        if (std::abs(k - size / 2) > 1 && row[k] > rounding) return false;
    return true;
}

RFPRINT_HOT void combine(const float* a, const float* b, int size, bool least, float* out) {
#pragma omp simd
    for (int k = 0; k < size; ++k) out[k] = (a[k] < b[k]) == least ? a[k] : b[k];
}

// Digital silence says nothing of the noise, so a block that holds any counts as silent.
RFPRINT_HOT void average(const Ring<float>& rows, Index first, int count, int size, float* out) {
    std::fill_n(out, size, 0.0f);
    bool silent = false;
    const float share = 1.0f / count;
    for (Index row = first; row < first + count; ++row) {
        const float* __restrict power = rows[row];
        for (int k = 0; k < size; ++k) out[k] += power[k] * share;
        silent |= power[size / 2] == 0 && power[size / 4] == 0;
    }
    if (silent) std::fill_n(out, size, 0.0f);
}

}  // namespace

SlidingExtreme::SlidingExtreme(int span, int width, bool least)
    : span_(span),
      width_(width),
      least_(least),
      rows_(span * width),
      running_(width),
      result_(width) {}

// Van Herk's method: rows come in laps of `span`. A window is the end of the last lap, whose
// extremes were worked out backwards when it finished, and the start of this one.
const float* SlidingExtreme::push(const float* row) {
    const int place = count_++ % span_;
    std::copy_n(row, width_, &rows_[place * width_]);
    combine(row, place ? running_.data() : row, width_, least_, running_.data());
    if (place == span_ - 1) {
        for (float* at = &rows_[(span_ - 2) * width_]; at > rows_.data(); at -= width_)
            combine(at, at + width_, width_, least_, at);
        return running_.data();
    }
    if (count_ < span_) return running_.data();
    combine(running_.data(), &rows_[(place + 1) * width_], width_, least_, result_.data());
    return result_.data();
}

Spectrogram::Spectrogram(double rate)
    : rate(rate),
      bins(std::max(16, 1 << std::lround(std::log2(rate / usual_bin_width)))),
      block_rows(std::lround(block_seconds * rate / bins)),
      samples(Index(kept_blocks) * block_rows * bins),
      power(kept_row_blocks * block_rows, bins),
      row_totals(kept_row_blocks * block_rows, 1),
      explained(kept_row_blocks * block_rows, bins),
      blocks(kept_blocks, bins),
      totals(kept_blocks, 1),
      steady(kept_blocks, bins),
      spectra_(bins),
      middles_(block_rows + 2 * RowSpectra::rows, 1),
      recent_(spectra_.samples_needed()),
      dc_by_block_(kept_blocks, 1),
      lows_(2 * steady_blocks, bins),
      least_(steady_blocks, bins, true),
      greatest_(steady_blocks, bins, false),
      gaps_(bins) {
    for (int side = 0; side < RowSpectra::middle_bins; ++side)
        dc_bins_[side] = spectra_.of_unit_offset(side);
}

Index Spectrogram::sample_of(double row) const {
    if (row <= 0) return 0;
    return row >= row_count ? samples.size() : Index((row + 0.25) * bins);
}

Index Spectrogram::block_start(Index block) const {
    return finished && block >= block_count ? samples.size() : block * block_size();
}

Index Spectrogram::quietest(Blocks among) const {
    Index best = among.first;
    for (Index block = among.first; block < among.end; ++block)
        if (*totals[block] < *totals[best]) best = block;
    return best;
}

Spectrum Spectrogram::highest_steady(Blocks among) const {
    Spectrum highest(bins, 0);
    for (Index block = among.first; block < among.end; ++block)
        raise_to(highest.data(), steady[block], bins);
    return highest;
}

Complex Spectrogram::dc_taken_at(Index sample) const {
    return *dc_by_block_[std::min(block_count - 1, sample / block_size())];
}

Index Spectrogram::samples_until_steady(Index count) const {
    return (count + steady_blocks - 1) * block_size() + bins / 2 - samples.size();
}

void Spectrogram::append(const Complex* more, Index count, bool lent) {
    samples.append(more, count, lent);
    while (row_count + block_rows <= whole_rows()) {
        add_rows(block_rows);
        add_block(block_rows);
        if (block_count >= steady_blocks) add_steady(eroded_, steady_blocks);
    }
}

void Spectrogram::finish() {
    finished = true;
    const int rows = whole_rows() - row_count;
    if (rows) add_rows(rows);
    if (rows && !block_count) add_block(rows);
    if (!block_count) return;
    const int window_blocks = std::min<Index>(block_count, steady_blocks);
    if (window_blocks < steady_blocks) {
        Spectrum eroded(eroded_, eroded_ + bins);
        if (const Spectrum margins = quiet_margins(); !margins.empty()) {
            eroded = margins, closely_cut = true;
            std::copy(margins.begin(), margins.end(), lows_[0]);
            *totals[0] = sum(margins.data(), 0, bins);  // So that it is the idle floor.
        }
        add_steady(eroded.data(), window_blocks);
    }
    const Spectrum no_window(bins, 0);
    while (steady_count < block_count) add_steady(no_window.data(), window_blocks);
}

// A recording cut closely around one burst has its only silence at the ends, in less than a block.
Spectrum Spectrogram::quiet_margins() const {
    if (row_count < 8) return {};
    const auto total = [&](Index row) { return *row_totals[row]; };
    const float least =
        std::min(total(0) + total(1), total(row_count - 1) + total(row_count - 2)) / 2;
    for (Index block = 0; block < block_count; ++block)
        if (*totals[block] < 2.5f * least) return {};
    Spectrum sums(bins, 0), margins(bins);
    int count = 0;
    for (const bool from_end : {false, true})
        for (Index step = 0; step + 1 < row_count / 2; ++step, ++count) {
            const Index row = from_end ? row_count - 1 - step : step;
            if (std::max(total(row), total(row + (from_end ? -1 : 1))) > 2 * least) break;
            for (int k = 0; k < bins; ++k) sums[k] += power[row][k];
        }
    if (count < 2) return {};
    for (int k = 0; k < bins; ++k) {  // So few rows need smoothing, which must spare the tones.
        const int first = std::max(0, k - 3), end = std::min(bins, k + 4);
        margins[k] =
            std::max(sums[k], 1.3f * quantile({sums.begin() + first, sums.begin() + end}, 0.5)) /
            count;
    }
    return margins;
}

void Spectrogram::add_rows(int count) {
    const Index end = row_count + count;
    while (transformed_ < end) transform_rows();
    learn_dc(count);
    for (Index row = row_count; row < end; ++row) {
        if (is_constant(power[row], bins))
            std::fill_n(power[row], bins, 0.0f);
        else
            remove_dc(row);
    }
    // In a pass of its own, since reading across what was only just written stalls a processor.
    for (; row_count < end; ++row_count) {
        *row_totals[row_count] = total_of(power[row_count], bins);
        explained.clear(row_count);
    }
}

// Rows that lack some of their samples are done again later.
void Spectrogram::transform_rows() {
    float* powers[RowSpectra::rows];
    RowSpectra::Middle* middles[RowSpectra::rows];
    for (int row = 0; row < RowSpectra::rows; ++row)
        powers[row] = power[transformed_ + row], middles[row] = middles_[transformed_ + row];
    spectra_.run(samples.view(transformed_ * bins, recent_.size(), recent_.data()), powers,
                 middles);
    transformed_ = std::min(transformed_ + RowSpectra::rows, whole_rows());
}

// Windows that overlap by half sum to a constant, so the middle bins add up to the mean.
void Spectrogram::learn_dc(int rows) {
    const float scale = 1 / dc_bins_[1].real();
    Complex total = 0;
    float power = 0;
    for (Index row = row_count; row < row_count + rows; ++row)
        for (const auto& frame : *middles_[row]) {
            const Complex middle = frame[1] * scale;
            total += middle, power += std::norm(middle);
        }
    const int count = RowSpectra::frames * rows;
    const Complex mean = total / float(count);
    dc_.learn(mean, (power / count - std::norm(mean)) * 2 / count);
}

void Spectrogram::remove_dc(Index row) {
    const auto& [first, second] = *middles_[row];
    for (int side = 0; side < RowSpectra::middle_bins; ++side) {
        const Complex dc = dc_.value() * dc_bins_[side];
        power[row][bins / 2 - 1 + side] =
            std::norm(first[side] - dc) + std::norm(second[side] - dc);
    }
}

void Spectrogram::add_block(int rows) {
    *dc_by_block_[block_count] = dc_.value();
    average(power, row_count - rows, rows, bins, blocks[block_count]);
    std::copy_n(blocks[block_count], bins, lows_[block_count]);
    gather_gaps(rows);
    *totals[block_count] = sum(lows_[block_count], 0, bins);
    eroded_ = least_.push(lows_[block_count]);
    ++block_count;
}

// Saturated WiFi may never pause for a whole block. Its short gaps are gathered until they fill
// one, which then stands in for the block when the floor is sought.
void Spectrogram::gather_gaps(int rows) {
    const float* block = blocks[block_count];
    const float total = sum(block, 0, bins);
    int filled = 0, quiet = 0;
    for (int k = 0; k < bins; ++k) filled += block[k] * bins > total / 4;
    if (filled < std::min(bins_in(6e6), bins * 3 / 4)) return;
    for (Index row = row_count - rows; row < row_count; ++row) {
        quiet = *row_totals[row] < total / 5 ? quiet + 1 : 0;
        if (quiet < 3) continue;
        for (int k = 0; k < bins; ++k) gaps_[k] += power[row - 1][k] / block_rows;
        if (++gap_rows_ < block_rows) continue;
        std::copy(gaps_.begin(), gaps_.end(), lows_[block_count]);
        gaps_.assign(bins, 0);
        gap_rows_ = 0;
    }
}

// A morphological opening: the greatest of the least values of the windows over this block.
// It removes whatever is shorter than a window, and keeps the edges of what is longer.
void Spectrogram::add_steady(const float* eroded, int window_blocks) {
    const Index block = steady_count++;
    float* out = steady[block];
    const float* opened = greatest_.push(eroded);
    const float bias = 1 - 0.075 * std::log(window_blocks);  // Of the least of so many noisy means.
    const Spectrum& idle = idle_floor(block);
    for (int k = 0; k < bins; ++k) out[k] = std::max(opened[k] / bias, idle[k]);
}

// An AGC lowers the noise and the spurs beside each strong burst, and their usual levels would then
// look like bursts too. So the floor is never far below that of the block which is quietest as a
// whole. That block may hold a weak packet, so a second one, too far off to share it, must agree.
const Spectrum& Spectrogram::idle_floor(Index block) {
    constexpr int longest_packet_blocks = 40;
    constexpr float as_quiet = 1.5f, margin = 0.85f;
    constexpr double usual_quantile = 0.35;
    const Blocks near{std::max<Index>(0, block - steady_blocks + 1), block_count};
    const bool still_quietest =
        !finished && idle_block_ >= near.first && *totals[near.end - 1] >= *totals[idle_block_];
    const Index first = still_quietest ? idle_block_ : quietest(near);
    if (first == idle_block_) return idle_;
    idle_block_ = first;
    const Index apart = std::min<Index>(longest_packet_blocks, near.count() / 3);
    Index second = -1;
    for (Index other = near.first; other < near.end; ++other)
        if (std::abs(other - first) > apart && *totals[other] < as_quiet * *totals[first] &&
            (second < 0 || *totals[other] < *totals[second]))
            second = other;

    const float* power = lows_[first];
    const auto smoothed = [&](const float* values, int k) {
        return (values[std::max(0, k - 1)] + values[k] + values[std::min(bins - 1, k + 1)]) / 3;
    };
    idle_.assign(power, power + bins);
    const float usual = quantile(idle_, usual_quantile);
    for (int k = 0; k < bins; ++k) {
        const float agreed = second < 0 ? 0 : std::min(power[k], lows_[second][k]);
        idle_[k] = std::max(agreed, margin * std::min(usual, smoothed(power, k)));
    }
    return idle_;
}

}  // namespace gr::rfprint
