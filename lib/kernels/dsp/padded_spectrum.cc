#include "padded_spectrum.h"

#include <cmath>

namespace gr::rfprint {
namespace {

using Complex = std::complex<float>;
using Point = Lanes<simd::floats>;
using simd::lanes;

RFPRINT_HOT void transform(const LaneTransform& transform, const Complex* __restrict frame,
                           const Point* __restrict turns, Point* __restrict work,
                           float* __restrict magnitudes) {
    const int half = transform.points() / 2;
    transform.run(
        work, [=](int n) RFPRINT_INLINED { return turns[n] * frame[n]; },
        [=](int k, const Point& bin) RFPRINT_INLINED {
            const simd::floats power = bin.power();
            float* __restrict to = magnitudes + (k ^ half) * lanes;
#pragma omp simd
            for (int lane = 0; lane < lanes; ++lane) to[lane] = std::sqrt(power[lane]);
        });
}

}  // namespace

bool PaddedSpectrum::suits(int frame_length, int fft_size) {
    const bool power_of_two = (fft_size & (fft_size - 1)) == 0;
    return power_of_two && fft_size >= 64 && fft_size <= 8192 && frame_length * lanes <= fft_size;
}

PaddedSpectrum::PaddedSpectrum(int fft_size)
    : transform_(fft_size / lanes),
      frame_(transform_.points()),
      turns_(transform_.points()),
      work_(transform_.points()) {
    for (int n = 0; n < transform_.points(); ++n) {
        const auto step = std::polar(1.0, -2 * M_PI * n / fft_size);
        std::complex<double> turn = 1;
        for (int lane = 0; lane < lanes; ++lane, turn *= step)
            turns_[n].re[lane] = turn.real(), turns_[n].im[lane] = turn.imag();
    }
}

void PaddedSpectrum::run(float* magnitudes) {
    transform(transform_, frame_.data(), turns_.data(), work_.data(), magnitudes);
}

}  // namespace gr::rfprint
