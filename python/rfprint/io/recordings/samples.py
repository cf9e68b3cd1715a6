"""Bytes to complex samples, for every complex SigMF datatype."""

import re

import numpy as np

from ...core.errors import InputError
from ...core.streams import Samples

_DATATYPE = re.compile(r"c([fiu])(8|16|32|64)(?:_([lb])e)?")
_OTHER_SPELLINGS = {"cs8": "ci8", "sc8": "ci8", "cs16": "ci16", "sc16": "ci16", "fc32": "cf32"}


class SampleFormat:
    """Interleaved I and Q. Integers are scaled so that full scale is 1."""

    def __init__(self, name: str) -> None:
        spelled = name.strip().lower()
        match = _DATATYPE.fullmatch(_OTHER_SPELLINGS.get(spelled, spelled))
        if match is None or match[1] + match[2] in ("f8", "f16", "i64", "u64"):
            raise InputError(f"{name!r} is not an I/Q format; use cf32, ci16, ci8 or cu8")
        kind, bits, order = match[1], int(match[2]), match[3] or "l"
        self.name = f"c{kind}{bits}" + (f"_{order}e" if bits > 8 else "")
        self.component = np.dtype(f"{'<' if order == 'l' else '>'}{kind}{bits // 8}")
        self.sample_bytes = bits // 4
        self._full_scale = 1 if kind == "f" else 2 ** (bits - 1)

    def decode(self, data: bytes | memoryview, out: Samples | None = None) -> Samples:
        """Decode the whole samples in `data`, into the start of `out` if given."""
        count = len(data) // self.sample_bytes
        samples = np.empty(count, np.complex64) if out is None else out[:count]
        components = samples.view(np.float32)
        with np.errstate(over="ignore", invalid="ignore"):
            components[:] = np.frombuffer(data, self.component, 2 * count)
        if self.component.kind == "u":
            components -= np.float32(self._full_scale)
        if self._full_scale != 1:
            components *= np.float32(1 / self._full_scale)
        return samples

    def encode(self, samples: Samples) -> bytes:
        """The reverse of `decode`. Integers round, and clip at full scale."""
        components = np.ascontiguousarray(samples, np.complex64).view(np.float32)
        if self.component.kind != "f":
            shift = self._full_scale if self.component.kind == "u" else 0
            limits = np.iinfo(self.component)
            exact = np.float32 if self.component.itemsize < 4 else np.float64
            counts = np.multiply(components, self._full_scale, dtype=exact)
            np.rint(counts, out=counts)
            counts += shift
            components = counts.clip(limits.min, limits.max, out=counts)
        return components.astype(self.component).tobytes()
