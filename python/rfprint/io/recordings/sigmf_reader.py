"""Opens SigMF, by the name of either file or as an archive."""

import tarfile
from datetime import timezone
from pathlib import Path
from typing import Annotated

import msgspec
from dateutil.parser import isoparse

from ...core.errors import InputError, require
from .recording import Annotation, Capture, Recording
from .samples import SampleFormat

MAX_META_BYTES = 512 << 20
Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


def _core(name: str) -> str:
    return f"core:{name}"


class _Global(msgspec.Struct, rename=_core):
    datatype: str
    sample_rate: float | None = None
    num_channels: Count = 1
    offset: Count = 0
    hw: str | None = None
    dataset: str | None = None
    trailing_bytes: Count = 0


class _Capture(msgspec.Struct, rename=_core):
    sample_start: Count = 0
    frequency: float | None = None
    datetime: str | None = None
    header_bytes: Count = 0


class _Annotation(msgspec.Struct, rename=_core):
    sample_start: Count
    sample_count: Count | None = None
    label: str | None = None
    freq_lower_edge: float | None = None
    freq_upper_edge: float | None = None
    generator: str | None = None


class _Meta(msgspec.Struct):
    overall: _Global = msgspec.field(name="global")
    captures: list[_Capture] = []
    annotations: list[_Annotation] = []


def open_pair(path: Path) -> Recording:
    meta_path = path.with_suffix(".sigmf-meta")
    require(meta_path.is_file(), f"its metadata file {meta_path.name} is missing")
    require(meta_path.stat().st_size <= MAX_META_BYTES, "its metadata is larger than 512 MB")
    meta = _parse(meta_path.read_bytes())
    dataset = meta.overall.dataset
    require(not dataset or Path(dataset).name == dataset, "core:dataset must be a plain file name")
    data_path = path.with_name(dataset) if dataset else path.with_suffix(".sigmf-data")
    require(data_path.is_file(), f"its data file {data_path.name} is missing")
    return _describe(path, meta, data_path, 0, data_path.stat().st_size)


def open_archive(path: Path) -> Recording:
    """The samples are read in place, so nothing is unpacked."""
    try:
        with tarfile.open(path, "r:") as archive:
            members = {member.name: member for member in archive if member.isreg()}
            metas = [name for name in members if name.endswith(".sigmf-meta")]
            metas = [name for name in metas if not Path(name).name.startswith("._")]  # From macOS.
            require(len(metas) == 1, f"it holds {len(metas)} recordings; unpack it and name one")
            data = members.get(metas[0].removesuffix("meta") + "data")
            text = archive.extractfile(metas[0])
            if data is None or text is None or data.issparse():
                raise InputError("the archive holds no plain .sigmf-data file")
            require(members[metas[0]].size <= MAX_META_BYTES, "its metadata is larger than 512 MB")
            return _describe(path, _parse(text.read()), path, data.offset_data, data.size)
    except tarfile.TarError as error:
        raise InputError(f"not a whole, uncompressed SigMF archive ({error})") from None


def _parse(text: bytes) -> _Meta:
    try:
        return msgspec.json.decode(text.decode("utf-8-sig"), type=_Meta, strict=False)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InputError(f"its SigMF metadata is damaged: {error}") from None


def _describe(path: Path, meta: _Meta, data_path: Path, offset: int, size: int) -> Recording:
    overall = meta.overall
    require(
        not overall.datatype.startswith("r"),
        f"it holds real samples ({overall.datatype}), not I/Q",
    )
    require(overall.num_channels == 1, f"it holds {overall.num_channels} channels; one is needed")
    sample_format = SampleFormat(overall.datatype)

    captures = {0: Capture(0, offset)}
    headers = 0
    for entry in sorted(meta.captures, key=lambda capture: capture.sample_start):
        start = max(0, entry.sample_start - overall.offset)
        headers += entry.header_bytes
        byte_offset = offset + headers + start * sample_format.sample_bytes
        captures[start] = Capture(start, byte_offset, entry.frequency, _unix_time(entry.datetime))
    payload = max(0, size - headers - overall.trailing_bytes)
    count, leftover = divmod(payload, sample_format.sample_bytes)

    recording = Recording(
        path,
        data_path,
        sample_format,
        overall.sample_rate or 0.0,
        count,
        [capture for capture in captures.values() if capture.start < max(1, count)],
        receiver=overall.hw,
        leftover_bytes=leftover,
    )
    for note in sorted(meta.annotations, key=lambda annotation: annotation.sample_start):
        start = max(0, note.sample_start - overall.offset)
        length = note.sample_count
        if length is None:  # SigMF: to the end of its capture.
            length = min((later for later in captures if later > start), default=count) - start
        recording.annotations.append(
            Annotation(
                start,
                length,
                note.label,
                note.freq_lower_edge,
                note.freq_upper_edge,
                note.generator,
            )
        )
    return recording


def _unix_time(text: str | None) -> float | None:
    if not text:
        return None
    try:
        moment = isoparse(text.strip())
    except ValueError:
        raise InputError(f"core:datetime {text!r} is not an ISO 8601 time") from None
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
