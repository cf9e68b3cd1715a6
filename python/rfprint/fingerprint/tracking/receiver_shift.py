"""The receiver as a thing of its own: whatever all carriers do together is its doing."""

import math
from collections.abc import Hashable
from statistics import median
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

LEAST_SHARED_NOTICE_HZ = 4e3
# 5 ppm. One sender may well move by less, and so may a cold receiver.
LEAST_LONE_NOTICE_HZ = 12.5e3
# A shift is a share of the frequency, so channels differ by this much of it.
ACROSS_THE_BAND = 0.04
_BEYOND_ANY_SLACK_HZ = 4e3  # Even a sender that is heard every half minute would show such a step.
_ROUND_SECONDS = 30.0
_VOTES_AGREE_HZ = 1e3
_MOST_VOTES = 256
Shift = Annotated[float, Meta(ge=-1e9, le=1e9)]  # In Hz. A file that holds more is damaged.


class KeptShift(Struct):
    """The part that is kept across restarts, in Hz."""

    common: Shift = 0.0
    # Besides that: this receiver less each one that devices were enrolled on, by its name.
    by_origin: dict[str, Shift] = {}


class Vote(NamedTuple):
    """A sender that is no longer where it was expected."""

    jump_hz: float
    slack_hz: float  # How much of that may be its own.
    since: float
    # For a sender not yet heard in this run, its origin. It speaks only for that one's devices.
    origin: str | None


class ReceiverShift:
    """Tracks keep their own places. This only offers each a second one to look at."""

    def __init__(self, kept: KeptShift | None = None) -> None:
        self.kept = kept or KeptShift()
        self.notices: list[tuple[float, int]] = []  # Each a step and its witnesses, until taken.
        self._votes: dict[str, Vote] = {}
        self._placed_at: dict[str, float] = {}  # By origin.
        self._stayed_at = self._stayed_tightly_at = -math.inf
        self._moved: dict[tuple[str, Hashable], float] = {}
        self._round_began: float | None = None

    def hertz(self, origin: str) -> float:
        return self.kept.common + self.kept.by_origin.get(origin, 0.0)

    def denies(self, vote: Vote) -> bool:
        """Whether some sender has since been heard where it was expected."""
        if vote.origin is not None:
            return self._placed_at.get(vote.origin, -math.inf) > vote.since
        is_large = abs(vote.jump_hz) >= _BEYOND_ANY_SLACK_HZ
        return (self._stayed_at if is_large else self._stayed_tightly_at) > vote.since

    def confirm(self, now: float, sender: str, origin: str) -> None:
        if self._votes:
            self._votes.pop(sender, None)
        self._placed_at[origin] = now

    def stayed(self, now: float, tightly: bool) -> None:
        """A sender that was heard lately is still in its place; `tightly`, to within its noise."""
        self._stayed_at = now
        if tightly:
            self._stayed_tightly_at = now

    def creep(self, now: float, track: tuple[str, Hashable], step_hz: float) -> None:
        """The median of each round's small steps is applied to the senders that are silent."""
        self._moved[track] = self._moved.get(track, 0.0) + step_hz
        if self._round_began is None:
            self._round_began = now
        elif not abs(now - self._round_began) < _ROUND_SECONDS:
            if len({sender for sender, _ in self._moved}) > 1:
                self.kept.common += median(self._moved.values())
            self._moved, self._round_began = {}, now

    def vote(self, sender: str, vote: Vote) -> bool:
        """True when it completes a step: two senders agree, and nobody has stayed."""
        if len(self._votes) >= _MOST_VOTES:
            self._votes.clear()
        self._votes[sender] = vote
        if self.denies(vote):
            return False
        within = _VOTES_AGREE_HZ + ACROSS_THE_BAND * abs(vote.jump_hz)
        jumps = [
            other.jump_hz
            for other in self._votes.values()
            if other.origin == vote.origin
            and not self.denies(other)
            and abs(other.jump_hz - vote.jump_hz) <= within + max(other.slack_hz, vote.slack_hz)
        ]
        if len(jumps) > 1:
            self.step(median(jumps), vote.origin, len(jumps))
        return len(jumps) > 1

    def step_back(self, stepped_hz: float, jump_hz: float) -> None:
        """A sender has jumped back to its old place, since when the receiver had `stepped_hz`."""
        if abs(stepped_hz + jump_hz) < abs(jump_hz) / 2:
            self.kept.common -= stepped_hz

    def step(self, hertz: float, origin: str | None, witnesses: int) -> None:
        if origin is None:
            self.kept.common += hertz
        else:
            self.kept.by_origin[origin] = self.kept.by_origin.get(origin, 0.0) + hertz
        self._votes.clear()
        if abs(hertz) >= (LEAST_SHARED_NOTICE_HZ if witnesses > 1 else LEAST_LONE_NOTICE_HZ):
            self.notices.append((hertz, witnesses))
