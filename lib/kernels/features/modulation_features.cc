// Features of a 4 MS/s window that follow from its modulation: one sample is 0.25 us.
#include <gnuradio/rfprint/kernels/statistics.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "../dsp/power_spectrum.h"
#include "feature_table.h"

namespace gr::rfprint {
namespace {

using namespace feature;
using Complex = std::complex<float>;
constexpr float tiny = 1e-9f, pi = float(M_PI);
constexpr int statistics_span = 128;  // Approximate entropy costs the square of this.
constexpr int longest_lag = 256;

// Loops run over whole vectors, so each array has room past its end. Sums find zeros there.
constexpr int sums_abreast = 4, padding = sums_abreast * simd::most_lanes;

constexpr int in_vectors(int count) { return simd::round_up(count, simd::most_lanes); }

RFPRINT_INLINE void pad(float* values, int count) { std::fill_n(values + count, padding, 0.0f); }

// The sum of `term(at)`, where `at(values)` is the next vector of an array.
template <typename Term>
RFPRINT_INLINE float sum_over(int count, Term term) {
    float total;
    simd::with_native([&](auto vector) RFPRINT_INLINED {
        using Vector = decltype(vector);
        constexpr int width = simd::lanes_of<Vector>;
        Vector sums[sums_abreast] = {};
        for (int n = 0; n < count; n += sums_abreast * width)
#pragma GCC unroll 4
            for (int i = 0; i < sums_abreast; ++i)
                sums[i] += term([=](const float* values) RFPRINT_INLINED {
                    return simd::load<Vector>(values + n + i * width);
                });
        total = simd::total((sums[0] + sums[1]) + (sums[2] + sums[3]));
    });
    return total;
}

// `a` is padded.
RFPRINT_INLINE float dot(const float* a, const float* b, int count) {
    return sum_over(count, [=](auto at) RFPRINT_INLINED { return at(a) * at(b); });
}

RFPRINT_INLINE float mean_of_padded(const float* a, int count) {
    return sum_over(count, [=](auto at) RFPRINT_INLINED { return at(a); }) / count;
}

RFPRINT_INLINE float mean(const float* a, int count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int n = 0; n < count; ++n) sum += a[n];
    return sum / std::max(1, count);
}

// Floats that are not negative sort as their bits do, and only integers' maximum vectorises.
RFPRINT_INLINE float largest(const float* a, int count) {
    std::int32_t most = 0;
    for (int n = 0; n < count; ++n) {
        std::int32_t bits;
        std::memcpy(&bits, a + n, sizeof bits);
        most = std::max(most, bits);
    }
    float peak;
    std::memcpy(&peak, &most, sizeof peak);
    return peak;
}

// Good to 0.005 radian, and it vectorises.
RFPRINT_INLINE float angle(float y, float x) {
    const float ax = std::abs(x), ay = std::abs(y);
    const float ratio = (ax < ay ? ax : ay) / ((ax < ay ? ay : ax) + tiny);
    float turn = ratio * (0.97239411f - 0.19194795f * ratio * ratio);
    turn = ay > ax ? pi / 2 - turn : turn;
    turn = x < 0 ? pi - turn : turn;
    return y < 0 ? -turn : turn;
}

// Replaces the values by the means of each four, and returns the new count.
RFPRINT_INLINE int quarter(float* a, int count) {
#pragma omp simd
    for (int n = 0; n < count / 4; ++n)
        a[n] = (a[4 * n] + a[4 * n + 1] + a[4 * n + 2] + a[4 * n + 3]) / 4;
    pad(a, count / 4);
    return count / 4;
}

RFPRINT_INLINE float root_mean_square(const float* a, int count) {
    return std::sqrt(dot(a, a, count) / std::max(1, count));
}

struct AtLag {
    Column column;
    int lag;
};

// One window at unit power, and room to work on it.
struct Work {
    int length, size;
    PowerSpectrum& fft;
    float *i, *q, *a, *b, *spectrum;
    float* out;

    RFPRINT_INLINE void put(Column column, float value) { out[column] = value; }

    // The power spectrum of (re + j im), in which a unit tone peaks at 1.
    RFPRINT_INLINE void take_spectrum(const float* re, const float* im, int count) {
        fft.run(re, im, count, 1.0f / (float(length) * length), spectrum);
    }

    // How far the line at a frequency stands above the spectrum around it.
    RFPRINT_INLINE float line(double megahertz) const {
        const int centre = int(std::lround(megahertz / 4 * size)) + size;
        const int reach = std::max(8, size / 64);
        float around = 0;
        for (int k = 3; k < 3 + reach; ++k)
            around += spectrum[(centre - k) & (size - 1)] + spectrum[(centre + k) & (size - 1)];
        return std::log1p(spectrum[centre & (size - 1)] / (around / (2 * reach) + tiny));
    }

    // The strongest line of a real signal above 40 kHz: its share of the power, and its place.
    RFPRINT_INLINE void put_strongest_line(Column share, Column megahertz) {
        const int first = size / 100 + 1, count = size / 2 + 1 - first;
        const float peak = largest(spectrum + first, count);
        put(share, peak / (mean(spectrum + first, count) * length + tiny));
        put(megahertz,
            4.0f * (std::find(spectrum + first, spectrum + size / 2, peak) - spectrum) / size);
    }

    // The RMS of `values` when averaged over 1, 4 and 16 us. It overwrites them.
    RFPRINT_INLINE void put_swings(std::initializer_list<Column> columns, float* values,
                                   int count) {
        for (const Column column : columns) {
            count = quarter(values, count);
            put(column, root_mean_square(values, count));
        }
    }

    RFPRINT_INLINE float both_lines(double megahertz) const {
        return line(megahertz) + line(-megahertz);
    }

    // a + jb = x[n + lag] conj(x[n])
    RFPRINT_INLINE int multiply_delayed(int lag) {
        const int count = std::max(0, length - lag);
#pragma omp simd
        for (int n = 0; n < in_vectors(count); ++n) {
            a[n] = i[n + lag] * i[n] + q[n + lag] * q[n];
            b[n] = q[n + lag] * i[n] - i[n + lag] * q[n];
        }
        pad(a, count), pad(b, count);
        return count;
    }
};

RFPRINT_INLINE void describe_envelope(Work& w) {
    const int count = w.length;
#pragma omp simd
    for (int n = 0; n < in_vectors(count); ++n) {
        const float power = w.i[n] * w.i[n] + w.q[n] * w.q[n];
        w.a[n] = power - 1, w.b[n] = std::sqrt(power);
    }
    pad(w.a, count), pad(w.b, count);
    const float variance = dot(w.a, w.a, count) / count;
    w.put(envelope_variance, variance);
    w.put(envelope_mean, mean_of_padded(w.b, count));
    for (const auto [column, lag] :
         {AtLag{envelope_echo_1, 1}, {envelope_echo_2, 2}, {envelope_echo_4, 4}})
        w.put(column, dot(w.a + lag, w.a, count - lag) / (variance * count + tiny));
    w.take_spectrum(w.a, nullptr, count);
    // The symbol rates of Barker-spread and CCK 802.11b.
    w.put(envelope_line_1000k, w.line(1.0));
    w.put(envelope_line_1375k, w.line(1.375));
    w.put(envelope_line_2000k, w.line(2.0));
    w.put_strongest_line(envelope_top_line, envelope_top_line_mhz);
    w.put_swings({envelope_swing_1us, envelope_swing_4us, envelope_swing_16us}, w.a, count);
}

RFPRINT_INLINE void describe_spectrum_and_echoes(Work& w) {
    w.take_spectrum(w.i, w.q, w.length);
    const float total = mean_of_padded(w.spectrum, w.size) * w.size + tiny;
    w.put(spectrum_peak, largest(w.spectrum, w.size));
    w.put(spectrum_spread, total * total / (w.size * dot(w.spectrum, w.spectrum, w.size) + tiny));
    float flatness = 0;
    for (int band = 0; band < 16; ++band)
        flatness +=
            std::log(mean(w.spectrum + band * w.size / 16, w.size / 16) * w.size / total + 1e-4f);
    w.put(spectrum_flatness, flatness / 16);

    // The transform of a power spectrum is the autocorrelation.
    w.take_spectrum(w.spectrum, nullptr, w.size);
    float echo[longest_lag + 1] = {};
    const int lags = std::min({longest_lag, w.length / 2, w.size - w.length});
    const float scale = 1 / (w.spectrum[0] + 1e-30f);
    for (int lag = 0; lag <= lags; ++lag)
        echo[lag] = std::sqrt(w.spectrum[lag] * scale) * w.length / (w.length - lag);
    for (const auto [column, lag] : {AtLag{echo_1, 1},
                                     {echo_2, 2},
                                     {echo_3, 3},
                                     {echo_4, 4},
                                     {echo_6, 6},
                                     {echo_8, 8},
                                     {echo_13, 13},
                                     {echo_16, 16},
                                     {echo_32, 32}})
        w.put(column, echo[lag]);
    // An OFDM symbol of 802.11 repeats its cyclic prefix after 3.2 us, which is 12.8 samples.
    const float beside = (echo[10] + echo[11] + echo[15] + echo[17]) / 4;
    w.put(prefix_echo, echo[13] - beside);
    w.put(prefix_significance, (echo[13] - beside) * std::sqrt(float(w.length)));
    w.put(far_echo_last, echo[lags]);
    w.put(far_echo_peak, largest(echo + 18, lags - 17));
    w.put(far_echo_mean, mean(echo + 18, lags - 17));
}

RFPRINT_INLINE void describe_cycles(Work& w) {
    w.take_spectrum(w.a, w.b, w.multiply_delayed(13));
    w.put(prefix_line_250k, w.both_lines(1 / 4.0));
    w.put(prefix_line_278k, w.both_lines(1 / 3.6));
    w.take_spectrum(w.a, w.b, w.multiply_delayed(1));
    w.put(delay_line_1000k, w.both_lines(1.0));
    w.put(delay_line_1375k, w.both_lines(1.375));
    w.put(delay_line_2000k, w.both_lines(2.0));

    // Squaring leaves one line of BPSK, and of MSK two lines a symbol rate apart.
#pragma omp simd
    for (int n = 0; n < in_vectors(w.length); ++n)
        w.a[n] = w.i[n] * w.i[n] - w.q[n] * w.q[n], w.b[n] = 2 * w.i[n] * w.q[n];
    w.take_spectrum(w.a, w.b, w.length);
    w.put(square_line, largest(w.spectrum, w.size));
    std::copy_n(w.spectrum, w.size / 2, w.spectrum + w.size);
    for (const Column column : {square_pair_1000k, square_pair_2000k}) {
        const int apart = w.size / (column == square_pair_1000k ? 4 : 2);
#pragma omp simd
        for (int k = 0; k < w.size; ++k) w.a[k] = w.spectrum[k] * w.spectrum[k + apart];
        w.put(column, std::sqrt(largest(w.a, w.size)));
    }
}

RFPRINT_INLINE void describe_frequency(Work& w) {
    const int count = w.multiply_delayed(1);
    const float re = mean_of_padded(w.a, count), im = mean_of_padded(w.b, count);
    const float norm = std::hypot(re, im) + tiny, cosine = re / norm, sine = im / norm;
    float* swing = w.a;  // MHz from the carrier.
#pragma omp simd
    for (int n = 0; n < in_vectors(count); ++n)
        swing[n] =
            angle(w.b[n] * cosine - w.a[n] * sine, w.a[n] * cosine + w.b[n] * sine) * (2 / pi);
    pad(swing, count);
    const float centre = mean_of_padded(swing, count);
    float size = 0, third = 0, fourth = 0, trend = 0;
#pragma omp simd reduction(+ : size, third, fourth, trend)
    for (int n = 0; n < count; ++n) {
        const float value = swing[n] -= centre;
        w.b[n] = value * value;
        size += std::abs(value), third += w.b[n] * value, fourth += w.b[n] * w.b[n];
        trend += value * (n - count / 2);
    }
    const float variance = mean_of_padded(w.b, count) + tiny;
    w.put(frequency_deviation, std::sqrt(variance));
    w.put(frequency_mean_size, size / count);
    w.put(frequency_skew, std::abs(third) / count / (variance * std::sqrt(variance)));
    w.put(frequency_kurtosis, std::log1p(fourth / count / (variance * variance)));
    w.put(frequency_trend, std::abs(trend) * 12 / count / count);
    for (const auto [column, lag] : {AtLag{frequency_echo_1, 1},
                                     {frequency_echo_2, 2},
                                     {frequency_echo_3, 3},
                                     {frequency_echo_4, 4},
                                     {frequency_echo_6, 6},
                                     {frequency_echo_8, 8},
                                     {frequency_echo_12, 12},
                                     {frequency_echo_16, 16}})
        w.put(column, dot(swing + lag, swing, count - lag) / (variance * count));
    // 802.15.4 sends shifts of one 32-chip sequence, so its symbols recur every 16 us.
    float recurs = 0;
    for (int lag = 56; lag <= 72; lag += 8)
        recurs = std::max(recurs, std::abs(dot(swing + lag, swing, count - lag)));
    w.put(frequency_echo_16us, recurs / (variance * count));

    for (int n = 0; n < count; ++n) w.b[n] = w.b[n] * (1 / variance) - 1;
    w.take_spectrum(w.b, nullptr, count);
    w.put(frequency_line_1000k, w.line(1.0));
    w.put_strongest_line(frequency_top_line, frequency_top_line_mhz);
    w.put_swings({frequency_swing_1us, frequency_swing_4us, frequency_swing_16us}, swing, count);
}

RFPRINT_HOT void describe(Work& w) {
    describe_envelope(w);
    describe_spectrum_and_echoes(w);
    describe_cycles(w);
    describe_frequency(w);
    w.put(log_length, std::log2(float(w.length)));
}

// Noise 36 dB down, the same for every window. Below it lie each radio's own small flaws, or the
// rounding of a computed signal, which the features that are ratios would magnify.
const std::vector<float>& dither() {
    static const std::vector<float> values = [] {
        std::mt19937 random;
        std::vector<float> drawn(2 * max_window);
        for (float& value : drawn) value = (random() / 4294967296.0 - 0.5) * 0.039;
        return drawn;
    }();
    return values;
}

RFPRINT_HOT void level(const float* pairs, const float* noise, int length, float* i, float* q) {
    double power = 0;
#pragma omp simd reduction(+ : power)
    for (int n = 0; n < 2 * length; ++n) power += double(pairs[n]) * pairs[n];
    const bool usable = power > 0 && std::isfinite(power);
    const double scale = usable ? std::sqrt(length / power) : 0;
    for (int n = 0; n < length; ++n) {
        i[n] = (usable ? pairs[2 * n] * scale : 0) + noise[2 * n];
        q[n] = (usable ? pairs[2 * n + 1] * scale : 0) + noise[2 * n + 1];
    }
    pad(i, length), pad(q, length);
}

}  // namespace

void extended_features(const Complex* window, int length, float* out) {
    PowerSpectrum& fft = PowerSpectrum::holding(length + std::min(length / 2, longest_lag));
    const int size = fft.size(), apart = size + padding;
    thread_local simd::AlignedFloats room;
    room.resize(std::max<std::size_t>(room.size(), 6 * apart));  // The spectrum takes two.
    const auto array = [&](int index) { return room.data() + index * apart; };
    Work work{length, size, fft, array(0), array(1), array(2), array(3), array(4), out};
    level(reinterpret_cast<const float*>(window), dither().data(), length, work.i, work.q);

    Complex middle[statistics_span];
    const int span = std::min(length, statistics_span), first = (length - span) / 2;
    for (int n = 0; n < span; ++n)
        middle[n] = 0.25f * Complex(work.i[first + n], work.q[first + n]);
    window_statistics(middle, span, out);
    describe(work);
}

}  // namespace gr::rfprint
