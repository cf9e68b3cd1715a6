"""An enrolled device, and its file."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, structs

from ...ble.hardware import TRAITS
from ...core.errors import InputError, require
from ...core.model_file import Arrays, prefixed, read_model, unprefixed, write_model
from ..settings import FalseReject, Method
from ..spectral.model import SpectralManifest, SpectralModel
from ..traits.model import CaptureTraits, TraitModel
from ..traits.residual import ResidualManifest, ResidualModel

KIND, VERSION, SUFFIX = "device", 1, ".rfdevice"
NOT_BLE = 0  # The channel number of bursts that are not BLE.
MAX_NAME = 64
MAX_UPDATES = 16
_SUMMARY_SHAPES = {
    "mean": (len(TRAITS),),
    "mean_covariance": (len(TRAITS), len(TRAITS)),
    "packet_covariance": (len(TRAITS), len(TRAITS)),
    "scatter": (len(TRAITS),),
}


class Origin(Struct, frozen=True):
    """How a capture was made."""

    rate: float
    frequency: float | None
    unix_time: Annotated[float, Meta(ge=-1e10, le=1e11)]
    receiver: str | None = None


@dataclass
class ChannelModel:
    """Captures pool their traits. Each enrolment adds an autoencoder, and the best fit counts."""

    captures: list[CaptureTraits] = field(default_factory=list)
    residuals: list[ResidualModel] = field(default_factory=list)
    spectra: list[SpectralModel] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)  # Of enrolled packets, for plots.

    @cached_property
    def traits(self) -> TraitModel:
        return TraitModel(self.captures)

    @property
    def packets(self) -> int:
        learned = [model.manifest.packets for model in self.spectra]
        return sum(learned or [capture.packets for capture in self.captures])

    def joined(self, later: "ChannelModel") -> "ChannelModel":
        require(
            len(self.residuals) + len(self.spectra) < MAX_UPDATES,
            f"a channel holds at most {MAX_UPDATES} enrolments; enrol afresh with --replace",
        )
        return ChannelModel(
            self.captures + later.captures,
            self.residuals + later.residuals,
            self.spectra + later.spectra,
            self.scores + later.scores,
        )


@dataclass
class Device:
    name: str
    address: str | None
    method: Method
    false_reject: float
    channels: dict[int, ChannelModel]
    origins: list[Origin]

    def save(self, path: Path, replace: bool = False) -> None:
        channels = {}
        arrays: Arrays = {}
        for number, channel in self.channels.items():
            channels[number], own = _pack(channel)
            arrays |= prefixed(str(number), own)
        manifest = _Manifest(
            self.name, self.address, self.method, self.false_reject, channels, self.origins
        )
        write_model(path, KIND, VERSION, manifest, arrays, replace)


def load_device(path: str | Path) -> Device:
    manifest, arrays = read_model(Path(path), KIND, VERSION, _Manifest)
    try:
        channels = {
            number: _unpack(channel, unprefixed(str(number), arrays), manifest.method)
            for number, channel in manifest.channels.items()
        }
    except (KeyError, IndexError, TypeError, ValueError, np.linalg.LinAlgError) as error:
        raise InputError(f"{path} is damaged ({error})") from None
    return Device(
        manifest.name,
        manifest.address,
        manifest.method,
        manifest.false_reject,
        channels,
        manifest.origins,
    )


def spectral_model(path: str | Path, channel: int | None = None) -> SpectralModel:
    """The latest spectral fingerprint in a device file, for the single-stage blocks."""
    device = load_device(path)
    require(device.method == "spectral", f"{path} was not enrolled with --method spectral")
    numbers = [channel] if channel else list(device.channels)
    require(
        len(numbers) == 1 and numbers[0] in device.channels,
        f"{path} holds channel(s) {', '.join(map(str, device.channels))}; name one of them",
    )
    return device.channels[numbers[0]].spectra[-1]


def parse_name(text: str) -> str:
    name = text.strip()
    require(
        name and name.isprintable() and len(name.encode()) <= MAX_NAME,
        f"{text!r} cannot name a device; use up to {MAX_NAME} bytes of printable text",
    )
    return name


class _Capture(Struct):
    packets: Annotated[int, Meta(ge=1, le=2**31)]
    noise: Annotated[float, Meta(gt=0)]
    phase_walk: Annotated[float, Meta(gt=0)]
    saw_key_up: bool


class _Channel(Struct):
    captures: Annotated[list[_Capture], Meta(max_length=4096)]
    residuals: Annotated[list[ResidualManifest], Meta(max_length=MAX_UPDATES)]
    spectra: Annotated[list[SpectralManifest], Meta(max_length=MAX_UPDATES)]


class _Manifest(Struct):
    name: Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]
    address: Annotated[str, Meta(pattern=r"^([0-9a-f]{2}:){5}[0-9a-f]{2}$")] | None
    method: Method
    false_reject: FalseReject
    channels: Annotated[dict[int, _Channel], Meta(min_length=1, max_length=4)]
    origins: Annotated[list[Origin], Meta(min_length=1)]


def _pack(channel: ChannelModel) -> tuple[_Channel, Arrays]:
    arrays: Arrays = {"scores": np.array(channel.scores, np.float32)}
    if channel.captures:
        for name in _SUMMARY_SHAPES:
            arrays[name] = np.array([getattr(capture, name) for capture in channel.captures])
    for index, residual in enumerate(channel.residuals):
        arrays |= prefixed(f"residual{index}", residual.arrays)
    for index, spectral in enumerate(channel.spectra):
        arrays |= prefixed(f"spectral{index}", spectral.arrays)
    manifest = _Channel(
        [_Capture(c.packets, c.noise, c.phase_walk, c.saw_key_up) for c in channel.captures],
        [model.manifest for model in channel.residuals],
        [model.manifest for model in channel.spectra],
    )
    return manifest, arrays


def _unpack(manifest: _Channel, arrays: Arrays, method: Method) -> ChannelModel:
    channel = ChannelModel(scores=arrays["scores"].ravel().tolist())
    for index, capture in enumerate(manifest.captures):
        summary = {name: arrays[name][index].astype(float) for name in _SUMMARY_SHAPES}
        if any(summary[name].shape != shape for name, shape in _SUMMARY_SHAPES.items()):
            raise ValueError("its traits have the wrong shape")
        if (summary["scatter"] < 0).any():
            raise ValueError("it holds a negative variance")
        np.linalg.cholesky([summary["mean_covariance"], summary["packet_covariance"]])
        channel.captures.append(CaptureTraits(**summary, **structs.asdict(capture)))
    for index, residual in enumerate(manifest.residuals):
        channel.residuals.append(ResidualModel(residual, unprefixed(f"residual{index}", arrays)))
    for index, spectral in enumerate(manifest.spectra):
        channel.spectra.append(SpectralModel(spectral, unprefixed(f"spectral{index}", arrays)))
    held = (bool(channel.captures), bool(channel.residuals), bool(channel.spectra))
    if held != (method != "spectral", method == "fused", method == "spectral"):
        raise ValueError(f"its parts are not those of the {method} method")
    return channel
