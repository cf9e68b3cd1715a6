// For each row and bin of the spectrogram, the power that known bursts may account for.
#pragma once

#include "ring.h"

namespace gr::rfprint {

// Rows that are alike share one spectrum, so a burst costs the same memory however long it is.
class Explained {
public:
    Explained(Index kept_rows, int bins);

    const float* operator[](Index row) const {
        const auto& own = rows_[row & mask_];
        return own ? own->data() : nothing_.data();
    }

    void clear(Index row) { rows_[row & mask_].reset(); }
    void raise(Index first_row, Index end_row, const Spectrum& least);
    float* writable(Index row);

private:
    Index mask_;
    Spectrum nothing_;
    std::vector<std::shared_ptr<Spectrum>> rows_;
};

void raise_to(float* values, const float* least, int count);

}  // namespace gr::rfprint
