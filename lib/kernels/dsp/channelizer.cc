#include <gnuradio/rfprint/kernels/channelizer.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "simd.h"

namespace gr::rfprint {

struct Channelizer::Table {
    int taps, floats;  // A row of weights is padded with zeros to so many.
    int phases;
    double step, radians_per_sample;
    // For each phase: weights that give the real part, then those that give the imaginary.
    simd::AlignedFloats weights;
    std::vector<std::complex<float>> dc_gain;
    std::complex<double> turns[2];  // From one output to the next: `step` rounded down, and up.

    // Tuning is folded into the weights, relative to each output's first sample; this is the rest.
    std::complex<double> turn(double samples) const {
        return std::polar(1.0, -radians_per_sample * samples);
    }
};

namespace {

using Complex = std::complex<float>;
using simd::lanes;
constexpr int together = lanes / 2;       // Complex outputs that fill one vector.
constexpr int enough_for_a_mean = 25000;  // Samples. Of more, only some pieces are looked at.
constexpr int outputs_at_once = 256;      // Only where their input crosses parts is it copied.
constexpr double kaiser_beta = 5, phases_per_second = 1e9;

double bessel_i0(double x) {
    double sum = 1, term = 1;
    for (int k = 1; k < 20; ++k) sum += term *= x * x / (4 * k * k);
    return sum;
}

// The input is seldom in a near cache, and the CPU's own fetching falls behind the filter.
RFPRINT_INLINE void fetch_ahead(const Complex* in, int count) {
    constexpr int ahead = 512, per_line = simd::cache_line / sizeof(Complex);
    for (int n = 0; n < count; n += per_line) __builtin_prefetch(in + ahead + n);
}

template <typename Vector>
RFPRINT_INLINE simd::floats convolve(const float* const* in, const float* const* weights,
                                     int floats) {
    Vector sums[lanes] = {};
    for (int at = 0; at < floats; at += simd::lanes_of<Vector>) {
#pragma GCC unroll 4
        for (int i = 0; i < together; ++i) {
            const Vector samples = simd::load_once<Vector>(in[i] + at);
            sums[2 * i] += samples * simd::load<Vector>(weights[i] + at);
            sums[2 * i + 1] += samples * simd::load<Vector>(weights[i] + at + floats);
        }
    }
    return simd::sum_each(sums);
}

// Every output has the same phase of the filter, and turns by the same angle from the last.
template <typename Vector>
RFPRINT_INLINE void run_whole_steps(const Channelizer::Table& table, const Complex* in,
                                    double first, int count, Complex dc,
                                    std::complex<double> rotation, Complex* out) {
    const int floats = table.floats, stride = table.step, phase = first * table.phases + 0.5;
    const float* own = &table.weights[2 * floats * phase];
    const Complex offset = dc * table.dc_gain[phase];
    const simd::floats offsets = simd::pairs_of(offset.real(), offset.imag());
    const std::complex<double> step = table.turns[0];
    std::complex<double> whole_vector = 1;
    simd::floats within;
    for (int i = 0; i < together; ++i, whole_vector *= step)
        within[2 * i] = whole_vector.real(), within[2 * i + 1] = whole_vector.imag();
    for (int k = 0; k < count; k += together, rotation *= whole_vector) {
        fetch_ahead(in, together * stride);
        const float *samples[together], *weights[together];
        for (int i = 0; i < together; ++i, in += stride)
            samples[i] = reinterpret_cast<const float*>(in), weights[i] = own;
        const simd::floats rotations =
            simd::complex_product(within, simd::pairs_of(rotation.real(), rotation.imag()));
        const simd::floats filtered = convolve<Vector>(samples, weights, floats) - offsets;
        simd::store_pairs(reinterpret_cast<float*>(out + k), count - k,
                          simd::complex_product(filtered, rotations));
    }
}

template <typename Vector>
RFPRINT_INLINE void run_any_steps(const Channelizer::Table& table, const Complex* in, double first,
                                  int count, Complex dc, std::complex<double> rotation,
                                  Complex* out) {
    const int floats = table.floats, stride = table.step;
    std::int64_t previous = -stride;
    rotation *= std::conj(table.turns[0]);
    for (int k = 0; k < count; k += together) {
        fetch_ahead(in + (previous + stride), together * (stride + 1));
        const float *samples[together], *weights[together];
        simd::floats rotations, offsets;
#pragma GCC unroll 4
        for (int i = 0; i < together; ++i) {
            const double position = first + (k + i) * table.step;
            const std::int64_t base = position;
            const int phase = (position - base) * table.phases + 0.5;
            samples[i] = reinterpret_cast<const float*>(in + base);
            weights[i] = &table.weights[2 * floats * phase];
            const Complex offset = dc * table.dc_gain[phase];
            offsets[2 * i] = offset.real(), offsets[2 * i + 1] = offset.imag();
            rotation *= table.turns[base - previous > stride];
            rotations[2 * i] = rotation.real(), rotations[2 * i + 1] = rotation.imag();
            previous = base;
        }
        const simd::floats filtered = convolve<Vector>(samples, weights, floats) - offsets;
        simd::store_pairs(reinterpret_cast<float*>(out + k), count - k,
                          simd::complex_product(filtered, rotations));
    }
}

// `first` lies between 0 and 1. `in` holds every sample that `count` outputs, rounded up to whole
// vectors, touch. `rotation` is the turn of its first sample.
RFPRINT_HOT void run(const Channelizer::Table& table, const Complex* in, double first, int count,
                     Complex dc, std::complex<double> rotation, Complex* out) {
    simd::with_native([&](auto vector) __attribute__((always_inline)) {
        if (table.step == int(table.step))
            run_whole_steps<decltype(vector)>(table, in, first, count, dc, rotation, out);
        else
            run_any_steps<decltype(vector)>(table, in, first, count, dc, rotation, out);
    });
}

// Sums of I, of Q and of squares. Meanwhile, the `next` piece is fetched.
RFPRINT_HOT void sum_piece(const float* in, int floats, const float* next, float* sums) {
    // Measured from the first sample, so that a large offset costs no precision.
    const simd::floats origin = simd::pairs_of(in[0], in[1]);
    simd::floats total = {}, squares = {};
    for (int at = 0; at < floats; at += lanes) {
        __builtin_prefetch(next + at);
        const simd::floats value = simd::load(in + at) - origin;
        total += value;
        squares += value * value;
    }
    for (int i = 0; i < lanes; ++i) sums[i % 2] += total[i], sums[2] += squares[i];
}

}  // namespace

Channelizer::Channelizer(double rate, double offset, double out_rate, double cutoff, double reach) {
    if (!(rate >= 1e6 && rate <= 1e9 && out_rate >= 1e5 && out_rate <= 1e9 && cutoff > 0 &&
          reach > 0 && reach <= 1e-4 && std::abs(offset) <= rate))
        throw std::invalid_argument("a channelizer setting is out of range");
    const int taps = simd::round_up(std::ceil(2 * reach * rate), together);
    const int phases = std::ceil(phases_per_second / rate);
    const int floats = simd::round_up(2 * taps, simd::most_lanes);
    Table table{taps, floats, phases, rate / out_rate, 2 * M_PI * offset / rate, {}, {}, {}};
    for (const int up : {0, 1}) table.turns[up] = table.turn(int(table.step) + up);
    table.weights.resize(2 * floats * (phases + 1));
    const double width = std::min(1.0, 2 * cutoff / rate);
    std::vector<double> shape(taps);
    for (int phase = 0; phase <= phases; ++phase) {
        double total = 0;
        for (int k = 0; k < taps; ++k) {
            const double x = k - (taps / 2 - 1) - double(phase) / phases, edge = 2 * x / taps;
            const double sinc = x == 0 ? 1 : std::sin(M_PI * width * x) / (M_PI * width * x);
            total += shape[k] =
                sinc * bessel_i0(kaiser_beta * std::sqrt(std::max(0.0, 1 - edge * edge)));
        }
        float* real = &table.weights[2 * floats * phase];
        float* imaginary = real + floats;
        Complex gain = 0;
        for (int k = 0; k < taps; ++k) {
            const Complex tap(shape[k] / total * table.turn(k));
            real[2 * k] = imaginary[2 * k + 1] = tap.real();
            imaginary[2 * k] = tap.imag();
            real[2 * k + 1] = -tap.imag();
            gain += tap;
        }
        table.dc_gain.push_back(gain);
    }
    table_ = std::make_shared<const Table>(std::move(table));
}

void Channelizer::process(const SampleParts& in, double first, int count, Complex dc,
                          Complex* out) const {
    const Table& table = *table_;
    first -= table.taps / 2 - 1;
    const std::int64_t origin = std::floor(first);
    std::vector<Complex> scratch;
    for (int done = 0; done < count; done += outputs_at_once) {
        const int outputs = std::min(outputs_at_once, count - done);
        const double position = (first - origin) + done * table.step;
        const std::int64_t skipped = position;
        const std::int64_t needed = (outputs + together) * table.step + table.floats / 2 + 2;
        run(table, in.span(origin + skipped, needed, dc, scratch), position - skipped, outputs, dc,
            table.turn(skipped), out + done);
    }
}

Complex quiet_mean(const SampleParts& in, int piece) {
    piece = simd::round_up(std::max(piece, 1), together);
    std::complex<double> weighted = 0;
    double weights = 0;
    const std::int64_t step = piece * std::max<std::int64_t>(1, in.size() / enough_for_a_mean);
    std::vector<Complex> scratch;
    for (std::int64_t at = 0; at + piece <= in.size(); at += step) {
        const Complex* samples = in.span(at, piece, 0, scratch);
        float sums[3] = {};
        const auto* values = reinterpret_cast<const float*>(samples);
        sum_piece(values, 2 * piece, values + 2 * step, sums);
        const std::complex<double> mean(sums[0] / piece, sums[1] / piece);
        const double variance = sums[2] / piece - std::norm(mean);
        if (!(variance > 1e-60)) continue;  // A gap that was filled with zeros.
        weighted += (mean + std::complex<double>(*samples)) / (variance * variance);
        weights += 1 / (variance * variance);
    }
    return weights > 0 ? Complex(weighted / weights) : 0;
}

}  // namespace gr::rfprint
