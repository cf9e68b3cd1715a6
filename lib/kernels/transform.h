#pragma once

#include <complex>
#include <memory>

struct fftwf_plan_s;

namespace gr::rfprint {

// Forward FFTs of `count` consecutive frames, with their buffers. Plans are estimated, not
// measured: they cost no start-up time, and round alike in every run.
class Transform {
public:
    explicit Transform(int size, int count = 1);
    int size() const { return size_; }
    std::complex<float>* in() { return in_.get(); }
    const std::complex<float>* run();

    // This thread's transform of the least power of two that holds `length` points.
    static Transform& holding(int length);

private:
    using Buffer = std::unique_ptr<std::complex<float>[], void (*)(void*)>;
    int size_;
    Buffer in_, out_;
    fftwf_plan_s* plan_;
};

}  // namespace gr::rfprint
