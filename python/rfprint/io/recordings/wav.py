"""Opens two-channel WAV and RF64, whatever length the header claims."""

import re
import struct
from collections import Counter
from pathlib import Path
from typing import BinaryIO

from ...core.errors import InputError, require
from .recording import CUT_SHORT, Capture, Given, Recording
from .samples import SampleFormat
from .storage import Interleaved

_FORMATS = {
    "PCM_U8": "cu8",
    "PCM_16": "ci16",
    "PCM_24": "ci24",
    "PCM_32": "ci32",
    "FLOAT": "cf32",
    "DOUBLE": "cf64",
}
# A bare number of hertz could be the rate. These follow a time stamp, or SDR++'s prefix.
_NAMED_FREQUENCY = re.compile(
    r"(?:baseband|\d{8}_\d{6}Z?|\d\d-\d\d-\d\d)_(\d{1,12})(k?)Hz(?![a-z])", re.IGNORECASE
)
_LENGTH_WRAPS_AT = 1 << 32
_MOST_TRAILING_CHUNKS = 64


def open_wav(path: Path, given: Given) -> Recording:
    import soundfile

    size = path.stat().st_size
    with path.open("rb", buffering=0) as file:
        try:
            with soundfile.SoundFile(file.fileno(), closefd=False) as sound:
                offset = file.tell()  # libsndfile stops at the first sample.
                rate, frames, channels = sound.samplerate, sound.frames, sound.channels
                subtype, big_endian = sound.subtype, sound.endian == "BIG"
        except soundfile.LibsndfileError as error:
            raise InputError(f"its WAV header is damaged ({error.error_string})") from None
        require(channels == 2, f"I/Q needs a WAV file with two channels, and it has {channels}")
        require(subtype in _FORMATS, f"it holds compressed sound ({subtype}), not I/Q")
        format = SampleFormat(f"{_FORMATS[subtype]}_{'be' if big_endian else 'le'}")
        claimed = offset + frames * format.sample_bytes
        # A stopped recorder leaves too short a length, and so does 32 bits past 4 GiB.
        wrapped = size - (size - claimed) % _LENGTH_WRAPS_AT
        end = next((at for at in (claimed, wrapped) if _only_chunks(file, at, size)), size)
    count, leftover = divmod(max(0, end - offset), format.sample_bytes)
    remarks = Counter({CUT_SHORT: leftover, "samples past the header's length": count - frames})
    storage, capture = Interleaved(path, format, {0: offset}), Capture(0, _frequency(path, given))
    return Recording(path, storage, float(rate), count, [capture], remarks=remarks)


def _only_chunks(file: BinaryIO, position: int, size: int) -> bool:
    """Whether all from `position` on is metadata, which some programs put after the samples."""
    for _ in range(_MOST_TRAILING_CHUNKS):
        if position >= size:
            return position <= size + 1  # The last chunk may lack its byte of padding.
        file.seek(position)
        header = file.read(8)
        if not re.fullmatch(rb"[ -~]{4}.{4}", header, re.DOTALL):
            return False
        (length,) = struct.unpack("<I", header[4:])
        position += len(header) + length + length % 2
    return False


def _frequency(path: Path, given: Given) -> float | None:
    if not (named := _NAMED_FREQUENCY.search(path.name)):
        return None
    unit = 1e3 if named[2] else 1.0
    stated = int(named[1]) * unit
    # A name in kHz is rounded, so --freq may refine it.
    return given.frequency if given.frequency and abs(given.frequency - stated) < unit else stated
