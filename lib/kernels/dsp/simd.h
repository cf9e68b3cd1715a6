// Portable vectors: one source becomes SSE2, AVX2, AVX-512 or NEON.
#pragma once

#include <cmath>
#include <cstring>
#include <new>
#include <vector>

// Marks a hot function. On x86-64 the loader picks the best clone for the CPU.
// A cloned function must not throw: GCC's dispatcher cannot pass exceptions on.
#if defined(__SANITIZE_THREAD__)  // The loader would pick before the sanitizer can run.
#define RFPRINT_HOT
#elif defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define RFPRINT_HAS_WIDE_CLONE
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

// Twice the lanes, for the few loops that are bound by their multiplications. Where the CPU has no
// such registers they would spill, so these loops are templates, and `has_wide()` chooses.
#ifdef RFPRINT_HAS_WIDE_CLONE
using wide = float __attribute__((vector_size(2 * sizeof(floats))));
RFPRINT_INLINE bool has_wide() { return __builtin_cpu_supports("x86-64-v4"); }
RFPRINT_INLINE floats fold(wide value) {
    return __builtin_shufflevector(value, value, 0, 1, 2, 3, 4, 5, 6, 7) +
           __builtin_shufflevector(value, value, 8, 9, 10, 11, 12, 13, 14, 15);
}
#else
using wide = floats;
constexpr bool has_wide() { return false; }
#endif
RFPRINT_INLINE floats fold(floats value) { return value; }

constexpr int most_lanes = 2 * lanes;
template <typename Vector>
constexpr int lanes_of = sizeof(Vector) / sizeof(float);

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

template <typename Vector = floats>
RFPRINT_INLINE Vector load(const float* from) {
    Vector value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

// For a value that is used twice. On x86-64 the compiler would rather read it again.
template <typename Vector = floats>
RFPRINT_INLINE Vector load_once(const float* from) {
#ifdef __x86_64__
    typedef Vector unaligned __attribute__((aligned(alignof(float)), may_alias));
    return *reinterpret_cast<const volatile unaligned*>(from);
#else
    return load<Vector>(from);
#endif
}

template <typename Vector>
RFPRINT_INLINE void store(float* to, Vector value) {
    std::memcpy(to, &value, sizeof value);
}

RFPRINT_INLINE void store_pairs(float* to, int most_pairs, floats value) {
    if (2 * most_pairs >= lanes)
        store(to, value);
    else
        std::memcpy(to, &value, 2 * most_pairs * sizeof(float));
}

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

RFPRINT_INLINE floats add_halves(floats a, floats b) {
    return RFPRINT_SHUFFLE(a, b, 0, 1, 2, 3, 8, 9, 10, 11) +
           RFPRINT_SHUFFLE(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
}

// Lane i of the result is the sum of rows[i]: eight sums for the price of about two.
RFPRINT_INLINE floats sum_each(const floats* rows) {
    const floats a =
        add_neighbours(add_neighbours(rows[0], rows[1]), add_neighbours(rows[2], rows[3]));
    const floats b =
        add_neighbours(add_neighbours(rows[4], rows[5]), add_neighbours(rows[6], rows[7]));
    return add_halves(a, b);
}

// Of pairs that are each a real and an imaginary part.
RFPRINT_INLINE floats complex_product(floats a, floats b) {
    const floats crossed = RFPRINT_SHUFFLE(a, -a, 9, 0, 11, 2, 13, 4, 15, 6);
    return a * RFPRINT_SHUFFLE(b, b, 0, 0, 2, 2, 4, 4, 6, 6) +
           crossed * RFPRINT_SHUFFLE(b, b, 1, 1, 3, 3, 5, 5, 7, 7);
}

RFPRINT_INLINE floats pairs_of(float real, float imaginary) {
    const floats first{real, imaginary};
    return RFPRINT_SHUFFLE(first, first, 0, 1, 0, 1, 0, 1, 0, 1);
}

RFPRINT_INLINE void transpose(floats (&rows)[lanes]) {
    floats a[lanes], b[lanes];
#pragma GCC unroll 4
    for (int i = 0; i < lanes; i += 2) {
        a[i] = RFPRINT_SHUFFLE(rows[i], rows[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
        a[i + 1] = RFPRINT_SHUFFLE(rows[i], rows[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
#pragma GCC unroll 4
    for (int i = 0; i < lanes; i += 2) {
        const int from = i / 4 * 4 + i % 4 / 2;
        b[i] = RFPRINT_SHUFFLE(a[from], a[from + 2], 0, 1, 8, 9, 4, 5, 12, 13);
        b[i + 1] = RFPRINT_SHUFFLE(a[from], a[from + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
#pragma GCC unroll 4
    for (int i = 0; i < lanes / 2; ++i) {
        rows[i] = RFPRINT_SHUFFLE(b[i], b[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        rows[i + 4] = RFPRINT_SHUFFLE(b[i], b[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    }
}

}  // namespace gr::rfprint::simd
