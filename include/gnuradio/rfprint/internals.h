#pragma once

#include <gnuradio/block.h>

#include <memory>

// Everything that leans on GNU Radio's internals, each with the behaviour of 3.10 that it works
// around. Check these first when a new GNU Radio breaks something. Python reaches them through
// blocks/runtime/internals.py.
namespace gr::rfprint::internals {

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

// The scheduler rests a source that gave nothing for 250 ms. Ours do their own waiting.
void never_rest(gr::block& source);

// stop() is also called for lock(), so it cannot tell a block that it, or another, has ended.
bool has_ended(const gr::block& block);

// A block that was disconnected stays in the graph for as long as it has had message links.
bool has_input(const gr::block& block);

// A block is not told that a call is its last. Returns how many items are left once the input
// has ended, or -1 while more may come.
int last_items(const gr::block& block);

// stop() and lock() interrupt a block's thread, which only Boost's own waits notice. True on that
// thread once either is waiting for it.
bool asked_to_stop();

// A flowgraph tells nobody when it lets go of a block. Returns the number of its owners.
long references(gr::basic_block& block);

// A message queue has no limit, and a sender knows its subscribers only by name. Returns the
// longest queue among a port's subscribers, or -1 where it has none.
long backlog(gr::basic_block& block, const pmt::pmt_t& port);

}  // namespace gr::rfprint::internals
