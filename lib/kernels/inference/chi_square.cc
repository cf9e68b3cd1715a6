#include <gnuradio/rfprint/kernels/chi_square.h>

#include <vector>

namespace gr::rfprint {

SplitChiSquare split_chi_square(const double* errors, const double* covariance, int size) {
    std::vector<double> error(errors, errors + size), rest(covariance, covariance + size * size);
    double others = 0;
    for (int known = size - 1; known > 0; --known) {
        const double* row = &rest[known * size];
        others += error[known] * error[known] / row[known];
        for (int i = 0; i < known; ++i) {
            const double share = row[i] / row[known];
            error[i] -= share * error[known];
            for (int j = 0; j <= i; ++j) rest[i * size + j] -= share * row[j];
        }
    }
    return {others, error[0], rest[0]};
}

}  // namespace gr::rfprint
