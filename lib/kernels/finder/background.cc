#include "background.h"

#include <cmath>

namespace gr::rfprint {
namespace {

constexpr float dynamic_range = 1e-8f;  // Even without noise, there is a floor this far down.
constexpr float least_power = 1e-30f;

// The least change from one sample to the next, which in whole numbers is one count.
float smallest_step(const SampleHistory& history, Index middle) {
    constexpr int count = 256;
    Complex samples[count];
    history.read(middle - count / 2, count, samples);
    const float* values = reinterpret_cast<const float*>(samples);
    float least = INFINITY;
    for (int n = 2; n < 2 * count; ++n) {
        const float change = std::abs(values[n] - values[n - 2]);
        least = change > 0 && change < least ? change : least;
    }
    return std::isfinite(least) ? least : 0;
}

RFPRINT_HOT void invert(const float* values, int count, float* __restrict out) {
    for (int k = 0; k < count; ++k) out[k] = 1 / values[k];
}

RFPRINT_HOT void mark_lines(const float* power, int bins, float* __restrict lines) {
    constexpr int reach = 4;
    constexpr float line_rise = 4;
    const auto mark = [&](int k, float left, float right) RFPRINT_INLINED {
        lines[k] = power[k] > line_rise * (left > right ? left : right) ? 1 : 0;
    };
    for (int k = 0; k < reach; ++k) mark(k, power[0], power[k + reach]);
    for (int k = reach; k < bins - reach; ++k) mark(k, power[k - reach], power[k + reach]);
    for (int k = bins - reach; k < bins; ++k) mark(k, power[k - reach], power[bins - 1]);
}

}  // namespace

void Background::reset(Index first_row, Index end_row) {
    float strongest = 0;
    float weakest = INFINITY;
    Index loud = first_row, quiet = first_row;
    for (Index row = first_row; row < end_row; row += 2) {
        const float power = *gram_.row_totals[row];
        if (power > strongest) strongest = power, loud = row;
        if (power > 0 && power < weakest) weakest = power, quiet = row;
    }
    // Rounding adds a twelfth of a count squared to I and to Q, though weaker noise is lost in it.
    const float step = std::min(smallest_step(gram_.samples, gram_.sample_of(loud)),
                                smallest_step(gram_.samples, gram_.sample_of(quiet)));
    rounding_ = step * step / 6 / gram_.bins;
    faintest_ = std::max({least_power, strongest * dynamic_range, rounding_});
    block_ = -1;
}

// The neighbours count too, since a steady signal may begin within a block.
void Background::move_to(Index block) {
    if (block == block_) return;
    block_ = block;
    const int bins = gram_.bins;
    power_.assign(bins, faintest_);
    weights_.resize(bins);
    lines_.clear();
    silent_ = true;
    for (Index near = block - 1; near <= block + 1; ++near) {
        const float* steady = gram_.steady[std::clamp<Index>(near, 0, gram_.steady_count - 1)];
        raise_to(power_.data(), steady, bins);
        silent_ &= steady[bins / 4] == 0;
    }
    allow_for_flicker();
    invert(power_.data(), bins, weights_.data());
}

// The 1/f noise at the centre changes so slowly that its least is far under its usual level.
void Background::allow_for_flicker() {
    constexpr float swing = 2, dc_wander = 0.003f;
    const int middle = gram_.bins / 2;
    const float beside = std::max(power_[middle - window_bins], power_[middle + window_bins]);
    const float flicker = std::clamp(power_[middle] - beside, 0.0f, swing * beside);
    const float more =
        swing * flicker + dc_wander * std::norm(gram_.dc_taken_at(block_ * gram_.block_size()));
    power_[middle - 1] += more / 4, power_[middle] += more, power_[middle + 1] += more / 4;
}

const float* Background::lines() const {
    if (lines_.empty()) {
        lines_.resize(gram_.bins);
        mark_lines(power_.data(), gram_.bins, lines_.data());
    }
    return lines_.data();
}

bool Background::is_passed(const float* spectrum, float rise) const {
    int passed = 0;
    for (int k = 0; k < gram_.bins; ++k) passed += spectrum[k] > rise * power_[k];
    return passed;
}

float Background::least_in(Band band) const {
    return *std::min_element(power_.begin() + band.first, power_.begin() + band.end);
}

}  // namespace gr::rfprint
