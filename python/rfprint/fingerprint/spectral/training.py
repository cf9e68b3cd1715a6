"""Learns the paper's spectral fingerprint of one device."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ...core.model_file import Arrays, prefixed
from ...core.streams import Samples
from ..settings import DetectorName, SpectralSettings
from .banks import Region, design_bank
from .detectors.autoencoder import Frames
from .detectors.training import subsample, train_detector
from .emphasis import mean_difference_regions, window_variance_regions
from .energies import Framing
from .model import SpectralManifest, SpectralModel, compress
from .stored_bank import pack_bank
from .thresholds import burst_score, frame_threshold, vote_share

HELD_OUT_SHARE = 0.3
MOST_FRAMES_PER_BURST = 512
MOST_VALUES = 1 << 23  # Frames times bands, to learn from.
Item = TypeVar("Item")


def split(bursts: Sequence[Item], seed: int) -> tuple[list[Item], list[Item]]:
    """By burst, since the frames of one overlap. Returns those to learn from, then the rest."""
    order = np.random.default_rng(seed).permutation(len(bursts))
    held = max(1, round(HELD_OUT_SHARE * len(bursts)))
    return [bursts[i] for i in order[held:]], [bursts[i] for i in order[:held]]


def mean_spectrum(bursts: Iterable[Samples], framing: Framing) -> Frames:
    spectra = (framing.spectra(burst) for burst in bursts)
    return np.mean([frames.mean(axis=0) for frames in spectra if len(frames)], axis=0)


def choose_bank(
    spectrum: Frames, others: Sequence[Frames], settings: SpectralSettings
) -> tuple[NDArray[np.float32], list[Region]]:
    """From this device's mean spectrum and, for mean-difference emphasis, other devices'."""
    size = len(spectrum)
    if settings.emphasis == "raw":
        return np.empty((0, size), np.float32), []
    window, regions = max(2, size // settings.emphasis_windows), []
    if settings.emphasis == "mean-difference":
        regions = mean_difference_regions(spectrum, np.array(others), window)
    elif settings.emphasis == "window-variance":
        regions = window_variance_regions(spectrum, window)
    filters = min(settings.filters, size)
    return design_bank(size, filters, settings.scale, regions, settings.coverage), regions


def learn_bands(learning: Frames, held_out: Frames, settings: SpectralSettings) -> Arrays:
    """Standardises each band, which beats one common scale, and trains the detector on them."""
    centre = learning.mean(axis=0, dtype=float).astype(np.float32)
    spread = learning.std(axis=0, dtype=float)
    spread = np.maximum(spread, 1e-4 * spread.max() + 1e-30).astype(np.float32)
    detector = train_detector((learning - centre) / spread, (held_out - centre) / spread, settings)
    return {"centre": centre, "spread": spread, **prefixed("detector", detector.arrays)}


def without_others(settings: SpectralSettings) -> SpectralSettings:
    """The nearest settings that need no other device."""
    fallbacks = {
        "emphasis": ("mean-difference", "window-variance"),
        "threshold_rule": ("f1", "percentile"),
        "voting_rule": ("f1", "normal-only"),
    }
    changes = {key: new for key, (old, new) in fallbacks.items() if getattr(settings, key) == old}
    return replace(settings, **changes)


class LearningSet:
    """A device's bank and band energies, from which any detector can then learn."""

    def __init__(
        self,
        learning: Sequence[Samples],
        held_out: Sequence[Samples],
        rate: float,
        framing: Framing,
        settings: SpectralSettings,
        other_spectra: Sequence[Frames] = (),
    ) -> None:
        spectrum = mean_spectrum(learning, framing)
        weights, regions = choose_bank(spectrum, other_spectra, settings)
        self.bank = framing.bank(weights)
        self.held_out = self.energies_of(held_out)
        # Raw spectra are so wide that a share of each burst's frames must do.
        most = max(1, MOST_VALUES // (len(weights) or framing.fft_size) // len(learning))
        own = [
            subsample(_thinned(energies), most, settings.training.seed + index)
            for index, energies in enumerate(map(self.bank, learning))
            if len(energies)
        ]
        self._features = [
            compress(np.concatenate(group), settings.compression) for group in (own, self.held_out)
        ]
        self._arrays = pack_bank(weights) | {
            "spectrum": spectrum,
            "scores": np.empty(0, np.float32),
        }
        packets = len(learning) + len(held_out)
        self._manifest = SpectralManifest(rate, framing, settings, regions, 0.0, 0.5, packets)

    def energies_of(self, bursts: Iterable[Samples]) -> list[Frames]:
        return [_thinned(energies) for energies in map(self.bank, bursts) if len(energies)]

    def model(self, detector: DetectorName) -> SpectralModel:
        """It has no threshold yet."""
        settings = replace(self._manifest.settings, detector=detector)
        arrays = learn_bands(self._features[0], self._features[1], settings) | self._arrays
        return SpectralModel(replace(self._manifest, settings=settings), arrays)


def learn_spectrum(
    bursts: Sequence[Samples],
    rate: float,
    framing: Framing,
    settings: SpectralSettings,
    false_reject: float = 0.01,
    other_spectra: Sequence[Frames] = (),
    impostors: Sequence[Samples] = (),
) -> SpectralModel:
    learning, held_out = split(bursts, settings.training.seed)
    features = LearningSet(learning, held_out, rate, framing, settings, other_spectra)
    foreign = features.energies_of(impostors)
    return calibrated(features.model(settings.detector), features.held_out, foreign, false_reject)


def calibrated(
    model: SpectralModel, genuine: list[Frames], impostor: list[Frames], false_reject: float = 0.01
) -> SpectralModel:
    """Sets the threshold and the vote from held-out bursts' band energies."""
    settings = model.manifest.settings
    own, foreign = ([model.frame_errors(burst) for burst in group] for group in (genuine, impostor))
    pooled = np.concatenate(own), np.concatenate([*foreign, np.empty(0)])
    threshold = frame_threshold(settings.threshold_rule, *pooled, false_reject)
    share = vote_share(settings.voting_rule, threshold, own, foreign, false_reject)
    scores = np.array([burst_score(errors, share) for errors in own], np.float32)
    manifest = replace(model.manifest, threshold=threshold, vote_share=share)
    return SpectralModel(manifest, model.arrays | {"scores": scores})


def _thinned(frames: Frames) -> Frames:
    return frames[:: -(-len(frames) // MOST_FRAMES_PER_BURST)].copy()
