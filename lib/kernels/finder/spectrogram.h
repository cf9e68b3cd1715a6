// The recent past of a stream: its samples, its spectrogram, and what is steady in it.
#pragma once

#include <algorithm>

#include "dc_offset.h"
#include "explained.h"
#include "row_spectra.h"
#include "sample_history.h"

namespace gr::rfprint {

constexpr int window_bins = 2;  // The spectrogram's window spreads everything this far.

struct Blocks {
    Index first, end;
    Index count() const { return end - first; }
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
    Explained explained;
    Ring<float> blocks;  // By block: the mean of its rows.
    Ring<float> totals;  // By block: its power, or that of the gaps that stand in for it.
    Ring<float> steady;  // By block: the part that lasts, noise included.
    Index row_count = 0, block_count = 0, steady_count = 0;
    bool finished = false;
    bool closely_cut = false;  // It is one burst, with a little silence at its ends.

    double bin_width() const { return rate / bins; }
    int bins_in(double hertz) const { return int(hertz / bin_width() + 0.5); }
    double frequency_of(double bin) const { return (bin - bins / 2) * bin_width(); }
    Index sample_of(double row) const;
    Index block_size() const { return block_rows * bins; }
    Index block_start(Index block) const;
    Index samples_until_steady(Index count) const;  // Until `steady_count` is this.
    Index quietest(Blocks among) const;
    Spectrum highest_steady(Blocks among) const;
    Complex dc_taken_at(Index sample) const;  // From the rows, which could not wait.
    Complex dc_at(Index sample) const {       // With hindsight.
        return dc_taken_at(sample + DcOffset::delay * block_size());
    }

    void append(const Complex* more, Index count, bool lent);
    void finish();

private:
    Index whole_rows() const { return std::max<Index>(0, samples.size() - bins / 2) / bins; }
    void add_rows(int count);
    void transform_rows();
    void learn_dc(int rows);
    void remove_dc(Index row);
    void add_block(int rows);
    Spectrum quiet_margins() const;
    void gather_gaps(int rows);
    void add_steady(const float* eroded, int window_blocks);
    const Spectrum& idle_floor(Index block);

    RowSpectra spectra_;
    Index transformed_ = 0;  // Rows. Those past `row_count` still have their DC.
    Ring<RowSpectra::Middle> middles_;
    std::vector<Complex> recent_;
    DcOffset dc_;
    Complex dc_bins_[RowSpectra::middle_bins] =
        {};  // What a unit offset gives in the middle bins of a frame.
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
