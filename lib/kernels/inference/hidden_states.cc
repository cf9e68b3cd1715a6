#include <gnuradio/rfprint/kernels/hidden_states.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace gr::rfprint {

void best_paths(const double* steps, int count, int states, double change_cost, double* best) {
    for (int n = 0; n < count; ++n, steps += states) {
        const double changed = *std::max_element(best, best + states) - change_cost;
        for (int i = 0; i < states; ++i) best[i] = std::max(best[i], changed) + steps[i];
    }
}

double woven_likelihood(SenderOdds first, SenderOdds second, int packets, int places) {
    const SenderOdds senders[] = {first, second};
    // By who sent the latest packet, then by the place at which the other last sent.
    std::vector<double> belief(2 * places);
    belief[places - 1] = belief.back() = 0.5;
    double log_likelihood = 0;
    for (int n = 0; n < packets; ++n) {
        double switched[2];
        for (const int to : {0, 1}) {
            const double* odds = senders[to].takes_over + n * places;
            switched[to] = std::inner_product(odds, odds + places, &belief[!to * places], 0.0);
        }
        for (const int sender : {0, 1}) {
            double* row = &belief[sender * places];
            row[places - 2] += row[places - 1];
            for (int i = places - 1; i > 0; --i)
                row[i] = row[i - 1] * senders[sender].carries_on[n];
            row[0] = switched[sender];
        }
        const double total = std::accumulate(belief.begin(), belief.end(), 0.0);
        for (double& share : belief) share /= total;
        log_likelihood += std::log(total);
    }
    return log_likelihood;
}

}  // namespace gr::rfprint
