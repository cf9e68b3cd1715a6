"""Tells a gap in a recording from time stamps that merely wander.

lib/blocks/batcher.cc does the same for a stream, where it cannot look ahead.
"""

from itertools import pairwise

import numpy as np

from .recording import Capture

_ROUNDING = 2e-6  # SigMF's writers round each time to a microsecond.
_MOST_JITTER = 5e-3
_BACKWARD_SHARE = 0.2
_MARGIN = 4
_MOST_DRIFT = 1e-3


def join_unbroken(captures: list[Capture], rate: float) -> list[Capture]:
    """Drops each capture that only states the time again.

    Time cannot run backwards, so the steps back show how far the stamps wander.
    """
    if len(captures) < 2:
        return captures

    def step(before: Capture, after: Capture) -> float:
        if before.unix_time is None or after.unix_time is None:
            return np.inf
        late = after.unix_time - before.unix_time - (after.start - before.start) / rate
        return late if before.frequency == after.frequency else np.inf

    steps = np.array([step(*pair) for pair in pairwise(captures)])
    backward = -steps[(steps < 0) & (steps > -_MOST_JITTER)]
    tolerance = _ROUNDING
    if len(backward) >= _BACKWARD_SHARE * len(steps):
        tolerance += _MARGIN * float(np.quantile(backward, 0.9))
    kept = captures[:1]
    for capture, late in zip(captures[1:], steps, strict=True):
        if abs(late) > tolerance or abs(step(kept[-1], capture)) > _MOST_DRIFT + tolerance:
            kept.append(capture)
    return kept
