#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>
#include <gnuradio/rfprint/restarts.h>

namespace gr::rfprint {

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

}  // namespace gr::rfprint
