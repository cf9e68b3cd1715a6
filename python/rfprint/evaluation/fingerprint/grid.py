"""The fingerprint paper's 65 configurations."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from msgspec.structs import replace

from ...fingerprint.settings import DetectorName, Emphasis, SpectralSettings
from ...fingerprint.spectral.banks import Scale

PAPER_ALPHAS = tuple(hundredths / 100 for hundredths in range(90, 100))


class Features(NamedTuple):
    emphasis: Emphasis
    scale: Scale | None  # None for the raw spectrum.
    alpha: float

    @property
    def key(self) -> str:
        return "_".join(map(str, self))


class Configuration(NamedTuple):
    features: Features
    detector: DetectorName

    @property
    def name(self) -> str:
        return "/".join(filter(None, (*self.features[:2], self.detector)))

    def at(self, alpha: float) -> "Configuration":
        return self._replace(features=self.features._replace(alpha=alpha))

    def settings(self, base: SpectralSettings) -> SpectralSettings:
        emphasis, scale, alpha = self.features
        return replace(
            base, emphasis=emphasis, scale=scale or base.scale, alpha=alpha, detector=self.detector
        )


def paper_grid(
    alpha: float,
    emphases: Sequence[str] | None = None,
    scales: Sequence[str] | None = None,
    detectors: Sequence[str] | None = None,
) -> list[Configuration]:
    """All 65, or those that match. The paper's own choice comes first."""
    return [
        Configuration(Features(emphasis, scale, alpha), detector)
        for emphasis in get_args(Emphasis)
        if not emphases or emphasis in emphases
        for scale in ([None] if emphasis == "raw" else get_args(Scale))
        if not scales or scale is None or scale in scales
        for detector in get_args(DetectorName)
        if not detectors or detector in detectors
    ]
