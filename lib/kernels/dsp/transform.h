#pragma once

#include <complex>
#include <memory>

struct fftwf_plan_s;

namespace gr::rfprint {

// Forward FFTs of `count` consecutive frames, with their buffers. The input starts as zeros.
// Plans are kept for the life of the process, so all transforms of one shape round alike.
class Transform {
public:
    // An estimated plan costs no start-up time, and is the same in every run. A measured one is
    // faster, and takes up to a second to find.
    enum class Plan { estimated, measured };

    explicit Transform(int size, int count = 1, Plan kind = Plan::estimated);
    int size() const { return size_; }
    std::complex<float>* in() { return in_.get(); }
    const std::complex<float>* run();

    // This thread's transform of the least power of two that holds `length` points.
    static Transform& holding(int length);

private:
    using Buffer = std::unique_ptr<std::complex<float>[], void (*)(void*)>;
    int size_, runs_;
    Buffer in_, out_;
    fftwf_plan_s* plan_;
};

}  // namespace gr::rfprint
