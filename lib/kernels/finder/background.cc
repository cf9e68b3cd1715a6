#include "background.h"

namespace gr::rfprint {
namespace {

constexpr float dynamic_range = 1e-8f;  // Even without noise, there is a floor this far down.
constexpr float least_power = 1e-30f;

}  // namespace

void Background::reset(Index first_row, Index end_row) {
    float strongest = 0;
    for (Index row = first_row; row < end_row; row += 2)
        strongest = std::max(strongest, sum(gram_.power[row], 0, gram_.bins));
    faintest_ = std::max(least_power, strongest * dynamic_range);
    block_ = -1;
}

// The neighbours count too, since a steady signal may begin within a block.
void Background::move_to(Index block) {
    if (block == block_) return;
    block_ = block;
    const int bins = gram_.bins;
    power_.assign(bins, faintest_);
    weights_.resize(bins);
    silent_ = true;
    for (Index near = block - 1; near <= block + 1; ++near) {
        const float* steady = gram_.steady[std::clamp<Index>(near, 0, gram_.steady_count - 1)];
        raise_to(power_.data(), steady, bins);
        silent_ &= steady[bins / 4] == 0;
    }
    for (int k = 0; k < bins; ++k) weights_[k] = 1 / power_[k];
}

float Background::least_in(Band band) const {
    return *std::min_element(power_.begin() + band.first, power_.begin() + band.end);
}

}  // namespace gr::rfprint
