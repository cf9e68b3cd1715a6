"""Opens a recording of any kind. What a file does not state is never guessed."""

import math
import re
import struct
import warnings
from pathlib import Path

import numpy as np

from ...core.errors import InputError, require
from ...core.units import megahertz, parse_hertz
from . import sigmf_reader
from .recording import Annotation, Capture, Recording
from .samples import SampleFormat

_SUFFIXES = {
    "cf32": (".cf32", ".fc32", ".cfile", ".complex"),
    "cf64": (".cf64",),
    "ci16": (".ci16", ".cs16", ".sc16", ".c16", ".complex32s"),
    "ci8": (".ci8", ".cs8", ".sc8", ".c8", ".complex16s"),
    "cu8": (".cu8", ".complex16u"),
}
RAW_FORMATS = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes}
_GQRX_NAME = re.compile(r"gqrx_\d{8}_\d{6}_(\d+)_(\d+)_fc\b")
_SDRPP_NAME = re.compile(r"baseband_(\d+)Hz_")


def open_recording(
    path: str | Path,
    rate: float | None = None,
    frequency: float | None = None,
    format: str | None = None,
    rows: bool = False,
) -> Recording:
    """`rate`, `frequency` and `format` supply what the file does not state. With `rows`, an .npy
    file may hold a burst in each row, and each becomes an annotation."""
    path = Path(path).expanduser()
    try:
        recording = _open_by_name(path, format, rows)
        _supply(recording, rate, frequency, format)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return recording


def _open_by_name(path: Path, format: str | None, rows: bool) -> Recording:
    if not path.is_file() and Path(f"{path}.sigmf-meta").is_file():
        return sigmf_reader.open_pair(Path(f"{path}.sigmf-meta"))
    require(path.exists(), "no such file")
    require(not path.is_dir(), "it is a folder; name a recording in it")
    require(path.is_file(), "it is not a regular file; pipe it in and name - as the source")
    suffix = path.suffix.lower()
    require(suffix not in (".gz", ".xz", ".zip", ".bz2", ".zst"), "it is compressed; unpack it")
    if suffix == ".sigmf-meta" or (
        suffix == ".sigmf-data" and (format is None or path.with_suffix(".sigmf-meta").exists())
    ):
        return sigmf_reader.open_pair(path)
    if suffix == ".sigmf":
        return sigmf_reader.open_archive(path)
    if suffix == ".npy":
        return _open_npy(path, rows)
    if suffix == ".wav":
        return _open_wav(path)
    require(suffix != ".txt", "it holds text, not samples; name the recording beside it")
    return _open_raw(path, format)


def _open_raw(path: Path, format: str | None) -> Recording:
    suffix = path.suffix.lower()
    stated, rate, frequency = RAW_FORMATS.get(suffix), 0.0, None
    if gqrx := _GQRX_NAME.search(path.name):
        stated, rate, frequency = "cf32", float(gqrx[2]), float(gqrx[1])
    elif suffix in (".c16", ".c8"):
        settings = _portapack_settings(path)
        rate, frequency = settings.get("sample_rate", 0.0), settings.get("center_frequency")
    name = stated or format
    if name is None:
        raise InputError("it does not state its format; give --format cf32, ci16, ci8 or cu8")
    sample_format = SampleFormat(name)
    count, leftover = divmod(path.stat().st_size, sample_format.sample_bytes)
    captures = [Capture(0, 0, frequency)]
    return Recording(path, path, sample_format, rate, count, captures, leftover_bytes=leftover)


def _portapack_settings(path: Path) -> dict[str, float]:
    for beside in (path.with_suffix(".TXT"), path.with_suffix(".txt")):
        if beside.is_file():
            with beside.open(encoding="utf-8-sig", errors="replace") as file:
                pairs = re.findall(r"(sample_rate|center_frequency)\s*=(.*)", file.read(1 << 16))
            return {key: parse_hertz(value) for key, value in pairs}
    return {}


def _open_npy(path: Path, rows: bool) -> Recording:
    try:
        data = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise InputError(f"not a whole .npy file of numbers ({error})") from None
    single = data.size == max(data.shape or [0])
    require(
        data.dtype.kind == "c" and (single or (rows and data.ndim == 2 and data.size)),
        f"it must hold {'rows' if rows else 'one row'} of complex samples",
    )
    require(single or data.flags.c_contiguous, "it is stored by column; save it in C order")
    width = data.shape[-1]
    bursts = [] if single else [Annotation(start, width) for start in range(0, data.size, width)]
    order = "be" if data.dtype.byteorder == ">" else "le"
    sample_format = SampleFormat(f"cf{4 * data.dtype.itemsize}_{order}")
    return Recording(path, path, sample_format, 0.0, data.size, [Capture(0, data.offset)], bursts)


def _open_wav(path: Path) -> Recording:
    from scipy.io import wavfile

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", wavfile.WavFileWarning)  # SDR programs add chunks.
            rate, data = wavfile.read(path, mmap=True)
    except (ValueError, struct.error, UnboundLocalError, ZeroDivisionError, TypeError) as error:
        raise InputError(
            f"not a whole WAV file of 8, 16 or 32-bit samples ({error}); "
            "rewrite it with sox, or drop the header and give --format"
        ) from None
    require(data.shape[1:] == (2,), "I/Q needs a WAV file with two channels")
    order = "be" if data.dtype.byteorder == ">" else "le"
    sample_format = SampleFormat(f"c{data.dtype.kind}{8 * data.dtype.itemsize}_{order}")
    named = _SDRPP_NAME.search(path.name)
    captures = [Capture(0, data.offset, float(named[1]) if named else None)]
    return Recording(path, path, sample_format, float(rate), len(data), captures)


def _supply(
    recording: Recording, rate: float | None, frequency: float | None, format: str | None
) -> None:
    if format is not None:
        stated = recording.format.name
        require(
            SampleFormat(format).name == stated, f"it states {stated}, but --format is {format}"
        )
    if rate is not None:
        _require_agreement(recording.rate or None, rate, "--rate", "MS/s")
        recording.rate = recording.rate or rate
    require(recording.rate, "it does not state its sample rate; give --rate")
    require(0 < recording.rate < math.inf, f"a sample rate of {recording.rate} is impossible")
    for index, capture in enumerate(recording.captures):
        # Recorders write 0 where they were never told the frequency.
        stated_frequency = capture.frequency or None
        require(math.isfinite(stated_frequency or 0), "its centre frequency is not a number")
        if frequency is not None:
            _require_agreement(stated_frequency, frequency, "--freq", "MHz")
        recording.captures[index] = capture._replace(frequency=stated_frequency or frequency)
    require(recording.sample_count, "it holds no samples")


def _require_agreement(stated: float | None, given: float, flag: str, unit: str) -> None:
    if stated is not None and abs(stated - given) > 1:
        raise InputError(
            f"it states {megahertz(stated, unit)}, but {flag} is {megahertz(given, unit)}"
        )
