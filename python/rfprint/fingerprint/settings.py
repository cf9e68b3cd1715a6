"""Everything that a user may choose about enrolment."""

import math
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..core.errors import require
from .spectral.banks import Coverage, Scale
from .spectral.energies import MAX_FFT_SIZE, Framing

Method = Literal["fused", "hardware", "spectral"]
Emphasis = Literal["mean-difference", "window-variance", "uniform", "raw"]
Level = Literal["ignored", "scored"]
Compression = Literal["none", "log", "dct"]
ThresholdRule = Literal["percentile", "mean-3sd", "median-3mad", "f1"]
VotingRule = Literal["majority", "f1", "normal-only"]
DetectorName = Literal["autoencoder", "cnn-autoencoder", "one-class-svm", "isolation-forest", "lof"]
FalseReject = Annotated[float, Meta(ge=1e-6, le=0.2)]
DEFAULT_FALSE_REJECT = 0.01


class Training(Struct, frozen=True, forbid_unknown_fields=True):
    epochs: Annotated[int, Meta(ge=1, le=100_000)] = 1000
    batch: Annotated[int, Meta(ge=2, le=65_536)] = 128
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.005
    elastic_net: Annotated[float, Meta(ge=0, le=10)] = 0.01
    # Stop once held-out frames gain little, and after `steps` updates at most.
    stop_early: bool = True
    steps: Annotated[int, Meta(ge=1)] = 600
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    gpu: bool = False  # Where torch finds one. Its results differ slightly from a CPU's.


class SpectralSettings(Struct, frozen=True, forbid_unknown_fields=True):
    frame_us: Annotated[float, Meta(gt=0, le=100_000)] = 102.4
    overlap: Annotated[float, Meta(ge=0, le=0.95)] = 0.6
    fft_size: Annotated[int, Meta(ge=0, le=MAX_FFT_SIZE)] = 0  # At least; 0 fits it to the frame.
    alpha: Annotated[float, Meta(ge=0, le=1)] = 0.97
    emphasis: Emphasis = "mean-difference"
    emphasis_windows: Annotated[int, Meta(ge=2, le=4096)] = 128
    scale: Scale = "inverse-mel"
    coverage: Coverage = "whole-band"
    filters: Annotated[int, Meta(ge=2, le=512)] = 64
    level: Level = "ignored"
    compression: Compression = "none"
    detector: DetectorName = "autoencoder"
    threshold_rule: ThresholdRule = "percentile"
    voting_rule: VotingRule = "majority"
    training: Training = Training()

    def framing(self, rate: float, shortest_burst: int) -> Framing:
        length = min(round(self.frame_us * rate / 1e6), shortest_burst, MAX_FFT_SIZE)
        require(length >= 16, f"a frame would hold {length} samples; it needs at least 16")
        fft_size = max(self.fft_size, 2 ** math.ceil(math.log2(length)))
        return Framing(length, max(1, round(length * (1 - self.overlap))), fft_size, self.alpha)


class EnrollSettings(Struct, frozen=True, forbid_unknown_fields=True):
    method: Method | None = None  # By default fused for BLE, and spectral for other bursts.
    false_reject: FalseReject | None = None  # By default the enrolled device's, or else 1%.
    spectral: SpectralSettings = SpectralSettings()


PRESETS = {
    "default": EnrollSettings(),
    "paper": EnrollSettings(
        method="spectral",
        spectral=SpectralSettings(
            frame_us=12.5,
            fft_size=2048,
            level="scored",
            threshold_rule="f1",
            training=Training(batch=32, learning_rate=0.001, stop_early=False),
        ),
    ),
}


def read_settings(path: Path) -> EnrollSettings:
    from ..core.yaml_files import read_yaml  # Slow to load.

    return read_yaml(path, EnrollSettings)
