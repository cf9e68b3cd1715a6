// The one table of features. A name here is both its column in a row and what Python calls it.
// Model files store columns by number, so a new feature goes at the end.
#pragma once

// clang-format off
#define RFPRINT_STATISTICS(X) \
    X(pdf_occupied_bins) \
    X(pdf_centre_area) \
    X(pdf_left_area) \
    X(activity) \
    X(absolute_mean) \
    X(rms) \
    X(mobility) \
    X(complexity) \
    X(shannon_entropy) \
    X(approximate_entropy) \
    X(fft_points) \
    X(zero_crossings) \
    X(bandwidth) \
    X(pdf_centre_bin)

#define RFPRINT_MODULATION_FEATURES(X) \
    X(envelope_variance) \
    X(envelope_mean) \
    X(envelope_echo_1) \
    X(envelope_echo_2) \
    X(envelope_echo_4) \
    X(envelope_line_1000k) \
    X(envelope_line_1375k) \
    X(envelope_line_2000k) \
    X(envelope_top_line) \
    X(envelope_top_line_mhz) \
    X(envelope_swing_1us) \
    X(envelope_swing_4us) \
    X(envelope_swing_16us) \
    X(spectrum_peak) \
    X(spectrum_spread) \
    X(spectrum_flatness) \
    X(echo_1) \
    X(echo_2) \
    X(echo_3) \
    X(echo_4) \
    X(echo_6) \
    X(echo_8) \
    X(echo_13) \
    X(echo_16) \
    X(echo_32) \
    X(prefix_echo) \
    X(prefix_significance) \
    X(far_echo_last) \
    X(far_echo_peak) \
    X(far_echo_mean) \
    X(prefix_line_250k) \
    X(prefix_line_278k) \
    X(delay_line_1000k) \
    X(delay_line_1375k) \
    X(delay_line_2000k) \
    X(square_line) \
    X(square_pair_1000k) \
    X(square_pair_2000k) \
    X(frequency_deviation) \
    X(frequency_mean_size) \
    X(frequency_skew) \
    X(frequency_kurtosis) \
    X(frequency_trend) \
    X(frequency_echo_1) \
    X(frequency_echo_2) \
    X(frequency_echo_3) \
    X(frequency_echo_4) \
    X(frequency_echo_6) \
    X(frequency_echo_8) \
    X(frequency_echo_12) \
    X(frequency_echo_16) \
    X(frequency_echo_16us) \
    X(frequency_line_1000k) \
    X(frequency_top_line) \
    X(frequency_top_line_mhz) \
    X(frequency_swing_1us) \
    X(frequency_swing_4us) \
    X(frequency_swing_16us) \
    X(log_length)
// clang-format on

namespace gr::rfprint::feature {

#define RFPRINT_COLUMN(name) name,
enum Column { RFPRINT_STATISTICS(RFPRINT_COLUMN) RFPRINT_MODULATION_FEATURES(RFPRINT_COLUMN) };
#undef RFPRINT_COLUMN

}  // namespace gr::rfprint::feature
