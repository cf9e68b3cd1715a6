#include "cutter.h"

#include <cmath>

#include "../dsp/simd.h"
#include "excision.h"

namespace gr::rfprint {
namespace {

// `offset` is subtracted first.
RFPRINT_HOT void rotate(const Complex* samples, Index count, Complex offset,
                        double cycles_per_sample, Complex* out) {
    constexpr int run = 64, fetched_ahead = 8 * run;
    simd::prefetch(samples, fetched_ahead);
    float same[2 * run], crossed[2 * run];
    std::complex<double> turn = 1, phase = 1;
    const std::complex<double> step = std::polar(1.0, 2 * M_PI * cycles_per_sample);
    for (int n = 0; n < run; ++n, turn *= step) {
        same[2 * n] = turn.real(), same[2 * n + 1] = turn.imag();
        crossed[2 * n] = -turn.imag(), crossed[2 * n + 1] = turn.real();
    }
    for (Index first = 0; first < count; first += run, phase *= turn) {
        if (first + fetched_ahead < count) simd::prefetch(samples + first + fetched_ahead, run);
        const float* v = reinterpret_cast<const float*>(samples + first);
        float* to = reinterpret_cast<float*>(out + first);
        const float re = phase.real(), im = phase.imag();
        float carrier[2 * run];
        for (int n = 0; n < 2 * run; ++n) carrier[n] = re * same[n] + im * crossed[n];
        const int here = std::min<Index>(run, count - first);
#pragma omp simd
        for (int n = 0; n < here; ++n) {
            const float i = v[2 * n] - offset.real(), q = v[2 * n + 1] - offset.imag();
            to[2 * n] = i * carrier[2 * n] - q * carrier[2 * n + 1];
            to[2 * n + 1] = i * carrier[2 * n + 1] + q * carrier[2 * n];
        }
    }
}

// Each tap is stored twice, for I and Q. The last outputs are worked out again to fill a vector.
template <typename Vector>
RFPRINT_INLINE void resample_with(const float* in, const float* bank, int taps, int phases,
                                  double step, int length, float* out) {
    constexpr int together = simd::lanes / 2, width = simd::lanes_of<Vector>;
    constexpr int parts = simd::most_lanes / width;
    for (int n = 0; n < length; n += together) {
        const float *from[together], *filter[together];
#pragma GCC unroll 4
        for (int i = 0; i < together; ++i) {
            const Index place = Index(std::min(n + i, length - 1) * step * phases + 0.5);
            from[i] = in + 2 * (place >> __builtin_ctz(phases));
            filter[i] = bank + 2 * taps * (place & (phases - 1));
        }
        Vector sums[together][parts] = {};
        for (int t = 0; t < 2 * taps; t += simd::most_lanes)
#pragma GCC unroll 16
            for (int k = 0; k < together * parts; ++k) {
                const int i = k / parts, at = t + k % parts * width;
                sums[i][k % parts] +=
                    simd::load<Vector>(from[i] + at) * simd::load<Vector>(filter[i] + at);
            }
        simd::floats a[together];
#pragma GCC unroll 4
        for (int i = 0; i < together; ++i) a[i] = simd::fold(sums[i]);
        simd::store_pairs(out + 2 * n, length - n, simd::sum_pairs(a));
    }
}

RFPRINT_HOT void resample(const float* in, const float* bank, int taps, int phases, double step,
                          int length, float* out) {
    simd::with_native([&](auto vector) RFPRINT_INLINED {
        using Vector = decltype(vector);
        if (phases == 1)  // The compiler then sees that outputs can share their taps.
            resample_with<Vector>(in, bank, taps, 1, step, length, out);
        else
            resample_with<Vector>(in, bank, taps, phases, step, length, out);
    });
}

// Fits a line to the tone's amplitude over each stretch of about 100 us, and subtracts it.
void remove_tone(Complex* window, int length, double cycles_per_sample) {
    rotate(window, length, 0, -cycles_per_sample, window);
    const int parts = std::max(1, length / 400);
    for (int part = 0; part < parts; ++part) {
        Complex* from = window + Index(length) * part / parts;
        const int count = window + Index(length) * (part + 1) / parts - from;
        const float middle = (count - 1) / 2.0f;
        Complex mean = 0, slope = 0;
        for (int n = 0; n < count; ++n) mean += from[n], slope += from[n] * (n - middle);
        mean /= count, slope *= 12 / (count * (float(count) * count - 1));
        for (int n = 0; n < count; ++n) from[n] -= mean + slope * (n - middle);
    }
    rotate(window, length, 0, cycles_per_sample, window);
}

}  // namespace

Cutter::Cutter(double rate)
    : rate_(rate),
      step_(rate / slice_rate),
      taps_(simd::round_up(std::max(16, int(9.5 * step_)))),
      phases_(step_ == std::floor(step_) ? 1
              : step_ < 4                ? 256
                                         : 32) {}

const simd::AlignedFloats& Cutter::filter(double cutoff) {
    simd::AlignedFloats& bank = filters_[cutoff];
    if (!bank.empty()) return bank;
    const double width = std::min(1.0, 2 * cutoff / rate_);
    for (int phase = 0; phase < phases_; ++phase)
        for (int tap = 0; tap < taps_; ++tap) {
            const double time = tap - (taps_ / 2 - 1) - double(phase) / phases_;
            const double sinc = time ? std::sin(M_PI * width * time) / (M_PI * time) : width;
            bank.insert(bank.end(), 2, sinc * (0.54 + 0.46 * std::cos(2 * M_PI * time / taps_)));
        }
    return bank;
}

void Cutter::cut(const SampleHistory& samples, Index start, double centre, double cutoff,
                 int length, Complex dc, Complex* out) {
    const std::size_t count = Index(length * step_) + taps_ + 2;
    if (mixed_.size() < count) mixed_.resize(count);
    const Index first = start - (taps_ / 2 - 1);
    const Complex* held = samples.view(first, count, mixed_.data());
    if (std::abs(centre) >= cutoff + slice_rate / 4) dc = 0;  // The filter stops it.
    if (centre || dc != 0.0f) {
        rotate(held, count, dc, -centre / rate_, mixed_.data());
        // Outside the stream are zeros, with no offset to lose.
        const Index from = std::clamp<Index>(-first, 0, count);
        const Index to = std::clamp<Index>(samples.size() - first, from, count);
        std::fill_n(mixed_.begin(), from, 0);
        std::fill_n(mixed_.begin() + to, count - to, 0);
        held = mixed_.data();
    }
    resample(reinterpret_cast<const float*>(held), filter(cutoff).data(), taps_, phases_, step_,
             length, reinterpret_cast<float*>(out));
}

double Cutter::within_band(double centre) const {
    const double limit = std::max(0.0, (rate_ - slice_rate) / 2);
    return std::clamp(centre, -limit, limit);
}

void Cutter::remove_tones(const Heard& heard, double centre, double cutoff, int length,
                          Complex* window) const {
    constexpr double filter_skirt = 0.4e6, least_share = 0.01;
    const Segment& segment = heard.segment;
    const double in_slice = segment.power * std::min(1.0, slice_rate / segment.bandwidth);
    for (const Tone& tone : heard.tones) {
        const double away = std::remainder(tone.frequency - centre, rate_);
        if (std::abs(away) < cutoff + filter_skirt && tone.power > least_share * in_slice)
            remove_tone(window, length, away / slice_rate);
    }
    if (heard.crossed) excise_lines(window, length);
}

}  // namespace gr::rfprint
