"""The places, besides its track, where a sender's carrier has been heard."""

from dataclasses import dataclass

_MOST_KEPT = 16
# A near one may be the device's own strays, so it proves a rival later and is forgotten sooner.
_NEAR_RIVAL_TURNS, _NEAR_RIVAL_IDLE_PACKETS = 10, 20
# A receiver that steps and returns leaves a carrier that was heard only while the track was not.
LEAST_STAND_IN_PACKETS, _STAND_IN_IDLE_PACKETS = 3, 5
_RIVAL_SECONDS, _FORMER_SECONDS, _ATTACKER_SECONDS = 60.0, 600.0, 3600.0


@dataclass
class OtherCarrier:
    offset: float
    last: float  # When it was last heard.
    near: bool = False  # So near that either could be the device. Then neither is rejected.
    former: bool = False  # The track itself was here until it moved,
    receiver_hz: float = 0.0  # when this was the receiver's shift.
    stood_in: bool = False  # Its only turn was one in place of the track, not beside it.
    run: int = 0  # Its packets since the track was last confirmed,
    since: float = 0.0  # and when the first of them came.
    idle: int = 0  # The track's packets since it was last heard.
    turns: int = 0  # The times that the track was confirmed after it,
    beside_at: float = 0.0  # and the latest of those.

    @property
    def is_rival(self) -> bool:
        return self.turns > 0 and not self.near

    def was_lately_a_rival(self, now: float) -> bool:
        return self.is_rival and now - self.beside_at < _ATTACKER_SECONDS

    def hear(self, now: float, offset: float) -> None:
        if not self.run:
            self.since = now
        self.offset += (offset - self.offset) / 2
        self.last, self.idle, self.run = now, 0, self.run + 1

    def is_remembered(self, now: float, attacked: bool) -> bool:
        if self.near:
            return self.idle <= _NEAR_RIVAL_IDLE_PACKETS
        if self.stood_in and not attacked:
            return self.idle <= _STAND_IN_IDLE_PACKETS
        usual = _ATTACKER_SECONDS if attacked else _RIVAL_SECONDS
        return abs(now - self.last) < (_FORMER_SECONDS if self.former else usual)


class OtherCarriers:
    def __init__(self) -> None:
        self._kept: list[OtherCarrier] = []
        self.remove = self._kept.remove

    def nearest(self, offset: float) -> OtherCarrier | None:
        return min(self._kept, key=lambda one: abs(offset - one.offset), default=None)

    def add(self, other: OtherCarrier) -> OtherCarrier:
        if len(self._kept) >= _MOST_KEPT:
            self.remove(min(self._kept, key=lambda one: (one.former, one.last)))
        self._kept.append(other)
        return other

    def end_turns(self, now: float, attacked: bool, was_away: bool) -> bool:
        """The track has been confirmed, and `was_away` if it had missed some of its packets.
        Returns whether that shows some packet since the last time to be another radio's, which
        has not been rejected."""
        if not self._kept:
            return False
        proved = False
        for other in self._kept:
            other.idle += 1
            if other.run:
                proved |= other.turns >= _NEAR_RIVAL_TURNS if other.near else not other.turns
                lasted = other.run >= LEAST_STAND_IN_PACKETS
                other.stood_in = was_away and lasted and not other.turns
                other.run, other.turns, other.beside_at = 0, other.turns + 1, now
        self._kept[:] = [one for one in self._kept if one.is_remembered(now, attacked)]
        return proved
