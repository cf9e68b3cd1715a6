#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <vector>

namespace gr::rfprint {

// Samples that follow each other in a stream, but need not in memory. It does not own them.
class SampleParts {
public:
    using Complex = std::complex<float>;

    SampleParts() = default;
    SampleParts(const Complex* samples, std::int64_t count) { append(samples, count); }

    void append(const Complex* samples, std::int64_t count) {
        parts_.push_back({samples, size_, size_ + count});
        size_ += count;
    }
    std::int64_t size() const { return size_; }

    // `count` samples from `begin`, where they lie if that is in one part. Any others are joined in
    // `scratch`, with `outside` before the first sample and after the last.
    const Complex* span(std::int64_t begin, std::int64_t count, Complex outside,
                        std::vector<Complex>& scratch) const {
        const std::int64_t end = begin + count;
        for (const Part& part : parts_)
            if (part.begin <= begin && end <= part.end) return part.samples + (begin - part.begin);
        scratch.assign(count, outside);
        for (const Part& part : parts_) {
            const std::int64_t from = std::max(begin, part.begin), to = std::min(end, part.end);
            if (from < to)
                std::copy_n(part.samples + (from - part.begin), to - from, &scratch[from - begin]);
        }
        return scratch.data();
    }

private:
    struct Part {
        const Complex* samples;
        std::int64_t begin, end;
    };
    std::vector<Part> parts_;
    std::int64_t size_ = 0;
};

}  // namespace gr::rfprint
