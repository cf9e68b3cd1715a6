#include <gnuradio/rfprint/kernels/gfsk_receiver.h>

namespace gr::rfprint {

std::uint32_t mirrored_crc(std::string_view bytes, std::uint32_t polynomial, std::uint32_t state) {
    for (const std::uint8_t byte : bytes) {
        state ^= byte;
        for (int bit = 0; bit < 8; ++bit) state = (state >> 1) ^ (state & 1) * polynomial;
    }
    return state;
}

}  // namespace gr::rfprint
