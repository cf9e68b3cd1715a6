#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <vector>

namespace gr::rfprint {

class PaddedSpectrum;
class Transform;

// Pre-emphasis, framing, Hamming window, FFT, magnitude and sparse filters in one pass.
// An instance keeps scratch space, so it serves one thread at a time.
class FilterBank {
public:
    static constexpr int max_fft_size = 1 << 20;

    // `weights` is row-major (filters, fft_size); its columns run from -rate/2 upwards.
    // With no filters, the output is the magnitude of each bin. With `light_use`, no time is
    // spent on seeking the fastest FFT.
    FilterBank(const float* weights, int filters, int fft_size, int frame_length, int hop,
               float alpha, bool light_use = false);

    int filters() const { return filters_ ? filters_ : fft_size_; }
    int frame_length() const { return frame_length_; }
    int hop() const { return hop_; }
    void set_alpha(float alpha);

    std::size_t frames_in(std::size_t samples) const;

    // Writes (frames, filters) energies. `previous` is the sample before samples[0].
    void process(const std::complex<float>* samples, std::size_t frames,
                 std::complex<float> previous, float* energies);

    // The run of bins under one filter, in whole vectors.
    struct Span {
        int first_bin;
        int vectors;
    };

private:
    using Buffer = std::unique_ptr<float[], void (*)(void*)>;
    static Buffer zeros(std::size_t count);

    int filters_, fft_size_, frame_length_, hop_;
    float alpha_ = 0;
    std::vector<Span> spans_;
    Buffer window_, weights_, magnitude_;
    std::shared_ptr<Transform> transform_;
    std::shared_ptr<PaddedSpectrum> padded_;
};

// FFTW picks its fastest plan by timing, so two processes may round differently. Once this is
// called, before the first bank is made, they round alike, at some cost in speed.
void plan_repeatably();

}  // namespace gr::rfprint
