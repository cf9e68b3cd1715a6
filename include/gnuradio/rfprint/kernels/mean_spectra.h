#pragma once

#include <complex>
#include <cstddef>

namespace gr::rfprint {

// For each of `rows` runs of `length` samples, the mean power spectrum of its whole frames, once
// the run's own mean is taken out. A frame is `size` samples under `window`. A run that is shorter
// gives zeros.
void mean_spectra(const std::complex<float>* samples, std::size_t rows, std::size_t length,
                  const float* window, int size, float* out);

}  // namespace gr::rfprint
