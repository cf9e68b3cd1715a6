#include <gnuradio/io_signature.h>
#include <gnuradio/rfprint/batcher.h>
#include <gnuradio/rfprint/internals.h>
#include <gnuradio/rfprint/kernels/samples.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "tag_jitter.h"

namespace gr::rfprint {
namespace {

bool is_scalar(const pmt::pmt_t& value) {
    return pmt::is_real(value) || pmt::is_integer(value) || pmt::is_uint64(value);
}

double scalar(const pmt::pmt_t& value) {
    return pmt::is_uint64(value) ? pmt::to_uint64(value) : pmt::to_double(value);
}

double steady_seconds() {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double>(now).count();
}

class batcher_impl : public batcher {
public:
    batcher_impl(int batch_size, int queued_batches, double sample_rate, bool live)
        : gr::block("batcher", io_signature::make(1, 1, sizeof(gr_complex)),
                    io_signature::make(0, 0, 0)),
          batch_size_(batch_size),
          queued_batches_(queued_batches),
          live_(live),
          stated_rate_(sample_rate) {}

    void set_consumer(const gr::basic_block_sptr& consumer) override {
        consumer_ = std::dynamic_pointer_cast<gr::block>(consumer);
        if (const auto block = consumer_.lock())
            internals::never_rest(*block);  // It waits in take().
    }

    std::unique_ptr<Batch> take(double seconds) override {
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, std::chrono::duration<double>(seconds),
                          [this] { return !queue_.empty() || ended(); });
        if (queue_.empty()) return std::move(filling_);
        auto batch = std::move(queue_.front());
        queue_.pop_front();
        changed_.notify_all();
        return batch;
    }

    bool exhausted() const override {
        const std::lock_guard lock(mutex_);
        return ended() && queue_.empty() && !filling_;
    }

    std::int64_t dropped_samples() const override {
        const std::lock_guard lock(mutex_);
        return dropped_;
    }

    bool start() override {
        const std::lock_guard lock(mutex_);
        unlocked_ = !restarts_.start(*this);
        if (unlocked_) {
            close_batch();
        } else {
            position_ = 0;
            queue_.clear();
            filling_.reset();
            rate_ = frequency_ = time_ = NAN;
            jitter_ = {};
        }
        return true;
    }

    bool stop() override {
        const std::lock_guard lock(mutex_);
        changed_.notify_all();
        return true;
    }

    void forecast(int, gr_vector_int& required) override { required[0] = 1; }

    int general_work(int, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star&) override {
        if (const auto consumer = consumer_.lock(); consumer && internals::has_ended(*consumer))
            return WORK_DONE;
        std::unique_lock lock(mutex_);
        const auto has_room = [this] { return queue_.size() < queued_batches_; };
        // A short wait, so that the scheduler can stop us.
        if (!live_ && !changed_.wait_for(lock, std::chrono::milliseconds(20), has_room)) return 0;

        if (position_ == 0) position_ = first_position();
        const std::int64_t position = position_;
        const auto* in = static_cast<const float*>(inputs[0]);
        const int count = follow_tags(position, available[0]);
        stream_began_by_ = steady_seconds() - (position + available[0]) / rate();
        int used = 0;
        // Under overload, a few long gaps cut fewer bursts than a gap after every batch.
        shedding_ = shedding_ && 2 * queue_.size() > queued_batches_;
        while (used < count && has_room() && !shedding_)
            used += append(position + used, in + 2 * used, count - used);
        if (live_ && used < count) {
            close_batch();
            shedding_ = true;
            dropped_ += count - used;
            used = count;
        }
        consume_each(used);
        position_ += used;
        return 0;
    }

private:
    bool ended() const { return !internals::has_input(*this) || internals::has_ended(*this); }

    double rate() const { return std::isnan(rate_) ? stated_rate_ : rate_; }

    double time_at(std::int64_t position) const {
        return time_ + (position - time_position_) / rate();
    }

    int append(std::int64_t position, const float* in, int count) {
        if (!filling_)
            filling_.reset(new Batch{std::unique_ptr<float[]>(new float[2 * batch_size_]), position,
                                     0, 0, rate_, frequency_, time_at(position),
                                     std::exchange(unlocked_, false)});
        count = std::min(count, batch_size_ - filling_->count);
        float* to = &filling_->components[2 * filling_->count];
        std::copy_n(in, 2 * count, to);
        filling_->invalid += zero_unusable(to, count);
        filling_->count += count;
        filling_->sampled_by =
            std::min(filling_->sampled_by, stream_began_by_ + filling_->start / rate());
        if (filling_->count == batch_size_) close_batch();
        return count;
    }

    void close_batch() {
        if (!filling_) return;
        queue_.push_back(std::move(filling_));
        changed_.notify_all();
    }

    std::int64_t first_position() {
        get_tags_in_range(tags_, 0, nitems_read(0), nitems_read(0) + 1, position_key_);
        return tags_.empty() || !pmt::is_uint64(tags_[0].value) ? 0
                                                                : pmt::to_uint64(tags_[0].value);
    }

    // Applies the tags at `position`. Returns how many samples come before the next ones.
    int follow_tags(std::int64_t position, int count) {
        get_tags_in_range(tags_, 0, nitems_read(0), nitems_read(0) + count);
        for (tag_t& tag : tags_) {
            tag.offset += position - nitems_read(0);
            if (tag.key != rate_key_ && tag.key != frequency_key_ && tag.key != time_key_) continue;
            if (std::int64_t(tag.offset) == position)
                apply(tag);
            else
                count = std::min<std::int64_t>(count, tag.offset - position);
        }
        return count;
    }

    // A tag that changes nothing must not end the batch: some sources send thousands a second.
    void apply(const tag_t& tag) {
        const pmt::pmt_t& value = tag.value;
        if (tag.key == frequency_key_ && is_scalar(value) && scalar(value) != frequency_) {
            close_batch();
            frequency_ = scalar(value);
        } else if (tag.key == rate_key_ && is_scalar(value) && scalar(value) > 0 &&
                   scalar(value) != rate_) {
            set_time(time_at(tag.offset), tag.offset);
            rate_ = scalar(value);
        } else if (tag.key == time_key_ && pmt::is_tuple(value) && pmt::length(value) == 2 &&
                   is_scalar(pmt::tuple_ref(value, 0)) && is_scalar(pmt::tuple_ref(value, 1))) {
            const double time = scalar(pmt::tuple_ref(value, 0)) + scalar(pmt::tuple_ref(value, 1));
            if (tag.srcid == our_source_ || jitter_.is_gap(time - time_at(tag.offset)))
                set_time(time, tag.offset);
        }
    }

    void set_time(double time, std::int64_t position) {
        close_batch();
        time_ = time;
        time_position_ = position;
    }

    const int batch_size_;
    const std::size_t queued_batches_;
    const bool live_;
    const double stated_rate_;
    const pmt::pmt_t rate_key_ = pmt::intern("rx_rate"), frequency_key_ = pmt::intern("rx_freq"),
                     time_key_ = pmt::intern("rx_time"),
                     position_key_ = pmt::intern("source_sample"),
                     our_source_ = pmt::intern("rfprint");
    std::weak_ptr<gr::block> consumer_;
    internals::Restarts restarts_;
    bool unlocked_ = false;
    std::int64_t position_ = 0;  // Unlike nitems_read(), it survives unlock().
    std::vector<tag_t> tags_;
    double rate_ = NAN, frequency_ = NAN, time_ = NAN;
    std::int64_t time_position_ = 0;
    TagJitter jitter_;
    double stream_began_by_ = 0;  // On the steady clock, had no sample been lost.

    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::unique_ptr<Batch>> queue_;
    std::unique_ptr<Batch> filling_;
    std::int64_t dropped_ = 0;
    bool shedding_ = false;
};

}  // namespace

batcher::sptr batcher::make(int batch_size, int queued_batches, double sample_rate, bool live) {
    if (batch_size < 1 || batch_size > (1 << 24))
        throw std::invalid_argument("batch_size must lie between 1 and 16,777,216");
    if (queued_batches < 1) throw std::invalid_argument("queued_batches must be at least 1");
    return gnuradio::make_block_sptr<batcher_impl>(batch_size, queued_batches, sample_rate, live);
}

}  // namespace gr::rfprint
