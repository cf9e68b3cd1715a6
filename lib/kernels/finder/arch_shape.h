// Whether a line bends as an oven's does. It may have been seen only now and then.
#pragma once

#include <optional>
#include <vector>

namespace gr::rfprint {

struct PathPoint {
    double block, hertz;
};

// The block at which it turns, if it is an arch.
std::optional<double> apex_of(std::vector<PathPoint> path);

}  // namespace gr::rfprint
