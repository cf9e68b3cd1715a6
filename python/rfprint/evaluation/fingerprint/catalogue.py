"""Lists the packets of a data set. Their samples stay in their files."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from ...ble.channel_receiver import Packet, channels_within
from ...ble.receiver import PacketReceiver, receive_burst
from ...core.errors import require
from ...core.progress import progress
from ...core.units import megahertz
from ...fingerprint.verdicts import flaw_of
from ...io.recordings.bursts import read_burst
from ...io.recordings.recording import Annotation, Recording
from ...io.recordings.sigmf_annotator import is_our_guess
from ..captures import Data, DataFile, Place

MOST_SAMPLES = 1 << 16  # Of a burst: the longest BLE packet at 100 MS/s fits.
MOST_SENDERS, MOST_LABEL = 2000, 200
_LEAST_SAMPLES = 16


class Mark(NamedTuple):
    sender: str
    place: Place
    file: int
    start: int
    length: int


class Entry(NamedTuple):
    """A packet, and what could give its sender away without any fingerprint."""

    sender: str
    place: Place
    file: int
    start: int
    length: int
    samples: int  # Of the packet itself, without margins.
    level_db: float
    address: str | None
    pdu: bytes


class Catalogue(Struct):
    entries: list[Entry]
    rate: float
    channel: int | None
    left_out: dict[str, int]


class Reader:
    def __init__(self, data: Data, files: Sequence[DataFile]) -> None:
        self.files = files
        self.recording = lru_cache(maxsize=64)(lambda index: data.open(files[index].path))

    def packet(self, mark: Mark | Entry) -> Packet:
        burst = read_burst(self.recording(mark.file), Annotation(mark.start, mark.length))
        return receive_burst(burst.samples, burst.stretch, burst.start)


def survey(reader: Reader, most: int, seed: int, channel: int | None = None) -> Catalogue:
    """Reads at most `most` packets of each sender in each capture, chosen by `seed`."""
    left_out: Counter[str] = Counter()
    tunings: dict[tuple[float, int | None], list[Entry]] = defaultdict(list)
    seen = set()
    for mark in progress(_choose(reader, most, seed, left_out), "reading", unit="packet"):
        packet = reader.packet(mark)
        samples = packet.samples
        digest = hashlib.blake2b(samples.tobytes(), digest_size=12).digest()
        if flaw := _flaw(packet) or (digest in seen and "identical to another"):
            left_out[flaw] += 1
            continue
        seen.add(digest)
        level = 10 * np.log10(np.mean(np.abs(packet.conditioned()) ** 2, dtype=float) + 1e-60)
        entry = Entry._make((*mark, len(samples), float(level), packet.address, packet.pdu or b""))
        tunings[packet.stretch.rate, packet.channel].append(entry)
    wanted = [tuning for tuning in tunings if channel in (None, tuning[1])]
    causes = "".join(f"; {count:,} {cause}" for cause, count in left_out.items())
    on_channel = f" on channel {channel}" if channel else ""
    require(wanted, f"the data holds no usable labelled bursts{on_channel}{causes}")
    chosen = max(wanted, key=lambda tuning: len(tunings[tuning]))
    for (rate, number), entries in tunings.items():
        if (rate, number) != chosen:
            kind = f"on channel {number}" if number else "not read as BLE"
            left_out[f"{kind}, at {megahertz(rate, 'MS/s')}"] += len(entries)
    return Catalogue(tunings[chosen], *chosen, dict(+left_out))


def _flaw(packet: Packet) -> str | None:
    if len(packet.samples) < _LEAST_SAMPLES or not packet.samples.any():
        return "empty"
    return flaw.cause if (flaw := flaw_of(packet)) else None


def _choose(reader: Reader, most: int, seed: int, left_out: Counter[str]) -> list[Mark]:
    rng, seen = np.random.default_rng(seed), Counter[tuple[str, str]]()
    kept: dict[tuple[str, str], list[Mark]] = defaultdict(list)
    senders = set()
    for index, file in enumerate(progress(reader.files, "listing", unit="file")):
        recording = reader.recording(index)
        for note in _bursts(recording, file.label, left_out):
            label, length = str(note.label), min(note.length, MOST_SAMPLES)
            senders.add(label)
            require(len(senders) <= MOST_SENDERS, f"the data has over {MOST_SENDERS:,} labels")
            require(len(label) <= MOST_LABEL, f"{file.path}: a label is over 200 characters long")
            mark = Mark(label, file.place(recording, note.start), index, note.start, length)
            key = (label, mark.place.capture)
            seen[key] += 1
            if len(kept[key]) < most:
                kept[key].append(mark)
                continue
            left_out["beyond --packets"] += 1
            if (slot := rng.integers(seen[key])) < most:  # Reservoir sampling.
                kept[key][slot] = mark
    marks = (mark for own in kept.values() for mark in own)
    return sorted(marks, key=lambda mark: (mark.file, mark.start))


def _bursts(
    recording: Recording, label: str | None, left_out: Counter[str]
) -> Iterator[Annotation]:
    """A recording's own labels come first, then its folder's name, then BLE addresses."""
    notes = [note for note in recording.annotations if not is_our_guess(note)]
    if any(note.label for note in notes):
        label = None
    elif not (notes and label):
        notes = _packets_in(recording, label, left_out)
    if not notes:
        require(
            label,
            f"{recording.path} has no labels and no BLE packets; keep a folder for each device",
        )
        notes = [Annotation(0, recording.sample_count)]
    for note in notes:
        if not (note.label or label):
            left_out["without a label"] += 1
        elif note.start >= recording.sample_count:
            left_out["past the end of their recording"] += 1
        else:
            yield note._replace(label=label or note.label)


def _packets_in(
    recording: Recording, label: str | None, left_out: Counter[str]
) -> list[Annotation]:
    """In a device's folder, only the address that is heard most is taken to be that device."""
    receiver, notes = PacketReceiver(), []

    def keep(packets: list[Packet]) -> None:
        for packet in packets:
            notes.append(
                Annotation(packet.start - packet.body.start, len(packet.window), packet.address)
            )

    for stretch, pieces in recording.stretches():
        if channels_within(stretch.rate, stretch.frequency):
            receiver.begin(stretch)
            for piece in progress(pieces, "searching", unit="piece"):
                keep(receiver.feed(piece))
            keep(receiver.finish())
    if label and notes:
        ((address, count),) = Counter(note.label for note in notes).most_common(1)
        left_out["from other addresses in a device's recording"] += len(notes) - count
        return [note for note in notes if note.label == address]
    return notes
