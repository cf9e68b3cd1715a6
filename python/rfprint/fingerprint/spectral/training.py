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
from .detectors.training import NETWORKS, subsample, train_detector
from .emphasis import mean_difference_regions, window_variance_regions
from .energies import Framing
from .level import BURSTS_FOR_A_FLOOR, faded_copies, levelled, noise_floors
from .model import SpectralManifest, SpectralModel, features_of
from .stored_bank import pack_bank
from .thresholds import burst_score, frame_threshold, vote_share

HELD_OUT_SHARE = 0.3
STOPPING_SHARE = 0.15  # Of the rest: these tell a network when to stop.
MOST_FRAMES_PER_BURST = 512
MOST_VALUES = 1 << 23  # Frames times bands, to learn from.
Item = TypeVar("Item")


def split(
    bursts: Sequence[Item], seed: int, share: float = HELD_OUT_SHARE
) -> tuple[list[Item], list[Item]]:
    """By burst, since the frames of one overlap. Returns those to learn from, then the rest."""
    order = np.random.default_rng(seed).permutation(len(bursts))
    held = max(1, round(share * len(bursts)))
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
        spectra = np.array([spectrum, *others])
        spectra = levelled(spectra) if settings.level == "ignored" else spectra
        regions = mean_difference_regions(spectra[0], spectra[1:], window)
    elif settings.emphasis == "window-variance":
        regions = window_variance_regions(spectrum, window)
    filters = min(settings.filters, size)
    return design_bank(size, filters, settings.scale, regions, settings.coverage), regions


def band_scales(learning: Frames) -> tuple[Frames, Frames]:
    """Each band's centre and spread."""
    centre = learning.mean(axis=0, dtype=float).astype(np.float32)
    spread = learning.std(axis=0, dtype=float)
    return centre, np.maximum(spread, 1e-4 * spread.max() + 1e-30).astype(np.float32)


def learn_bands(learning: Frames, held_out: Frames, settings: SpectralSettings) -> Arrays:
    """Standardises each band, which beats one common scale, and trains the detector on them."""
    centre, spread = band_scales(learning)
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
        rate: float,
        framing: Framing,
        settings: SpectralSettings,
        other_spectra: Sequence[Frames] = (),
    ) -> None:
        spectrum, seed = mean_spectrum(learning, framing), settings.training.seed
        weights, regions = choose_bank(spectrum, other_spectra, settings)
        self.bank = framing.bank(weights)
        self._manifest = SpectralManifest(rate, framing, settings, regions, 0.0, 0.5, len(learning))
        self._arrays = pack_bank(weights) | {
            "spectrum": spectrum,
            "scores": np.empty(0, np.float32),
        }
        # Raw spectra are so wide that a share of each burst's frames must do.
        self._most = max(1, MOST_VALUES // (len(weights) or framing.fft_size) // len(learning))
        groups = split(learning, seed, STOPPING_SHARE)
        self._faded: list[Frames] = []
        if settings.level == "ignored":
            self._most = max(1, self._most // 2)
            some = learning[:BURSTS_FOR_A_FLOOR]
            both = (some, faded_copies(some, framing, seed))
            heard, faded = (np.concatenate(self.energies_of(bursts)) for bursts in both)
            self._arrays["floor"] = noise_floors(heard, faded)
            self._faded = [self._features(faded_copies(own, framing, seed)) for own in groups]
        self._heard = [self._features(own) for own in groups]

    def _features(self, bursts: Sequence[Samples]) -> Frames:
        seed = self._manifest.settings.training.seed
        frames = [
            subsample(_thinned(energies), self._most, seed + index)
            for index, energies in enumerate(map(self.bank, bursts))
            if len(energies)
        ]
        return self.describe(np.concatenate(frames))

    def energies_of(self, bursts: Iterable[Samples]) -> list[Frames]:
        return [_thinned(energies) for energies in map(self.bank, bursts) if len(energies)]

    def describe(self, energies: Frames) -> Frames:
        """As a detector sees them, before they are standardised."""
        return features_of(energies, self._manifest.settings, self._arrays)

    def rows_for(self, detector: str) -> tuple[Frames, Frames]:
        """To learn from, and to stop by."""
        settings = replace(self._manifest.settings, detector=detector)
        own, stopping = self._heard
        if _learns_fading(settings):
            own, stopping = map(np.concatenate, zip(self._heard, self._faded, strict=True))
        if not (settings.training.stop_early and detector in NETWORKS):
            own = np.concatenate([own, stopping])
        return own, stopping

    def model(self, detector: DetectorName) -> SpectralModel:
        """It has no threshold yet."""
        settings = replace(self._manifest.settings, detector=detector)
        arrays = learn_bands(*self.rows_for(detector), settings) | self._arrays
        return SpectralModel(replace(self._manifest, settings=settings), arrays)


def _learns_fading(settings: SpectralSettings) -> bool:
    """A forest scores nothing above its most unusual examples. Faded copies would be those, and a
    threshold that passed them would pass anything."""
    return settings.level == "ignored" and settings.detector != "isolation-forest"


def learn_spectrum(
    bursts: Sequence[Samples],
    rate: float,
    framing: Framing,
    settings: SpectralSettings,
    false_reject: float = 0.01,
    other_spectra: Sequence[Frames] = (),
    impostors: Sequence[Samples] = (),
) -> SpectralModel:
    """The bursts that set the threshold take no part in training."""
    learning, held_out = split(bursts, settings.training.seed)
    if _learns_fading(settings):
        held_out += faded_copies(held_out, framing, settings.training.seed + 1)
    features = LearningSet(learning, rate, framing, settings, other_spectra)
    model = features.model(settings.detector)
    model.manifest = replace(model.manifest, packets=len(bursts))
    genuine, foreign = map(features.energies_of, (held_out, impostors))
    return calibrated(model, genuine, foreign, false_reject)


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
