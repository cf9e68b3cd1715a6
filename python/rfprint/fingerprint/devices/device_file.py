"""A device's file."""

from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...ble.hardware import TRAITS
from ...core.errors import InputError, require
from ...core.model_file import Arrays, prefixed, read_model, unprefixed, write_model
from ..settings import FalseReject, Method
from ..spectral.model import SpectralManifest, SpectralModel
from ..traits.model import CaptureTraits
from ..traits.residual import ResidualManifest, ResidualModel
from .device import MAX_NAME, MAX_UPDATES, ChannelModel, Device, Origin

KIND, SUFFIX = "device", ".rfdevice"
_TRAIT_KEYS = [trait.key for trait in TRAITS]
# How many of each array's axes run over the traits.
_SUMMARY_AXES = {"mean": 1, "mean_covariance": 2, "packet_covariance": 2, "scatter": 1}


def save_device(device: Device, path: Path, replace: bool = False) -> None:
    channels = {}
    arrays: Arrays = {}
    for key, channel in device.channels.items():
        channels[key], own = _pack(channel)
        arrays |= prefixed(key, own)
    manifest = _Manifest(
        device.name, device.address, device.method, device.false_reject, channels, device.origins
    )
    write_model(path, KIND, manifest, arrays, replace)


def load_device(path: str | Path) -> Device:
    manifest, arrays = read_model(Path(path), KIND, _Manifest)
    try:
        channels = {
            key: _unpack(channel, unprefixed(key, arrays), manifest.method)
            for key, channel in manifest.channels.items()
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
    keys = [str(channel)] if channel else list(device.channels)
    require(
        len(keys) == 1 and keys[0] in device.channels,
        f"{path} holds channel(s) {', '.join(device.channels)}; name one of them",
    )
    return device.channels[keys[0]].spectra[-1]


class _Capture(Struct):
    packets: Annotated[int, Meta(ge=1, le=2**31)]
    noise: Annotated[float, Meta(gt=0)]
    phase_walk: Annotated[float, Meta(gt=0)]
    saw_key_up: bool
    traits: list[str]  # What each position in its arrays stands for.


class _Channel(Struct):
    captures: Annotated[list[_Capture], Meta(max_length=4096)]
    residuals: Annotated[list[ResidualManifest], Meta(max_length=MAX_UPDATES)]
    spectra: Annotated[list[SpectralManifest], Meta(max_length=MAX_UPDATES)]


class _Manifest(Struct):
    name: Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]
    address: Annotated[str, Meta(pattern=r"^([0-9a-f]{2}:){5}[0-9a-f]{2}$")] | None
    method: Method
    false_reject: FalseReject
    channels: Annotated[dict[str, _Channel], Meta(min_length=1, max_length=4)]
    origins: Annotated[list[Origin], Meta(min_length=1)]


def _pack(channel: ChannelModel) -> tuple[_Channel, Arrays]:
    arrays: Arrays = {"scores": np.array(channel.scores, np.float32)}
    for index, capture in enumerate(channel.captures):
        summary = {name: getattr(capture, name) for name in _SUMMARY_AXES}
        arrays |= prefixed(f"capture{index}", summary)
    for index, residual in enumerate(channel.residuals):
        arrays |= prefixed(f"residual{index}", residual.arrays)
    for index, spectral in enumerate(channel.spectra):
        arrays |= prefixed(f"spectral{index}", spectral.arrays)
    manifest = _Channel(
        [
            _Capture(c.packets, c.noise, c.phase_walk, c.saw_key_up, _TRAIT_KEYS)
            for c in channel.captures
        ],
        [model.manifest for model in channel.residuals],
        [model.manifest for model in channel.spectra],
    )
    return manifest, arrays


def _unpack_capture(capture: _Capture, arrays: Arrays) -> CaptureTraits:
    order = [capture.traits.index(key) for key in _TRAIT_KEYS]
    summary = {}
    for name, axes in _SUMMARY_AXES.items():
        if arrays[name].shape != (len(capture.traits),) * axes:
            raise ValueError("its traits have the wrong shape")
        summary[name] = arrays[name][np.ix_(*[order] * axes)].astype(float)
    if (summary["scatter"] < 0).any():
        raise ValueError("it holds a negative variance")
    np.linalg.cholesky([summary["mean_covariance"], summary["packet_covariance"]])
    return CaptureTraits(
        capture.packets,
        **summary,
        noise=capture.noise,
        phase_walk=capture.phase_walk,
        saw_key_up=capture.saw_key_up,
    )


def _unpack(manifest: _Channel, arrays: Arrays, method: Method) -> ChannelModel:
    channel = ChannelModel(scores=arrays["scores"].ravel().tolist())
    for index, capture in enumerate(manifest.captures):
        channel.captures.append(_unpack_capture(capture, unprefixed(f"capture{index}", arrays)))
    for index, residual in enumerate(manifest.residuals):
        channel.residuals.append(ResidualModel(residual, unprefixed(f"residual{index}", arrays)))
    for index, spectral in enumerate(manifest.spectra):
        channel.spectra.append(SpectralModel(spectral, unprefixed(f"spectral{index}", arrays)))
    held = (bool(channel.captures), bool(channel.residuals), bool(channel.spectra))
    if held != (method != "spectral", method == "fused", method == "spectral"):
        raise ValueError(f"its parts are not those of the {method} method")
    return channel
