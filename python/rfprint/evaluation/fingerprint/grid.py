"""The fingerprint paper's 65 configurations, and those that a user adds."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from msgspec.structs import replace

from ...fingerprint.settings import DetectorName, Emphasis, SpectralSettings
from ...fingerprint.spectral.banks import Scale
from ..plugins import names_a_plugin

PAPER_ALPHAS = tuple(hundredths / 100 for hundredths in range(90, 100))


class Features(NamedTuple):
    emphasis: str  # One of ours, or the module:name of a user's own features.
    scale: Scale | None  # Only for a filter bank.
    alpha: float

    @property
    def key(self) -> str:
        return "_".join(map(str, self))


class Configuration(NamedTuple):
    features: Features
    detector: str  # One of ours, or a module:name.

    @property
    def name(self) -> str:
        return "/".join(filter(None, (*self.features[:2], self.detector)))

    @property
    def is_ours(self) -> bool:
        """Only these have figures in the paper, and can be enrolled."""
        return not (names_a_plugin(self.features.emphasis) or names_a_plugin(self.detector))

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
    banks = [scale for scale in get_args(Scale) if not scales or scale in scales]
    return [
        Configuration(Features(emphasis, scale, alpha), detector)
        for emphasis in _chosen(get_args(Emphasis), emphases)
        for scale in ([None] if emphasis == "raw" or names_a_plugin(emphasis) else banks)
        for detector in _chosen(get_args(DetectorName), detectors)
    ]


def _chosen(ours: Sequence[str], wanted: Sequence[str] | None) -> list[str]:
    return [name for name in dict.fromkeys((*ours, *(wanted or ()))) if name in (wanted or ours)]
