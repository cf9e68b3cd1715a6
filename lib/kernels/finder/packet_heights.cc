#include "packet_heights.h"

namespace gr::rfprint {
namespace {

constexpr std::size_t remembered_epochs = 128;
constexpr std::size_t witness_epochs = 30;  // Less than a jamming alert takes.

}  // namespace

void PacketHeights::add(float height, bool floor_is_covered) {
    if (floor_is_covered) {
        if (since_.size() < witness_epochs) since_.push_back(height);
        return;
    }
    since_.clear();
    if (before_.size() == remembered_epochs) before_.erase(before_.begin());
    before_.push_back(height);
}

bool PacketHeights::have_held(float height) const {
    constexpr float least_packet = 5, doubt = 4;
    constexpr std::size_t enough_for_usual = 5;
    constexpr double usual = 0.7;
    if (before_.empty() || since_.size() == witness_epochs) return false;
    const auto holds = [](float before, float now) {
        return std::min(before, now) > least_packet && now > before / doubt;
    };
    // The highest may have been a lone packet, or an epoch in which the gain moved.
    return holds(quantile(before_, 1), height) ||
           (since_.size() >= enough_for_usual &&
            holds(quantile(before_, usual), quantile(since_, usual)));
}

}  // namespace gr::rfprint
