#pragma once

#include <algorithm>
#include <cmath>

namespace gr::rfprint {

// Tells rx_time tags that mark a gap from those that merely wander, as a host's stamps do.
// Time cannot run backwards, so the steps back show how far they wander.
class TagJitter {
public:
    // `late` is a tag's time, less the time by the count of samples since the last gap.
    bool is_gap(double late) {
        const double step = late - last_late_;
        largest_ *= forgetting;
        if (step > -most_jitter) largest_ = std::max(largest_, -step);
        const double tolerance = std::max(least_gap, margin * largest_);
        const bool gap = !(std::abs(step) <= tolerance && std::abs(late) <= most_drift + tolerance);
        last_late_ = gap ? 0 : late;
        return gap;
    }

private:
    static constexpr double least_gap = 1e-4, most_jitter = 5e-3, most_drift = 1e-3;  // Seconds.
    static constexpr double margin = 4, forgetting = 0.99;
    double last_late_ = 0, largest_ = 0;
};

}  // namespace gr::rfprint
