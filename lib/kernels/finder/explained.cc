#include "explained.h"

namespace gr::rfprint {

RFPRINT_HOT void raise_to(float* __restrict values, const float* __restrict least, int count) {
    for (int k = 0; k < count; ++k) values[k] = values[k] > least[k] ? values[k] : least[k];
}

Explained::Explained(Index kept_rows, int bins)
    : mask_(power_of_two_from(kept_rows) - 1), nothing_(bins), rows_(mask_ + 1) {}

void Explained::raise(Index first_row, Index end_row, const Spectrum& least) {
    for (Index row = first_row; row < end_row;) {
        const Index first = row++;
        const Spectrum* before = rows_[first & mask_].get();
        while (row < end_row && rows_[row & mask_].get() == before) ++row;
        raise_to(writable(first), least.data(), least.size());
        for (Index alike = first + 1; alike < row; ++alike)
            rows_[alike & mask_] = rows_[first & mask_];
    }
}

float* Explained::writable(Index row) {
    auto& own = rows_[row & mask_];
    if (own.use_count() != 1) own = std::make_shared<Spectrum>(own ? *own : nothing_);
    return own->data();
}

}  // namespace gr::rfprint
