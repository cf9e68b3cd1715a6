#include <gnuradio/rfprint/kernels/chi_square.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace gr::rfprint {

SplitChiSquare split_chi_square(const double* errors, const double* covariance, const double* most,
                                int size) {
    std::vector<double> error(errors, errors + size), rest(covariance, covariance + size * size);
    double others = 0;
    int freedom = 0;
    for (int known = size - 1; known > 0; --known) {
        if (std::isnan(error[known])) continue;
        ++freedom;
        const double* row = &rest[known * size];
        others += std::min(error[known] * error[known] / row[known], most[known]);
        for (int i = 0; i < known; ++i) {
            const double share = row[i] / row[known];
            error[i] -= share * error[known];
            for (int j = 0; j <= i; ++j) rest[i * size + j] -= share * row[j];
        }
    }
    return {others, freedom, error[0], rest[0]};
}

std::pair<double, int> plain_chi_square(const float* values, const float* means,
                                        const float* variances, double noise, int size) {
    double total = 0;
    int freedom = 0;
    for (int i = 0; i < size; ++i)
        if (const double error = values[i] - means[i]; !std::isnan(error))
            total += error * error / (variances[i] + noise), ++freedom;
    return {total, freedom};
}

}  // namespace gr::rfprint
