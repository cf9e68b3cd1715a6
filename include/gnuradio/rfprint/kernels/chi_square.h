#pragma once

namespace gr::rfprint {

// A chi-square, split into the part from every variable but the first, and the first one's error
// and variance given the rest. LAPACK would wake its threads for each of these tiny matrices.
struct SplitChiSquare {
    double others, first_error, first_variance;
};

// `covariance` is row-major (size, size) and positive definite.
SplitChiSquare split_chi_square(const double* errors, const double* covariance, int size);

}  // namespace gr::rfprint
