"""Opens what GNU Radio's File Meta Sink writes, with its headers inline or detached."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ...core.errors import InputError, require
from ...core.units import megahertz
from .recording import CUT_SHORT, Capture, Given, Recording
from .samples import SampleFormat
from .storage import Interleaved

HEADER_BYTES = 149
MOST_SEGMENTS = 200_000
_MOST_EXTRA_BYTES = 1 << 20
# PMT trusts the lengths that it reads, so only these fixed shapes ever reach it.
_NUMBER = rb"\x03.{4}|[\x04\x0b\x0d].{8}"
_HEADER = re.compile(
    rb"(?:[\x07\x09]\x07\x02\0"
    rb"(?:\x04(?:strt|size|type|cplx)|\x05bytes|\x07(?:version|rx_rate|rx_time))"
    rb"(?:[\0\x01]|%s|\x0c\0\0\0\x02(?:%s){2})){8}\x06" % (_NUMBER, _NUMBER),
    re.DOTALL,
)
_KEYS = ("strt", "size", "type", "cplx", "bytes", "version", "rx_rate", "rx_time")
_FREQUENCY = re.compile(rb"\x07\x02\0\x07rx_freq(%s)" % _NUMBER, re.DOTALL)
_FORMATS = {"bytes": "ci8", "short": "ci16", "int": "ci32", "float": "cf32", "double": "cf64"}


class _Segment(NamedTuple):
    header: dict[str, Any]
    frequency: float | None
    offset: int
    size: int


def is_header(head: bytes) -> bool:
    return bool(_HEADER.match(head))


def open_file_meta(path: Path, headers: Path, data: Path, given: Given) -> Recording:
    """`headers` and `data` are one file where the headers are inline."""
    require(data.is_file(), f"its data file {data.name} is missing")
    with headers.open("rb") as file:
        segments = [s for s in _segments(file, data.stat().st_size, headers == data) if s.size]
    require(segments, "it holds no samples")
    format, rate = _format_of(segments[0].header, given), segments[0].header["rx_rate"]
    require(rate > 0, f"a sample rate of {rate} is impossible")
    captures: list[Capture] = []
    runs, count, leftover = {}, 0, 0
    stamp, behind = None, 0.0
    for header, frequency, offset, size in segments:
        require(
            header["rx_rate"] == rate,
            f"its rate changes from {megahertz(rate, 'MS/s')} at sample {count:,}; play it with "
            "GNU Radio's File Meta Source, whose tags the blocks follow",
        )
        samples, leftover = divmod(size, format.sample_bytes)
        if captures:
            elapsed = (count - captures[-1].start) / rate
            advance = header["rx_time"] - stamp
            if not advance:  # A header that another tag began repeats the time before it.
                behind += elapsed
            elif abs(advance - elapsed) > 1 / rate:  # An rx_time tag set the clock again.
                behind = 0
        stamp = header["rx_time"]
        if samples:
            runs[count] = offset
            captures.append(Capture(count, frequency, stamp + behind))
            count += samples
    if rate == 1:  # The block's default, so its clock counts samples.
        rate, captures = 0.0, [capture._replace(unix_time=None) for capture in captures]
    storage, remarks = Interleaved(data, format, runs), Counter({CUT_SHORT: leftover})
    return Recording(path, storage, rate, count, captures, remarks=remarks)


def _segments(file: BinaryIO, data_size: int, inline: bool) -> Iterator[_Segment]:
    import pmt

    place = offset = 0  # Of the next header, and of the next samples.
    header = _header_at(file, place)
    require(header, "its File Meta Sink header is damaged")
    for _ in range(MOST_SEGMENTS):
        tuned = _FREQUENCY.search(file.read(header["extra_len"]))
        frequency = float(pmt.to_python(pmt.deserialize_str(tuned[1]))) if tuned else None
        place += header["hdr_len"]
        if inline:
            offset, place = place, place + header["nbytes"]
        left = max(0, data_size - offset)
        following = _header_at(file, place) if left else {}
        if not following:
            # A sink that was killed never wrote its last segment's length.
            unfinished = not (inline and header["nbytes"])
            require(
                unfinished or left < header["nbytes"] + HEADER_BYTES,
                f"its File Meta Sink header at byte {place:,} is damaged",
            )
            size = left if unfinished else min(left, header["nbytes"])
            yield _Segment(header, frequency, offset, size)
            return
        yield _Segment(header, frequency, offset, min(left, header["nbytes"]))
        header, offset = following, offset + header["nbytes"]
    raise InputError(f"it has over {MOST_SEGMENTS:,} File Meta Sink headers")


def _header_at(file: BinaryIO, place: int) -> dict[str, Any]:
    """Empty where there is none. It leaves the file at the header's extras."""
    import pmt
    from gnuradio.blocks import parse_file_metadata

    try:
        file.seek(place)
        text = file.read(HEADER_BYTES)
        if not is_header(text):
            return {}
        parsed = pmt.deserialize_str(text)
        if not all(pmt.dict_has_key(parsed, pmt.intern(key)) for key in _KEYS):
            return {}  # A key came twice, so one is missing, and the parser would exit.
        header = parse_file_metadata.parse_header(parsed)
    except (ArithmeticError, KeyError, OSError, RuntimeError, ValueError):
        return {}
    return header if 0 <= header["extra_len"] <= _MOST_EXTRA_BYTES else {}


def _format_of(header: dict[str, Any], given: Given) -> SampleFormat:
    kind = header["type"]
    require(kind in _FORMATS, f"it holds samples of type {kind}, which no radio gives")
    format = SampleFormat(_FORMATS[kind])
    # Integer I/Q goes into the sink as pairs, or singly, and is not marked as complex.
    require(
        header["cplx"] or given.format or header["size"] == format.sample_bytes,
        f"it holds real values; if I and Q alternate in it, give --format {_FORMATS[kind]}",
    )
    return format
