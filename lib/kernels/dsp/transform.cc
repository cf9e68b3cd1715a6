#include "transform.h"

#include <fftw3.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

namespace gr::rfprint {
namespace {

// From this size, FFTW's estimated plan for several is slower than its plan for one, repeated.
constexpr int least_taken_singly = 128;

std::complex<float>* allocate(int count) {
    void* memory = fftwf_alloc_complex(count);
    if (!memory) throw std::bad_alloc();
    return static_cast<std::complex<float>*>(memory);
}

fftwf_complex* raw(std::complex<float>* values) { return reinterpret_cast<fftwf_complex*>(values); }

}  // namespace

Transform::Transform(int size, int count, Plan kind)
    : size_(size),
      runs_(size % least_taken_singly ? 1 : count),
      in_(allocate(size * count), fftwf_free),
      out_(allocate(size * count), fftwf_free) {
    static std::mutex mutex;
    static std::map<std::tuple<int, int, Plan>, fftwf_plan> plans;
    const std::lock_guard lock(mutex);
    fftwf_plan& plan = plans[{size, count / runs_, kind}];
    if (!plan) {
        fftwf_make_planner_thread_safe();  // GNU Radio's own FFT blocks plan too.
        fftwf_set_timelimit(1);
        plan = fftwf_plan_many_dft(1, &size, count / runs_, raw(in_.get()), nullptr, 1, size,
                                   raw(out_.get()), nullptr, 1, size, FFTW_FORWARD,
                                   kind == Plan::measured ? FFTW_MEASURE : FFTW_ESTIMATE);
        fftwf_set_timelimit(FFTW_NO_TIMELIMIT);
    }
    plan_ = plan;
    std::fill_n(in_.get(), size * count, 0);
}

const std::complex<float>* Transform::run() {
    for (int run = 0; run < runs_; ++run)
        fftwf_execute_dft(plan_, raw(in_.get() + run * size_), raw(out_.get() + run * size_));
    return out_.get();
}

Transform& Transform::holding(int length) {
    thread_local std::map<int, Transform> transforms;
    int size = 1;
    while (size < length) size *= 2;
    return transforms.try_emplace(size, size).first->second;
}

}  // namespace gr::rfprint
