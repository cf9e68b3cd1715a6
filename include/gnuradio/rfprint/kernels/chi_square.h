#pragma once

#include <utility>

namespace gr::rfprint {

// A chi-square, split into the part from every variable but the first, and the first one's error
// and variance given the rest. LAPACK would wake its threads for each of these tiny matrices.
struct SplitChiSquare {
    double others;
    int freedom;  // How many of the others there were.
    double first_error, first_variance;
};

// `covariance` is row-major (size, size) and positive definite. An error that is NaN is left out.
// No variable adds more than its `most` to the others.
SplitChiSquare split_chi_square(const double* errors, const double* covariance, const double* most,
                                int size);

// Of independent values, whose variances each have `noise` added, and how many were not NaN.
std::pair<double, int> plain_chi_square(const float* values, const float* means,
                                        const float* variances, double noise, int size);

}  // namespace gr::rfprint
