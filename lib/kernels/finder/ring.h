#pragma once

#include <complex>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "../dsp/simd.h"

namespace gr::rfprint {

using Index = std::int64_t;
using Complex = std::complex<float>;
using Spectrum = std::vector<float>;

inline Index power_of_two_from(Index least) {
    Index power = 1;
    while (power < least) power *= 2;
    return power;
}

// The latest rows of a table without end. Memory is touched only as it is used.
template <typename T>
class Ring {
public:
    Ring(Index rows, int width)
        : rows_(power_of_two_from(rows)), width_(width), values_(nullptr, std::free) {
        const std::size_t lines = sizeof(T) * rows_ * width / simd::cache_line + 1;
        values_.reset(
            static_cast<T*>(std::aligned_alloc(simd::cache_line, lines * simd::cache_line)));
        if (!values_) throw std::bad_alloc();
    }
    T* operator[](Index row) const { return values_.get() + (row & (rows_ - 1)) * width_; }
    Index rows_before_wrap(Index row) const { return rows_ - (row & (rows_ - 1)); }

private:
    Index rows_;
    int width_;
    std::unique_ptr<T[], void (*)(void*)> values_;
};

}  // namespace gr::rfprint
