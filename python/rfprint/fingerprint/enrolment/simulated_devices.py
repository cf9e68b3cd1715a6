"""The simulated source's beacons, enrolled, so that the examples need no files."""

from functools import cache
from tempfile import TemporaryDirectory

import numpy as np

from ...core.streams import Stretch
from ...simulation.story import beacon_scene
from ..devices.folder import DeviceFolder
from ..settings import EnrollSettings, Method
from .collection import Collection
from .learning import Enrolment

_PACKETS = 100


def simulated_devices(sample_rate: float, method: Method = "fused", seed: int = 0) -> str:
    """A devices folder that lasts until Python exits. It holds radio-01, radio-02 and radio-03."""
    return _enrolled(sample_rate, method, seed).name


@cache  # Companion evaluates a parameter again after every edit.
def _enrolled(rate: float, method: Method, seed: int) -> TemporaryDirectory[str]:
    scene, collection = beacon_scene(rate, seed), Collection(keep_samples=method == "spectral")
    scene.rng = np.random.default_rng([seed, 1])  # Other packets than those the source plays.
    collection.begin(Stretch(rate, scene.receiver.frequency))
    for beacon in scene.enrolled * _PACKETS:
        collection.feed(scene.enrolment(beacon))
    collection.finish()
    place = TemporaryDirectory(prefix="rfprint-simulated-")
    folder, enrolment = DeviceFolder(place.name), Enrolment(collection, EnrollSettings(method))
    for beacon in scene.enrolled:
        folder.store(enrolment.learn(collection.senders[beacon.address], beacon.name))
    return place
