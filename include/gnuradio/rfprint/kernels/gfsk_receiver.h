// Finds and reads GFSK of index about 0.5. A channel has two samples for each symbol; positions
// are in those samples, and carriers in radians for each symbol.
#pragma once

#include <complex>
#include <cstdint>
#include <string_view>
#include <vector>

namespace gr::rfprint {

struct ChannelSamples {
    const std::complex<float>* samples;
    int size;
};

// The symbols that open every packet.
struct SyncWord {
    // A `spread` word is made of chips of four symbols, each 0011 or 1100.
    SyncWord(const std::vector<std::uint8_t>& bits, bool spread);

    static constexpr int first_used = 4;  // Earlier symbols may fall within the power ramp.
    bool spread;
    std::vector<float> symbols;  // +-1
    std::vector<float> chips;    // From `first_used`, less their mean, so that no tone correlates.
    std::vector<std::complex<float>> waveform;
};

struct Sync {
    int word;  // Its place in the list that was searched for.
    int position;
    float carrier;
    float strength = 0;  // The mean correlation, which is near 1 for a clean word.
};

// A quick search of positions [0, count), which needs no carrier, and some of whose finds are
// false.
std::vector<Sync> find_syncs(ChannelSamples channel, int count,
                             const std::vector<const SyncWord*>& words);

struct Lock {
    double start;
    float carrier;
    float match;  // The share of the power that the word explains.
};

// Refines a find by coherent correlation.
Lock lock_sync(ChannelSamples channel, const SyncWord& word, double position, float carrier);

// A run of bits in one code. Row r of `code` holds the symbols that are sent for a bit, where r is
// that bit and the three before it, newest lowest.
constexpr int code_rows = 16;
struct Section {
    const std::uint8_t* code;
    int symbols_per_bit;
    int bits;
};

struct Detected {
    std::vector<std::uint8_t> bits;
    float carrier;  // Its mean over the packet.
};

// The likeliest bits after the word, which leaves the encoder in `state`. `agility` is the share of
// a phase error that is taken up at each symbol: low for weak signals, high for unsteady ones.
Detected detect_sequence(ChannelSamples channel, const SyncWord& word, Lock lock, int state,
                         const std::vector<Section>& sections, float agility);

// The CRC of bytes whose bits go out lowest first.
std::uint32_t mirrored_crc(std::string_view bytes, std::uint32_t polynomial, std::uint32_t state);

}  // namespace gr::rfprint
