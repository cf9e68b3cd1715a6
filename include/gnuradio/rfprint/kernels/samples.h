#pragma once

#include <cstddef>
#include <cstdint>

namespace gr::rfprint {

// A converter's counts as floats, with full scale at 1.
void scale_counts(const std::int8_t* counts, std::size_t count, float* out);
void scale_counts(const std::uint8_t* counts, std::size_t count, float* out);
void scale_counts(const std::int16_t* counts, std::size_t count, float* out);

// The reverse. It soon gives up, and returns false, where a value is not exactly a count.
bool restore_counts(const float* values, std::size_t count, std::int8_t* out);
bool restore_counts(const float* values, std::size_t count, std::int16_t* out);

// Sets to zero each of `count` I/Q pairs that holds NaN, or a value whose power would overflow a
// float. Returns how many there were.
std::size_t zero_unusable(float* components, std::size_t count);

}  // namespace gr::rfprint
