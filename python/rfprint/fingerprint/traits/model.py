"""Scores a packet's hardware traits against those of an enrolled radio.

There are two accounts of a genuine packet: nothing has changed since enrolment, or the device has
moved and warmed. The score is the chi-square of the better one, with a fixed price on the second.
So it stays sharp among close twins, while the threshold allows for the move.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _kernels
from ...ble.hardware import CARRIER, TRAITS

Vector = NDArray[np.float64]
MOVED_PRICE = 16.0
# How far each trait may stray when a device moves, as a standard deviation.
DRIFT = np.array([1000, 300, 300, 0.001, 0.01, 0.015, 0.1, 0.001, 0.001, 0.03])
_UNITS = np.eye(len(TRAITS))


class CaptureTraits(NamedTuple):
    """One capture's packets, in summary. A device file keeps one for each capture."""

    packets: int
    mean: Vector
    mean_covariance: Vector  # The uncertainty of `mean`.
    packet_covariance: Vector  # The fit's, for a typical packet.
    scatter: Vector  # Variance from packet to packet beyond the fit's own.
    noise: float
    phase_walk: float
    saw_key_up: bool


class SplitChiSquare(NamedTuple):
    """A chi-square, split so that the expected carrier can be moved afterwards."""

    others: float  # From every trait but the carrier.
    carrier_error: float
    carrier_variance: float


class Comparison(NamedTuple):
    still: SplitChiSquare
    moved: SplitChiSquare

    def score(self, carrier_shift: float = 0.0, carrier_doubt: float = 0.0) -> float:
        (others, error, variance), (moved_others, moved_error, moved_variance) = self
        error, moved_error = error - carrier_shift, moved_error - carrier_shift
        moved_variance += carrier_doubt * carrier_doubt
        return min(
            others + error * error / variance,
            moved_others + moved_error * moved_error / moved_variance + MOVED_PRICE,
        )


@cache
def chi_square_limit(false_reject: float, traits: int = len(TRAITS)) -> float:
    from scipy.special import chdtri

    return float(chdtri(traits, false_reject))


def threshold(false_reject: float) -> float:
    return chi_square_limit(false_reject) + MOVED_PRICE


def split_chi_squares(errors: Vector, packet: Vector, tolerances: Vector) -> Vector:
    """For packets along any leading axes: (..., still or moved, the fields of Account)."""
    return _kernels.split_chi_squares(errors, packet[..., None, :, :] + tolerances)


class TraitModel:
    def __init__(self, captures: list[CaptureTraits]) -> None:
        self.captures, self.latest = captures, captures[-1]
        weights = np.array([capture.packets for capture in captures], float)
        weights /= weights.sum()
        means = np.array([capture.mean for capture in captures])
        self.mean = weights @ means
        self.mean[CARRIER] = self.latest.mean[CARRIER]  # It follows temperature; the rest do not.
        still = sum(
            weight * np.diag(capture.scatter) + weight**2 * capture.mean_covariance
            for weight, capture in zip(weights, captures, strict=True)
        )
        between_captures = weights @ (means - self.mean) ** 2
        self.covariances = np.array([still, still + np.diag(DRIFT**2 + between_captures)])

    def compare(self, traits: Vector, covariance: Vector) -> Comparison:
        still, moved = split_chi_squares(traits - self.mean, covariance, self.covariances).tolist()
        return Comparison(SplitChiSquare(*still), SplitChiSquare(*moved))

    def differences(self, traits: Vector, covariance: Vector, carrier_shift: float = 0.0) -> str:
        """The traits that stand out most, in words."""
        errors = traits - self.mean - carrier_shift * _UNITS[CARRIER]
        sizes = np.abs(errors) / np.sqrt(covariance.diagonal() + self.covariances[1].diagonal())
        order = np.argsort(-sizes)[:3]
        return ", ".join(
            f"{TRAITS[i].words} {TRAITS[i].show(abs(errors[i]))} "
            f"{'above' if errors[i] > 0 else 'below'} enrolled"
            for i in order
            if sizes[i] >= min(3, sizes[order[0]])
        )
