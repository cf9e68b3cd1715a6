#pragma once

#include <gnuradio/block.h>

#include <memory>

namespace gr::rfprint {

// GNU Radio calls stop() and start(), empties the buffers and zeroes the item counts both for a
// new run and for lock() and unlock(). This tells the two apart.
class Restarts {
public:
    // From the block's start(). True for a new run, false after unlock().
    bool start(const gr::block& block);

private:
    std::weak_ptr<gr::block_detail> run_;  // A new run makes a new one, and unlock() does not.
};

// From a block's stop(). GNU Radio keeps the size that it granted as a maximum, which in the next
// run would cancel the block's minimum and leave a default buffer.
void keep_large_output(gr::block& block);

}  // namespace gr::rfprint
