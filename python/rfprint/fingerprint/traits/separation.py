"""How well enrolled devices stand apart from each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chndtr

from ...ble.hardware import TRAITS
from ..devices.device import Device
from .model import MOVED_PRICE, Vector, split_chi_squares, threshold

TOO_ALIKE = 0.02


class Neighbour(NamedTuple):
    name: str
    distance: float  # In standard deviations of one packet, allowing for a move.
    confused: float  # The share of either's packets that would pass as the other's, at worst.


def neighbours(device: Device, others: Sequence[Device]) -> list[Neighbour]:
    """The other devices that share a channel with it, the most easily confused first."""
    found: dict[str, Neighbour] = {}
    for key, channel in device.channels.items():
        peers = [
            other
            for other in others
            if other.name != device.name and other.method != "spectral" and key in other.channels
        ]
        if not peers or not channel.captures:
            continue
        own, models = channel.traits, [peer.channels[key].traits for peer in peers]
        errors = np.array([model.mean for model in models]) - own.mean
        packets = np.array([model.latest.packet_covariance for model in models])
        tolerances = np.array([model.covariances for model in models])
        limits = np.array([threshold(peer.false_reject) for peer in peers])
        as_own = _passing(errors, packets, own.covariances, threshold(device.false_reject))
        as_peer = _passing(errors, own.latest.packet_covariance, tolerances, limits)
        distances, confused = np.minimum(as_own[0], as_peer[0]), np.maximum(as_own[1], as_peer[1])
        for peer, distance, share in zip(peers, distances.tolist(), confused.tolist(), strict=True):
            if peer.name not in found or share >= found[peer.name].confused:
                found[peer.name] = Neighbour(peer.name, distance, share)
    return sorted(found.values(), key=lambda near: (-round(near.confused, 4), near.distance))


def _passing(
    errors: Vector, packet: Vector, tolerances: Vector, limit: float | Vector
) -> tuple[Vector, Vector]:
    """The distance, and the share of packets that would be accepted."""
    others, error, variance = split_chi_squares(errors, packet, tolerances).T
    still, moved = np.clip(others + error**2 / variance, 0, 1e8)
    # Half the traits errs towards a warning: the tolerances absorb some of a packet's scatter.
    freedom = len(TRAITS) // 2
    return np.sqrt(moved), np.maximum(
        chndtr(limit, freedom, np.minimum(still, 1e4)),
        chndtr(limit - MOVED_PRICE, freedom, np.minimum(moved, 1e4)),
    )
