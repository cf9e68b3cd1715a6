// A tone that moves, such as a sweep or an oven's magnetron, is followed row by row, since no
// rectangle fits it.
#pragma once

#include <optional>

#include "burst.h"
#include "seeds.h"

namespace gr::rfprint {

constexpr double ridge_reach = 0.6e6;  // To each side of its middle.

// The whole of the moving tone that a rectangle grown from `seed` is a piece of, if it is one.
std::optional<Burst> follow_ridge(const Spectrogram& gram, const Background& background,
                                  const Seed& seed, const Burst& piece, Index lowest,
                                  Index highest);

// The tone in a row that is like `expected` and within `reach` bins of it, or else `expected`.
RidgePoint ridge_near(const Spectrogram& gram, const Background& background, Index row,
                      RidgePoint expected, int reach);

// Follows a burst's ridge on from both its ends, and measures it.
void finish_ridge(const Spectrogram& gram, const Background& background, Burst& burst, Index lowest,
                  Index highest);

}  // namespace gr::rfprint
