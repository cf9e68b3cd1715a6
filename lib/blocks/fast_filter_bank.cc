#include <gnuradio/io_signature.h>
#include <gnuradio/rfprint/fast_filter_bank.h>
#include <gnuradio/rfprint/internals.h>
#include <gnuradio/rfprint/kernels/filter_bank.h>

#include <algorithm>
#include <stdexcept>

namespace gr::rfprint {
namespace {

class fast_filter_bank_impl : public fast_filter_bank {
public:
    explicit fast_filter_bank_impl(FilterBank bank)
        : gr::block("fast_filter_bank", io_signature::make(1, 1, sizeof(gr_complex)),
                    io_signature::make(1, 1, bank.filters() * sizeof(float))),
          bank_(std::move(bank)) {
        set_relative_rate(1, bank_.hop());
        // The scheduler sizes the buffer before a block from its history and output multiple.
        // Neither suits us (one prepends zeros, the other loses the tail), so ask only while
        // buffers are being allocated; start() withdraws the request.
        request_large_input_buffer();
        set_min_output_buffer(0, 2 * frames_per_call());
    }

    void set_alpha(float alpha) override {
        const gr::thread::scoped_lock lock(d_setlock);
        bank_.set_alpha(alpha);
    }

    bool start() override {
        set_output_multiple(1);
        previous_ = 0, skip_ = 0;
        return true;
    }

    bool stop() override {
        internals::keep_large_output(*this);
        request_large_input_buffer();
        return true;
    }

    void forecast(int, gr_vector_int& required) override {
        required[0] = skip_ ? 1 : bank_.frame_length();
    }

    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override {
        const gr::thread::scoped_lock lock(d_setlock);
        const auto* in = static_cast<const gr_complex*>(inputs[0]);
        int frames = 0;
        if (!skip_) {
            frames = std::min<std::size_t>(
                {std::size_t(room), std::size_t(frames_per_call()), bank_.frames_in(available[0])});
            bank_.process(in, frames, previous_, static_cast<float*>(outputs[0]));
            skip_ = std::int64_t(frames) * bank_.hop();
        }
        // A hop longer than the frame may reach past what has arrived.
        const int used = std::min<std::int64_t>(skip_, available[0]);
        if (used) previous_ = in[used - 1];
        skip_ -= used;
        consume_each(used);
        return frames;
    }

private:
    int frames_per_call() const {
        return std::max(1, std::min(std::max(1 << 16, 2 * bank_.frame_length()) / bank_.hop(),
                                    (1 << 22) / bank_.filters()));
    }

    void request_large_input_buffer() { set_output_multiple(frames_per_call()); }

    FilterBank bank_;
    gr_complex previous_ = 0;
    std::int64_t skip_ = 0;
};

}  // namespace

fast_filter_bank::sptr fast_filter_bank::make(const std::vector<std::vector<float>>& weights,
                                              int frame_length, int hop, float alpha) {
    const std::size_t fft_size = weights.empty() ? 0 : weights[0].size();
    std::vector<float> flat;
    for (const auto& row : weights) {
        if (row.size() != fft_size)
            throw std::invalid_argument("every row of weights must have the same length");
        flat.insert(flat.end(), row.begin(), row.end());
    }
    return gnuradio::make_block_sptr<fast_filter_bank_impl>(
        FilterBank(flat.data(), weights.size(), fft_size, frame_length, hop, alpha));
}

}  // namespace gr::rfprint
