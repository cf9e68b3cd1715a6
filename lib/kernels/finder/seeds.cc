#include "seeds.h"

#include "../dsp/simd.h"

namespace gr::rfprint {
namespace {

// Noise averaged over a patch of three rows and five bins passes this about once in 1e10 tries.
constexpr float seed_rise = 3.7f;
constexpr int bin_reach = 2, patch_cells = 3 * (2 * bin_reach + 1);
constexpr int tile_rows = 4, tile_bins = 8;  // Each tile gives at most one seed.

RFPRINT_HOT void weigh_rows(const float* a, const float* b, const float* c, const float* weight,
                            int bins, float* __restrict out) {
    for (int k = 0; k < bins; ++k) out[k] = (a[k] + b[k] + c[k]) * weight[k];
}

RFPRINT_HOT int count_seeds(const float* rises, int bins) {
    int above = 0;
    for (int k = 0; k < bins; ++k) above += rises[k] > seed_rise;
    return above;
}

RFPRINT_HOT void keep_highest_rise(const float* padded, int bins, int row, float* __restrict best,
                                   float* __restrict best_row) {
    for (int k = 0; k < bins; ++k) {
        const float rise =
            (padded[k] + padded[k + 1] + padded[k + 2] + padded[k + 3] + padded[k + 4]) *
            (1.0f / patch_cells);
        best_row[k] = rise > best[k] ? row : best_row[k];
        best[k] = rise > best[k] ? rise : best[k];
    }
}

}  // namespace

std::vector<Seed> find_seeds(const Spectrogram& gram, Background& background, Index first_row,
                             Index end_row) {
    const int bins = gram.bins;
    std::vector<Seed> seeds;
    constexpr int margin = simd::cache_line / sizeof(float);  // Zeros around each weighed row.
    simd::AlignedFloats scratch(2 * bins + margin + tile_rows * (bins + margin), 0);
    float *best = scratch.data(), *best_row = best + bins;
    const auto weighed = [&](int row) { return best_row + bins + margin + row * (bins + margin); };
    for (Index tile = first_row; tile < end_row; tile += tile_rows) {
        std::fill_n(best, bins, 0.0f);
        // In two passes, since reading across what was only just written stalls a processor.
        const int rows = std::min<Index>(end_row - tile, tile_rows);
        for (Index row = tile; row < tile + rows; ++row) {
            background.move_to(row / gram.block_rows);
            weigh_rows(gram.power[std::max<Index>(0, row - 1)], gram.power[row],
                       gram.power[std::min(gram.row_count - 1, row + 1)], background.weights(),
                       bins, weighed(row - tile));
        }
        for (int row = 0; row < rows; ++row)
            keep_highest_rise(weighed(row) - bin_reach, bins, row, best, best_row);
        const int above = count_seeds(best, bins);
        for (int group = 0; above && group < bins; group += tile_bins) {
            const int bin = std::max_element(best + group, best + group + tile_bins) - best;
            if (best[bin] > seed_rise)
                seeds.push_back({tile + Index(best_row[bin]), bin, best[bin]});
        }
    }
    std::sort(seeds.begin(), seeds.end(), [](const Seed& a, const Seed& b) {
        return a.rise != b.rise ? a.rise > b.rise
                                : std::pair(a.row, a.bin) < std::pair(b.row, b.bin);
    });
    return seeds;
}

bool still_stands(const Spectrogram& gram, const Background& background, const Seed& seed) {
    const Band patch = Band::around(seed.bin, bin_reach, gram.bins);
    float rise = 0;
    for (Index near = seed.row - 1; near <= seed.row + 1; ++near) {
        const Index row = std::clamp<Index>(near, 0, gram.row_count - 1);
        const float *power = gram.power[row], *explained = gram.explained[row];
        for (int k = patch.first; k < patch.end; ++k)
            rise += power[k] / (background[k] + explained[k]);
    }
    return rise > patch_cells * seed_rise;
}

}  // namespace gr::rfprint
