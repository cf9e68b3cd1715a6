#include <gnuradio/rfprint/kernels/statistics.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <vector>

#include "../dsp/simd.h"
#include "../dsp/transform.h"
#include "feature_table.h"

namespace gr::rfprint {
namespace {

constexpr int rank_lanes = 16;
using ranks = std::int16_t __attribute__((vector_size(2 * rank_lanes)));

struct Scratch {
    std::vector<float> values;  // I and Q in turn.
    std::vector<std::uint64_t> keys, spare;
    std::vector<double> sorted;
    // By time: each sample's rank, and the ranks within the tolerance of it.
    std::vector<std::int16_t> rank, lowest, beyond;
    // By rank: the ranks of the two samples that follow, or -1.
    std::vector<std::int16_t> second, third;

    void fit(int length) {
        values.resize(2 * length);
        keys.resize(length), spare.resize(length), sorted.resize(length);
        for (auto* list : {&rank, &lowest, &beyond, &second, &third})
            list->assign(length + rank_lanes, -1);
    }
};

// A radix sort, since a comparison sort would cost more than all the counting.
void sort_in_phase(Scratch& s, int length) {
    std::array<std::array<int, 256>, 4> starts{};
    for (int i = 0; i < length; ++i) {
        std::uint32_t bits;
        std::memcpy(&bits, &s.values[2 * i], sizeof bits);
        bits ^= bits >> 31 ? 0xffffffff : 0x80000000;
        s.keys[i] = std::uint64_t(i) << 32 | bits;
        for (int digit = 0; digit < 4; ++digit) ++starts[digit][bits >> 8 * digit & 255];
    }
    for (int digit = 0; digit < 4; ++digit) {
        int total = 0;
        for (int& start : starts[digit]) total += start, start = total - start;
        for (const std::uint64_t key : s.keys)
            s.spare[starts[digit][key >> 8 * digit & 255]++] = key;
        s.keys.swap(s.spare);
    }
}

void rank_samples(Scratch& s, int length, double tolerance) {
    sort_in_phase(s, length);
    for (int r = 0; r < length; ++r) {
        s.rank[s.keys[r] >> 32] = r;
        s.sorted[r] = s.values[2 * (s.keys[r] >> 32)];
    }
    // Being within the tolerance is mutual, so one sweep without branches gives both ends.
    int low = 0;
    for (int r = 0; r < length;) {
        const bool far = s.sorted[r] - s.sorted[low] > tolerance;
        s.lowest[s.keys[r] >> 32] = low;
        s.beyond[s.keys[low] >> 32] = r;
        low += far, r += !far;
    }
    for (; low < length; ++low) s.beyond[s.keys[low] >> 32] = length;
    for (int r = 0; r < length; ++r) {
        s.second[r] = s.rank[(s.keys[r] >> 32) + 1];
        s.third[r] = s.rank[(s.keys[r] >> 32) + 2];
    }
}

RFPRINT_INLINE ranks within(ranks rank, std::int16_t lowest, std::int16_t beyond) {
    return ~((rank - lowest) >> 15) & ((rank - beyond) >> 15);
}

RFPRINT_INLINE int total(ranks counts) {
    std::uint64_t words[4];
    std::memcpy(words, &counts, sizeof words);
    return (words[0] + words[1] + words[2] + words[3]) * 0x0001000100010001 >> 48;
}

// Only the samples that match a template's first value are visited, sixteen at a time.
RFPRINT_HOT double approximate_entropy(const Scratch& s, int length) {
    const ranks lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    double logs[2] = {}, products[2] = {1, 1};
    for (int i = 0; i + 1 < length; ++i) {
        ranks pairs = {}, triples = {}, first = lane + std::int16_t(s.lowest[i] - s.beyond[i]);
        for (int r = s.lowest[i]; r < s.beyond[i]; r += rank_lanes, first += rank_lanes) {
            ranks second, third;
            std::memcpy(&second, &s.second[r], sizeof second);
            std::memcpy(&third, &s.third[r], sizeof third);
            const ranks pair = (first >> 15) & within(second, s.lowest[i + 1], s.beyond[i + 1]);
            pairs -= pair;
            triples -= pair & within(third, s.lowest[i + 2], s.beyond[i + 2]);
        }
        products[0] *= total(pairs);
        if (i + 2 < length) products[1] *= total(triples);
        if (i % 64 == 63 || i + 2 == length)
            for (int m = 0; m < 2; ++m) logs[m] += std::log(products[m]), products[m] = 1;
    }
    return logs[0] / (length - 1) - std::log(length - 1) - logs[1] / (length - 2) +
           std::log(length - 2);
}

struct Moments {
    double variance[3];  // Of the samples, and of their first and second differences.
    double in_phase_variance, magnitude, power;
    int crossings;
};

RFPRINT_HOT Moments moments_of(const float* v, int length) {
    Moments m{};
    double mean_i = 0, mean_q = 0, magnitude = 0, power = 0;
#pragma omp simd reduction(+ : mean_i, mean_q, magnitude, power)
    for (int n = 0; n < length; ++n) {
        const double i = v[2 * n], q = v[2 * n + 1];
        mean_i += i, mean_q += q, power += i * i + q * q, magnitude += std::sqrt(i * i + q * q);
    }
    mean_i /= length, mean_q /= length;
    double spread_i = 0, spread_q = 0, slope = 0, bend = 0;
#pragma omp simd reduction(+ : spread_i, spread_q)
    for (int n = 0; n < length; ++n) {
        spread_i += (v[2 * n] - mean_i) * (v[2 * n] - mean_i);
        spread_q += (v[2 * n + 1] - mean_q) * (v[2 * n + 1] - mean_q);
    }
    int crossings = 0;
#pragma omp simd reduction(+ : slope, crossings)
    for (int n = 2; n < 2 * length; ++n) {
        slope += (double(v[n]) - v[n - 2]) * (double(v[n]) - v[n - 2]);
        crossings += (v[n] < 0) != (v[n - 2] < 0);
    }
#pragma omp simd reduction(+ : bend)
    for (int n = 4; n < 2 * length; ++n) {
        const double second = double(v[n]) - 2.0 * v[n - 2] + v[n - 4];
        bend += second * second;
    }
    for (const float* first : {v, v + 1}) {  // A sum of differences needs only the two ends.
        const float* last = first + 2 * (length - 1);
        const double rise = double(last[0]) - first[0];
        const double turn = (double(last[0]) - last[-2]) - (double(first[2]) - first[0]);
        slope -= rise * rise / (length - 1), bend -= turn * turn / (length - 2);
    }
    m.variance[0] = (spread_i + spread_q) / length;
    m.variance[1] = std::max(0.0, slope) / (length - 1);
    m.variance[2] = std::max(0.0, bend) / (length - 2);
    m.in_phase_variance = spread_i / length;
    m.magnitude = magnitude / length, m.power = power / length, m.crossings = crossings;
    return m;
}

RFPRINT_HOT void describe_histogram(const float* values, int count, float* out) {
    constexpr int middle = 100, centre_bins = 10;
    int bins[2 * middle + 1] = {};
    for (int n = 0; n < count; ++n)
        ++bins[int(std::clamp(values[n] * 100.0, -100.0, 100.0) + (middle + 0.5))];
    int occupied = 0, centre = 0, left = 0;
    double entropy = 0;
    for (int bin = 0; bin <= 2 * middle; ++bin) {
        if (!bins[bin]) continue;
        ++occupied;
        centre += std::abs(bin - middle) <= centre_bins ? bins[bin] : 0;
        left += bin < middle - centre_bins ? bins[bin] : 0;
        const float share = float(bins[bin]) / count;
        entropy -= share * std::log2(share);
    }
    out[feature::pdf_occupied_bins] = occupied,
    out[feature::pdf_centre_area] = double(centre) / count,
    out[feature::pdf_left_area] = double(left) / count;
    out[feature::shannon_entropy] = entropy,
    out[feature::pdf_centre_bin] = double(bins[middle]) / count;
}

RFPRINT_HOT void describe_spectrum(const float* pairs, int size, float* out) {
    float peak = 0;
    double sum = 0, squares = 0;
#pragma omp simd reduction(max : peak) reduction(+ : sum, squares)
    for (int k = 0; k < size; ++k) {
        const float power = pairs[2 * k] * pairs[2 * k] + pairs[2 * k + 1] * pairs[2 * k + 1];
        peak = power > peak ? power : peak;
        sum += power, squares += double(power) * power;
    }
    int strong = 0;
    for (int k = 0; k < size; ++k)
        strong += pairs[2 * k] * pairs[2 * k] + pairs[2 * k + 1] * pairs[2 * k + 1] > 0.01f * peak;
    out[feature::fft_points] = strong;
    out[feature::bandwidth] = squares > 0 ? sum * sum / (size * squares) : 0;
}

double root_ratio(double above, double below) { return below > 0 ? std::sqrt(above / below) : 0; }

}  // namespace

#define RFPRINT_NAME(name) #name,
const std::vector<const char*> statistic_names = {RFPRINT_STATISTICS(RFPRINT_NAME)};
const std::vector<const char*> modulation_names = {RFPRINT_MODULATION_FEATURES(RFPRINT_NAME)};
#undef RFPRINT_NAME

void window_statistics(const std::complex<float>* window, int length, float* out) {
    thread_local Scratch scratch;
    Scratch& s = scratch;
    s.fit(length);
    const float* given = reinterpret_cast<const float*>(window);
    float* values = s.values.data();
    for (int n = 0; n < 2 * length; ++n) values[n] = std::abs(given[n]) <= FLT_MAX ? given[n] : 0;

    describe_histogram(values, 2 * length, out);
    const Moments m = moments_of(values, length);
    const double mobility = root_ratio(m.variance[1], m.variance[0]);
    out[feature::activity] = std::min<double>(m.variance[0], FLT_MAX);
    out[feature::absolute_mean] = std::min<double>(m.magnitude, FLT_MAX);
    out[feature::rms] = std::min<double>(std::sqrt(m.power), FLT_MAX);
    out[feature::mobility] = mobility;
    out[feature::complexity] =
        mobility > 0 ? root_ratio(m.variance[2], m.variance[1]) / mobility : 0;
    out[feature::zero_crossings] = m.crossings;

    rank_samples(s, length, 0.2 * std::sqrt(m.in_phase_variance));
    out[feature::approximate_entropy] = approximate_entropy(s, length);

    Transform& fft = Transform::holding(length);
    float* padded = reinterpret_cast<float*>(fft.in());
    const double scale = root_ratio(1, m.power);  // So that no gain overflows or underflows.
    for (int n = 0; n < 2 * length; ++n) padded[n] = values[n] * scale;
    std::fill(padded + 2 * length, padded + 2 * fft.size(), 0.0f);
    describe_spectrum(reinterpret_cast<const float*>(fft.run()), fft.size(), out);
}

}  // namespace gr::rfprint
