"""Summarises a capture's hardware traits, and checks that one radio sent them all."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...ble.hardware import CARRIER, TRAITS, HardwareFit
from .model import CaptureTraits, TraitModel, Vector, chi_square_limit

# Until the packets say otherwise, a carrier is taken to jitter this much.
_USUAL_JITTER_HZ, _PRIOR_PACKETS = 200.0, 4
_OUTLIER_DEVIATIONS = 6.0
_LEAST_GROUP = 3
# Start-up traits are left out: one radio's may differ between an advert and a scan response.
_STEADY = [i for i, trait in enumerate(TRAITS) if not trait.key.startswith(("settling", "ramp"))]


def _table(fits: Sequence[HardwareFit]) -> tuple[Vector, Vector]:
    """Each packet's traits, and the least that they can be expected to vary."""
    floor = np.median([fit.covariance.diagonal() for fit in fits], axis=0)
    floor[CARRIER] += _USUAL_JITTER_HZ**2
    return np.array([fit.traits for fit in fits]), floor


def two_radios(fits: Sequence[HardwareFit]) -> str | None:
    """How the packets fall into two groups, if they do."""
    traits, floor = (values[..., _STEADY] for values in _table(fits))
    count = len(traits)
    if count < 2 * _LEAST_GROUP:
        return None
    scaled = (traits - traits.mean(axis=0)) / np.sqrt(floor)
    principal = scaled @ np.linalg.svd(scaled, full_matrices=False)[2][0]
    for values in (principal, *scaled.T):
        upper = _best_split(values)
        a, b = scaled[upper], scaled[~upper]
        if min(len(a), len(b)) < _LEAST_GROUP:
            continue
        # Against the looser group, so that scattered outliers do not pass for a radio.
        spread = np.maximum(np.maximum(a.var(axis=0, ddof=1), b.var(axis=0, ddof=1)), 1)
        gaps = (a.mean(axis=0) - b.mean(axis=0)) ** 2 / spread
        if np.count_nonzero(np.diff(upper)) == 1:
            gaps[_STEADY.index(CARRIER)] = 0  # One step in the carrier alone is drift.
        if np.sqrt(gaps.sum()) > 6 + 30 / count:
            worst = int(gaps.argmax())
            trait = TRAITS[_STEADY[worst]]
            gap = abs(traits[upper, worst].mean() - traits[~upper, worst].mean())
            return f"{len(a)} packets and {len(b)} differ by {trait.show(gap)} in {trait.words}"
    return None


def _best_split(values: Vector) -> NDArray[np.bool_]:
    """Two-means in one dimension: true for the upper group."""
    ordered = np.sort(values - values.mean())
    below = np.arange(1, len(values))
    separation = np.cumsum(ordered)[:-1] ** 2 / (below * (len(values) - below))
    return values - values.mean() > ordered[separation.argmax()]


def usual(fits: Sequence[HardwareFit]) -> list[HardwareFit]:
    """Without the stray packets that would loosen the model."""
    saw_key_up = 2 * sum(fit.saw_key_up for fit in fits) >= len(fits)
    fits = [fit for fit in fits if fit.saw_key_up == saw_key_up]
    traits, floor = _table(fits)
    errors = np.abs(traits - np.median(traits, axis=0))
    own = np.array([fit.covariance.diagonal() for fit in fits])
    typical = (1.4826 * np.median(errors, axis=0)) ** 2
    # With few packets the typical error is itself uncertain.
    limit = _OUTLIER_DEVIATIONS * (1 + 10 / len(fits))
    near = (errors <= limit * np.sqrt(np.maximum(np.maximum(own, floor), typical))).all(axis=1)
    return [fit for fit, keep in zip(fits, near, strict=True) if keep]


def summarise(fits: Sequence[HardwareFit]) -> CaptureTraits:
    count = len(fits)
    traits = np.array([fit.traits for fit in fits])
    covariances = np.array([fit.covariance for fit in fits])
    noises = np.array([fit.noise for fit in fits])
    weights = 1 / (noises + np.median(noises))
    weights /= weights.sum()
    mean = weights @ traits

    observed = weights @ (traits - mean) ** 2 * count / max(count - 1, 1)
    excess = np.maximum(observed - weights @ covariances.diagonal(axis1=1, axis2=2), 0)
    excess[CARRIER] = np.average(
        [excess[CARRIER], _USUAL_JITTER_HZ**2], weights=[count - 1, _PRIOR_PACKETS]
    )
    # As in Student's t: a variance from few packets may well be too small.
    scatter = excess * (count + 1) / max(count - 3, 2)
    return CaptureTraits(
        count,
        mean,
        np.tensordot(weights**2, covariances + np.diag(scatter), 1),
        np.tensordot(weights, covariances, 1),
        scatter,
        float(np.median(noises)),
        float(np.median([fit.phase_walk for fit in fits])),
        fits[0].saw_key_up,
    )


def another_radio(known: TraitModel, capture: CaptureTraits) -> str | None:
    """How a further capture differs by more than a move and a change of temperature explain."""
    uncertainty = capture.mean_covariance + capture.packet_covariance / 4
    comparison = known.compare(capture.mean, uncertainty)
    if comparison.moved.others <= chi_square_limit(1e-5, len(TRAITS) - 1):
        return None
    return known.differences(capture.mean, uncertainty, capture.mean[CARRIER] - known.mean[CARRIER])
