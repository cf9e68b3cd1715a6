"""Follows each carrier as temperature moves it, in a way that a clone cannot steer.

Only packets that match in every other trait count. They move the expected carrier in epochs, at
a limited rate, and only while they all agree: a twin that pulls away from the genuine device
freezes the track, and is then rejected.
"""

from itertools import chain
from statistics import median

from msgspec import Struct

EPOCH_PACKETS, EPOCH_SECONDS = 8, 10.0
MOST_HZ_PER_SECOND = 20.0
MOST_SHIFT_HZ = 100e3  # 40 ppm.
_AGREEMENT = 8.0  # The widest range of one radio's carriers, in standard deviations.
_DOUBT_HZ_PER_SECOND, MOST_DOUBT_HZ = 2.0, 8e3
_SILENCE_SECONDS = 60.0
_EARLIEST_UNIX_TIME = 1e9
_RECEIVER_SECONDS, _RECEIVER_WITNESSES = 60.0, 3


def seconds_between(earlier: float, later: float) -> float:
    """Zero between a date and a recording's own clock, which cannot be compared."""
    comparable = (earlier > _EARLIEST_UNIX_TIME) == (later > _EARLIEST_UNIX_TIME)
    return abs(later - earlier) if comparable else 0.0


class Track(Struct):
    """The part that is kept across restarts."""

    heard: float  # When a matching packet last came.
    shift: float = 0.0  # Of the carrier, since enrolment.
    unheard: float = 0.0  # Seconds of silence since the shift was last confirmed.


class CarrierFollower:
    def __init__(self, track: Track) -> None:
        self.track = track
        self.moved_lately: float | None = None  # Since the receiver's drift was last judged.
        self._begin_epoch()

    def _begin_epoch(self) -> None:
        self._began = self._count = self._accepted = self._total = self._variance = 0.0
        self._low, self._high = float("inf"), float("-inf")

    def doubt(self, now: float) -> float:
        """How far the carrier may have gone while nobody was following it, in Hz."""
        silence = seconds_between(self.track.heard, now)
        unheard = self.track.unheard + (silence if silence > _SILENCE_SECONDS else 0)
        return min(_DOUBT_HZ_PER_SECOND * unheard, MOST_DOUBT_HZ)

    def observe(self, now: float, error: float, variance: float, accepted: bool) -> None:
        """`error` is a matching packet's carrier less the enrolled one."""
        track = self.track
        if (silence := seconds_between(track.heard, now)) > _SILENCE_SECONDS:
            track.unheard += silence
            if self._count and abs(error - self._total / self._count) > 4 * variance**0.5:
                self._begin_epoch()  # It moved meanwhile, and the two must not be averaged.
        track.heard = now
        if not self._count:
            self._began = now
        self._count += 1
        self._accepted += accepted
        self._total += error
        self._variance = max(self._variance, variance)
        self._low, self._high = min(self._low, error), max(self._high, error)
        if self._count >= EPOCH_PACKETS and (span := abs(now - self._began)) >= EPOCH_SECONDS:
            self._end_epoch(span, self.doubt(now))

    def _end_epoch(self, span: float, doubt: float) -> None:
        track, reach = self.track, MOST_HZ_PER_SECOND * span
        agreed = self._high - self._low <= _AGREEMENT * self._variance**0.5 + reach
        if agreed and 2 * self._accepted > self._count:
            reach += 4 * doubt
            step = min(max(self._total / self._count - track.shift, -reach), reach)
            self.shift_by(step)
            if not doubt:  # A device found again has moved for longer than the others.
                self.moved_lately = (self.moved_lately or 0.0) + step
            track.unheard = 0.0
        self._begin_epoch()

    def shift_by(self, step: float) -> None:
        self.track.shift = min(max(self.track.shift + step, -MOST_SHIFT_HZ), MOST_SHIFT_HZ)


class ReceiverDrift:
    """What most carriers do together is the receiver. Devices that are silent get that too."""

    def __init__(self) -> None:
        self._judged = 0.0

    def due(self, now: float) -> bool:
        return abs(now - self._judged) >= _RECEIVER_SECONDS

    def share(self, now: float, devices: list[list[CarrierFollower]]) -> None:
        """Each device has a follower for each channel, and one vote."""
        self._judged = now
        moved = [[f.moved_lately for f in own if f.moved_lately is not None] for own in devices]
        steps = [median(own) for own in moved if own]
        common = median(steps) if len(steps) >= _RECEIVER_WITNESSES else 0.0
        for follower in chain(*devices):
            if seconds_between(follower.track.heard, now) > _SILENCE_SECONDS:
                follower.shift_by(common)
            follower.moved_lately = None
