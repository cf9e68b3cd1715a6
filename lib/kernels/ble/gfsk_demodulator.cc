#include <gnuradio/rfprint/kernels/gfsk_demodulator.h>

#include <array>
#include <stdexcept>

#include "../dsp/fast_math.h"

namespace gr::rfprint {
namespace {

using Complex = std::complex<float>;
constexpr int first_used_bit = 4;  // Earlier ones may fall within the power ramp.
constexpr int used_bits = sync_bits - first_used_bit;
constexpr float least_correlation = 0.55f, largest_rotation = 1.7f;
constexpr int most_wrong_bits = 4;
constexpr float hertz_per_radian = 1e6f / (2 * fast::pi);

// The sync as +-1, less its mean, so that a steady tone does not correlate.
using Pattern = std::array<float, sync_bits>;

Pattern pattern_of(std::uint64_t sync) {
    Pattern pattern{};
    float mean = 0;
    for (int k = first_used_bit; k < sync_bits; ++k)
        mean += (pattern[k] = sync >> k & 1 ? 1 : -1) / used_bits;
    for (int k = first_used_bit; k < sync_bits; ++k) pattern[k] -= mean;
    return pattern;
}

// Unit phasors of the turn over the symbol that starts at each sample.
RFPRINT_INLINE void symbol_turns(const float* __restrict in, int count, int lag,
                                 float* __restrict real, float* __restrict imaginary) {
    for (int n = 0; n < count; ++n) {
        const float a = in[2 * n], b = in[2 * n + 1];
        const float c = in[2 * (n + lag)], d = in[2 * (n + lag) + 1];
        const float x = c * a + d * b, y = d * a - c * b;
        // Scaled before squaring, to stay within a float's range at any input level.
        const float coarse = 1 / (std::abs(x) + std::abs(y) + 1e-37f);
        const float u = x * coarse, v = y * coarse;
        const float scale = 1 / std::sqrt(u * u + v * v + 1e-12f);
        real[n] = u * scale;
        imaginary[n] = v * scale;
    }
}

RFPRINT_INLINE Complex correlate(const float* real, const float* imaginary, int stride,
                                 const Pattern& pattern) {
    Complex sum = 0;
    for (int k = first_used_bit; k < sync_bits; ++k)
        sum += pattern[k] * Complex(real[k * stride], imaginary[k * stride]);
    return sum * Complex(0, -1);  // Now its angle is the carrier's turn in one symbol.
}

RFPRINT_HOT void correlate_all(const float* in, int count, const Pattern& pattern, float* real,
                               float* imaginary, float* __restrict power) {
    symbol_turns(in, count + 2 * sync_bits, 2, real, imaginary);
    constexpr int width = 4;  // Vectors in flight, to hide the latency of each sum.
    for (int n = 0; n < count; n += width * simd::lanes) {
        simd::floats x[width] = {}, y[width] = {};
        for (int k = first_used_bit; k < sync_bits; ++k) {
#pragma GCC unroll 4
            for (int i = 0; i < width; ++i) {
                x[i] += pattern[k] * simd::load(real + n + 2 * k + i * simd::lanes);
                y[i] += pattern[k] * simd::load(imaginary + n + 2 * k + i * simd::lanes);
            }
        }
        for (int i = 0; i < width; ++i)
            simd::store(power + n + i * simd::lanes, x[i] * x[i] + y[i] * y[i]);
    }
}

// Narrows the channel around the carrier, then takes each symbol's turn.
RFPRINT_HOT void narrow_turns(const Complex* in, int size, float carrier_hz, float* scratch,
                              float* real, float* imaginary) {
    constexpr int reach = 10;
    constexpr float cutoff = 0.62f / 4;
    const float* __restrict from = reinterpret_cast<const float*>(in);
    float* __restrict to = scratch;
    for (int k = -reach; k <= reach; ++k) {
        const float sinc =
            k ? std::sin(2 * fast::pi * cutoff * k) / (2 * fast::pi * cutoff * k) : 1;
        const float window = 0.54f + 0.46f * std::cos(fast::pi * k / (reach + 1));
        const Complex tap =
            sinc * window * std::polar(1.0f, -k * carrier_hz / hertz_per_radian / 4);
        for (int n = std::max(0, -k); n < std::min(size, size - k); ++n) {
            const float a = from[2 * (n + k)], b = from[2 * (n + k) + 1];
            to[2 * n] += a * tap.real() - b * tap.imag();
            to[2 * n + 1] += a * tap.imag() + b * tap.real();
        }
    }
    symbol_turns(scratch, size - 4, 4, real, imaginary);
}

}  // namespace

std::vector<Sync> find_syncs(const Complex* channel, int count, std::uint64_t sync) {
    constexpr int piece = 2048, span = piece + 2 * sync_bits;
    constexpr float threshold = least_correlation * used_bits * least_correlation * used_bits;
    const Pattern pattern = pattern_of(sync);
    std::vector<float> real(span), imaginary(span), power(piece);
    std::vector<Sync> found;
    for (int first = 0; first < count; first += piece) {
        const int size = std::min(piece, count - first);
        correlate_all(reinterpret_cast<const float*>(channel + first), size, pattern, real.data(),
                      imaginary.data(), power.data());
        for (int n = 0; n < size; ++n) {
            if (!(power[n] > threshold) || (n + 1 < size && power[n + 1] > power[n])) continue;
            const Complex turn = correlate(&real[n], &imaginary[n], 2, pattern);
            int wrong = 0;
            for (int k = first_used_bit; k < sync_bits; ++k) {
                const Complex symbol(real[n + 2 * k], imaginary[n + 2 * k]);
                wrong += (symbol * std::conj(turn)).imag() * pattern[k] <= 0;
            }
            if (wrong <= most_wrong_bits && std::abs(std::arg(turn)) < largest_rotation)
                found.push_back({first + n, std::arg(turn) * hertz_per_radian});
        }
    }
    return found;
}

Demodulated demodulate(const Complex* channel, int size, Sync guess, std::uint64_t sync) {
    constexpr int search = 4;
    if (guess.position <= search || guess.position > size - search - 4 * sync_bits - 5)
        throw std::invalid_argument("the sync must lie within the samples");
    std::vector<float> scratch(2 * size), real(size), imaginary(size);
    narrow_turns(channel, size, guess.carrier_hz, scratch.data(), real.data(), imaginary.data());

    const Pattern pattern = pattern_of(sync);
    const auto at = [&](int n) { return correlate(&real[n], &imaginary[n], 4, pattern); };
    int best = guess.position;
    for (int n = guess.position - search; n <= guess.position + search; ++n)
        if (std::norm(at(n)) > std::norm(at(best))) best = n;
    const float before = std::abs(at(best - 1)), peak = std::abs(at(best)),
                after = std::abs(at(best + 1));
    const float bend = std::max(2 * peak - before - after, 1e-6f);
    const float shift = std::clamp(0.5f * (after - before) / bend, -1.0f, 1.0f);
    const float rotation = std::arg(at(best));

    // Each bit spills about 0.2 rad into the next one's turn; take the known part out.
    const Complex references[2] = {std::polar(1.0f, -rotation + 0.2f),
                                   std::polar(1.0f, -rotation - 0.2f)};
    std::vector<std::uint8_t> bytes(((size - 5 - best) / 4 + 1 - sync_bits) / 8);
    int bit = sync >> (sync_bits - 1) & 1;
    for (std::size_t k = 0; k < 8 * bytes.size(); ++k) {
        const std::size_t n = best + 4 * (sync_bits + k);
        bit = (Complex(real[n], imaginary[n]) * references[bit]).imag() > 0;
        bytes[k / 8] |= bit << k % 8;
    }
    return {best + shift, rotation * hertz_per_radian, std::move(bytes)};
}

}  // namespace gr::rfprint
