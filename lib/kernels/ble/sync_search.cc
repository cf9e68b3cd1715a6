// The turn of phase over each symbol is correlated with the word. A carrier only rotates the
// result.
#include "gfsk_waveform.h"

namespace gr::rfprint {
namespace {

using gfsk::Complex;
constexpr int group = 32;  // Positions in flight, to hide the latency of each sum.
constexpr float largest_carrier = 1.7f;

struct Thresholds {
    int gate_chips;    // Most positions are given up after so many,
    float gate;        // where their mean correlation is below this.
    float mean;        // Of the whole word.
    float normalised;  // The same, over the chips' own size, which other signals raise.
};
constexpr Thresholds plain{0, 0, 0.48f, 0.48f}, spread{19, 0.25f, 0.17f, 0.5f};

struct Planes {
    explicit Planes(int size) : real(size), imaginary(size) {}
    Complex operator[](int n) const { return {real[n], imaginary[n]}; }
    simd::AlignedFloats real, imaginary;
};

// Unit phasors of the turn over the symbol that starts at each sample.
RFPRINT_HOT void symbol_turns(const float* __restrict in, int count, float* __restrict real,
                              float* __restrict imaginary) {
    for (int n = 0; n < count; ++n) {
        const float a = in[2 * n], b = in[2 * n + 1], c = in[2 * n + 4], d = in[2 * n + 5];
        const float x = c * a + d * b, y = d * a - c * b;
        // The length to within 4%, with no square that could leave a float's range.
        const float u = std::abs(x), v = std::abs(y);
        const float scale = 1 / (0.96f * (u > v ? u : v) + 0.4f * (u > v ? v : u) + 1e-37f);
        real[n] = x * scale;
        imaginary[n] = y * scale;
    }
}

RFPRINT_HOT void despread(const float* __restrict turns, int count, float* __restrict chips) {
    for (int n = 0; n < count; ++n)
        chips[n] = 0.25f * (turns[n] + turns[n + 2] - turns[n + 4] - turns[n + 6]);
}

// Writes each position's squared sum, or zeros for a group that fails the gate. True if any is
// high.
template <typename Vector>
RFPRINT_INLINE bool correlate_with(const float* real, const float* imaginary, int count, int stride,
                                   const std::vector<float>& chips, Thresholds least,
                                   float* power) {
    constexpr int lanes = simd::lanes_of<Vector>, vectors = group / lanes;
    const int size = chips.size();
    bool any = false;
    for (int n = 0; n < count; n += group) {
        Vector x[vectors] = {}, y[vectors] = {};
        const auto passes = [&](int from, int to, float mean) __attribute__((always_inline)) {
            for (int k = from; k < to; ++k) {
#pragma GCC unroll 8
                for (int i = 0; i < vectors; ++i) {
                    x[i] += chips[k] * simd::load<Vector>(real + n + stride * k + i * lanes);
                    y[i] += chips[k] * simd::load<Vector>(imaginary + n + stride * k + i * lanes);
                }
            }
#pragma GCC unroll 8
            for (int i = 0; i < vectors; ++i)
                simd::store(power + n + i * lanes, x[i] * x[i] + y[i] * y[i]);
            simd::floats highest = {};
#pragma GCC unroll 4
            for (int i = 0; i < group; i += simd::lanes) {
                const simd::floats squared = simd::load(power + n + i);
                highest = squared > highest ? squared : highest;
            }
            return simd::largest(highest) > mean * to * mean * to;
        };
        if (!least.gate_chips || passes(0, least.gate_chips, least.gate))
            any |= passes(least.gate_chips, size, least.mean);
        else
            std::fill_n(power + n, group, 0.0f);
    }
    return any;
}

RFPRINT_HOT bool correlate(const float* real, const float* imaginary, int count, int stride,
                           const std::vector<float>& chips, Thresholds least, float* power) {
    bool any = false;
    simd::with_native([&](auto vector) __attribute__((always_inline)) {
        any = correlate_with<decltype(vector)>(real, imaginary, count, stride, chips, least, power);
    });
    return any;
}

void search(const Planes& chips, int count, const SyncWord& word, Sync origin, float* power,
            std::vector<Sync>& found) {
    const Thresholds least = word.spread ? spread : plain;
    const int stride = word.spread ? 8 : 2, size = word.chips.size();
    const int skipped = 2 * SyncWord::first_used;
    if (!correlate(&chips.real[skipped], &chips.imaginary[skipped], count, stride, word.chips,
                   least, power))
        return;
    const float threshold = least.mean * size * least.mean * size;
    for (int n = 0; n < count; ++n) {
        if (!(power[n] > threshold) || (n + 1 < count && power[n + 1] > power[n]) ||
            (n > 0 && power[n - 1] >= power[n]))
            continue;
        Complex sum = 0;
        float energy = 0;
        for (int k = 0; k < size; ++k) {
            const Complex chip = chips[n + skipped + stride * k];
            sum += word.chips[k] * chip;
            energy += std::norm(chip);
        }
        const float carrier = std::arg(sum * Complex(0, -1));
        if (power[n] > least.normalised * least.normalised * size * energy &&
            std::abs(carrier) < largest_carrier)
            found.push_back(
                {origin.word, origin.position + n, carrier, std::sqrt(power[n]) / size});
    }
}

}  // namespace

std::vector<Sync> find_syncs(ChannelSamples channel, int count,
                             const std::vector<const SyncWord*>& words) {
    constexpr int piece = 4096;
    int tail = 0;
    for (const SyncWord* word : words) tail = std::max<int>(tail, 2 * word->symbols.size());
    const int span = simd::round_up(std::min(piece, count), group) + tail;
    Planes turns(span), chips(span);
    simd::AlignedFloats power(span);
    std::vector<Sync> found;
    for (int first = 0; first < count; first += piece) {
        const int held = std::clamp(channel.size - 2 - first, 0, span);
        symbol_turns(reinterpret_cast<const float*>(channel.samples + first), held,
                     turns.real.data(), turns.imaginary.data());
        std::fill(turns.real.begin() + held, turns.real.end(), 0.0f);
        std::fill(turns.imaginary.begin() + held, turns.imaginary.end(), 0.0f);
        for (int w = 0; w < int(words.size()); ++w) {
            if (words[w]->spread) {
                despread(turns.real.data(), span - 6, chips.real.data());
                despread(turns.imaginary.data(), span - 6, chips.imaginary.data());
            }
            search(words[w]->spread ? chips : turns, std::min(piece, count - first), *words[w],
                   {w, first, 0}, power.data(), found);
        }
    }
    return found;
}

}  // namespace gr::rfprint
