"""Error rates from scores, where a higher score is less like the device."""

import numpy as np
from numpy.typing import ArrayLike


def equal_error_rate(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """Where the false-accept and false-reject curves cross, interpolated between thresholds."""
    own, foreign = np.sort(genuine), np.sort(impostor)
    thresholds = np.unique(np.concatenate([own, foreign]))
    rejected = np.r_[1, 1 - np.searchsorted(own, thresholds, "right") / len(own)]
    accepted = np.r_[0, np.searchsorted(foreign, thresholds, "right") / len(foreign)]
    return float(np.interp(0, accepted - rejected, accepted))


def interval(values: ArrayLike, seed: int = 0) -> tuple[float, float]:
    """A 95% bootstrap interval for the mean of independent values, such as one for each device."""
    values = np.asarray(values)
    means = np.random.default_rng(seed).choice(values, (2000, len(values))).mean(axis=1)
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
