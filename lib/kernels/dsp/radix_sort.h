#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

namespace gr::rfprint {

// Sorts by the float `value_of(item)`, and keeps the order of equals. It has no branches to
// mispredict, so from about a hundred items it is faster than a comparison sort.
template <typename Item, typename Value>
void radix_sort(std::vector<Item>& items, std::vector<Item>& spare, Value value_of) {
    constexpr int digits = 4, radix = 256;
    const auto digit_of = [&](const Item& item, int digit) {
        const float value = value_of(item);
        std::uint32_t bits;
        std::memcpy(&bits, &value, sizeof bits);
        return (bits ^ (-(bits >> 31) | 0x80000000)) >> 8 * digit & (radix - 1);
    };
    int starts[digits][radix] = {};
    for (const Item& item : items)
        for (int digit = 0; digit < digits; ++digit) ++starts[digit][digit_of(item, digit)];
    spare.resize(items.size());
#pragma GCC unroll 4
    for (int digit = 0; digit < digits; ++digit) {
        int total = 0;
        for (int& start : starts[digit]) total += start, start = total - start;
        for (const Item& item : items) spare[starts[digit][digit_of(item, digit)]++] = item;
        items.swap(spare);
    }
}

}  // namespace gr::rfprint
