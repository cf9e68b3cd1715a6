"""The paper's rules for a frame threshold, and for how many frames a burst must pass."""

import math

import numpy as np
from numpy.typing import NDArray

from ..settings import ThresholdRule, VotingRule

Errors = NDArray[np.floating]
_MAD_TO_SD = 1.4826
_CANDIDATES = 100


def frame_threshold(
    rule: ThresholdRule, genuine: Errors, impostor: Errors, false_reject: float = 0.01
) -> float:
    """Only `f1` looks at `impostor`, and only `percentile` at `false_reject`."""
    if rule == "percentile":
        return float(np.quantile(genuine, 1 - false_reject))
    if rule == "mean-3sd":
        return float(genuine.mean() + 3 * genuine.std())
    if rule == "median-3mad":
        median = np.median(genuine)
        return float(median + 3 * _MAD_TO_SD * np.median(np.abs(genuine - median)))
    edges = np.quantile(np.concatenate([genuine, impostor]), np.linspace(0, 1, _CANDIDATES + 1))
    candidates = (edges[1:-1] + edges[2:]) / 2
    scores = _f1(genuine[:, None] <= candidates, impostor[:, None] <= candidates)
    return float(candidates[np.flatnonzero(scores == scores.max())[-1]])


def vote_share(
    rule: VotingRule,
    threshold: float,
    genuine: list[Errors],
    impostor: list[Errors],
    false_reject: float = 0.01,
) -> float:
    """The share of a burst's frames that must pass: a share, since bursts differ in length."""
    if rule == "majority":
        return 0.5
    passed, forged = (
        np.array([np.mean(errors <= threshold) for errors in bursts])
        for bursts in (genuine, impostor)
    )
    if rule == "normal-only":
        return float(np.quantile(passed, false_reject, method="lower"))
    frames = max(map(len, genuine))
    candidates = np.arange(1, frames + 1) / frames
    scores = _f1(passed[:, None] >= candidates, forged[:, None] >= candidates)
    best = np.flatnonzero(scores == scores.max())
    return float(candidates[best[len(best) // 2]])


def burst_score(errors: Errors, share: float) -> float:
    """The error of the deciding frame: under the threshold exactly when enough frames are."""
    needed = min(len(errors), max(1, math.ceil(share * len(errors) - 1e-9)))
    return float(np.sort(errors)[needed - 1])


def _f1(genuine_accepted: NDArray[np.bool_], impostor_accepted: NDArray[np.bool_]) -> Errors:
    right = genuine_accepted.sum(axis=0)
    return 2 * right / (right + len(genuine_accepted) + impostor_accepted.sum(axis=0))
