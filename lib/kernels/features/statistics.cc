#include <gnuradio/rfprint/kernels/statistics.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

#include "../dsp/simd.h"
#include "../dsp/transform.h"
#include "approximate_entropy.h"
#include "feature_table.h"

namespace gr::rfprint {
namespace {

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
    thread_local std::vector<float> finite;
    finite.resize(2 * length);
    const float* given = reinterpret_cast<const float*>(window);
    float* values = finite.data();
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

    out[feature::approximate_entropy] =
        approximate_entropy(values, length, 0.2 * std::sqrt(m.in_phase_variance));

    Transform& fft = Transform::holding(length);
    float* padded = reinterpret_cast<float*>(fft.in());
    const double scale = root_ratio(1, m.power);  // So that no gain overflows or underflows.
    for (int n = 0; n < 2 * length; ++n) padded[n] = values[n] * scale;
    std::fill(padded + 2 * length, padded + 2 * fft.size(), 0.0f);
    describe_spectrum(reinterpret_cast<const float*>(fft.run()), fft.size(), out);
}

}  // namespace gr::rfprint
