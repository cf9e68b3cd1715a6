#pragma once

namespace gr::rfprint {

// Of the in-phase parts of `length` finite samples, with templates of two.
double approximate_entropy(const float* pairs, int length, double tolerance);

}  // namespace gr::rfprint
