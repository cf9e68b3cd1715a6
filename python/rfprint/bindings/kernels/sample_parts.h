#pragma once
#include <gnuradio/rfprint/kernels/sample_parts.h>

#include "../arrays.h"

// The arrays must outlive the result.
inline gr::rfprint::SampleParts parts_of(const std::vector<Samples>& arrays) {
    gr::rfprint::SampleParts parts;
    for (const Samples& array : arrays) parts.append(array.data(), array.size());
    return parts;
}
