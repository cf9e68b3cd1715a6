// As many FFTs at once as a vector has lanes, one in each. They need no shuffle, and their first
// and last passes can do the caller's own work too. FFTW can do neither.
#pragma once

#include <complex>
#include <vector>

#include "simd.h"

namespace gr::rfprint {

// A complex number in each lane.
template <typename Vector>
struct alignas(sizeof(Vector)) Lanes {
    Vector re, im;

    RFPRINT_INLINE Lanes operator+(const Lanes& b) const { return {re + b.re, im + b.im}; }
    RFPRINT_INLINE Lanes operator-(const Lanes& b) const { return {re - b.re, im - b.im}; }
    RFPRINT_INLINE Lanes operator*(const Lanes& b) const {
        return {re * b.re - im * b.im, re * b.im + im * b.re};
    }
    RFPRINT_INLINE Lanes operator*(const std::complex<float>& b) const {
        return {re * b.real() - im * b.imag(), re * b.imag() + im * b.real()};
    }
    RFPRINT_INLINE Vector power() const { return re * re + im * im; }

    // Member by member, so that the values stay in registers.
    RFPRINT_INLINE void set(const Lanes& value) { re = value.re, im = value.im; }
};

class LaneTransform {
public:
    // `points` is a power of two, from 8 up.
    explicit LaneTransform(int points) : points_(points), twiddles_(points), bins_(points) {
        for (int n = 0; n < points; ++n) {
            twiddles_[n] = std::polar(1.0, -2 * M_PI * n / points);
            for (int bit = 1; bit < points; bit *= 2) bins_[n] = 2 * bins_[n] + bool(n & bit);
        }
    }

    int points() const { return points_; }
    int place_of(int bin) const { return bins_[bin]; }

    // Forward, from within a hot function. `source(n)` gives each point, and may read it from
    // `work[n]`. `sink(k, value)` is given each bin, and may keep it in `work[place_of(k)]`.
    template <typename Vector, typename Source, typename Sink>
    RFPRINT_INLINE void run(Lanes<Vector>* work, Source source, Sink sink) const {
        const int points = points_;
        const std::complex<float>* __restrict twiddles = twiddles_.data();
        const int* __restrict bins = bins_.data();
        const int last_size = points & 0x55555555 ? 4 : 8;
        int size = points > last_size ? points / 4 : points;
        for (int n = 0; n < size; ++n) {
            if (size == points)
                work[n].set(source(n));
            else
                Four<Vector>(source(n), source(n + size), source(n + 2 * size),
                             source(n + 3 * size))
                    .put_turned(work + n, size, twiddles, n);
        }
        for (; size > last_size; size /= 4) {
            const int quarter = size / 4, step = points / size;
            for (Lanes<Vector>* part = work; part < work + points; part += size)
                for (int n = 0; n < quarter; ++n)
                    Four<Vector>(part[n], part[n + quarter], part[n + 2 * quarter],
                                 part[n + 3 * quarter])
                        .put_turned(part + n, quarter, twiddles, n * step);
        }
        const auto give = [&](int n, const Four<Vector>& last) RFPRINT_INLINED {
#pragma GCC unroll 4
            for (int i = 0; i < 4; ++i) sink(bins[n + i], last.out[i]);
        };
        if (last_size == 4) {
            for (int n = 0; n < points; n += 4)
                give(n, {work[n], work[n + 1], work[n + 2], work[n + 3]});
            return;
        }
        for (int n = 0; n < points; n += 8) {
            constexpr float root = M_SQRT1_2;
            const Lanes<Vector>* x = work + n;
            const auto a = x[0] - x[4], b = x[1] - x[5], c = x[2] - x[6], d = x[3] - x[7];
            give(n, {x[0] + x[4], x[1] + x[5], x[2] + x[6], x[3] + x[7]});
            give(n + 4, {a,
                         {(b.re + b.im) * root, (b.im - b.re) * root},
                         {c.im, -c.re},
                         {(d.im - d.re) * root, (d.re + d.im) * -root}});
        }
    }

private:
    // A four-point transform, whose outputs come in bit-reversed order.
    template <typename Vector>
    struct Four {
        using Point = Lanes<Vector>;
        Point out[4];

        RFPRINT_INLINE Four(const Point& a, const Point& b, const Point& c, const Point& d) {
            const Point even = a + c, odd = b + d, near = a - c, far = b - d;
            out[0].set(even + odd);
            out[1].set(even - odd);
            out[2].set({near.re + far.im, near.im - far.re});
            out[3].set({near.re - far.im, near.im + far.re});
        }

        RFPRINT_INLINE void put_turned(Point* to, int stride, const std::complex<float>* twiddles,
                                       int k) const {
            to[0].set(out[0]);
            to[stride].set(out[1] * twiddles[2 * k]);
            to[2 * stride].set(out[2] * twiddles[k]);
            to[3 * stride].set(out[3] * twiddles[3 * k]);
        }
    };

    int points_;
    std::vector<std::complex<float>> twiddles_;
    std::vector<int> bins_;  // Decimation in frequency leaves them in bit-reversed order.
};

}  // namespace gr::rfprint
