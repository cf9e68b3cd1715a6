"""Bytes to complex samples, for every complex SigMF datatype and for WAV's 24 bits."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._kernels import scale_counts
from ...core.errors import InputError
from ...core.streams import Samples

_DATATYPE = re.compile(r"c([fiu])(8|16|24|32|64)(?:_([lb])e)?")
_NO_SUCH_TYPES = ("f8", "f16", "f24", "u24", "i64", "u64")
_RADIOS_OWN = (np.int8, np.uint8, np.int16)
_OTHER_SPELLINGS = {"cs8": "ci8", "sc8": "ci8", "cs16": "ci16", "sc16": "ci16", "fc32": "cf32"}


class SampleFormat:
    """Interleaved I and Q. Integers are scaled so that full scale is 1."""

    def __init__(self, name: str) -> None:
        spelled = name.strip().lower()
        match = _DATATYPE.fullmatch(_OTHER_SPELLINGS.get(spelled, spelled))
        if match is None or match[1] + match[2] in _NO_SUCH_TYPES:
            raise InputError(f"{name!r} is not an I/Q format; use cf32, ci16, ci8 or cu8")
        kind, bits, order = match[1], int(match[2]), match[3] or "l"
        self.name = f"c{kind}{bits}" + (f"_{order}e" if bits > 8 else "")
        self.sample_bytes = bits // 4
        self.in_sigmf = bits != 24
        bits = bits if self.in_sigmf else 32
        self.component = np.dtype(f"{'<' if order == 'l' else '>'}{kind}{bits // 8}")
        self._full_scale = 1 if kind == "f" else 2 ** (bits - 1)

    @classmethod
    def of(cls, component: np.dtype) -> "SampleFormat":
        """For I and Q of this NumPy type. One that no recorder uses counts as floating."""
        kind, bits = component.kind, 8 * component.itemsize
        if f"{kind}{bits}" in _NO_SUCH_TYPES or bits > 64:
            return cls("cf32" if bits < 64 else "cf64")
        return cls(f"c{kind}{bits}_{'be' if component.byteorder == '>' else 'le'}")

    @property
    def is_integer(self) -> bool:
        return self.component.kind != "f"

    @property
    def step(self) -> float:
        """Between neighbouring values of an integer format, as a share of full scale."""
        return 2.0 ** (1 - 4 * self.sample_bytes)

    def decode(self, data: bytes | memoryview, out: Samples | None = None) -> Samples:
        """Decode the whole samples in `data`, into the start of `out` if given."""
        count = len(data) // self.sample_bytes
        samples = np.empty(count, np.complex64) if out is None else out[:count]
        components = self._components(data, 2 * count)
        if self.component in _RADIOS_OWN:
            scale_counts(components, samples.view(np.float32))
            return samples
        with np.errstate(over="ignore", invalid="ignore"):
            samples.view(np.float32)[:] = components
        return self.to_full_scale(samples)

    def _components(self, data: bytes | memoryview, count: int) -> NDArray[Any]:
        if self.in_sigmf:
            return np.frombuffer(data, self.component, count)
        widened = np.zeros((count, 4), np.uint8)
        top = slice(1, 4) if self.name.endswith("le") else slice(0, 3)
        widened[:, top] = np.frombuffer(data, np.uint8, 3 * count).reshape(count, 3)
        return widened.view(self.component).ravel()

    def to_full_scale(self, samples: Samples) -> Samples:
        """In place, from this format's counts."""
        components = samples.view(np.float32)
        if self.component.kind == "u":
            components -= np.float32(self._full_scale)
        if self._full_scale != 1:
            components *= np.float32(1 / self._full_scale)
        return samples

    def encode(self, samples: Samples) -> bytes:
        """The reverse of `decode`. Integers round, and clip at full scale."""
        components = np.ascontiguousarray(samples, np.complex64).view(np.float32)
        if self.is_integer:
            shift = self._full_scale if self.component.kind == "u" else 0
            limits = np.iinfo(self.component)
            exact = np.float32 if self.component.itemsize < 4 else np.float64
            counts = np.multiply(components, self._full_scale, dtype=exact)
            np.rint(counts, out=counts)
            counts += shift
            components = counts.clip(limits.min, limits.max, out=counts)
        return components.astype(self.component).tobytes()
