#pragma once

#include "lane_transform.h"

namespace gr::rfprint {

// The power spectrum of one frame, whose real and imaginary parts lie apart.
//
// The frame is taken as a table. Its columns are transformed side by side, turned, and transposed,
// and then so are its rows.
class PowerSpectrum {
public:
    static constexpr int least_size = 64;

    explicit PowerSpectrum(int size);  // A power of two.
    int size() const { return size_; }

    // Of `count` values and then zeros. Those up to the next multiple of `most_lanes` are read, and
    // `im` may be null. `out` takes size() bins, from zero frequency up, and may be an input too.
    void run(const float* re, const float* im, int count, float scale, float* out);

    // This thread's, of the least size that holds `length` points.
    static PowerSpectrum& holding(int length);

private:
    template <typename Vector>
    RFPRINT_INLINE void run_with(const float* re, const float* im, int count, float scale,
                                 float* out);

    int size_;
    LaneTransform across_, down_;
    simd::AlignedFloats turns_re_, turns_im_, table_, work_;
};

}  // namespace gr::rfprint
