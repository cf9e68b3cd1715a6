#pragma once

#include <gnuradio/block.h>

#include <vector>

namespace gr::rfprint {

// Complex stream in; one vector of band energies out for each whole frame.
class fast_filter_bank : virtual public gr::block {
public:
    using sptr = std::shared_ptr<fast_filter_bank>;

    // Each row of `weights` is a filter, whose columns run from -rate/2 upwards.
    static sptr make(const std::vector<std::vector<float>>& weights, int frame_length, int hop,
                     float alpha);

    virtual void set_alpha(float alpha) = 0;
};

}  // namespace gr::rfprint
