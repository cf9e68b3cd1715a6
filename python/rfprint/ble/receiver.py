"""The BLE 1M advertising receiver, for streams, arrays and single bursts."""

import math
from collections import Counter

import numpy as np
from numpy.typing import ArrayLike

from .. import _kernels
from ..core.streams import Record, Samples, Stretch, require_supported_rate, usable_samples
from .channel_receiver import (
    LONGEST_US,
    Packet,
    channels_of,
    require_a_channel,
)
from .hardware import AFTER_US, BEFORE_US

_BLOCK_US = 4000
_MARGIN_US = 8  # The filters' reach, and the search's uncertainty.
_EARLY_US = 4  # A packet at the very start may have lost the first of its preamble.
_DC_PIECE_US = 24


class PacketReceiver:
    """Works through fixed blocks of the stream, so that how it arrives makes no difference."""

    def __init__(self) -> None:
        self.counts = Counter({"access addresses": 0, "CRC-valid packets": 0})
        self.begin(Stretch(2e6))

    def begin(self, stretch: Stretch) -> None:
        require_supported_rate(stretch.rate)
        self._stretch, per_us = stretch, stretch.rate / 1e6
        self._channels = channels_of(stretch.rate, stretch.frequency)
        self._block = int(_BLOCK_US * per_us)
        self._before = math.ceil((BEFORE_US + _MARGIN_US) * per_us)
        self._after = math.ceil((LONGEST_US + AFTER_US + _MARGIN_US) * per_us)
        self._pieces: list[Samples] = []
        self._origin = self._end = stretch.start
        # A short first block makes each later one complete just as a 4 ms batch does.
        self._searched = stretch.start - self._after
        self._busy_until = dict.fromkeys(self._channels, -math.inf)

    @property
    def settled(self) -> int:
        return self._searched - self._before

    def feed(self, samples: Samples) -> list[Packet]:
        self._pieces.append(samples)
        self._end += len(samples)
        return self._search_until(self._end - self._block - self._after)

    def finish(self) -> list[Packet]:
        return self._search_until(self._end - 1)

    def _search_until(self, last_block: int) -> list[Packet]:
        if self._searched > last_block:
            return []
        held = self._pieces[0] if len(self._pieces) == 1 else np.concatenate(self._pieces)
        found: list[Packet] = []
        while self._searched <= last_block:
            origin = max(self._origin, self._searched - self._before)
            end = self._searched + self._block + self._after
            found += self._search(held[origin - self._origin : end - self._origin], origin)
            self._searched += self._block
        keep = max(self._origin, self._searched - self._before)
        self._pieces, self._origin = [held[keep - self._origin :]], keep
        return found

    def _search(self, samples: Samples, origin: int) -> list[Packet]:
        stretch, per_us = self._stretch, self._stretch.rate / 1e6
        dc = dc_offset(samples, stretch.rate)
        first = max(self._searched - origin, -round(_EARLY_US * per_us))
        count = min(self._searched + self._block - origin, len(samples)) - first
        found = []
        for channel in self._channels:
            for sync in channel.find(samples, first, count, dc):
                if origin + sync[0] < self._busy_until[channel]:
                    continue
                packet = channel.read(samples, stretch, origin, sync, dc, self.counts)
                self._busy_until[channel] = origin + sync[0] + 2 * per_us
                if packet is not None:
                    # A payload may itself spell a packet; it is data, not a sender.
                    self._busy_until[channel] = packet.start + len(packet.samples) - 8 * per_us
                    found.append(packet)
        self.counts["CRC-valid packets"] += len(found)
        return sorted(found, key=lambda packet: packet.start)


def dc_offset(samples: Samples, rate: float) -> complex:
    return _kernels.quiet_mean(samples, int(_DC_PIECE_US * rate / 1e6))


def receive_ble(iq: ArrayLike, sample_rate: float, center_frequency: float) -> list[Packet]:
    """Every CRC-valid advertising packet in an array, each with its hardware fit."""
    receiver = PacketReceiver()
    receiver.begin(Stretch(sample_rate, center_frequency))
    require_a_channel("the array", sample_rate, [center_frequency])
    return receiver.feed(usable_samples(iq)) + receiver.finish()


def receive_burst(samples: Samples, stretch: Stretch, origin: int = 0) -> Packet:
    """One burst, taken whole. It needs no valid CRC, and need not be BLE."""
    dc = dc_offset(samples, stretch.rate)
    early = round(_EARLY_US * stretch.rate / 1e6)
    best = Packet(stretch, origin, samples, slice(None), dc)
    for channel in channels_of(stretch.rate, stretch.frequency):
        for sync in channel.find(samples, -early, len(samples) + early, dc):
            packet = channel.read(samples, stretch, origin, sync, dc, Counter(), need_crc=False)
            if packet is not None and packet.crc_ok:
                return packet
            if packet is not None and best.pdu is None:
                best = packet
    return best


def fit_hardware(iq: ArrayLike, sample_rate: float, center_frequency: float) -> Record | None:
    """The traits of the radio that sent one burst, or None where it holds no BLE packet."""
    require_supported_rate(sample_rate)
    require_a_channel("the burst", sample_rate, [center_frequency])
    packet = receive_burst(usable_samples(iq), Stretch(sample_rate, center_frequency))
    return packet.record() | packet.fit.record() if packet.fit else None
