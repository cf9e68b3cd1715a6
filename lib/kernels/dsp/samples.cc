#include <gnuradio/rfprint/kernels/samples.h>

#include <algorithm>
#include <limits>

#include "simd.h"

namespace gr::rfprint {
namespace {

constexpr float largest_usable = 1e15f;

template <typename Count>
RFPRINT_INLINE void scale(const Count* __restrict counts, std::size_t count,
                          float* __restrict out) {
    constexpr int full_scale = 1 << (8 * sizeof(Count) - 1);
    constexpr int zero = std::numeric_limits<Count>::is_signed ? 0 : full_scale;
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) out[i] = float(counts[i] - zero) * (1.0f / full_scale);
}

template <typename Count>
RFPRINT_INLINE bool restore(const float* __restrict values, std::size_t count,
                            Count* __restrict out) {
    constexpr float full_scale = 1 << (8 * sizeof(Count) - 1);
    constexpr std::size_t piece = 4096;
    for (std::size_t first = 0; first < count; first += piece) {
        const std::size_t end = std::min(count, first + piece);
        int inexact = 0;
#pragma omp simd reduction(| : inexact)
        for (std::size_t i = first; i < end; ++i) {
            const float scaled = values[i] * full_scale;
            const int whole = (scaled >= -full_scale) & (scaled < full_scale) ? scaled : 0;
            inexact |= float(whole) != scaled;
            out[i] = whole;
        }
        if (inexact) return false;
    }
    return true;
}

RFPRINT_HOT bool restore_signed(const float* values, std::size_t count, std::int8_t* out) {
    return restore(values, count, out);
}

RFPRINT_HOT bool restore_wide(const float* values, std::size_t count, std::int16_t* out) {
    return restore(values, count, out);
}

RFPRINT_INLINE bool usable(float value) { return std::abs(value) < largest_usable; }

RFPRINT_HOT void scale_signed(const std::int8_t* counts, std::size_t count, float* out) {
    scale(counts, count, out);
}

RFPRINT_HOT void scale_unsigned(const std::uint8_t* counts, std::size_t count, float* out) {
    scale(counts, count, out);
}

RFPRINT_HOT void scale_wide(const std::int16_t* counts, std::size_t count, float* out) {
    scale(counts, count, out);
}

RFPRINT_HOT bool all_usable(const float* values, std::size_t count) {
    int suspect = 0;
#pragma omp simd reduction(| : suspect)
    for (std::size_t i = 0; i < count; ++i) suspect |= !usable(values[i]);
    return !suspect;
}

}  // namespace

void scale_counts(const std::int8_t* counts, std::size_t count, float* out) {
    scale_signed(counts, count, out);
}

void scale_counts(const std::uint8_t* counts, std::size_t count, float* out) {
    scale_unsigned(counts, count, out);
}

void scale_counts(const std::int16_t* counts, std::size_t count, float* out) {
    scale_wide(counts, count, out);
}

bool restore_counts(const float* values, std::size_t count, std::int8_t* out) {
    return restore_signed(values, count, out);
}

bool restore_counts(const float* values, std::size_t count, std::int16_t* out) {
    return restore_wide(values, count, out);
}

std::size_t zero_unusable(float* components, std::size_t count) {
    if (all_usable(components, 2 * count)) return 0;
    std::size_t zeroed = 0;
    for (float* pair = components; pair < components + 2 * count; pair += 2)
        if (!usable(pair[0]) || !usable(pair[1])) pair[0] = pair[1] = 0, ++zeroed;
    return zeroed;
}

}  // namespace gr::rfprint
