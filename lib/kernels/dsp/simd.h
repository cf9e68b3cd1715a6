// Portable vectors: one source becomes SSE2, AVX2, AVX-512 or NEON.
#pragma once

#include <cmath>
#include <cstring>
#include <new>
#include <vector>

// Marks a hot function. On x86-64 the loader picks the best clone for the CPU.
// A cloned function must not throw: GCC's dispatcher cannot pass exceptions on.
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define RFPRINT_HOT __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#elif defined(__x86_64__) && !defined(__clang__)  // Its clones cannot pass vectors to helpers.
#define RFPRINT_HOT __attribute__((target_clones("avx2", "default")))
#else
#define RFPRINT_HOT
#endif

// Helpers must be inlined to be compiled for the clone that calls them.
#define RFPRINT_INLINE inline __attribute__((always_inline))

namespace gr::rfprint::simd {

constexpr int lanes = 8;
using floats = float __attribute__((vector_size(lanes * sizeof(float))));
using indices = int __attribute__((vector_size(lanes * sizeof(int))));

constexpr int round_up(int count, int multiple = lanes) {
    return (count + multiple - 1) / multiple * multiple;
}

// A vector that straddles two cache lines costs two loads.
constexpr std::size_t cache_line = 64;

template <typename T>
struct LineAllocator {
    using value_type = T;
    LineAllocator() = default;
    template <typename Other>
    LineAllocator(LineAllocator<Other>) {}
    T* allocate(std::size_t count) {
        return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t(cache_line)));
    }
    void deallocate(T* values, std::size_t) {
        ::operator delete(values, std::align_val_t(cache_line));
    }
    bool operator==(LineAllocator) const { return true; }
    bool operator!=(LineAllocator) const { return false; }
};
using AlignedFloats = std::vector<float, LineAllocator<float>>;

RFPRINT_INLINE floats load(const float* from) {
    floats value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

// For a value that is used twice. On x86-64 the compiler would rather read it again.
RFPRINT_INLINE floats load_once(const float* from) {
#ifdef __x86_64__
    typedef floats unaligned __attribute__((aligned(alignof(float)), may_alias));
    return *reinterpret_cast<const volatile unaligned*>(from);
#else
    return load(from);
#endif
}

RFPRINT_INLINE void store(float* to, floats value) { std::memcpy(to, &value, sizeof value); }

RFPRINT_INLINE floats sqrt(floats value) {
    float roots[lanes];
    store(roots, value);
#pragma omp simd
    for (int i = 0; i < lanes; ++i) roots[i] = std::sqrt(roots[i]);
    return load(roots);
}

#ifdef __clang__
#define RFPRINT_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define RFPRINT_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, simd::indices{__VA_ARGS__})
#endif

RFPRINT_INLINE float largest(floats value) {
    floats other = RFPRINT_SHUFFLE(value, value, 4, 5, 6, 7, 0, 1, 2, 3);
    value = other > value ? other : value;
    other = RFPRINT_SHUFFLE(value, value, 2, 3, 0, 1, 6, 7, 4, 5);
    value = other > value ? other : value;
    return value[1] > value[0] ? value[1] : value[0];
}

RFPRINT_INLINE floats add_neighbours(floats a, floats b) {
    return RFPRINT_SHUFFLE(a, b, 0, 2, 8, 10, 4, 6, 12, 14) +
           RFPRINT_SHUFFLE(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
}

// Lane i of the result is the sum of rows[i]: eight sums for the price of about two.
RFPRINT_INLINE floats sum_each(const floats* rows) {
    const floats a =
        add_neighbours(add_neighbours(rows[0], rows[1]), add_neighbours(rows[2], rows[3]));
    const floats b =
        add_neighbours(add_neighbours(rows[4], rows[5]), add_neighbours(rows[6], rows[7]));
    return RFPRINT_SHUFFLE(a, b, 0, 1, 2, 3, 8, 9, 10, 11) +
           RFPRINT_SHUFFLE(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
}

}  // namespace gr::rfprint::simd
