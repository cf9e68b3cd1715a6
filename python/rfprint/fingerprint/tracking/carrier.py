"""Follows one sender's carrier on one channel, with a tolerance that follows time.

A carrier can creep, and it can step when the receiver does. It cannot leave and come back. So a
packet that matches in all else but is elsewhere is only unplaced, until the old carrier is heard
again: then there are two radios. If the old one stays silent, the track moves.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec import Struct

from .carrier_filter import CarrierFilter
from .receiver_shift import ACROSS_THE_BAND, ReceiverShift, Shift, Vote, seconds_between

GATE = 3.2  # Standard deviations.
WANDER_IN_UNKNOWN_TIME_HZ, MOST_WANDER_HZ = 2e3, 5e3
_WANDER_HZ_PER_SECOND, _WANDER_SCALE_HZ, _WANDER_POWER = 400.0, 600.0, 0.2
_CONTINUOUS_SECONDS, _GAPS_AVERAGED = 30.0, 8

_LEAST_PACKETS_TO_MOVE, _PACKETS_TO_MOVE_WITHOUT_TIME, _PACKETS_TO_VOTE = 5, 50, 3
_PATIENCE_SECONDS, _PATIENCE_GAPS = 2.0, 5
_ORDINARY_JUMP_HZ = 7.3e3  # 3 ppm. Beyond it, a track moves at one of these speeds:
_SLEW_HZ_PER_SECOND, _SLEW_WHEN_DOUBTED, _LONGEST_WAIT_SECONDS = 400.0, 30.0, 300.0

_CLEARLY_OWN = 0.6  # Of the gate. Further out, a packet may be nearer to a rival.
_NEAR = 2.0  # Times the gate.
_MOST_RIVALS = 16
_NEAR_RIVAL_TURNS, _NEAR_RIVAL_IDLE_PACKETS = 10, 20  # Near ones may be the device's own strays.
_RIVAL_SECONDS, _FORMER_SECONDS, _ATTACKER_SECONDS = 60.0, 600.0, 3600.0


def wander(seconds: float) -> float:
    """How far a carrier may go, in Hz, while nobody hears it."""
    if seconds != seconds:
        return WANDER_IN_UNKNOWN_TIME_HZ
    slow = _WANDER_SCALE_HZ * seconds**_WANDER_POWER
    return min(_WANDER_HZ_PER_SECOND * seconds, slow, MOST_WANDER_HZ)


class Track(Struct):
    """The part that is kept across restarts."""

    heard: float  # When the carrier was last confirmed.
    shift: Shift = 0.0  # From the latest enrolment.
    receiver_hz: Shift = 0.0  # The receiver's shift at that time.
    placed: bool = True


class Home(NamedTuple):
    """Where one capture found the carrier, and the name of its receiver."""

    offset_hz: float
    origin: str


class Placement(NamedTuple):
    # `doubted` is unplaced, and too far from where other senders say that it should be.
    status: Literal["placed", "unplaced", "doubted", "rival"]
    error_hz: float
    share_of_reach: float
    proves_a_rival: bool = False  # It came back after a packet that was elsewhere.


def place_once(homes: Sequence[Home], offset: float, variance: float) -> Placement:
    """For a packet on its own, with no time and no track."""
    error = min((offset - home.offset_hz for home in homes), key=abs)
    share = abs(error) / (GATE * math.sqrt(variance) + WANDER_IN_UNKNOWN_TIME_HZ)
    return Placement("placed" if share <= 1 else "unplaced", error, share)


@dataclass
class _Elsewhere:
    offset: float
    last: float
    near: bool = False  # So near that either could be the device. Then neither is rejected.
    former: bool = False  # The track itself was here until it moved.
    since: float = 0.0
    run: int = 0  # Its packets since the track was last confirmed.
    idle: int = 0  # The track's packets since it was last heard.
    turns: int = 0
    beside_at: float = 0.0  # When the two last took turns.

    @property
    def is_rival(self) -> bool:
        return self.turns > 0 and not self.near


class CarrierTrack:
    """Offsets are from the latest of `homes`."""

    def __init__(
        self, sender: str, track: Track, homes: Sequence[Home], receiver: ReceiverShift
    ) -> None:
        self.track, self._sender, self._homes, self._receiver = track, sender, homes, receiver
        self._origin = homes[-1].origin
        self._running = False  # It has been confirmed since the program started.
        self._filter, self._gap = CarrierFilter(track.shift, 0.0), 0.0
        self._elsewhere: list[_Elsewhere] = []

    def place(
        self, now: float, offset: float, variance: float, attacked: bool = False
    ) -> Placement:
        """`attacked` says that the device is known to have a rival."""
        track = self.track
        silence = seconds_between(track.heard, now)
        slack, exact = wander(silence), GATE * math.sqrt(variance + self._filter.variance)
        expected = track.shift
        if not track.placed or track.receiver_hz != self._receiver.hertz(self._origin):
            expected, further = min(self._places(), key=lambda place: abs(offset - place[0]))
            slack += further
        error = offset - expected
        share = abs(error) / (exact + slack)
        other = self._find(now, offset, variance) if abs(error) > _CLEARLY_OWN * exact else None
        known = other and attacked and other.is_rival and now - other.beside_at < _ATTACKER_SECONDS
        contested = other and other.turns > 1
        if share <= 1 and not known and not (contested and slack < exact):
            self._follow(now, expected, offset, variance, slack, silence)
            return Placement("placed", error, share, self._confirm(now, slack < exact, attacked))

        other = other or self._add(_Elsewhere(offset, now))
        if other.former:
            self._move_to(other, now, offset, variance)
            self._elsewhere[-1].former, self._elsewhere[-1].run = False, 1
            return Placement("placed", 0.0, 0.0, self._confirm(now, True, attacked))
        other.since = other.since if other.run else now
        other.offset += (offset - other.offset) / 2
        other.last, other.idle, other.run = now, 0, other.run + 1
        other.near = abs(other.offset - expected) < _NEAR * exact
        if other.near:
            self._filter.notice(offset, variance, slack)
        patience = max(_PATIENCE_SECONDS, _PATIENCE_GAPS * self._gap)
        if known or (other.is_rival and silence < patience):
            return Placement("rival", error, max(share, abs(error) / exact if known else 0))
        return self._await(
            other, now, offset, variance, Placement("unplaced", error, share), patience
        )

    def _await(
        self,
        other: _Elsewhere,
        now: float,
        offset: float,
        variance: float,
        unplaced: Placement,
        patience: float,
    ) -> Placement:
        """Other senders may explain the jump at once. Otherwise it has to last."""
        receiver, jump = self._receiver, unplaced.error_hz
        origin = None if self._running else self._origin
        own = wander(seconds_between(self.track.heard, other.since))
        may_vote = not other.turns and (other.run >= _PACKETS_TO_VOTE or not self._running)
        if may_vote and receiver.vote(self._sender, Vote(jump, own, other.since, origin)):
            return self._move_to(other, now, offset, variance)
        others_stay = receiver.steady_since(other.since, origin)
        beyond = min(abs(offset - place) for place in (offset - jump, *self._enrolled_places()))
        beyond -= _ORDINARY_JUMP_HZ
        doubted = others_stay and beyond > 2 * own
        slew = _SLEW_WHEN_DOUBTED if doubted else _SLEW_HZ_PER_SECOND
        wait = max(patience * (1 + others_stay), min(beyond / slew, _LONGEST_WAIT_SECONDS))
        lasted = abs(now - other.since) >= wait and other.run >= _LEAST_PACKETS_TO_MOVE
        if not lasted and (beyond > 0 or other.run < _PACKETS_TO_MOVE_WITHOUT_TIME):
            return unplaced._replace(status="doubted") if doubted else unplaced
        if not others_stay:
            receiver.step(jump, origin, witnesses=1)
        return self._move_to(other, now, offset, variance)

    def _enrolled_places(self) -> list[float]:
        return [home.offset_hz + self._receiver.hertz(home.origin) for home in self._homes]

    def _places(self) -> list[tuple[float, float]]:
        """Where the carrier may be, each with the doubt that the receiver's shift adds."""
        track, moved = self.track, self._receiver.hertz(self._origin) - self.track.receiver_hz
        doubt = ACROSS_THE_BAND * abs(moved)
        if track.placed:
            return [(track.shift, 0.0), (track.shift + moved, doubt)]
        unmoved = [(home.offset_hz, 0.0) for home in self._homes]
        return unmoved + [(place, doubt) for place in self._enrolled_places()]

    def _follow(
        self, now: float, expected: float, offset: float, variance: float, slack: float, gap: float
    ) -> None:
        track = self.track
        if self._running and gap < _CONTINUOUS_SECONDS and expected == track.shift:
            self._gap += (gap - self._gap) / _GAPS_AVERAGED
            shift = self._filter.follow(expected, offset, variance, slack, gap)
            self._receiver.creep(now, (self._sender, id(self)), shift - expected)
        else:
            self._filter, shift = CarrierFilter(offset, variance), offset
        self._settle(now, shift)

    def _settle(self, now: float, shift: float) -> None:
        track = self.track
        track.heard, track.shift, track.placed, self._running = now, shift, True, True
        track.receiver_hz = self._receiver.hertz(self._origin)

    def _move_to(self, other: _Elsewhere, now: float, offset: float, variance: float) -> Placement:
        self._elsewhere.remove(other)
        if self._running:
            self._add(_Elsewhere(self.track.shift, self.track.heard, former=True))
        self._filter = CarrierFilter(offset, variance)
        self._settle(now, offset)
        return Placement("placed", 0.0, 0.0)

    def _confirm(self, now: float, exact: bool, attacked: bool) -> bool:
        """Returns whether some packet since the last confirmation was another radio's, and
        has not been rejected."""
        self._receiver.confirm(now, self._sender, self._origin, exact)
        if not self._elsewhere:
            return False
        proved = False
        for other in self._elsewhere:
            other.idle += 1
            if other.run:
                proved |= other.turns >= _NEAR_RIVAL_TURNS if other.near else not other.turns
                other.run, other.turns, other.beside_at = 0, other.turns + 1, now
        self._elsewhere = [one for one in self._elsewhere if self._is_kept(one, now, attacked)]
        return proved

    @staticmethod
    def _is_kept(other: _Elsewhere, now: float, attacked: bool) -> bool:
        if other.near:
            return other.idle <= _NEAR_RIVAL_IDLE_PACKETS
        usual = _ATTACKER_SECONDS if attacked else _RIVAL_SECONDS
        return abs(now - other.last) < (_FORMER_SECONDS if other.former else usual)

    def _find(self, now: float, offset: float, variance: float) -> _Elsewhere | None:
        other = min(self._elsewhere, key=lambda one: abs(offset - one.offset), default=None)
        if other is None:
            return None
        apart, silence = abs(offset - other.offset), abs(now - other.last)
        reach = GATE * math.sqrt(2 * variance) + wander(silence)
        return other if apart <= min(reach, abs(offset - self.track.shift)) else None

    def _add(self, other: _Elsewhere) -> _Elsewhere:
        if len(self._elsewhere) >= _MOST_RIVALS:
            self._elsewhere.remove(min(self._elsewhere, key=lambda one: (one.former, one.last)))
        self._elsewhere.append(other)
        return other
