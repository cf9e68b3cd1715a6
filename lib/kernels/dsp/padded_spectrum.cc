#include "padded_spectrum.h"

#include <cmath>

namespace gr::rfprint {
namespace {

using Complex = std::complex<float>;
using Lanes = PaddedSpectrum::Lanes;
using simd::lanes;

RFPRINT_INLINE Lanes operator+(const Lanes& a, const Lanes& b) {
    return {a.re + b.re, a.im + b.im};
}
RFPRINT_INLINE Lanes operator-(const Lanes& a, const Lanes& b) {
    return {a.re - b.re, a.im - b.im};
}
RFPRINT_INLINE Lanes operator*(const Lanes& a, const Complex& b) {
    return {a.re * b.real() - a.im * b.imag(), a.re * b.imag() + a.im * b.real()};
}

// Member by member, so that the values stay in registers.
RFPRINT_INLINE void put(Lanes& to, const Lanes& value) { to.re = value.re, to.im = value.im; }

// A four-point transform, whose outputs come in bit-reversed order.
struct Four {
    Lanes out[4];
    RFPRINT_INLINE Four(const Lanes& a, const Lanes& b, const Lanes& c, const Lanes& d) {
        const Lanes even = a + c, odd = b + d, near = a - c, far = b - d;
        put(out[0], even + odd);
        put(out[1], even - odd);
        put(out[2], {near.re + far.im, near.im - far.re});
        put(out[3], {near.re - far.im, near.im + far.re});
    }

    RFPRINT_INLINE void put_turned(Lanes* to, int stride, const Complex* twiddles, int k) const {
        put(to[0], out[0]);
        put(to[stride], out[1] * twiddles[2 * k]);
        put(to[2 * stride], out[2] * twiddles[k]);
        put(to[3 * stride], out[3] * twiddles[3 * k]);
    }
};

// Decimation in frequency. The first pass also turns the frame, and the last takes magnitudes.
RFPRINT_HOT void transform(int points, const Complex* __restrict frame,
                           const Lanes* __restrict turns, const Complex* __restrict twiddles,
                           const int* __restrict places, Lanes* __restrict work,
                           float* __restrict magnitudes) {
    const auto turned = [&](int n) __attribute__((always_inline)) { return turns[n] * frame[n]; };
    const bool power_of_four = points & 0x55555555;
    int size = points / (power_of_four ? 4 : 2);
    for (int n = 0; n < size; ++n) {
        if (power_of_four) {
            Four(turned(n), turned(n + size), turned(n + 2 * size), turned(n + 3 * size))
                .put_turned(work + n, size, twiddles, n);
        } else {
            const Lanes a = turned(n), b = turned(n + size);
            put(work[n], a + b);
            put(work[n + size], (a - b) * twiddles[n]);
        }
    }
    for (; size > 4; size /= 4) {
        const int quarter = size / 4, step = points / size;
        for (Lanes* part = work; part < work + points; part += size)
            for (int n = 0; n < quarter; ++n)
                Four(part[n], part[n + quarter], part[n + 2 * quarter], part[n + 3 * quarter])
                    .put_turned(part + n, quarter, twiddles, n * step);
    }
    for (int n = 0; n < points; n += 4) {
        const Four bins(work[n], work[n + 1], work[n + 2], work[n + 3]);
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) {
            const Lanes& bin = bins.out[i];
            const simd::floats power = bin.re * bin.re + bin.im * bin.im;
            float* __restrict to = magnitudes + places[n + i];
#pragma omp simd
            for (int lane = 0; lane < lanes; ++lane) to[lane] = std::sqrt(power[lane]);
        }
    }
}

}  // namespace

bool PaddedSpectrum::suits(int frame_length, int fft_size) {
    const bool power_of_two = (fft_size & (fft_size - 1)) == 0;
    return power_of_two && fft_size >= 64 && fft_size <= 8192 && frame_length * lanes <= fft_size;
}

PaddedSpectrum::PaddedSpectrum(int fft_size)
    : points_(fft_size / lanes),
      frame_(points_),
      twiddles_(points_),
      turns_(points_),
      work_(points_),
      places_(points_) {
    for (int n = 0; n < points_; ++n) {
        twiddles_[n] = std::polar(1.0, -2 * M_PI * n / points_);
        const auto step = std::polar(1.0, -2 * M_PI * n / fft_size);
        std::complex<double> turn = 1;
        for (int lane = 0; lane < lanes; ++lane, turn *= step)
            turns_[n].re[lane] = turn.real(), turns_[n].im[lane] = turn.imag();
        int reversed = 0;
        for (int bit = 1; bit < points_; bit *= 2) reversed = 2 * reversed + bool(n & bit);
        places_[n] = (reversed + points_ / 2) % points_ * lanes;
    }
}

void PaddedSpectrum::run(float* magnitudes) {
    transform(points_, frame_.data(), turns_.data(), twiddles_.data(), places_.data(), work_.data(),
              magnitudes);
}

}  // namespace gr::rfprint
