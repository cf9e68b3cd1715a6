#include "noise_floor.h"

#include <cmath>
#include <optional>

namespace gr::rfprint {
namespace {

constexpr float same_level = 2;
constexpr Index start_up_epochs = 6;  // A radio's gain may take 40 ms to settle.

// Gain lifts the whole passband alike. A signal has edges, or the ripple of a room.
std::optional<float> even_rise(const Survey& before, const Survey& now) {
    constexpr float most_ripple = 2;
    constexpr double tail = 0.15;
    const int bins = now.smooth.size();
    Spectrum rises;
    for (int k = bins / 4; k <= bins * 3 / 4; ++k) {
        if (!(before.smooth[k] > 0)) return {};
        rises.push_back(now.smooth[k] / before.smooth[k]);
    }
    if (quantile(rises, 1 - tail) > most_ripple * quantile(rises, tail)) return {};
    // A wide jammer may be taken for a signal in one epoch, and for the passband in the next.
    const float leap = now.level / before.level;
    return !before.humps.empty() && leap > largest_gain_step ? leap : quantile(rises, 0.5);
}

}  // namespace

float NoiseFloor::packet_height(const Survey& now, Blocks blocks) const {
    float most = 0;
    for (Index block = blocks.first; block < blocks.end; ++block)
        most = std::max(most, *gram_.totals[block]);
    return most / now.total;
}

// The quietest of those in which the steady signals are on.
Index NoiseFloor::quiet_block(Blocks blocks) const {
    const auto steady = [&](Index block) { return sum(gram_.steady[block], 0, gram_.bins); };
    const Index quietest = gram_.quietest(blocks);
    constexpr int stride = 16;
    Index fullest = blocks.end - 1;
    for (Index block = blocks.first; block < blocks.end; block += stride)
        if (steady(block) > steady(fullest)) fullest = block;
    return steady(quietest) > steady(fullest) / same_level ? quietest : fullest;
}

// Noise never repeats, and has a Gaussian envelope. A sweep's is steadier, and that of quick pulses
// is spikier.
bool NoiseFloor::is_like_noise(const Survey& now, Blocks blocks) const {
    constexpr std::size_t most_looks = 9, enough_looks = 5;
    constexpr float bare_within = 1.4f, least_kurtosis = 1.7f, most_kurtosis = 3.5f;
    std::vector<Index> bare;  // Blocks with the steady power and no more.
    for (Index block = blocks.first; block < blocks.end; ++block) {
        const float power = sum(gram_.blocks[block], 0, gram_.bins);
        if (power > now.total / bare_within && power < now.total * bare_within)
            bare.push_back(block);
    }
    if (bare.size() < enough_looks)
        return envelope_kurtosis(gram_, quiet_block(blocks)) >= least_noise_kurtosis;
    const std::size_t looks = std::min(bare.size(), most_looks);
    Spectrum kurtoses;
    std::size_t repeating = 0;
    for (std::size_t look = 0; look < looks; ++look) {
        const Index block = bare[look * bare.size() / looks];
        kurtoses.push_back(envelope_kurtosis(gram_, block));
        repeating += repeats_itself(gram_, block);
    }
    const float usual = quantile(kurtoses, 0.5);
    return usual > least_kurtosis && usual < most_kurtosis && repeating <= looks / 2;
}

// Gain lifts DC and spurs with the noise. A jammer buries them.
bool NoiseFloor::lines_rose(const Survey& now, float rise) const {
    constexpr float most_beyond = 10;  // At low gain, much of the noise is the converter's.
    const auto rose = [&](float before, float after) {
        return after > before * rise / same_level && after < before * rise * most_beyond;
    };
    // A weaker offset may be only the noise's own mean, which rises with a jammer too.
    if (now.dc > now.level && rose(current_.dc, now.dc)) return true;
    // Before, it may have been too faint to count as a tone.
    constexpr float faintest_line = 1.8f;
    const Survey& before = settled_.level ? settled_ : current_;
    return std::any_of(now.tones.begin(), now.tones.end(), [&](const Tone& tone) {
        const int k = tone.bin;
        return before.steady[k] > faintest_line * before.smooth[k] &&
               rose(before.steady[k] - before.smooth[k], now.steady[k] - now.smooth[k]);
    });
}

bool NoiseFloor::is_own_noise(const Survey& now, Blocks blocks) const {
    if (!current_.level || now.level <= hump_rise * current_.level) return true;
    if (!now.tones_dominate && !is_like_noise(now, blocks)) return false;
    // The only floor so far lay among signals, so nothing proves it right.
    if (heard_ < start_up_epochs && !settled_.level && !current_.humps.empty()) return true;
    // A strong signal had pressed the gain down, and has left. A jammer never lowers the power.
    if (now.total < current_.total / same_level) return true;
    if (const auto rise = even_rise(highest_, now); rise && *rise < same_level) return true;
    std::optional<float> rise = even_rise(current_, now);
    // An epoch in which the gain moved may have been bent by what was on the air.
    if (!rise && settled_.level) rise = even_rise(settled_, now);
    return rise && (*rise < largest_gain_step || heard_ < start_up_epochs ||
                    lines_rose(now, *rise) || packets_.have_held(packet_height(now, blocks)));
}

Survey NoiseFloor::survey_of(Blocks blocks) const {
    const Spectrum steady = gram_.highest_steady(blocks);
    const Index quietest = quiet_block(blocks);
    const Survey bare = survey(gram_, steady, 0, quietest);
    return is_own_noise(bare, blocks) ? bare : survey(gram_, steady, current_.level, quietest);
}

void NoiseFloor::learn(Blocks epoch, const Survey& survey) {
    if (!(survey.level > 0)) return;
    packets_.add(packet_height(survey, epoch), survey.covered);
    if (survey.covered) {
        latest_ = current_;
        return;
    }
    if (latest_.level && survey.humps.empty() && even_rise(latest_, survey)) settled_ = survey;
    const bool leapt = survey.level > largest_gain_step * current_.level;
    current_ = leapt || survey.level < latest_.level ? survey : latest_;
    latest_ = survey;
    if (current_.level > highest_.level) highest_ = current_;
    ++heard_;
}

bool NoiseFloor::shows_through(const Segment& segment) const {
    constexpr double much = 0.25;
    if (segment.count < longest_frame * gram_.rate) return false;
    const int middle = std::lround(segment.offset / gram_.bin_width()) + gram_.bins / 2;
    const Band band = Band::around(std::clamp(middle, 0, gram_.bins - 1),
                                   gram_.bins_in(segment.bandwidth / 2), gram_.bins);
    const float in_all = highest_in({0, gram_.bins});
    float in_band = highest_in(band);
    for (const Tone& tone : highest_.tones)
        if (band.holds(tone.bin) && is_spur(gram_, tone.power, highest_)) in_band += tone.power;
    const Blocks blocks{segment.start / gram_.block_size(),
                        std::min(gram_.block_count, segment.end() / gram_.block_size())};
    Index idle = 0;
    for (Index block = blocks.first; block < blocks.end; ++block) {
        const float* power = gram_.blocks[block];
        const float all = sum(power, 0, gram_.bins);
        idle += all > in_all / same_level && all < in_all * least_signal_rise &&
                sum(power, band.first, band.end) < in_band * least_signal_rise;
    }
    return idle > much * blocks.count();
}

float NoiseFloor::highest_in(Band band) const {
    return highest_.level ? sum(highest_.floor.data(), band.first, band.end) : 0;
}

}  // namespace gr::rfprint
