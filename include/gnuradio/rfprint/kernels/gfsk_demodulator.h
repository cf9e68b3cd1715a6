// Finds and demodulates GFSK at one symbol per microsecond. Bits go lowest first.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace gr::rfprint {

constexpr int sync_bits = 40;

struct Sync {
    int position;  // Of the start of the first sync bit.
    float carrier_hz;
};

// Searches positions [0, count) of a channel at 2 MS/s, which holds count + sync_search_tail
// samples. Neighbouring positions may both be reported.
constexpr int sync_search_tail = 2 * sync_bits + 8;
std::vector<Sync> find_syncs(const std::complex<float>* channel, int count, std::uint64_t sync);

struct Demodulated {
    float start;  // Of the first sync bit, in samples.
    float carrier_hz;
    std::vector<std::uint8_t> bytes;  // After the sync, to the end of the samples.
};

// `channel` is at 4 MS/s, and `guess` is within a symbol of the truth.
Demodulated demodulate(const std::complex<float>* channel, int size, Sync guess,
                       std::uint64_t sync);

}  // namespace gr::rfprint
