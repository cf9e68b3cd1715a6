"""Weighs what is known of one address's packets into a state for its device.

A CUSUM test compares "all genuine" with "about one packet in seven is forged". While genuine
packets are rejected independently, and no more often than the false-reject rate, it reaches
`spoofed` less than once in 10^9 packets (Lorden's bound). Proof of another kind sets its weight.
"""

import math
from typing import Literal

from msgspec import Struct

from .wander import seconds_between

State = Literal["unverified", "trusted", "suspect", "spoofed"]

FALSE_ALARM = 1e-9
_SPOOFED, _SUSPECT = -math.log(FALSE_ALARM), -math.log(1e-7)
_SUSPICION = _SPOOFED / 3  # The least weight of a device that something else made `suspect`.
_CEILING = _SPOOFED + 5  # So that an episode ends soon after the clone leaves.
_FORGED_NEAR, _FORGED_FAR = 0.11, 0.04  # Rejections within twice the threshold, and beyond.
# Forgeries must outnumber false rejects, so above this rate their shares are scaled up.
_LOOSE_FALSE_REJECT, _MOST_SCALE = 0.03, 5.0
_GENUINE_FAR_SHARE = 0.1
MOST_INCONCLUSIVE = 20


class Evidence(Struct):
    """The part that is kept across restarts."""

    weight: float = 0.0
    state: State = "unverified"
    reason: str = "no packet has been judged yet"
    # A forger who sends seldom keeps the state `spoofed` for this long after that time.
    proved_at: float = 0.0
    held_seconds: float = 0.0


class StateEstimator:
    def __init__(self, evidence: Evidence, false_reject: float) -> None:
        self.evidence = evidence
        scale = max(1.0, min(false_reject / _LOOSE_FALSE_REJECT, _MOST_SCALE))
        near, far = _FORGED_NEAR * scale, _FORGED_FAR * scale
        self._for_accept = math.log((1 - near - far) / (1 - false_reject))
        self._for_near = math.log(near / (false_reject * (1 - _GENUINE_FAR_SHARE)))
        self._for_far = math.log(far / (false_reject * _GENUINE_FAR_SHARE))
        self._inconclusive, self._gross = 0, False

    def inconclusive(self, reason: str) -> str | None:
        """At the packet that completes a long run of them, words that say so."""
        self._inconclusive += 1
        if self._inconclusive != MOST_INCONCLUSIVE:
            return None
        words = f"its last {MOST_INCONCLUSIVE} packets were inconclusive ({reason})"
        if self.evidence.state != "spoofed":
            self._enter("unverified", words)
        return words

    def accepted(self, now: float) -> None:
        evidence = self.evidence
        self._inconclusive = 0
        if evidence.weight:
            evidence.weight = max(0.0, evidence.weight + self._for_accept)
        if evidence.state == "trusted":
            return
        if seconds_between(evidence.proved_at, now) < evidence.held_seconds:
            return
        if not evidence.weight or (evidence.state == "unverified" and evidence.weight < _SUSPICION):
            evidence.held_seconds = 0.0
            self._enter("trusted", "its packets match the enrolled radio")

    def rejected(self, reason: str, far: bool = False, gross: bool = False) -> None:
        """Chance gives two near misses in a row every day, but not two that are `gross`."""
        self._inconclusive = 0
        twice = gross and self._gross and self.evidence.weight > 0
        self._gross = gross or (self._gross and self.evidence.weight > 0)
        # No two packets can raise an alert, however small the false-reject rate.
        gain = min(self._for_far if far else self._for_near, _SPOOFED / 3)
        self._weigh(self.evidence.weight + gain, reason)
        if twice:
            self.suspected(reason)

    def suspected(self, reason: str) -> None:
        self.evidence.weight = max(self.evidence.weight, _SUSPICION)
        if self.evidence.state != "spoofed":
            self._enter("suspect", reason)

    def proved(self, now: float, reason: str, hold_seconds: float = 0.0) -> None:
        if hold_seconds:
            self.evidence.proved_at, self.evidence.held_seconds = now, hold_seconds
        self._weigh(_CEILING, reason)

    def _weigh(self, weight: float, reason: str) -> None:
        self.evidence.weight = min(_CEILING, weight)
        if weight >= _SPOOFED:
            self._enter("spoofed", reason)
        elif weight >= _SUSPECT and self.evidence.state != "spoofed":
            self._enter("suspect", reason)

    def _enter(self, state: State, reason: str) -> None:
        self.evidence.state, self.evidence.reason = state, reason
