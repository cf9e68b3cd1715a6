#pragma once

#include <gnuradio/block.h>

#include <cmath>
#include <cstdint>
#include <memory>

namespace gr::rfprint {

struct Batch {
    std::unique_ptr<float[]> components;  // I, Q, I, Q...
    std::int64_t start = 0;               // Position of the first sample in the input stream.
    int count = 0;
    int invalid = 0;  // NaN and infinite samples, which were set to zero.
    // The latest rx_rate, rx_freq and rx_time tags, the last advanced to `start`. NaN until seen.
    double rate = NAN, frequency = NAN, time = NAN;
    bool after_unlock = false;  // An unknown number of samples was lost just before it.
    // The latest that the first sample can have been taken, in seconds of the steady clock.
    double sampled_by = INFINITY;
};

// The front of every block that does its work in Python: a sink that gathers a stream into large
// batches, starts a new one at each retune or gap, and queues them for a consumer block.
//
// An rx_time tag that only wanders is passed over, unless its source is "rfprint". A source_sample
// tag on the first sample gives the position to count from.
//
// The queue is its own because, in GNU Radio 3.10.5, a block cannot start work while its
// neighbour on a stream buffer is working; a slow reader would stall the host however large the
// buffer. When `live`, a full queue drops and counts samples. Otherwise it waits.
class batcher : virtual public gr::block {
public:
    using sptr = std::shared_ptr<batcher>;

    static sptr make(int batch_size, int queued_batches, double sample_rate, bool live);

    // When this block ends, the batcher does too.
    virtual void set_consumer(const gr::basic_block_sptr& consumer) = 0;

    // The next batch. After `seconds` without a full one, whatever there is, or null.
    virtual std::unique_ptr<Batch> take(double seconds) = 0;

    // True once the input has ended and every batch was taken.
    virtual bool exhausted() const = 0;

    virtual std::int64_t dropped_samples() const = 0;
};

}  // namespace gr::rfprint
