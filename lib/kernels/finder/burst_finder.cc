#include <gnuradio/rfprint/kernels/burst_finder.h>
#include <gnuradio/rfprint/kernels/statistics.h>

#include <cmath>
#include <stdexcept>
#include <utility>

#include "burst_tracer.h"
#include "slicer.h"

namespace gr::rfprint {
namespace {

constexpr double spur_bandwidth = 4e6;  // A tone weaker than the noise in this is a spur.
constexpr double least_rise = 3.2;
constexpr float ghost_share = 1.0f / 60;  // Of the strongest: an image or a product of clipping.

void check(double rate, Slicing slicing) {
    if (!(rate >= 2e6 && rate <= 100e6))
        throw std::invalid_argument("the sample rate must lie between 2 and 100 MS/s");
    if (slicing.window && (slicing.window < 32 || slicing.window > max_window || slicing.most < 1))
        throw std::invalid_argument("a window must hold 32 to 16,384 samples");
}

}  // namespace

struct BurstFinder::State {
    State(double rate, Slicing slicing) : gram(rate), tracer(gram), slicer(rate, slicing) {}

    Spectrogram gram;
    BurstTracer tracer;
    Slicer slicer;
    Index traced = 0, surveyed = 0;  // Blocks
    Index last_heard = -1;           // The last sample of any burst.
    struct PassingTone {  // Too brief to be steady, but packets may still lie on top of it.
        Index start, end;
        Tone tone;
    };
    std::vector<PassingTone> passing_tones;
    struct Sweep {
        Index first, end;
        Band band;
    };
    std::vector<Sweep> sweeps;  // In this piece.
    float remembered = 0;
    bool finished = false;

    Spectrum highest_steady(Index first, Index end) const {
        Spectrum highest(gram.bins, 0);
        for (Index block = first; block < end; ++block)
            for (int k = 0; k < gram.bins; ++k)
                highest[k] = std::max(highest[k], gram.steady[block][k]);
        return highest;
    }

    Index quietest_block(Index first, Index end) const {
        Index best = first;
        for (Index block = first; block < end; ++block)
            if (*gram.totals[block] < *gram.totals[best]) best = block;
        return best;
    }

    Index block_start(Index block) const {
        return finished && block >= gram.block_count ? gram.samples.size()
                                                     : block * gram.block_rows * gram.bins;
    }

    bool is_spur(double power, float level) const {
        return power < level * spur_bandwidth / gram.bin_width();
    }

    // The floor falls at once, and follows only small rises. A large one is a signal.
    void remember_floor(Index first, Index end) {
        const Index block = quietest_block(first, end);
        const float* steady = gram.steady[block];
        const float level = survey(gram, {steady, steady + gram.bins}, 0, block).level;
        if (level > 0 && (!remembered || level < remembered))
            remembered = level;
        else if (level > 0 && level < 2 * remembered)
            remembered += 0.01f * (level - remembered);
    }

    void trace_epoch(Findings& found) {
        const Index first = std::min(traced, gram.steady_count - 1);
        const Index end = std::min(gram.steady_count, traced + Spectrogram::epoch_blocks);
        remember_floor(first, end);
        const Survey around =
            survey(gram, highest_steady(first, end), remembered, quietest_block(first, end));
        for (const Burst& burst :
             tracer.trace(traced, traced + Spectrogram::epoch_blocks, around)) {
            const Extent extent = extent_of(gram, burst.excess, burst.band);
            const Index start = gram.sample_of(burst.start),
                        count = gram.sample_of(burst.stop) - start;
            const double noise = std::min(
                burst.background / burst.band.width(),
                sum(around.floor.data(), burst.band.first, burst.band.end) / burst.band.width());
            if (count <= 0 || extent.power <= 0) continue;
            std::vector<Tone> tones = around.tones;
            for (const PassingTone& passing : passing_tones)
                if (passing.start < start && passing.end > start + count)
                    tones.push_back(passing.tone);
            if (extent.bandwidth < 4.5 * gram.bin_width()) {
                const bool lone_line = extent.power < 2.7 * burst.peak;
                if (lone_line && is_spur(extent.power, around.crest)) continue;
                if (lone_line)
                    passing_tones.push_back(
                        {start, start + count, {0, extent.offset, float(extent.power)}});
                // A receiver's DC offset jumps after a strong burst, and then fades.
                if (!burst.rises && std::abs(extent.offset) < gram.bin_width() &&
                    share_at_dc(gram, start, count, extent.power) > 0.4)
                    continue;
            }
            // A real receiver's floor breathes by a few dB.
            const bool faint =
                extent.power < least_rise * noise * extent.bandwidth / gram.bin_width();
            last_heard = std::max(last_heard, start + count);
            slicer.add(gram.samples,
                       {burst.floorless || faint ? Segment::floorless : Segment::burst, start,
                        count, extent.offset, extent.bandwidth, extent.power,
                        noise * extent.bandwidth / gram.bin_width(), extent.core,
                        Index(burst.head * gram.bins)},
                       tones, nullptr, found);
        }
        if (const std::optional<Band> band = tracer.roaming(); band && end > traced) {
            if (sweeps.empty() || sweeps.back().end != traced)
                sweeps.push_back({traced, end, *band});
            Sweep& sweep = sweeps.back();
            sweep = {
                sweep.first,
                end,
                {std::min(band->first, sweep.band.first), std::max(band->end, sweep.band.end)}};
        }
        traced += Spectrogram::epoch_blocks;
        const auto over = [&](const PassingTone& tone) { return tone.end < block_start(traced); };
        passing_tones.erase(std::remove_if(passing_tones.begin(), passing_tones.end(), over),
                            passing_tones.end());
    }

    double steady_dc_share(const Segment& segment, Index first, Index end) const {
        const Index span = std::min<Index>(segment.count, gram.block_rows * gram.bins);
        const Index from = std::clamp(block_start(quietest_block(first, end)), segment.start,
                                      segment.start + segment.count - span);
        return share_at_dc(gram, from, span, segment.power);
    }

    Segment measure(Index first, Index end, Band band, const Survey& around) const {
        // The quieter blocks hold none of the packets on top.
        Spectrum powers, excess(gram.bins, 0);
        for (Index at = first; at < end; ++at)
            powers.push_back(sum(gram.blocks[at], band.first, band.end));
        const float usual = 1.5f * quantile(powers, 0.1);
        const auto count =
            std::count_if(powers.begin(), powers.end(), [&](float p) { return p <= usual; });
        for (Index at = first; at < end; ++at)
            for (int k = band.first; k < band.end && powers[at - first] <= usual; ++k)
                excess[k] += (gram.blocks[at][k] - around.floor[k]) / count;
        const Extent extent = extent_of(gram, excess, band);
        const double density =
            sum(around.floor.data(), band.first, band.end) / (band.width() * gram.bin_width());
        return {Segment::steady,
                block_start(first),
                block_start(end) - block_start(first),
                extent.offset,
                extent.bandwidth,
                extent.power,
                density * extent.bandwidth,
                extent.core,
                0};
    }

    // Each run of blocks in which a band keeps near its highest steady power.
    template <typename Report>
    void for_each_run(Index first, Index end, Band band, const Survey& around,
                      Report report) const {
        const float floor = sum(around.floor.data(), band.first, band.end);
        const auto power = [&](Index block) {
            return sum(gram.steady[block], band.first, band.end);
        };
        float highest = 0;
        for (Index block = first; block < end; ++block) highest = std::max(highest, power(block));
        const float threshold = std::max(highest / 30, std::min(highest / 2, 2.5f * floor));
        for (Index block = first; block < end; ++block) {
            const Index start = block;
            while (block < end && power(block) > threshold) ++block;
            if (block == start) continue;
            // Far more than the steady power is a burst that covers all of a short recording.
            const Segment segment = measure(start, block, band, around);
            if (segment.power > 0 && segment.power < 30 * highest) report(segment);
        }
    }

    void survey_piece(Findings& found) {
        const Index first = surveyed,
                    end = std::min(gram.steady_count, first + Spectrogram::piece_blocks);
        surveyed = end;
        const Spectrum steady = highest_steady(first, end);
        const Survey around = survey(gram, steady, remembered, quietest_block(first, end));

        struct Candidate {
            Segment segment;
            std::vector<Tone> others;
        };
        std::vector<Candidate> candidates;
        for (const Band band : around.humps)
            for_each_run(first, end, band, around, [&](const Segment& segment) {
                const double dc =
                    band.holds(gram.bins / 2) ? steady_dc_share(segment, first, end) : 0;
                if (segment.bandwidth > 1e6 ||
                    (dc < 0.7 && !is_spur(segment.power * (1 - dc), around.crest)))
                    candidates.push_back({segment, around.tones});
            });
        for (const Tone& tone : around.tones) {
            // A line within a wider signal is a part of it, unless it holds most of the power.
            if (std::any_of(around.humps.begin(), around.humps.end(), [&](Band band) {
                    return band.holds(tone.bin) &&
                           tone.power < 0.4f * sum(steady.data(), band.first, band.end);
                }))
                continue;
            const Band band{std::max(0, tone.bin - 2), std::min(gram.bins, tone.bin + 3)};
            for_each_run(first, end, band, around, [&](Segment segment) {
                segment.power = std::min<double>(segment.power, tone.power);
                std::vector<Tone> others;
                for (const Tone& other : around.tones)
                    if (other.bin != tone.bin) others.push_back(other);
                if (std::abs(tone.frequency) < 1.5 * gram.bin_width()) {
                    const double dc = steady_dc_share(segment, first, end);
                    if (dc > 0.5 || std::abs(tone.frequency) < 3e3) return;
                    if (std::abs(tone.frequency) >
                        15e3)  // Any nearer, and its notch would take the tone too.
                        others.push_back({gram.bins / 2, 0, float(dc * segment.power)});
                    segment.power *= 1 - dc;
                }
                segment.offset = tone.frequency;
                if (!is_spur(segment.power, around.crest)) candidates.push_back({segment, others});
            });
        }
        for (const Sweep& sweep : std::exchange(sweeps, {})) {
            const Segment whole = measure(sweep.first, sweep.end, sweep.band, around);
            const auto is_part = [&](const Candidate& candidate) {
                const Segment& part = candidate.segment;
                return std::abs(part.offset - whole.offset) < whole.bandwidth / 2 &&
                       std::min(part.start + part.count, whole.start + whole.count) -
                               std::max(part.start, whole.start) >
                           part.count / 2;
            };
            candidates.erase(std::remove_if(candidates.begin(), candidates.end(), is_part),
                             candidates.end());
            candidates.push_back({whole, around.tones});
        }
        for (const Candidate& candidate : candidates) {
            const Segment& own = candidate.segment;
            const bool ghost =
                std::any_of(candidates.begin(), candidates.end(), [&](const Candidate& other) {
                    const Segment& strong = other.segment;
                    return own.power < ghost_share * strong.power &&
                           own.start >= strong.start - block_start(2) &&
                           own.start + own.count <= strong.start + strong.count + block_start(2);
                });
            if (!ghost) slicer.add(gram.samples, own, candidate.others, &gram, found);
        }
        // What looks like the floor may be a signal that fills the band and never pauses.
        const Index start = block_start(first);
        if (candidates.empty() && last_heard <= start && around.level > 0) {
            const double power = sum(around.floor.data(), 0, gram.bins);
            Spectrum kurtoses;
            for (int part = 0; part < 5; ++part)
                kurtoses.push_back(envelope_kurtosis(gram, first + (end - first) * part / 5));
            const float kurtosis = quantile(kurtoses, 0.5);
            const bool like_noise = around.tones_dominate || (kurtosis > 1.4f && kurtosis < 3);
            slicer.add(gram.samples,
                       {like_noise ? Segment::floorless : Segment::steady, start,
                        block_start(end) - start, 0, gram.rate, power, power, gram.rate, 0},
                       around.tones, nullptr, found);
        }
    }

    void step(Findings& found) {
        trace_epoch(found);
        if (traced == surveyed + Spectrogram::piece_blocks && traced < gram.steady_count)
            survey_piece(found);
    }
};

BurstFinder::BurstFinder(double rate, Slicing slicing) {
    check(rate, slicing);
    state_ = std::make_unique<State>(rate, slicing);
}

BurstFinder::~BurstFinder() = default;

void BurstFinder::feed(const Complex* samples, std::size_t count, Findings& found) {
    State& s = *state_;
    if (s.finished) throw std::invalid_argument("this burst finder has finished");
    while (count) {
        const Index taken = std::min<Index>(count, s.gram.samples_to_next_block());
        s.gram.append(samples, taken);
        samples += taken, count -= taken;
        if (s.gram.steady_count < s.traced + Spectrogram::epoch_blocks + 2) continue;
        s.step(found);
    }
}

void BurstFinder::finish(Findings& found) {
    State& s = *state_;
    if (s.finished) return;
    s.finished = true;
    s.gram.finish();
    while (s.traced * s.gram.block_rows < s.gram.row_count) s.step(found);
    while (s.surveyed < s.gram.steady_count) s.survey_piece(found);
}

std::int64_t BurstFinder::settled() const {
    const State& s = *state_;
    if (s.finished) return s.gram.samples.size();
    return std::max<Index>(
        0, s.block_start(std::min(s.surveyed, s.traced - BurstTracer::longest_blocks - 1)));
}

void slice_all(const Complex* samples, std::size_t count, double rate, double offset,
               double bandwidth, Slicing slicing, Findings& found) {
    check(rate, slicing);
    if (!count || !(std::abs(offset) <= rate) || !(bandwidth > 0 && bandwidth <= 2 * rate))
        throw std::invalid_argument("the slice lies outside the recording");
    SampleHistory history(count);
    history.append(samples, count);
    double power = 0;
    for (std::size_t n = 0; n < count; ++n) power += std::norm(samples[n]) / double(count);
    const Segment all{Segment::floorless, 0, Index(count), offset, bandwidth, power, power,
                      bandwidth,          0};
    Slicer(rate, slicing).add(history, all, {}, nullptr, found);
}

}  // namespace gr::rfprint
