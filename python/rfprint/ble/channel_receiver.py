"""Receives the packets of one advertising channel from a piece of a recording."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .. import _kernels
from ..core.errors import InputError
from ..core.streams import Record, Samples, Stretch
from ..core.units import megahertz
from . import packets
from .hardware import AFTER_US, BEFORE_US, HardwareFit, fit_packet

LONGEST_US = 8 * packets.MAX_PACKET_BYTES
_EDGE_HZ = 0.5e6  # A channel's centre must be this far inside the band.
_SYNC = int.from_bytes(packets.SYNC, "little")
_SEARCH_RATE, _FIT_RATE = 2e6, 4e6


class Packet(NamedTuple):
    """A burst of samples, and what was read from it. A burst that is not BLE has no PDU."""

    stretch: Stretch
    start: int  # Of the preamble, in samples of the source.
    window: Samples  # As received, with a margin around the packet.
    body: slice  # Of `window`: from the preamble to the end of the CRC.
    dc: complex = 0
    channel: int | None = None
    pdu: bytes | None = None
    crc_ok: bool = False
    fit: HardwareFit | None = None

    @property
    def samples(self) -> Samples:
        return self.window[self.body]

    @property
    def address(self) -> str | None:
        return packets.sender_of(self.pdu) if self.pdu else None

    def conditioned(self) -> Samples:
        """The samples without the receiver's DC and, for BLE, with the channel at a quarter of
        the rate: the same whatever the tuning, and clear of pre-emphasis's null at 0 Hz."""
        samples = self.samples - np.complex64(self.dc)
        if self.channel is not None and self.stretch.frequency is not None:
            offset = packets.CHANNEL_HZ[self.channel] - self.stretch.frequency
            samples *= _mixer(self.stretch.rate, offset - self.stretch.rate / 4)[: len(samples)]
        return samples

    def record(self) -> Record:
        return {
            **self.stretch.locate(self.start),
            "sample_count": len(self.samples),
            "channel": self.channel,
            "address": self.address,
            "pdu_type": packets.type_of(self.pdu) if self.pdu else None,
            "snr_db": round(self.fit.snr_db, 1) if self.fit else None,
            "power_db": round(20 * math.log10(self.fit.level), 1) if self.fit else None,
            "carrier_hz": round(self.fit.carrier_hz) if self.fit else None,
            "crc_ok": self.crc_ok,
            "pdu": self.pdu,
        }


@lru_cache(maxsize=16)
def _mixer(rate: float, offset: float) -> Samples:
    time = np.arange(math.ceil(LONGEST_US * rate / 1e6) + 1) / rate
    return np.exp(-2j * np.pi * offset * time).astype(np.complex64)


def channels_within(rate: float, frequency: float | None) -> list[int]:
    if frequency is None:
        return []
    reach = rate / 2 - _EDGE_HZ
    return [
        number for number, hertz in packets.CHANNEL_HZ.items() if abs(hertz - frequency) <= reach
    ]


def require_a_channel(name: str, rate: float, frequencies: list[float | None]) -> None:
    if any(channels_within(rate, frequency) for frequency in frequencies):
        return
    if frequencies[0] is None:
        raise InputError(f"{name} does not state its centre frequency; give --freq")
    low, high = frequencies[0] - rate / 2, frequencies[0] + rate / 2
    raise InputError(
        f"{name} covers {megahertz(low)} to {megahertz(high)}, which holds no advertising "
        "channel (2402, 2426 or 2480 MHz)"
    )


class ChannelReceiver:
    def __init__(self, rate: float, frequency: float, number: int) -> None:
        self.number, self._per_us = number, rate / 1e6
        self._offset = packets.CHANNEL_HZ[number] - frequency
        # Narrow, to find packets beside stronger traffic; wide, to keep the shape of the pulse.
        self._narrow = _kernels.Channelizer(rate, self._offset, _SEARCH_RATE, 0.7e6, 2e-6)
        self._wide = _kernels.Channelizer(rate, self._offset, _FIT_RATE, 1.3e6, 2.6e-6)

    def find(
        self, samples: Samples, first: int, count: int, dc: complex
    ) -> Iterator[tuple[float, float]]:
        """The position and carrier of each sync that starts in `count` samples from `first`."""
        step = self._per_us / 2
        searched = math.ceil(count / step) + _kernels.SYNC_SEARCH_TAIL
        for position, carrier in _kernels.find_syncs(
            self._narrow(samples, first, searched, dc), _SYNC
        ):
            yield first + position * step, carrier

    def read(
        self,
        samples: Samples,
        stretch: Stretch,
        origin: int,
        sync: tuple[float, float],
        dc: complex,
        counts: Counter[str],
        need_crc: bool = True,
    ) -> Packet | None:
        """`origin` is the position of samples[0] in the source."""
        position, carrier = sync
        step = self._per_us / 4
        first = round(position - BEFORE_US * self._per_us)
        channel = self._wide(samples, first, 4 * (BEFORE_US + LONGEST_US + AFTER_US), dc)
        start, carrier, received = _kernels.demodulate(channel, 4 * BEFORE_US, carrier, _SYNC)
        valid_end = int((len(samples) - first) / step)
        # The last bit can be read once half of it is there.
        arrived = int((valid_end - start + 2) / 32) - len(packets.SYNC)
        counts["access addresses"] += 1
        read = packets.read_pdu(received[: max(0, arrived)], self.number)
        if read is None or (need_crc and not read[1]):
            return None
        pdu, crc_ok = read
        sent = (
            packets.SYNC
            + received[: min(arrived, packets.HEADER_BYTES + pdu[1] + packets.CRC_BYTES)]
        )
        start, symbols = (
            first + start * step,
            np.unpackbits(np.frombuffer(sent, np.uint8), bitorder="little"),
        )
        fit = fit_packet(samples, stretch.rate, self._offset, dc, start, carrier, symbols, 1e6)
        begin = max(0, round(fit.start if fit else start))
        end = begin + round(8 * len(sent) * self._per_us)
        low = max(0, begin - round((BEFORE_US + 4) * self._per_us))
        window = samples[low : end + round(AFTER_US * self._per_us)]
        body = slice(begin - low, end - low)
        return Packet(stretch, origin + begin, window, body, dc, self.number, pdu, crc_ok, fit)


@lru_cache(maxsize=16)
def channels_of(rate: float, frequency: float | None) -> list[ChannelReceiver]:
    return [
        ChannelReceiver(rate, frequency or 0, number) for number in channels_within(rate, frequency)
    ]
