"""Learns what a device's residual looks like, at its own SNR and below."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from ...ble.hardware import HardwareFit
from ...core.streams import Samples
from ..settings import SpectralSettings, Training
from ..spectral.energies import Framing
from ..spectral.stored_bank import pack_bank
from ..spectral.training import choose_bank, learn_bands, mean_spectrum, split
from .residual import ResidualManifest, ResidualModel, fade

# No pre-emphasis: the fit has already made an ideal radio's residual white.
FRAMING = Framing(frame_length=192, hop=77, fft_size=256, alpha=0.0)
FILTERS = 96
_LEAST_EXAMPLES = 100
_LEAST_DEVIATION = 0.33  # That of pure noise, which a few packets may happen to undercut.


def learn_residual(fits: Sequence[HardwareFit], seed: int = 0) -> ResidualModel:
    rng = np.random.default_rng(seed)
    settings = SpectralSettings(
        emphasis="window-variance",
        emphasis_windows=16,
        scale="linear",
        filters=FILTERS,
        training=Training(steps=200, seed=seed),
    )
    learning, held_out = split([fit.residual for fit in fits], seed)
    spectrum = mean_spectrum(learning, FRAMING)
    weights, regions = choose_bank(spectrum, [], settings)
    bank = FRAMING.bank(weights)
    learning, held_out = _with_faded(learning, rng), _with_faded(held_out, rng)
    own, held = (np.concatenate(list(map(bank, group))) for group in (learning, held_out))
    arrays = learn_bands(own, held, settings) | pack_bank(weights) | {"spectrum": spectrum}

    manifest = ResidualManifest(
        FRAMING, regions, float(np.median([fit.noise for fit in fits])), 0.0, 1.0
    )
    scores = list(map(ResidualModel(manifest, arrays).unlikeness, held_out))
    # Few packets show little of how a real radio varies, so they earn a wider tolerance.
    deviation = max(float(np.std(scores)), _LEAST_DEVIATION) * (1 + 5 / len(fits))
    manifest = replace(manifest, typical=float(np.mean(scores)), deviation=deviation)
    return ResidualModel(manifest, arrays)


def _with_faded(residuals: list[Samples], rng: np.random.Generator) -> list[Samples]:
    """Each residual as heard and under more noise, in equal numbers."""
    repeated = residuals * -(-_LEAST_EXAMPLES // (2 * len(residuals)))
    return repeated + [
        fade(one, rng.uniform(), rng.standard_normal(2 * len(one), np.float32).view(np.complex64))
        for one in repeated
    ]
