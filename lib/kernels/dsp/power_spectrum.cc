#include "power_spectrum.h"

#include <map>

namespace gr::rfprint {

PowerSpectrum::PowerSpectrum(int size)
    : size_(size),
      across_(size > least_size ? simd::most_lanes : simd::lanes),
      down_(size / across_.points()),
      turns_re_(size),
      turns_im_(size),
      table_(2 * size),
      work_(2 * simd::most_lanes * across_.points()) {
    const int columns = across_.points();
    for (int n = 0; n < size; ++n) {
        const auto turn = std::polar(1.0, -2 * M_PI * (n / columns) * (n % columns) / size);
        turns_re_[n] = turn.real(), turns_im_[n] = turn.imag();
    }
}

template <typename Vector>
RFPRINT_INLINE void PowerSpectrum::run_with(const float* re, const float* im, int count,
                                            float scale, float* out) {
    using Point = Lanes<Vector>;
    constexpr int width = simd::lanes_of<Vector>;
    const int rows = down_.points(), columns = across_.points();
    Point* table = reinterpret_cast<Point*>(table_.data());
    Point* work = reinterpret_cast<Point*>(work_.data());
    const float *turns_re = turns_re_.data(), *turns_im = turns_im_.data();
    for (int column = 0; column < columns; column += width) {
        Point* strip = table + column / width * rows;
        const auto source = [=](int row) RFPRINT_INLINED {
            const int n = row * columns + column;
            if (n >= count) return Point{};
            return Point{simd::load<Vector>(re + n), im ? simd::load<Vector>(im + n) : Vector{}};
        };
        down_.run(strip, source, [&](int row, const Point& value) RFPRINT_INLINED {
            const int n = row * columns + column;
            const Point turn{simd::load<Vector>(turns_re + n), simd::load<Vector>(turns_im + n)};
            strip[down_.place_of(row)].set(value * turn);
        });
    }
    for (int row = 0; row < rows; row += width) {
        for (int column = 0; column < columns; column += width)
            for (Vector Point::* part : {&Point::re, &Point::im}) {
                const Point* square = table + column / width * rows;
                simd::transpose<Vector>(
                    [&](int i) RFPRINT_INLINED { return square[down_.place_of(row + i)].*part; },
                    [=](int i, Vector value) RFPRINT_INLINED { work[column + i].*part = value; });
            }
        across_.run(
            work, [=](int n) RFPRINT_INLINED { return Point{work[n].re, work[n].im}; },
            [=](int k, const Point& value)
                RFPRINT_INLINED { simd::store(out + k * rows + row, value.power() * scale); });
    }
}

RFPRINT_HOT void PowerSpectrum::run(const float* re, const float* im, int count, float scale,
                                    float* out) {
    if (down_.points() < simd::most_lanes) return run_with<simd::quad>(re, im, count, scale, out);
    simd::with_native([&](auto vector) RFPRINT_INLINED {
        run_with<decltype(vector)>(re, im, count, scale, out);
    });
}

PowerSpectrum& PowerSpectrum::holding(int length) {
    thread_local std::map<int, PowerSpectrum> spectra;
    int size = least_size;
    while (size < length) size *= 2;
    return spectra.try_emplace(size, size).first->second;
}

}  // namespace gr::rfprint
