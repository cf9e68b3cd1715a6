// Branch-free functions that loops can vectorise, which libm's cannot on every platform.
#pragma once

#include <algorithm>
#include <cmath>

#include "simd.h"

namespace gr::rfprint::fast {

constexpr float pi = M_PI;

// A sum this large keeps no fraction. A cast to int would be undefined for NaN and large values.
RFPRINT_INLINE float nearest(float x) {
    constexpr float whole_numbers_only = 0x1.8p23f;
    return (x + whole_numbers_only) - whole_numbers_only;
}

// To within +-pi.
RFPRINT_INLINE float wrap(float angle) { return angle - 2 * pi * nearest(angle * (0.5f / pi)); }

// Taylor series of the half angle, then doubled. Good to 1e-5.
RFPRINT_INLINE void sincos(float angle, float& sine, float& cosine) {
    const float x = 0.5f * wrap(angle), u = x * x;
    const float s =
        x * (1 + u * (-1 / 6.f + u * (1 / 120.f + u * (-1 / 5040.f + u * (1 / 362880.f)))));
    const float c =
        1 +
        u * (-0.5f + u * (1 / 24.f + u * (-1 / 720.f + u * (1 / 40320.f - u * (1 / 3628800.f)))));
    sine = 2 * s * c;
    cosine = c * c - s * s;
}

// Folded to within pi/8 of a diagonal or an axis, then a Taylor series. Good to 1e-5.
RFPRINT_INLINE float atan2(float y, float x) {
    const float ax = std::abs(x), ay = std::abs(y);
    const float large = ax > ay ? ax : ay, small = ax > ay ? ay : ax;
    const bool diagonal = small > 0.41421356f * large;
    const float t =
        (diagonal ? small - large : small) / ((diagonal ? small + large : large) + 1e-37f);
    const float u = t * t;
    float angle = t * (1 + u * (-1 / 3.f + u * (1 / 5.f + u * (-1 / 7.f + u * (1 / 9.f)))));
    angle += diagonal ? pi / 4 : 0;
    angle = ay > ax ? pi / 2 - angle : angle;
    return std::copysign(x < 0 ? pi - angle : angle, y);
}

// For x <= 0: a Taylor series at x / 256, squared eight times. Good to 1e-6.
RFPRINT_INLINE float expm1_of_negative(float x) {
    const float t = (x < -20 ? -20 : x) * (1 / 256.f);
    float e = t * (1 + t * (0.5f + t * (1 / 6.f + t * (1 / 24.f))));
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) e *= e + 2;
    return e;
}

}  // namespace gr::rfprint::fast
