"""How well enrolled devices stand apart from each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chndtr

from ...ble.hardware import CARRIER
from ..devices.device import Device
from ..tracking.wander import WANDER_IN_UNKNOWN_TIME_HZ
from .model import FULL_FREEDOM, threshold

TOO_ALIKE = 0.02
_CARRIER_SD_HZ = WANDER_IN_UNKNOWN_TIME_HZ / 5  # Gives the reach of a device that was silent.
# Half the traits errs towards a warning: the tolerances absorb some of a packet's scatter.
_FREEDOM = FULL_FREEDOM // 2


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
        models = [channel.traits, *(peer.channels[key].traits for peer in peers)]
        means = np.array([model.mean for model in models])
        packets = np.array([model.latest.packet_covariance.diagonal() for model in models])
        tolerances = np.array([model.tolerance.diagonal() for model in models])
        tolerances[:, CARRIER] += _CARRIER_SD_HZ**2
        squares = np.nan_to_num(means[1:] - means[0]) ** 2
        as_own = (squares / (packets[1:] + tolerances[0])).sum(axis=1).clip(0, 1e8)
        as_peer = (squares / (packets[0] + tolerances[1:])).sum(axis=1).clip(0, 1e8)
        limits = [threshold(peer.false_reject) for peer in peers]
        confused = np.maximum(
            chndtr(threshold(device.false_reject), _FREEDOM, np.minimum(as_own, 1e4)),
            chndtr(limits, _FREEDOM, np.minimum(as_peer, 1e4)),
        )
        distances = np.sqrt(np.minimum(as_own, as_peer))
        for peer, distance, share in zip(peers, distances.tolist(), confused.tolist(), strict=True):
            if peer.name not in found or share >= found[peer.name].confused:
                found[peer.name] = Neighbour(peer.name, distance, share)
    return sorted(found.values(), key=lambda near: (-round(near.confused, 4), near.distance))
