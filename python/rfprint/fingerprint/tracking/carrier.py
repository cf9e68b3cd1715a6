"""Follows one sender's carrier on one channel, with a tolerance that follows time.

A carrier can creep, and it can step when the receiver does. It cannot leave and come back. So a
packet that matches in all else but is elsewhere is only unplaced, until the old carrier is heard
again: then there are two radios. If the old one stays silent, the track moves.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from .carrier_filter import CarrierFilter
from .other_carriers import LEAST_STAND_IN_PACKETS, OtherCarrier, OtherCarriers
from .receiver_shift import ACROSS_THE_BAND, ReceiverShift, Shift, Vote
from .wander import WANDER_IN_UNKNOWN_TIME_HZ, seconds_between, wander

GATE = 3.2  # Standard deviations.
# In gates. Beyond the first, a packet may be nearer to a rival. Within the second, a rival cannot
# be told from the device. Beyond the third, none of the device's strays comes half way.
_CLEARLY_OWN, _NEAR, _CLEARLY_APART = 0.6, 2.0, 4.0
_CONTINUOUS_SECONDS, _GAPS_AVERAGED = 30.0, 8

_LEAST_PACKETS_TO_MOVE, _PACKETS_TO_MOVE_WITHOUT_TIME, _PACKETS_TO_VOTE = 5, 50, 3
_PATIENCE_SECONDS, _PATIENCE_GAPS, _AWAY_GAPS = 2.0, 5, 2.5
_ORDINARY_JUMP_HZ = 7.3e3  # 3 ppm. Beyond it, a track moves at one of these speeds:
_SLEW_HZ_PER_SECOND, _SLEW_WHEN_DOUBTED, _LONGEST_WAIT_SECONDS = 400.0, 30.0, 300.0
_MOST_HOPS = 5  # New carriers in a row. One that never settles would never be placed.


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


class Placement(Struct, frozen=True):
    # `doubted` is unplaced and will stay so: it hops, or other senders say that it is too far off.
    status: Literal["placed", "unplaced", "doubted", "rival"]
    error_hz: float
    share_of_reach: float
    proves_a_rival: bool = False  # It came back after a packet that was elsewhere.


def place_once(homes: Sequence[Home], offset: float, variance: float) -> Placement:
    """For a packet on its own, with no time and no track."""
    error = min((offset - home.offset_hz for home in homes), key=abs)
    share = abs(error) / (GATE * math.sqrt(variance) + WANDER_IN_UNKNOWN_TIME_HZ)
    return Placement("placed" if share <= 1 else "unplaced", error, share)


class Sighting(Struct, frozen=True):
    """One packet's carrier."""

    time: float
    offset: float
    variance: float
    timed: bool = True  # False where the source's times say nothing of the gaps between packets.

    def wander_in(self, seconds: float) -> float:
        return wander(seconds if self.timed else math.nan)


class _Expectation(Struct, frozen=True):
    offset: float
    gate: float  # What noise allows,
    slack: float  # and what the silence and the receiver's shift add.
    silence: float  # Seconds since the track was confirmed, or NaN.

    @property
    def is_tight(self) -> bool:
        return self.slack < self.gate


class CarrierTrack:
    """Offsets are from the latest of `homes`."""

    def __init__(
        self, sender: str, track: Track, homes: Sequence[Home], receiver: ReceiverShift
    ) -> None:
        self.track, self._sender, self._homes, self._receiver = track, sender, homes, receiver
        self.vouches = True  # While it stays where it is, it shows that the receiver has too.
        self._origin = homes[-1].origin
        self._running = False  # It has been confirmed since the program started.
        self._filter, self._usual_gap = CarrierFilter(track.shift, 0.0), 0.0
        self._others, self._hops = OtherCarriers(), 0

    def place(self, seen: Sighting, attacked: bool = False) -> Placement:
        """`attacked` says that the device is known to have a rival."""
        expected = self._expect(seen)
        error = seen.offset - expected.offset
        share = abs(error) / (expected.gate + expected.slack)
        is_clear = abs(seen.offset - self.track.shift) <= _CLEARLY_OWN * expected.gate
        other = None if is_clear else self._other_at(seen)
        stepped = abs(expected.offset - self.track.shift) > expected.gate  # With the receiver.
        if other and other.former and stepped:
            return self._return_to(other, seen, attacked)
        # Slack must not let in a carrier that is known to be another radio's.
        attacker = bool(other and attacked and other.was_lately_a_rival(seen.time))
        contested = bool(other and other.turns > 1 and expected.is_tight)
        if share <= 1 and not attacker and not contested:
            stayed = expected.is_tight or self._is_continuous(expected)
            was_away = expected.silence > _AWAY_GAPS * self._usual_gap
            if other and stepped:  # Those were its own packets, from before the step was known.
                self._others.remove(other)
            self._follow(seen, expected)
            self._tell_receiver(seen.time, stayed, expected.is_tight)
            proved = self._others.end_turns(seen.time, attacked, was_away)
            return Placement("placed", error, share, proved)
        if other and other.former:
            return self._return_to(other, seen, attacked)

        other = self._note_elsewhere(other, seen, expected)
        if attacker:
            return Placement("rival", error, max(share, abs(error) / expected.gate))
        has_fallen_silent = expected.silence >= self._patience
        if other.is_rival and not has_fallen_silent:
            return Placement("rival", error, share)
        return self._await(other, seen, Placement("unplaced", error, share))

    @property
    def _patience(self) -> float:
        return max(_PATIENCE_SECONDS, _PATIENCE_GAPS * self._usual_gap)

    def _expect(self, seen: Sighting) -> _Expectation:
        track = self.track
        silence = seconds_between(track.heard, seen.time)
        gate = GATE * math.sqrt(seen.variance + self._filter.variance)
        offset, doubt = track.shift, 0.0
        if not track.placed or track.receiver_hz != self._receiver.hertz(self._origin):
            offset, doubt = min(self._places(), key=lambda place: abs(seen.offset - place[0]))
        return _Expectation(offset, gate, seen.wander_in(silence) + doubt, silence)

    def _places(self) -> list[tuple[float, float]]:
        """Where the carrier may be, each with the doubt that the receiver's shift adds."""
        track, moved = self.track, self._receiver.hertz(self._origin) - self.track.receiver_hz
        doubt = ACROSS_THE_BAND * abs(moved)
        if track.placed:
            return [(track.shift, 0.0), (track.shift + moved, doubt)]
        unmoved = [(home.offset_hz, 0.0) for home in self._homes]
        return unmoved + [(place, doubt) for place in self._enrolled_places()]

    def _enrolled_places(self) -> list[float]:
        return [home.offset_hz + self._receiver.hertz(home.origin) for home in self._homes]

    def _other_at(self, seen: Sighting) -> OtherCarrier | None:
        if (other := self._others.nearest(seen.offset)) is None:
            return None
        reach = GATE * math.sqrt(2 * seen.variance) + seen.wander_in(abs(seen.time - other.last))
        from_the_track = abs(seen.offset - self.track.shift)
        return other if abs(seen.offset - other.offset) <= min(reach, from_the_track) else None

    def _note_elsewhere(
        self, other: OtherCarrier | None, seen: Sighting, expected: _Expectation
    ) -> OtherCarrier:
        if other is None:
            other = self._others.add(OtherCarrier(seen.offset, seen.time))
            self._hops += 1
        other.hear(seen.time, seen.offset)
        other.near = abs(other.offset - expected.offset) < _NEAR * expected.gate
        if other.near:
            self._filter.notice(seen.offset, seen.variance, expected.slack)
        return other

    def _await(self, other: OtherCarrier, seen: Sighting, unplaced: Placement) -> Placement:
        """Other senders may explain the jump at once. Otherwise it has to last."""
        receiver, jump = self._receiver, unplaced.error_hz
        own_wander = seen.wander_in(seconds_between(self.track.heard, other.since))
        vote = Vote(jump, own_wander, other.since, None if self._running else self._origin)
        may_vote = not other.turns and (other.run >= _PACKETS_TO_VOTE or not self._running)
        if may_vote and receiver.vote(self._sender, vote):
            return self._move_to(other, seen)

        others_stay = receiver.denies(vote)
        nearest = min(abs(jump), *(abs(seen.offset - place) for place in self._enrolled_places()))
        excess = nearest - _ORDINARY_JUMP_HZ
        doubted = others_stay and excess > 2 * own_wander
        slew = _SLEW_WHEN_DOUBTED if doubted else _SLEW_HZ_PER_SECOND
        wait = max(self._patience * (1 + others_stay), min(excess / slew, _LONGEST_WAIT_SECONDS))
        lasted = abs(seen.time - other.since) >= wait and other.run >= _LEAST_PACKETS_TO_MOVE
        if lasted or (excess <= 0 and other.run >= _PACKETS_TO_MOVE_WITHOUT_TIME):
            if not others_stay:
                receiver.step(jump, vote.origin, witnesses=1)
            return self._move_to(other, seen)
        return (
            replace(unplaced, status="doubted") if doubted or self._hops > _MOST_HOPS else unplaced
        )

    def _follow(self, seen: Sighting, expected: _Expectation) -> None:
        if self._is_continuous(expected) and expected.offset == self.track.shift:
            gap, slack = expected.silence, expected.slack
            self._usual_gap += (gap - self._usual_gap) / _GAPS_AVERAGED
            shift = self._filter.follow(expected.offset, seen.offset, seen.variance, slack, gap)
            self._receiver.creep(seen.time, (self._sender, id(self)), shift - expected.offset)
            self._settle(seen.time, shift)
            return
        # The receiver may step back, and its step may have been faked.
        if (
            abs(expected.offset - self.track.shift)
            > _CLEARLY_APART * expected.gate + expected.slack
        ):
            self._leave()
        self._restart_at(seen)

    def _is_continuous(self, expected: _Expectation) -> bool:
        return self._running and expected.silence < _CONTINUOUS_SECONDS

    def _tell_receiver(self, now: float, stayed: bool, tightly: bool) -> None:
        self._receiver.confirm(now, self._sender, self._origin)
        if stayed and self.vouches:
            self._receiver.stayed(now, tightly)

    def _move_to(self, other: OtherCarrier, seen: Sighting) -> Placement:
        self._others.remove(other)
        self._leave()
        self._restart_at(seen)
        return Placement("placed", 0.0, 0.0)

    def _return_to(self, former: OtherCarrier, seen: Sighting, attacked: bool) -> Placement:
        """What the track followed meanwhile has taken a turn, like any rival."""
        self._others.remove(former)
        track, jump = self.track, seen.offset - self.track.shift
        self._others.add(OtherCarrier(track.shift, track.heard, run=LEAST_STAND_IN_PACKETS))
        self._receiver.step_back(self._receiver.hertz(self._origin) - former.receiver_hz, jump)
        self._restart_at(seen)
        self._tell_receiver(seen.time, stayed=True, tightly=True)
        return Placement("placed", 0.0, 0.0, self._others.end_turns(seen.time, attacked, True))

    def _leave(self) -> None:
        if self._running:
            track = self.track
            left = OtherCarrier(
                track.shift, track.heard, former=True, receiver_hz=track.receiver_hz
            )
            self._others.add(left)

    def _restart_at(self, seen: Sighting) -> None:
        self._filter = CarrierFilter(seen.offset, seen.variance)
        self._settle(seen.time, seen.offset)

    def _settle(self, now: float, shift: float) -> None:
        track = self.track
        track.heard, track.shift, track.placed = now, shift, True
        track.receiver_hz = self._receiver.hertz(self._origin)
        self._running, self._hops = True, 0
