#pragma once

#include "lane_transform.h"

namespace gr::rfprint {

// The magnitude spectrum of a frame that fills at most an eighth of its FFT.
//
// Bins 8k to 8k + 7 are bin k of eight short transforms, each of the frame turned by another
// eighth of a bin. With one in each vector lane, the work needs no shuffle and skips the zeros.
// FFTW does neither, which costs the filter bank a third of its time.
class PaddedSpectrum {
public:
    static bool suits(int frame_length, int fft_size);
    explicit PaddedSpectrum(int fft_size);

    // fft_size / 8 samples, which start as zeros.
    std::complex<float>* in() { return frame_.data(); }

    // Writes fft_size magnitudes, from -rate/2 upwards.
    void run(float* magnitudes);

private:
    LaneTransform transform_;
    std::vector<std::complex<float>> frame_;
    std::vector<Lanes<simd::floats>> turns_, work_;
};

}  // namespace gr::rfprint
