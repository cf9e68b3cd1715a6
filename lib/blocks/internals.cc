#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/rfprint/internals.h>

// After the others: on its own, it includes a header that already needs it.
#include <gnuradio/block_registry.h>

#include <algorithm>
#include <boost/thread/thread.hpp>

namespace gr::rfprint::internals {

bool Restarts::start(const gr::block& block) {
    const bool is_new = run_.lock() != block.detail();
    run_ = block.detail();
    return is_new;
}

void keep_large_output(gr::block& block) {
    if (!block.detail() || !block.detail()->noutputs()) return;
    const long least = block.min_output_buffer(0);
    if (least > 0 && block.detail()->output(0)->bufsize() >= least)
        block.set_max_output_buffer(0, -1);
}

void never_rest(gr::block& source) { source.set_blkd_input_timer_value(0); }

bool has_ended(const gr::block& block) { return block.detail() && block.detail()->done(); }

bool has_input(const gr::block& block) { return block.detail() && block.detail()->input(0); }

int last_items(const gr::block& block) {
    const auto reader = block.detail()->input(0);
    const gr::thread::scoped_lock lock(*reader->mutex());
    return reader->done() ? reader->items_available() : -1;
}

bool asked_to_stop() { return boost::this_thread::interruption_requested(); }

long references(gr::basic_block& block) {
    return block.shared_from_this().use_count() - 1;  // Not counting this call's own.
}

long backlog(gr::basic_block& block, const pmt::pmt_t& port) {
    long longest = -1;
    for (auto rest = block.message_subscribers(port); pmt::is_pair(rest); rest = pmt::cdr(rest)) {
        const auto target = pmt::car(rest);
        const auto subscriber = global_block_registry.block_lookup(pmt::car(target));
        longest = std::max<long>(longest, subscriber->nmsgs(pmt::cdr(target)));
    }
    return longest;
}

}  // namespace gr::rfprint::internals
