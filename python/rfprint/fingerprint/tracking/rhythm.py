"""Learns how a device advertises, and notices a second transmitter on its address.

Each advertising set keeps a rhythm of its own, so packets are first sorted into sets by what they
carry. A copy or a replay carries what the genuine set does, and so lands in it.
"""

import math
import zlib
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from . import rhythm_odds as odds
from .rhythm_odds import DELAY, LEAST_INTERVAL, SLOP

MOST_SETS = 32
_LEAST_PACKETS, _MOST_LEARNED_GAPS = 9, 128
_LEAST_NATS, _LEAST_NATS_A_GAP, _MOST_TOO_SOON = 8.0, 0.2, 0.02
_WINDOW = 64
_FITS_TO_TRUST_THE_CLOCK = 6
# Misfits, weighed so: an early packet is 1. The costly test runs when they add up to the first
# figure, or to the second once it has found two transmitters.
_LATE, _FORGETTING, _WORTH_A_TEST, _WORTH_ANOTHER = 0.2, 0.99, 3.0, 12.0
_SECONDS_BETWEEN_TESTS = 0.05  # A test takes a millisecond, so a flood must not call for more.
_BANKING_FEE, _BANKED_WINDOWS = 1.0, 4
SUSPECT_NATS, SPOOFED_NATS = 10.0, 18.0

SetKey = tuple[str, int | None, int | None]  # The PDU's type, length and checksum, or None for any.


class Rhythm(Struct, frozen=True):
    kind: str
    length: int | None
    checksum: int | None
    interval_ms: Annotated[float, Meta(ge=1, le=1e8)]


def keys_of(kind: str, pdu: bytes) -> tuple[SetKey, SetKey, SetKey]:
    """The sets that a packet could belong to, from one whose data never changes."""
    return (kind, len(pdu), zlib.crc32(pdu)), (kind, len(pdu), None), (kind, None, None)


def learn_rhythms(adverts: Sequence[tuple[float, Sequence[SetKey]]]) -> list[Rhythm]:
    """From each advert's time in seconds, in order, and its keys."""
    rhythms = []
    for level in range(3):
        sets = defaultdict(list)
        for time, keys in adverts:
            sets[keys[level]].append(time)
        learned = {
            key: interval
            for key, times in sets.items()
            if len(times) >= _LEAST_PACKETS and (interval := _interval_of(times))
        }
        rhythms += [Rhythm(*key, interval) for key, interval in learned.items()]
        adverts = [advert for advert in adverts if advert[1][level] not in learned]
    return rhythms[:MOST_SETS]


def _interval_of(times: list[float]) -> float | None:
    gaps = odds.without_absences(1e3 * np.diff(times[-_MOST_LEARNED_GAPS:]))
    if np.mean(gaps < LEAST_INTERVAL - SLOP) > _MOST_TOO_SOON:
        return None
    paced, interval = odds.one_transmitter(gaps)
    clear = paced - odds.irregular(gaps) > _LEAST_NATS + _LEAST_NATS_A_GAP * len(gaps)
    return interval if clear else None


class _AdvertisingSet:
    def __init__(self, enrolled: list[float]) -> None:
        self._enrolled, self._interval = enrolled, enrolled[-1]
        self._gaps: deque[float] = deque(maxlen=_WINDOW)
        self._last: float | None = None
        self._tested_at = -math.inf
        self._fits, self._misfit, self._enough = 0, 0.0, _WORTH_A_TEST
        self._banked, self._last_banked, self._unbanked = 0.0, 0.0, 0

    def hear(self, now: float) -> float:
        last, self._last = self._last, now
        if last is None or now <= last:  # The clock was set back, or the packets state no time.
            self._gaps.clear()
            return 0.0
        gap = 1e3 * (now - last)
        self._gaps.append(gap)
        self._unbanked += 1
        late = gap - self._interval
        if -SLOP <= late <= DELAY + SLOP or -SLOP <= late - self._interval <= 2 * DELAY + SLOP:
            self._fits += 1
            self._misfit *= _FORGETTING
            return 0.0
        if self._fits < _FITS_TO_TRUST_THE_CLOCK:
            self._fits = 0
        self._misfit += 1 if late < 0 else _LATE
        if self._misfit < self._enough or len(self._gaps) < _LEAST_PACKETS:
            return 0.0
        if 0 < now - self._tested_at < _SECONDS_BETWEEN_TESTS:
            return 0.0
        self._tested_at = now
        return self._test()

    def _test(self) -> float:
        gaps = odds.without_absences(np.array(self._gaps), self._interval)
        known = list({*self._enrolled, self._interval})
        # A recording may have had its silences cut out. Until the set has been seen to keep its
        # rhythm, gaps that are too short prove nothing by themselves.
        least = LEAST_INTERVAL if self._fits >= _FITS_TO_TRUST_THE_CLOCK else 0.0
        nats, interval = odds.odds_of_two(gaps, known, least)
        if nats < 0 and interval is not None:
            self._interval = max(interval, LEAST_INTERVAL)
        self._misfit, self._enough = 0.0, _WORTH_ANOTHER if nats >= SPOOFED_NATS else _WORTH_A_TEST
        return nats + self._bank(nats)

    def _bank(self, nats: float) -> float:
        """A copy that sends seldom shows little in one window, so separate windows add up."""
        if self._unbanked < _WINDOW:
            return self._banked - max(0.0, self._last_banked)
        earlier = self._banked if self._unbanked < _BANKED_WINDOWS * _WINDOW else 0.0
        self._banked = min(max(0.0, earlier + nats - _BANKING_FEE), SPOOFED_NATS)
        self._last_banked, self._unbanked = self._banked - earlier, 0
        return earlier


class RhythmCheck:
    """For one device on one channel. Data that it was not enrolled with is a set of its own."""

    def __init__(self, rhythms: Sequence[Rhythm]) -> None:
        self._intervals = [rhythm.interval_ms for rhythm in rhythms[-2:]]
        self._enrolled: dict[SetKey, _AdvertisingSet] = {
            (one.kind, one.length, one.checksum): _AdvertisingSet([one.interval_ms])
            for one in rhythms
        }
        self._others: dict[SetKey, _AdvertisingSet] = {}  # The longest unheard comes first.

    def hear(self, now: float, kind: str, pdu: bytes) -> float:
        """The log odds of two transmitters against one, or 0 where nothing called for a test."""
        keys = keys_of(kind, pdu)
        for key in keys:
            if key in self._enrolled:
                return self._enrolled[key].hear(now)
        own = self._others.pop(keys[0], None) or _AdvertisingSet(self._intervals)
        if len(self._others) >= MOST_SETS:
            del self._others[next(iter(self._others))]
        self._others[keys[0]] = own
        return own.hear(now)
