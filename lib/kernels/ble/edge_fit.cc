#include "edge_fit.h"

#include "../dsp/fast_math.h"

namespace gr::rfprint {
namespace {

using Complex = std::complex<float>;

constexpr double alike_samples = 1.7;  // The channel's filter makes this many share their noise.
constexpr double sure_nats = 14;
constexpr double least_silence_us = 1, quiet_watched_us = 8, watched_us_for_noise = 40;
// A radio may leak a little before it keys up, and its level may overshoot.
constexpr double busy_power = 0.1, surely_busy_power = 0.3, uneven_power = 0.06;
constexpr double usual_width_us = 1.8, width_spread = 0.9;  // The spread is of its logarithm.
constexpr double narrowest_us = 0.3, widest_us = 12;

// The mean size of a carrier under noise, and its slope. Without it the ramp would follow SNR.
std::pair<double, double> mean_size(double carrier, double noise) {
    const double share = carrier * carrier / (carrier * carrier + noise);
    const double size = std::sqrt(carrier * carrier + noise * (M_PI_4 - (M_PI_4 - 0.5) * share));
    return {size, carrier / size};
}

// Where a step from carrier to silence fits best, with the spread of the places that fit nearly
// as well. It stops once it is sure, so that later signals do not count.
std::optional<Estimate> find_step(const EdgeSamples& in) {
    const double high = mean_size(1, in.noise).first, low = mean_size(0, in.noise).first;
    const double middle = (high + low) / 2, nats = (high - low) / (0.4 * in.noise * alike_samples);
    const double enough = std::max(sure_nats / nats, least_silence_us * in.per_us * (middle - low));
    std::vector<double> sums{0};
    sums.reserve(in.count + 1);
    int best = 0;
    for (int n = 0; n < in.count && sums[best] - sums.back() < enough; ++n) {
        sums.push_back(sums.back() + std::min<double>(in.envelope[n], 2 * high - middle) - middle);
        if (sums.back() > sums[best]) best = n + 1;
    }
    if (sums[best] - sums.back() < enough / 2) return {};
    double weights = 0, spread = 0;
    for (int n = 0; n < int(sums.size()); ++n)
        if (const double behind = nats * (sums[best] - sums[n]); behind < sure_nats) {
            weights += std::exp(-behind);
            spread += std::exp(-behind) * (n - best) * (n - best);
        }
    return Estimate{best - 0.5, spread / weights};
}

// A straight ramp whose corners are rounded, and its slope. `x` is in widths from its middle.
std::pair<double, double> ramp_at(double x) {
    constexpr double corner = 0.15;
    const double size = std::abs(x),
                 into = std::clamp((size - 0.5 + corner) / (2 * corner), 0.0, 1.0);
    const double drop = into < 1 ? size - corner * into * into : 0.5;
    return {0.5 - std::copysign(drop, x), into - 1};
}

void fit_ramp(const EdgeSamples& in, const Estimate& step, double noise, Edge& edge) {
    constexpr int passes = 6;
    constexpr double watched_us = 6, long_tails = 1.3;
    const int first = std::max<int>(0, step.value - watched_us * in.per_us);
    const int end = std::min<int>(in.count, step.value + watched_us * in.per_us);
    const double usual = usual_width_us * in.per_us, variance = noise / 2 * alike_samples;
    double middle = step.value, width = usual;
    for (int pass = 0; pass < passes; ++pass) {
        // Gauss-Newton on the middle and the width's logarithm, with weak priors on both.
        double mm = variance / std::pow(watched_us * in.per_us, 2), mw = 0, me = 0;
        double ww = variance / (width_spread * width_spread), we = ww * std::log(usual / width);
        for (int n = first; n < end; ++n) {
            const double x = (n - middle) / width;
            const auto [carrier, slope] = ramp_at(x);
            if (!slope) continue;
            const auto [expected, gain] = mean_size(carrier, noise);
            const double by_middle = -gain * slope / width, by_width = -gain * slope * x;
            const double error = in.envelope[n] - expected;
            mm += by_middle * by_middle, mw += by_middle * by_width, ww += by_width * by_width;
            me += by_middle * error, we += by_width * error;
        }
        const double determinant = mm * ww - mw * mw, damping = pass < passes / 2 ? 1 : 0.6;
        middle += damping * std::clamp((ww * me - mw * we) / determinant, -width / 4, width / 4);
        width *= std::exp(damping * std::clamp((mm * we - mw * me) / determinant, -0.6, 0.6));
        width = std::clamp(width, narrowest_us * in.per_us, widest_us * in.per_us);
        edge.half_way = {middle, long_tails * variance * ww / determinant + step.variance};
        // A width that reads too small would otherwise claim to be the most exact.
        const double scale = std::max(width, std::sqrt(width * usual));
        edge.width = {width, long_tails * variance * mm / determinant * scale * scale};
    }
    std::array<float, edge_shape_points> counts{};
    for (int n = first; n < end; ++n) {
        const int point = std::floor((n - middle) * 2 / in.per_us + edge_shape_points / 2);
        if (point < 0 || point >= edge_shape_points) continue;
        edge.shape[point] +=
            in.envelope[n] - mean_size(ramp_at((n - middle) / width).first, noise).first;
        ++counts[point];
    }
    for (int point = 0; point < edge_shape_points; ++point)
        edge.shape[point] = counts[point] ? edge.shape[point] / counts[point] : NAN;
}

double mean_square(const float* values, int first, int end, double about) {
    double total = 0;
    for (int n = first; n < end; ++n) total += (values[n] - about) * (values[n] - about);
    return end > first ? total / (end - first) : 0;
}

// One transmitter's own carrier is even and, if it lasts, a tone. Another's packet is neither.
bool is_bare_carrier(const EdgeSamples& in, int end) {
    constexpr double window_us = 4, lag_us = 2, long_us = 20, least_coherence = 0.6;
    const int window = window_us * in.per_us, lag = lag_us * in.per_us;
    const double level = mean_size(1, in.noise).first;
    for (int last = end; last > in.modulated; last -= window / 2)
        if (mean_square(in.envelope, std::max(0, last - window), last, level) >
            uneven_power + 2 * in.noise)
            return false;
    if (end - in.modulated < long_us * in.per_us) return true;
    const auto is_tone = [&](int first) {
        Complex echo = 0;
        for (int n = first + lag; n < end; ++n)
            echo += in.samples[n] * std::conj(in.samples[n - lag]);
        return std::abs(echo) > least_coherence * (end - first - lag);
    };
    // A long lead would outweigh a packet that only prolongs it.
    return is_tone(in.modulated) && is_tone(end - long_us * in.per_us);
}

}  // namespace

Edge fit_edge(const EdgeSamples& in) {
    if (in.count <= in.modulated) return {Edge::not_recorded};
    const auto step = find_step(in);
    if (!step && in.cut) return {Edge::not_recorded};
    if (!step) return {is_bare_carrier(in, in.count) ? Edge::endless : Edge::obscured};
    Edge edge{Edge::found};
    fit_ramp(in, *step, in.noise, edge);
    const auto corner = [&](int side) {
        return std::clamp<int>(edge.half_way.value + side * edge.width.value / 2, 0, in.count);
    };
    // Where the noise is another packet, the two may cancel for a moment and look like an edge.
    const double watched_us = quiet_watched_us + watched_us_for_noise * in.noise;
    const int quiet_end = std::min<int>(in.count, corner(1) + watched_us * in.per_us);
    const double beyond = mean_square(in.envelope, corner(1), quiet_end, 0);
    const double busy = in.noise + std::min(busy_power + in.noise, surely_busy_power);
    if (beyond > busy || !is_bare_carrier(in, corner(-1))) return {Edge::obscured};
    // Something faint lies beside the packet, and may lie under its edge too.
    if (beyond > 2 * in.noise)
        edge.half_way.variance += beyond * edge.width.value * edge.width.value / 8;
    return edge;
}

bool is_quieter_outside(const EdgeSamples& in) {
    constexpr double window_us = 8, most_share = 0.2;
    const int window = window_us * in.per_us;
    for (int first = in.modulated; first + window <= in.count; first += window / 2)
        if (mean_square(in.envelope, first, first + window, 0) < most_share * in.noise) return true;
    return false;
}

std::optional<Estimate> bare_frequency(const EdgeSamples& in, const Edge& edge) {
    constexpr double guard_us = 0.4, longest_us = 16, least_energy = 12;
    constexpr int tones = 56;
    constexpr double tone_step_hz = 20e3;
    const int first = in.modulated + guard_us * in.per_us;
    const int end = std::min<int>(
        {in.count, int(edge.half_way.value + 1), int(first + longest_us * in.per_us)});
    const int count = end - first;
    if (count < in.per_us * 0.75 || count / alike_samples < least_energy * in.noise) return {};

    // The strongest of a row of tones, each found by Horner's rule.
    const double step = 2 * M_PI * tone_step_hz / (1e6 * in.per_us);
    float sine[tones], cosine[tones], x[tones] = {}, y[tones] = {}, size[tones];
    for (int k = 0; k < tones; ++k) fast::sincos(step * (k - tones / 2), sine[k], cosine[k]);
    for (int n = first; n < end; ++n)
        for (int k = 0; k < tones; ++k) {
            const float turned = x[k] * cosine[k] - y[k] * sine[k] + in.samples[n].real();
            y[k] = x[k] * sine[k] + y[k] * cosine[k] + in.samples[n].imag();
            x[k] = turned;
        }
    for (int k = 0; k < tones; ++k) size[k] = std::sqrt(x[k] * x[k] + y[k] * y[k]);
    const int best = std::max_element(size + 1, size + tones - 1) - size;
    const double curve = 2 * size[best] - size[best - 1] - size[best + 1];
    const double between = curve > 0 ? (size[best + 1] - size[best - 1]) / (2 * curve) : 0;

    // The Cramer-Rao bound, doubled since the ramp dims the last samples. A short carrier is also
    // bent by the path and the filters, by about this many radians.
    constexpr double bend = 0.1;
    const double bound = 6 * in.noise * alike_samples / (count * (count * count - 1.0));
    return Estimate{step * (best - tones / 2 + std::clamp(between, -1.0, 1.0)),
                    2 * bound + std::pow(bend / count, 2)};
}

}  // namespace gr::rfprint
