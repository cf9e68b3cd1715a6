"""Weighs the verdicts on one address's packets into a state for its device.

A CUSUM test compares "all genuine" with "about one packet in seven is forged". While genuine
packets are rejected independently, and no more often than the false-reject rate, it reaches
`spoofed` less than once in 10^9 packets (Lorden's bound).
"""

import math
from itertools import pairwise
from statistics import pstdev
from typing import Literal

from msgspec import Struct

State = Literal["unverified", "trusted", "suspect", "spoofed"]

FALSE_ALARM = 1e-9
_SPOOFED, _SUSPECT = -math.log(FALSE_ALARM), -math.log(1e-3)
_CEILING = _SPOOFED + 5  # So that an episode ends soon after the clone leaves.
_FORGED_NEAR, _FORGED_FAR = 0.11, 0.04  # Rejections within twice the threshold, and beyond.
_GENUINE_FAR_SHARE = 0.1
MOST_INCONCLUSIVE = 20
_TWIN_WINDOW, _TWIN_MEMORY = 16, 4


class Evidence(Struct):
    """The part that is kept across restarts."""

    weight: float = 0.0
    state: State = "unverified"
    reason: str = "no packet has been judged yet"


class StateEstimator:
    def __init__(self, evidence: Evidence, false_reject: float) -> None:
        self.evidence = evidence
        scale = max(1.0, min(false_reject / 0.03, 5.0))  # Forgeries must outnumber false rejects.
        near, far = _FORGED_NEAR * scale, _FORGED_FAR * scale
        self._for_accept = math.log((1 - near - far) / (1 - false_reject))
        self._for_near = math.log(near / (false_reject * (1 - _GENUINE_FAR_SHARE)))
        self._for_far = math.log(far / (false_reject * _GENUINE_FAR_SHARE))
        self._inconclusive = self._twin_windows = 0
        self._carriers: dict[str, list[float]] = {}

    def inconclusive(self, reason: str) -> None:
        self._inconclusive += 1
        if self._inconclusive == MOST_INCONCLUSIVE and self.evidence.state != "spoofed":
            self._enter(
                "unverified", f"its last {MOST_INCONCLUSIVE} packets were inconclusive ({reason})"
            )

    @property
    def only_inconclusive(self) -> bool:
        """True at the packet that completes the run."""
        return self._inconclusive == MOST_INCONCLUSIVE

    def accepted(self) -> None:
        evidence = self.evidence
        self._inconclusive = 0
        evidence.weight = max(0.0, evidence.weight + self._for_accept)
        if evidence.state == "trusted" or self._twin_windows:
            return
        if not evidence.weight or (evidence.state == "unverified" and evidence.weight < _SUSPECT):
            self._enter("trusted", "its packets match the enrolled radio")

    def rejected(self, far: bool, reason: str) -> None:
        evidence = self.evidence
        self._inconclusive = 0
        # No two packets can raise an alert, however small the false-reject rate.
        gain = min(self._for_far if far else self._for_near, _SPOOFED / 3)
        evidence.weight = min(_CEILING, evidence.weight + gain)
        if evidence.weight >= _SPOOFED:
            self._enter("spoofed", reason)
        elif evidence.weight >= _SUSPECT and evidence.state != "spoofed":
            self._enter("suspect", reason)

    def carrier(self, channel: str, error: float, variance: float) -> None:
        """Looks for a twin that passes packet by packet, but takes turns on another carrier."""
        self._carriers.setdefault(channel, []).append(error)
        if len(self._carriers[channel]) < _TWIN_WINDOW:
            return
        gap = _alternating_gap(self._carriers.pop(channel), math.sqrt(variance))
        self._twin_windows = _TWIN_MEMORY if gap else max(0, self._twin_windows - 1)
        if gap and self.evidence.state != "spoofed":
            self._enter("suspect", f"two carriers {gap / 1e3:.1f} kHz apart take turns")

    def _enter(self, state: State, reason: str) -> None:
        self.evidence.state, self.evidence.reason = state, reason


def _alternating_gap(carriers: list[float], deviation: float) -> float | None:
    middle = (min(carriers) + max(carriers)) / 2
    if max(carriers) - middle < 3 * deviation:
        return None
    low, high = [c for c in carriers if c < middle], [c for c in carriers if c >= middle]
    turns = sum((a < middle) != (b < middle) for a, b in pairwise(carriers))
    if (
        min(len(low), len(high)) < 3
        or turns < 3
        or max(pstdev(low), pstdev(high)) > 1.5 * deviation
    ):
        return None
    gap = sum(high) / len(high) - sum(low) / len(low)
    return gap if gap > 6 * deviation else None
