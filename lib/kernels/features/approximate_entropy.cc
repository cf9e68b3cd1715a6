#include "approximate_entropy.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "../dsp/radix_sort.h"
#include "../dsp/simd.h"

namespace gr::rfprint {
namespace {

constexpr int longest_compared = 128, rank_lanes = 16;
using ranks = std::int16_t __attribute__((vector_size(2 * rank_lanes)));

// Takes for each template the number that are like it in two samples, and in three.
class Matches {
public:
    explicit Matches(int length) : length_(length) {}

    RFPRINT_INLINE void add(int i, int twos, int threes) {
        constexpr int without_overflow = 64;
        products_[0] *= twos;
        if (i + 2 < length_) products_[1] *= threes;
        if ((i + 1) % without_overflow == 0 || i + 2 == length_)
            for (int m = 0; m < 2; ++m) logs_[m] += std::log(products_[m]), products_[m] = 1;
    }

    RFPRINT_INLINE double entropy() const {
        return logs_[0] / (length_ - 1) - std::log(length_ - 1) - logs_[1] / (length_ - 2) +
               std::log(length_ - 2);
    }

private:
    int length_;
    double logs_[2] = {}, products_[2] = {1, 1};
};

struct Sample {
    float value;
    int time;
};

struct Ranking {
    std::vector<Sample> sorted, spare;
    std::vector<double> values, least;  // By rank: each value, and the least that is like it.
    // By time: each sample's rank, and the ranks within the tolerance of it.
    std::vector<std::int16_t> rank, lowest, beyond;
    // By rank: the ranks of the two samples that follow, or -1.
    std::vector<std::int16_t> second, third;

    void fit(int length) {
        sorted.resize(length), values.resize(length), least.resize(length);
        for (auto* list : {&rank, &lowest, &beyond, &second, &third})
            list->assign(length + rank_lanes, -1);
    }
};

void rank_samples(Ranking& s, const float* pairs, int length, double tolerance) {
    for (int i = 0; i < length; ++i) s.sorted[i] = {pairs[2 * i], i};
    radix_sort(s.sorted, s.spare, [](Sample sample) { return sample.value; });
    const Sample* sorted = s.sorted.data();
    for (int r = 0; r < length; ++r) {
        s.rank[sorted[r].time] = r;
        s.values[r] = sorted[r].value, s.least[r] = s.values[r] - tolerance;
    }
    // Being within the tolerance is mutual, so one sweep without branches gives both ends.
    int low = 0;
    for (int r = 0; r < length;) {
        const bool far = s.values[low] < s.least[r];
        s.lowest[sorted[r].time] = low;
        s.beyond[sorted[low].time] = r;
        low += far, r += !far;
    }
    for (; low < length; ++low) s.beyond[sorted[low].time] = length;
    for (int r = 0; r < length; ++r) {
        s.second[r] = s.rank[sorted[r].time + 1];
        s.third[r] = s.rank[sorted[r].time + 2];
    }
}

RFPRINT_INLINE ranks within(ranks rank, std::int16_t lowest, std::int16_t beyond) {
    return ~((rank - lowest) >> 15) & ((rank - beyond) >> 15);
}

RFPRINT_INLINE int total(ranks counts) {
    std::uint64_t words[4];
    std::memcpy(words, &counts, sizeof words);
    return (words[0] + words[1] + words[2] + words[3]) * 0x0001000100010001 >> 48;
}

// Only the samples that match a template's first value are visited, sixteen at a time.
RFPRINT_HOT double by_rank(const Ranking& s, int length) {
    const ranks lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Matches matches(length);
    for (int i = 0; i + 1 < length; ++i) {
        ranks pairs = {}, triples = {}, first = lane + std::int16_t(s.lowest[i] - s.beyond[i]);
        for (int r = s.lowest[i]; r < s.beyond[i]; r += rank_lanes, first += rank_lanes) {
            ranks second, third;
            std::memcpy(&second, &s.second[r], sizeof second);
            std::memcpy(&third, &s.third[r], sizeof third);
            const ranks pair = (first >> 15) & within(second, s.lowest[i + 1], s.beyond[i + 1]);
            pairs -= pair;
            triples -= pair & within(third, s.lowest[i + 2], s.beyond[i + 2]);
        }
        matches.add(i, total(pairs), total(triples));
    }
    return matches.entropy();
}

// Finite floats as whole numbers in the same order, so that the next one up is one more.
RFPRINT_INLINE std::int32_t ordinal(float value) {
    std::int32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits < 0 ? INT32_MIN - bits : bits;
}

// In a short window, comparing every sample with every other costs less than sorting them.
RFPRINT_HOT double by_comparing_all(const float* pairs, int length, double tolerance) {
    constexpr int size = longest_compared;
    alignas(simd::cache_line) std::int32_t lowest[size] = {}, highest[size] = {};
    for (int i = 0; i < length; ++i) {
        const double low = pairs[2 * i] - tolerance, high = pairs[2 * i] + tolerance;
        lowest[i] = ordinal(low) + (float(low) < low);
        highest[i] = ordinal(high) - (float(high) > high);
    }
    std::fill(lowest + length, lowest + size, INT32_MAX);
    // near[j][i] says that samples j and i are alike. None is like those past the end.
    alignas(simd::cache_line) std::uint8_t near[size + 1][size + simd::cache_line];
    for (int j = 0; j < length; ++j) {
        const std::int32_t value = ordinal(pairs[2 * j]);
        for (int i = 0; i < size; ++i) near[j][i] = (value >= lowest[i]) & (value <= highest[i]);
        near[j][size] = near[j][size + 1] = 0;
    }
    std::fill_n(near[length], size + 2, 0);
    std::uint8_t twos[size] = {}, threes[size] = {};
    for (int j = 0; j + 1 < length; ++j)
        for (int i = 0; i < size; ++i) {
            const std::uint8_t both = near[j][i] & near[j + 1][i + 1];
            twos[i] += both, threes[i] += both & near[j + 2][i + 2];
        }
    Matches matches(length);
    for (int i = 0; i + 1 < length; ++i) matches.add(i, twos[i], threes[i]);
    return matches.entropy();
}

}  // namespace

double approximate_entropy(const float* pairs, int length, double tolerance) {
    if (length <= longest_compared) return by_comparing_all(pairs, length, tolerance);
    thread_local Ranking ranking;
    ranking.fit(length);
    rank_samples(ranking, pairs, length, tolerance);
    return by_rank(ranking, length);
}

}  // namespace gr::rfprint
