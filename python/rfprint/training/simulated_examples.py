"""Labelled bursts from the simulator: what the bundled model is trained and tested on."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..features.labelled import Example, burst_example, examples_in
from ..features.segments import FLOORLESS
from ..features.statistics import FeatureSet
from ..io.recording import Annotation
from ..models.classifier import NOISE
from ..progress import progress
from ..simulation.front_ends import RECEIVERS, FrontEnd
from ..simulation.ism import OTHER_KINDS, STANDARD_KINDS, Scene, burst_train, render
from ..simulation.waveforms import Generator, log_uniform

BUILT_IN_BURSTS = 50_000
_RATES = {2e6: 5, 2.5e6: 3, 3.125e6: 3, 4e6: 42, 5e6: 7, 8e6: 9, 10e6: 12, 20e6: 17, 40e6: 2}
_KINDS = (
    *STANDARD_KINDS,
    "wifi_ofdm",
    "wifi_ofdm",
    "wifi_dsss",
    "ble",
    *OTHER_KINDS[:2],
    *OTHER_KINDS,
)
_SCENE_BURSTS = 8


def _draw_front_end(rng: Generator) -> FrontEnd:
    shares = np.array(list(_RATES.values()))
    rate = rng.choice(list(_RATES), p=shares / shares.sum())
    return FrontEnd.draw(rng, str(rng.choice(RECEIVERS)), rate, agc=rng.random() < 0.2)


def noise_examples(
    rng: Generator, front_end: FrontEnd, name: str, features: FeatureSet
) -> list[Example]:
    """One long stretch and one that may be as short as a WiFi acknowledgement."""
    scene = render(rng, [], 1.5e-3, front_end)
    short = int(log_uniform(rng, 20e-6, 600e-6) * scene.rate)
    notes = [
        Annotation(0, len(scene.samples) - short, NOISE),
        Annotation(len(scene.samples) - short, short, NOISE),
    ]
    return examples_in(scene.samples, scene.rate, notes, name, features)


def _without_silence(
    rng: Generator, scene: Scene, name: str, features: FeatureSet
) -> Iterator[Example]:
    """The body of a burst as a whole recording, with neither its preamble nor a floor."""
    for note in scene.annotations:
        if note.length > 200e-6 * scene.rate and rng.random() < 0.2:
            first = note.start + int(note.length * rng.uniform(0, 0.5))
            body = scene.samples[first : note.start + note.length]
            yield burst_example(body, scene.rate, str(note.label), name, features)


def training_examples(
    features: FeatureSet, bursts: int, seed: int, kinds: Sequence[str] = _KINDS
) -> list[Example]:
    """Every rate, receiver and level. The jammer kinds are left out, so that they test it."""
    examples: list[Example] = []
    for index in progress(range(-(-bursts // _SCENE_BURSTS)), "simulating", unit="scene"):
        rng, name = np.random.default_rng([seed, index]), f"simulated scene {index}"
        front_end = _draw_front_end(rng)
        snr_db = [(0, 12), (6, 22), (10, 36), (10, 36), (25, 50)][rng.integers(5)]
        if kinds:
            scene = burst_train(rng, rng.choice(kinds, _SCENE_BURSTS).tolist(), front_end, snr_db)
            found = examples_in(scene.samples, scene.rate, scene.annotations, name, features)
            examples += [example for example in found if example.segment.kind != FLOORLESS]
            if snr_db[0] >= 10:
                examples += _without_silence(rng, scene, name, features)
        if index % 2 or not kinds:
            examples += noise_examples(rng, front_end, name, features)
    return examples
