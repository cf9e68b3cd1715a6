// The recent past of a stream: its samples, its spectrogram, and what is steady in it.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "../dsp/simd.h"
#include "../dsp/transform.h"
#include "dc_offset.h"

namespace gr::rfprint {

using Index = std::int64_t;
using Complex = std::complex<float>;
using Spectrum = std::vector<float>;

constexpr int window_bins = 2;  // The spectrogram's window spreads everything this far.

struct Blocks {
    Index first, end;
    Index count() const { return end - first; }
};

// The latest rows of a table without end. Memory is touched only as it is used.
template <typename T>
class Ring {
public:
    Ring(Index rows, int width) : rows_(1), width_(width), values_(nullptr, std::free) {
        while (rows_ < rows) rows_ *= 2;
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

// The least or greatest of each column over the latest `span` rows.
class SlidingExtreme {
public:
    SlidingExtreme(int span, int width, bool least);
    const float* push(const float* row);

private:
    int span_, width_;
    bool least_;
    Index count_ = 0;
    simd::AlignedFloats rows_, running_, result_;
};

class SampleHistory {
public:
    explicit SampleHistory(Index capacity) : ring_(capacity, 1) {}
    Index size() const { return size_; }
    void append(const Complex* samples, Index count);
    void read(Index start, Index count, Complex* out) const;  // Zeros outside the stream.
    // The same, but read into `room` only where the ring does not hold them in a row.
    const Complex* view(Index start, Index count, Complex* room) const;

private:
    Ring<Complex> ring_;
    Index size_ = 0;
};

// A row lasts about 6 us and a block about 110 us. Bins run from -rate/2 up, and a row's bins
// sum to its mean square. The samples keep their DC offset, and the rows are rid of it.
class Spectrogram {
public:
    static constexpr int steady_blocks = 128;  // What lasts this long is not a packet.
    static constexpr int epoch_blocks = 64, piece_blocks = 384;

    explicit Spectrogram(double rate);

    const double rate;
    const int bins, block_rows;
    SampleHistory samples;
    Ring<float> power;  // By row.
    Ring<float> row_totals;
    Ring<float> explained;  // By row: the power that known bursts may account for.
    Ring<float> blocks;     // By block: the mean of its rows.
    Ring<float> totals;     // By block: its power, or that of the gaps that stand in for it.
    Ring<float> steady;     // By block: the part that lasts, noise included.
    Index row_count = 0, block_count = 0, steady_count = 0;
    bool finished = false;
    bool closely_cut = false;  // It is one burst, with a little silence at its ends.

    double bin_width() const { return rate / bins; }
    int bins_in(double hertz) const { return int(hertz / bin_width() + 0.5); }
    double frequency_of(double bin) const { return (bin - bins / 2) * bin_width(); }
    Index sample_of(double row) const;
    Index block_size() const { return block_rows * bins; }
    Index block_start(Index block) const;
    Index samples_to_next_block() const;
    Index quietest(Blocks among) const;
    Spectrum highest_steady(Blocks among) const;
    Complex dc_taken_at(Index sample) const;  // From the rows, which could not wait.
    Complex dc_at(Index sample) const {       // With hindsight.
        return dc_taken_at(sample + DcOffset::delay * block_size());
    }

    void append(const Complex* more, Index count);  // At most samples_to_next_block().
    void finish();

private:
    void add_rows(int count);
    void learn_dc(const Complex* frames, int count);
    void remove_dc(const Complex* frames, float* row) const;
    void add_block(int rows);
    Spectrum quiet_margins() const;
    void gather_gaps(int rows);
    void add_steady(const float* eroded, int window_blocks);
    const Spectrum& idle_floor(Index block);

    Transform transform_;
    simd::AlignedFloats window_;
    std::vector<Complex> recent_;
    DcOffset dc_;
    Complex dc_bins_[3] = {};  // What a unit offset gives in the middle bins of a frame.
    Ring<Complex> dc_by_block_;
    Ring<float> lows_;
    SlidingExtreme least_, greatest_;
    const float* eroded_ = nullptr;  // The least of the latest window of lows_.
    Spectrum gaps_, idle_;
    int gap_rows_ = 0;
    Index idle_block_ = -1;
};

inline float sum(const float* values, int first, int end) {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (int k = first; k < end; ++k) total += values[k];
    return total;
}

void raise_to(float* values, const float* least, int count);

template <typename T, typename Test>
void erase_if(std::vector<T>& items, Test test) {
    items.erase(std::remove_if(items.begin(), items.end(), test), items.end());
}

inline float quantile(Spectrum values, double share) {
    const auto at = values.begin() + std::size_t(share * (values.size() - 1) + 0.5);
    std::nth_element(values.begin(), at, values.end());
    return *at;
}

}  // namespace gr::rfprint
