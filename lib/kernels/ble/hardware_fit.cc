#include <gnuradio/rfprint/kernels/hardware_fit.h>

#include <numeric>

#include "../dsp/fast_math.h"
#include "../dsp/least_squares.h"
#include "power_ramp.h"

namespace gr::rfprint {
namespace {

using Complex = std::complex<float>;
using fast::pi;

// The unknowns. Each has a column for its effect on amplitude and one for its effect on phase.
enum Column {
    carrier,
    settling,
    settling_tail,
    modulation_index,
    pulse_variance,  // The transmitter.
    image_re,
    image_im,
    leak_re,
    leak_im,
    level,
    droop,
    timing,
    clock,  // The rest are fitted only so that they cannot bias those.
    slope_im,
    bend_re,
    bend_im,  // The path, as a power series.
    ringing_1,
    ringing_2,
    ringing_3,  // A sharp filter: symmetric taps at 1, 1.5 and 2 us.
    dc_re,
    dc_im,
    mirror_re,
    mirror_im,  // The receiver's DC spike and I/Q imbalance.
    observed,
    column_count
};

// Weak priors, in each unknown's own unit.
constexpr double plausible[observed] = {1,    1, 1, 1, 1, 0.1, 0.1, 0.1, 0.1, 1,    1,   1,
                                        0.15, 1, 1, 1, 1, 1,   1,   1,   1,   0.05, 0.05};

constexpr double settling_us = 20;  // The time constant that the two settling shapes are built on.
constexpr double row_us = 0.5;      // Each row averages two samples.
constexpr double skipped_us = 2, ramp_over_us = 8, end_margin_us = 2, longest_lead_us = 26;
constexpr int least_rows = 208;
constexpr double least_phase_walk = 1.25e-4;  // A 20 Hz linewidth. One packet cannot prove less.
constexpr double least_noise = 1e-6;
constexpr double in_channel_hz = 1.8e6;
constexpr double nominal_pulse_variance = M_LN2 / (M_PI * M_PI);  // BT = 0.5.
constexpr double hertz_per_radian = 1e6 / (2 * M_PI);

// One symbol's share of the phase and its first two derivatives, `time` after the symbol starts.
std::array<double, 3> pulse(double time, double variance) {
    std::array<double, 3> total{};
    const double sigma = std::sqrt(variance);
    for (const int edge : {0, 1}) {
        const double t = time - edge, z = t / sigma, sign = 1 - 2 * edge;
        const double step = std::erfc(-z * M_SQRT1_2) / 2;
        const double bell = std::exp(-z * z / 2) / (sigma * std::sqrt(2 * M_PI));
        const double terms[] = {t * step + variance * bell, step, bell};
        for (int order = 0; order < 3; ++order) total[order] += sign * terms[order];
    }
    return total;
}

class Fitter {
public:
    Fitter(const Complex* samples, int first, int rows, const std::vector<std::uint8_t>& bytes,
           double start, double carrier_hz, double receiver_dc_hz)
        : rows_(rows),
          stride_(simd::round_up(rows)),
          first_us_(first / 4.0 + 0.125),
          start_us_(start / 4),
          carrier_(carrier_hz / hertz_per_radian),
          dc_(receiver_dc_hz / hertz_per_radian),
          dc_in_channel_(std::abs(receiver_dc_hz) < in_channel_hz),
          mirror_in_channel_(std::abs(receiver_dc_hz) < in_channel_hz / 2 + 0.3e6),
          samples_(samples + first, samples + first + 2 * rows),
          symbols_(8 * bytes.size() + 2 * pad),
          sums_(symbols_.size()),
          amplitude_(stride_),
          phase_(stride_),
          scratch_(4 * stride_),
          ideal_(3 * (stride_ + 2 * overhang)),
          phasors_(2 * (stride_ + 2 * overhang)),
          by_amplitude_(column_count * stride_),
          by_phase_(column_count * stride_) {
        for (std::size_t k = 0; k < 8 * bytes.size(); ++k)
            symbols_[pad + k] = bytes[k / 8] >> k % 8 & 1 ? 1 : -1;
        std::partial_sum(symbols_.begin(), symbols_.end(), sums_.begin());
    }

    RFPRINT_INLINE bool run(const Complex* samples, int valid_begin, HardwareFit& fit) {
        if (!measure()) return false;
        const auto ramp = fit_ramp(samples, valid_begin);
        key_up_us_ =
            ramp ? ramp->key_up / 4 : std::max(valid_begin / 4.0, start_us_ - longest_lead_us);
        for (int pass = 0; pass < 5; ++pass) {
            build_ideal();
            build_columns();
            if (!solve()) return false;
            find_residual();
            const bool settled = step();
            if (pass && settled) break;
        }
        report(fit_ramp(samples, valid_begin), fit);
        return true;
    }

private:
    static constexpr int pad = 8, reach = 2;  // In symbols.
    static constexpr int overhang = 4;        // Rows of the ideal waveform beyond each end.
    static constexpr int settling_rows = (ramp_over_us - skipped_us) / row_us;

    float* amplitude_column(int column) { return &by_amplitude_[column * stride_]; }
    float* phase_column(int column) { return &by_phase_[column * stride_]; }

    // Envelope and unwrapped phase, averaged into rows.
    RFPRINT_INLINE bool measure() {
        float* __restrict angle = scratch_.data();
        float* __restrict size = angle + 2 * stride_;
        const float* __restrict in = reinterpret_cast<const float*>(samples_.data());
        for (int n = 0; n < 2 * rows_; ++n) {
            angle[n] = fast::atan2(in[2 * n + 1], in[2 * n]);
            size[n] = std::sqrt(in[2 * n] * in[2 * n] + in[2 * n + 1] * in[2 * n + 1]);
        }
        level_ = std::accumulate(size + 2 * settling_rows, size + 2 * rows_, 0.0) /
                 (2 * (rows_ - settling_rows));
        if (!(level_ > 1e-18 && level_ < 1e18)) return false;
        const float scale = 0.5 / level_;
        for (int i = 0; i < rows_; ++i) amplitude_[i] = (size[2 * i] + size[2 * i + 1]) * scale - 1;
        float* __restrict laps = size;
        laps[0] = 0;
        for (int n = 1; n < 2 * rows_; ++n)
            laps[n] = fast::nearest((angle[n - 1] - angle[n]) * (0.5f / pi));
        std::partial_sum(laps, laps + 2 * rows_, laps);
        for (int i = 0; i < rows_; ++i)
            phase_[i] =
                (angle[2 * i] + angle[2 * i + 1]) / 2 + pi * (laps[2 * i] + laps[2 * i + 1]);
        if (!noise_) {
            for (int i = settling_rows + 1; i < rows_; ++i)
                noise_ += std::pow(amplitude_[i] - amplitude_[i - 1], 2) / (2 * rows_);
            phase_noise_ = noise_ = std::max(noise_, least_noise);
        }
        return true;
    }

    // What the mixer and the path do to the envelope, which must not pass for part of the ramp.
    // The preamble's alternating bits make the phase nearly a sinusoid.
    double preamble_gain(double time) const {
        const double swing = time < 0 ? 0 : 0.4 * symbols_[pad];
        const std::complex<float> beat = std::polar(1.0f, pi * float(time));
        const auto back = std::polar(1.0f, float(-swing * (2 - beat.real())));
        const Complex image(solution_[image_re], solution_[image_im]);
        const Complex leak(solution_[leak_re], solution_[leak_im]);
        const double by_path = -solution_[slope_im] * swing * pi * beat.imag();
        return 1 + std::clamp(((image * back + leak) * back).real() + by_path, -0.5, 0.5);
    }

    std::optional<PowerRamp> fit_ramp(const Complex* samples, int valid_begin) const {
        const int first = std::max<int>(valid_begin, 4 * (start_us_ - longest_lead_us));
        std::vector<float> envelope(std::max(0, int(4 * (start_us_ + 12)) - first));
        for (std::size_t n = 0; n < envelope.size(); ++n) {
            const double time = (first + int(n)) / 4.0;
            const double gain = preamble_gain(time - start_us_);
            const Complex spike(spike_ == 0.0 ? 0
                                              : spike_ * std::polar(1.0, dc_ * (time - first_us_)));
            envelope[n] = std::sqrt(std::norm(samples[first + n] - spike)) / (level_ * gain);
        }
        auto ramp = fit_power_ramp(envelope.data(), envelope.size(), 1.25 * noise_);
        if (ramp) ramp->key_up += first;
        return ramp;
    }

    // The ideal phase and its derivatives at each row, per unit of modulation index.
    RFPRINT_INLINE void build_ideal() {
        for (const int parity : {0, 1}) {
            const double time = first_us_ + (parity - overhang) * row_us - start_us_;
            const int symbol = std::floor(time), count = (rows_ + 1 - parity) / 2 + overhang;
            float taps[3][2 * reach + 1];
            for (int k = -reach; k <= reach; ++k) {
                const auto early = pulse(time - symbol - k - 0.125, variance_);
                const auto late = pulse(time - symbol - k + 0.125, variance_);
                for (int order = 0; order < 3; ++order)
                    taps[order][k + reach] = M_PI * (early[order] + late[order]) / 2;
            }
            const float* __restrict near = &symbols_[pad + symbol - reach];
            const float* __restrict finished = &sums_[pad + symbol - reach - 1];
            for (int order = 0; order < 3; ++order) {
                float* __restrict out = &ideal_[order * (stride_ + 2 * overhang) + parity];
                for (int i = 0; i < count; ++i) {
                    float sum = order ? 0 : pi * finished[i];
#pragma GCC unroll 5
                    for (int k = 0; k <= 2 * reach; ++k) sum += taps[order][k] * near[i + k];
                    out[2 * i] = sum;
                }
            }
        }
    }

    RFPRINT_INLINE void build_columns() {
        float* __restrict a = by_amplitude_.data();
        float* __restrict p = by_phase_.data();
        const int n = stride_, rows = rows_, span = stride_ + 2 * overhang;
        const float* __restrict ideal = &ideal_[overhang];
        float* __restrict cosine = &phasors_[overhang];
        float* __restrict sine = cosine + span;
        const float h = index_, turn = carrier_ * row_us, origin = phase_[0] - h * ideal[0];
        const auto set = [=](int column, int i, float amplitude, float phase) {
            a[column * n + i] = amplitude, p[column * n + i] = phase;
        };
        // An unknown complex factor on `x + jy` takes two columns.
        const auto set_pair = [=](int column, int i, float x, float y) {
            set(column, i, x, y), set(column + 1, i, -y, x);
        };
#pragma omp simd
        for (int i = -overhang; i < rows + overhang; ++i)
            fast::sincos(h * ideal[i], sine[i], cosine[i]);
#pragma omp simd
        for (int i = 0; i < rows; ++i) {
            const float phase = h * ideal[i], w = h * ideal[span + i], w1 = h * ideal[2 * span + i];
            const float along = float(i) / rows - 0.5f;
            const float c = cosine[i], s = -sine[i];
            set(carrier, i, 0, i * float(row_us));
            set(modulation_index, i, 0, ideal[i]);
            set(pulse_variance, i, 0, w1 / 2);
            // Averaging two samples dims whatever turns between them.
            const float dim = 1 - w * w / 32;
            set_pair(image_re, i, dim * (c * c - s * s), dim * 2 * s * c);
            set_pair(leak_re, i, c, s);
            set(level, i, 1, 0);
            set(droop, i, along, 0);
            set(timing, i, 0, -w);
            set(clock, i, 0, -w * along);
            set(slope_im, i, -w, 0);
            set_pair(bend_re, i, -w * w, w1);
            set(observed, i, amplitude_[i], phase_[i] - phase - turn * i - origin);
        }
        for (int column = ringing_1; column <= ringing_3; ++column) {
            const int lag = 2 + column - ringing_1;
#pragma omp simd
            for (int i = 0; i < rows; ++i) {
                const float x = cosine[i - lag] + cosine[i + lag],
                            y = sine[i - lag] + sine[i + lag];
                set(column, i, x * cosine[i] + y * sine[i] - 2, y * cosine[i] - x * sine[i]);
            }
        }
        const double elapsed = (first_us_ - key_up_us_) / settling_us, pace = row_us / settling_us;
        double left = std::exp(-elapsed);
        const double decay = std::exp(-pace);
        for (int i = 0; i < rows; ++i, left *= decay) {
            set(settling, i, 0, -settling_us * left);
            set(settling_tail, i, 0, -settling_us * left * (elapsed + i * pace));
        }
        if (dc_in_channel_) {
            // The received phase, smoothed from earlier rows so as not to share this row's noise.
            float* __restrict received = scratch_.data();
            float wander = 0;
            for (int i = 0; i < rows; ++i) {
                received[i] = phase_[i] - p[observed * n + i] + wander;
                wander += 0.15f * (p[observed * n + i] - wander);
            }
            const float spin = dc_ * row_us, mirror = mirror_in_channel_;
#pragma omp simd
            for (int i = 0; i < rows; ++i) {
                float s, c;
                fast::sincos(spin * i - received[i], s, c);
                set_pair(dc_re, i, c, s);
                set_pair(mirror_re, i, mirror * (c * c - s * s), mirror * 2 * s * c);
            }
        }
        for (int column = 0; column < column_count; ++column)
            std::fill_n(amplitude_column(column), settling_rows, 0.0f);
    }

    // Phase errors are white noise on a random walk. A Kalman filter's innovations are white.
    RFPRINT_INLINE void whiten_phase() {
        float* __restrict gain = scratch_.data();
        float* __restrict scale = gain + stride_;
        const double walk = phase_walk_ * row_us / phase_noise_;
        double doubt = 1e6;  // The starting phase is unknown.
        for (int i = 0; i < rows_; ++i) {
            const double next = doubt / (doubt + 1) + walk;
            gain[i] = doubt / (doubt + 1);
            scale[i] = 1 / std::sqrt(doubt + 1);
            if (std::abs(next - doubt) < 1e-4 * doubt) {
                std::fill(gain + i, gain + rows_, gain[i]);
                std::fill(scale + i, scale + rows_, scale[i]);
                break;
            }
            doubt = next;
        }
        std::copy_n(phase_column(observed), rows_, &scratch_[2 * stride_]);
        for (int first = 0; first < column_count; first += simd::lanes) {
            float* __restrict columns = phase_column(first);
            float tracked[simd::lanes] = {};
            for (int i = 0; i < rows_; ++i)
#pragma GCC unroll 8
                for (int j = 0; j < simd::lanes; ++j) {
                    const float surprise = columns[j * stride_ + i] - tracked[j];
                    tracked[j] += gain[i] * surprise;
                    columns[j * stride_ + i] = surprise * scale[i];
                }
        }
    }

    RFPRINT_INLINE bool solve() {
        whiten_phase();
        solution_ = {};
        solution_.add(by_amplitude_.data(), stride_, 1 / noise_);
        solution_.add(by_phase_.data(), stride_, 1 / phase_noise_);
        for (int column = 0; column < observed; ++column)
            solution_.expect_small(column, plausible[column]);
        return solution_.solve();
    }

    // Leaves the residuals in the `observed` columns, and measures the noise anew from them.
    RFPRINT_INLINE void find_residual() {
        float* __restrict amplitude = amplitude_column(observed);
        float* __restrict phase = phase_column(observed);
        for (int column = 0; column < observed; ++column) {
            const float value = solution_[column];
            const float* __restrict a = amplitude_column(column);
            const float* __restrict p = phase_column(column);
            for (int i = 0; i < rows_; ++i) amplitude[i] -= value * a[i], phase[i] -= value * p[i];
        }
        // Sums of two rows, since the filter takes a little off the top of the noise.
        float amplitude_power = 0, phase_power = 0;
#pragma omp simd reduction(+ : amplitude_power, phase_power)
        for (int i = settling_rows + 1; i < rows_; ++i) {
            amplitude_power +=
                (amplitude[i] + amplitude[i - 1]) * (amplitude[i] + amplitude[i - 1]);
            phase_power += (phase[i] + phase[i - 1]) * (phase[i] + phase[i - 1]);
        }
        const double freedom = 2 * (rows_ - settling_rows - observed);
        used_noise_ = noise_;
        noise_ = std::max(amplitude_power / freedom, least_noise);
        phase_noise_ = std::max(phase_power / freedom, noise_);
        estimate_phase_walk();
    }

    // Undoes the whitening, then compares the means of neighbouring 12 us blocks.
    RFPRINT_INLINE void estimate_phase_walk() {
        constexpr int block = 24;
        const float *gain = scratch_.data(), *scale = gain + stride_,
                    *white = phase_column(observed);
        const int blocks = rows_ / block;
        double tracked = 0, previous = 0, power = 0;
        for (int b = 0; b < blocks; ++b) {
            double mean = 0;
            for (int i = b * block; i < (b + 1) * block; ++i) {
                const double surprise = white[i] / scale[i];
                mean += (tracked + surprise) / block;
                tracked += gain[i] * surprise;
            }
            if (b) power += (mean - previous) * (mean - previous) / (blocks - 1);
            previous = mean;
        }
        // Only what stands clear of the estimate's own scatter counts.
        const double sure = power / (1 + 1.5 * std::sqrt(2.0 / blocks));
        phase_walk_ = std::max((sure - 2 * phase_noise_ / block) / (block * row_us * 2 / 3),
                               least_phase_walk);
    }

    // Moves the unknowns that the waveform depends on. True when another pass would change little.
    RFPRINT_INLINE bool step() {
        const double shift = std::clamp(solution_[timing], -0.4, 0.4);
        start_us_ += shift;
        carrier_ += solution_[carrier];
        index_ = std::clamp(index_ + solution_[modulation_index], 0.2, 0.8);
        pulse_variance_ = variance_ + solution_[pulse_variance];
        variance_ = std::clamp(pulse_variance_, 0.05, 0.1);
        const std::complex<double> spike(solution_[dc_re], solution_[dc_im]);
        if (std::abs(spike) > 0.01) {  // Too large to treat as linear: take it out and look again.
            spike_ += spike * level_;
            for (int n = 0; n < 2 * rows_; ++n)
                samples_[n] -=
                    Complex(spike * level_) * std::polar(1.0f, fast::wrap(dc_ * (n / 4.0 - 0.125)));
            measure();
            return false;
        }
        return std::abs(shift) < 0.02 && std::abs(solution_[modulation_index]) < 0.002 &&
               std::abs(noise_ / used_noise_ - 1) < 0.1;
    }

    void report(const std::optional<PowerRamp>& ramp, HardwareFit& fit) {
        // The pulse's width is what is measured. BT is taken as linear in it, to keep errors
        // Gaussian.
        const double bt_per_variance = -0.25 / nominal_pulse_variance;
        const double units[] = {hertz_per_radian,
                                hertz_per_radian,
                                hertz_per_radian,
                                1,
                                bt_per_variance,
                                40 / M_LN10,
                                -360 / M_PI,
                                1,
                                1};
        constexpr int regressed = trait_count - 1;
        std::array<double, observed> errors[regressed];
        for (int i = 0; i < regressed; ++i) {
            fit.traits[i] = solution_[i] * units[i];
            errors[i] = solution_.error_of(i);
        }
        fit.traits[carrier] = carrier_ * hertz_per_radian;
        fit.traits[modulation_index] = index_;
        fit.traits[pulse_variance] =
            0.5 + (pulse_variance_ - nominal_pulse_variance) * bt_per_variance;
        fit.covariance = {};
        for (int i = 0; i < regressed; ++i)
            for (int j = 0; j < regressed; ++j)
                fit.covariance[i * trait_count + j] =
                    units[i] * units[j] *
                    std::inner_product(errors[i].begin(), errors[i].end(), errors[j].begin(), 0.0);
        constexpr double unknown_ramp_us = 100;
        fit.traits.back() = ramp ? ramp->time_constant / 4 : 0;
        fit.covariance.back() = std::pow(ramp ? ramp->deviation / 4 : unknown_ramp_us, 2);

        fit.start = 4 * start_us_;
        fit.lead_us = ramp ? start_us_ - ramp->key_up / 4 : NAN;
        fit.level = level_;
        fit.power_before = ramp ? ramp->power_before : 0;
        fit.noise = 2 * noise_;
        fit.phase_walk = phase_walk_;
        const float amplitude_scale = 1 / std::sqrt(noise_),
                    phase_scale = 1 / std::sqrt(phase_noise_);
        fit.residual.resize(rows_ - settling_rows);
        for (int i = settling_rows; i < rows_; ++i)
            fit.residual[i - settling_rows] = {amplitude_column(observed)[i] * amplitude_scale,
                                               phase_column(observed)[i] * phase_scale};
        fit.burstiness = burstiness(fit.residual);
    }

    static double burstiness(const std::vector<Complex>& residual) {
        constexpr int window = 48;
        const int size = residual.size(), count = (size + window - 1) / window;
        std::vector<float> powers(count);
        for (int w = 0; w < count; ++w) {
            const int first = std::min(w * window, size - window);
            for (int i = first; i < first + window; ++i) powers[w] += std::norm(residual[i]);
        }
        std::sort(powers.begin(), powers.end());
        return powers.back() / (powers[count / 4] + 1e-9);
    }

    const int rows_, stride_;
    const double first_us_;  // The time of the first row.
    double start_us_, key_up_us_ = 0;
    double carrier_;  // Like dc_, in radians per microsecond.
    const double dc_;
    const bool dc_in_channel_, mirror_in_channel_;
    double index_ = 0.5, variance_ = nominal_pulse_variance, pulse_variance_ = 0;
    double level_ = 0, noise_ = 0, used_noise_ = 0, phase_noise_ = 0,
           phase_walk_ = least_phase_walk;
    std::complex<double> spike_ = 0;
    std::vector<Complex> samples_;
    std::vector<float> symbols_, sums_, amplitude_, phase_, scratch_, ideal_, phasors_,
        by_amplitude_, by_phase_;
    LeastSquares<column_count> solution_;
};

RFPRINT_HOT bool run(Fitter& fitter, const Complex* samples, int valid_begin, HardwareFit& fit) {
    return fitter.run(samples, valid_begin, fit);
}

}  // namespace

std::optional<HardwareFit> fit_hardware(const Complex* channel, int valid_begin, int valid_end,
                                        const std::vector<std::uint8_t>& bytes, double start,
                                        double carrier_hz, double receiver_dc_hz) {
    if (!(std::abs(start) < 1e6 && std::abs(carrier_hz) < 1e6 && std::isfinite(receiver_dc_hz)))
        return {};
    const int first = std::max<int>(std::ceil(start + 4 * skipped_us), valid_begin);
    const int end = std::min<double>(start + 32.0 * bytes.size(), valid_end) - 4 * end_margin_us;
    const int rows = (end - first) / 2;
    if (rows < least_rows) return {};
    Fitter fitter(channel, first, rows, bytes, start, carrier_hz, receiver_dc_hz);
    HardwareFit fit;
    if (!run(fitter, channel, valid_begin, fit)) return {};
    return fit;
}

}  // namespace gr::rfprint
