// Recursions over hidden states. Each step needs the one before, so NumPy is slow at them.
#pragma once

namespace gr::rfprint {

// Viterbi's recursion, where every change of state costs the same. `steps` is row-major (count,
// states), in log likelihoods. `best` goes in as each state's start, and comes out as the log
// likelihood of the best path that ends there.
void best_paths(const double* steps, int count, int states, double change_cost, double* best);

// The likelihood of each packet of a sequence, were one sender to have sent it.
struct SenderOdds {
    const double* carries_on;  // For each packet: where the sender also sent the one before.
    // Row-major (packets, places): where it last sent so many packets before that one, less 1.
    // The last place is for longer ago, or never.
    const double* takes_over;
};

// The log likelihood that two senders sent the packets between them, summed over who sent which.
double woven_likelihood(SenderOdds first, SenderOdds second, int packets, int places);

}  // namespace gr::rfprint
