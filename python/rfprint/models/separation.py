"""How well enrolled devices stand apart from each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chndtr

from ..ble.hardware import TRAITS
from .device import Device
from .traits import MOVED_PRICE, threshold

TOO_ALIKE = 0.02


class Neighbour(NamedTuple):
    name: str
    distance: float  # In standard deviations of one packet, allowing for a move.
    accepted: float  # The share of its packets that would pass as the other device's.


def neighbours(device: Device, others: Sequence[Device]) -> list[Neighbour]:
    """The other devices that share a channel with it, the most easily mistaken for it first."""
    found: dict[str, Neighbour] = {}
    limit = threshold(device.false_reject)
    for number, channel in device.channels.items():
        peers = {
            other.name: other.channels[number].traits
            for other in others
            if other.name != device.name and other.method != "spectral" and number in other.channels
        }
        if not peers or not channel.captures:
            continue
        accounts = channel.traits.accounts(
            np.array([peer.mean for peer in peers.values()]),
            np.array([peer.latest.packet_covariance for peer in peers.values()]),
        )
        still, moved = (accounts[..., 0] + accounts[..., 1] ** 2 / accounts[..., 2]).T
        # The smaller count of traits errs towards a warning: the tolerances absorb some scatter.
        freedom = len(TRAITS) // 2
        accepted = np.maximum(
            chndtr(limit, freedom, np.minimum(still, 1e4)),
            chndtr(limit - MOVED_PRICE, freedom, np.minimum(moved, 1e4)),
        )
        for name, square, share in zip(peers, moved.tolist(), accepted.tolist(), strict=True):
            if name not in found or square**0.5 < found[name].distance:
                found[name] = Neighbour(name, square**0.5, share)
    return sorted(found.values(), key=lambda near: (-round(near.accepted, 4), near.distance))
