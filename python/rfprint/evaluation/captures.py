"""Where and when each burst was recorded, and which captures are held out for the test."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ..classifier.training.labelled_data import labelled_files
from ..core.errors import require
from ..io.recordings.formats import open_recording
from ..io.recordings.recording import Recording

Split = Literal["auto", "day", "receiver", "capture", "packet"]
WITHIN, ACROSS = "within", "across"  # The two tests.
HELD_OUT_SHARE = 0.3
_LONGEST_LONE_BURST = 0.01  # Seconds. A shorter file with no more than one burst is no capture.
ONE_CAPTURE = (
    "Training and test share their captures, so the room, the receiver and the temperature never "
    "changed. Expect worse in use. Add a later capture to measure that."
)
_MOST_NAMED = 12
_SOURCE_OF = {"day": "a SigMF core:datetime", "receiver": "a SigMF core:hw"}


class Place(NamedTuple):
    capture: str
    day: str | None = None
    receiver: str | None = None
    unix_time: float | None = None


class DataFile(NamedTuple):
    path: Path
    label: str | None  # The name of its folder, where a folder was named.
    subfolder: Path | None  # Of that folder, as in DATA/device/monday.

    def place(self, recording: Recording, position: int) -> Place:
        """A capture is a subfolder, or else a recording, or else a folder of one-burst files."""
        seconds = recording.sample_count / recording.rate
        lone = len(recording.annotations) <= 1 and seconds < _LONGEST_LONE_BURST
        capture = self.subfolder or (self.path.parent if lone else self.path)
        moment = recording.stretch_at(position).unix_time
        day = None if moment is None else str(np.datetime64(int(moment // 86_400), "D"))
        return Place(str(capture), day, recording.receiver, moment)


class Data(NamedTuple):
    """What the user named, and what its files may not state."""

    paths: Sequence[Path]
    rate: float | None = None
    frequency: float | None = None
    format: str | None = None

    def files(self) -> list[DataFile]:
        found = {}
        for root in (path.expanduser() for path in self.paths):
            for path, label in labelled_files(root):
                # Such a name could be neither stored nor shown.
                text = str(path) + (label or "")
                require(not re.search("[\ud800-\udfff]", text), f"{path}: its name is not UTF-8")
                parts = path.relative_to(root).parts
                subfolder = root.joinpath(*parts[:2]) if len(parts) > 2 else None
                found[path.resolve()] = DataFile(path, label, subfolder)
        return list(found.values())

    def open(self, path: Path) -> Recording:
        return open_recording(path, self.rate, self.frequency, self.format, rows=True)


class HeldOut(NamedTuple):
    """For each label that has several groups, those of them that are for the test alone."""

    split: Split
    groups: dict[str, set[str]]

    def holds(self, label: str, place: Place) -> bool:
        return label in self.groups and getattr(place, self.split) in self.groups[label]

    def title(self, test: str) -> str:
        return f"across {self.split}s" if test == ACROSS else "within captures (the paper's split)"

    @property
    def names(self) -> list[str]:
        return sorted(set().union(*self.groups.values()), key=_natural)

    def describe(self) -> str:
        names = self.names
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        return f"Held out: {', '.join(names[:_MOST_NAMED]) or 'no capture'}{more}."


def hold_out(places: Mapping[str, set[Place]], split: Split, patterns: Sequence[str]) -> HeldOut:
    """`auto` takes the strictest split that at least half of the labels allow."""
    if split == "auto":
        strictest_first: tuple[Split, ...] = ("day", "capture")
        for candidate in strictest_first:
            if all(getattr(place, candidate) for own in places.values() for place in own):
                held = latest(places, candidate, patterns)
                if 2 * len(held.groups) >= len(places):
                    return held
        split = "packet"
    if split == "packet":
        require(not patterns, "--hold-out must match some, but not all, of the captures or days")
        return HeldOut(split, {})
    for place in (place for own in places.values() for place in own):
        require(
            getattr(place, split),
            f"--split {split} needs {_SOURCE_OF.get(split)}, which {place.capture} lacks; "
            f"or keep a subfolder for each {split} and give --split capture",
        )
    held = latest(places, split, patterns)
    require(held.groups, f"--split {split} leaves no label with a {split} on each side")
    return held


def latest(places: Mapping[str, set[Place]], split: Split, patterns: Sequence[str]) -> HeldOut:
    def last_of(own: Iterable[Place]) -> set[str]:
        in_order = sorted(own, key=lambda p: (p.unix_time or 0, _natural(getattr(p, split))))
        names = list(dict.fromkeys(getattr(place, split) for place in in_order))
        if patterns:
            return {name for name in names if any(_matches(name, one) for one in patterns)}
        return set(names[-max(1, round(HELD_OUT_SHARE * len(names))) :])

    # A day or a receiver is held out from every label. Captures may be one label's own.
    common = last_of(set().union(*places.values()))
    groups = {}
    for label, own in places.items():
        names = {getattr(place, split) for place in own}
        held = last_of(own) if split == "capture" else common & names
        if held and held != names:
            groups[label] = held
    return HeldOut(split, groups)


def _matches(name: str, pattern: str) -> bool:
    return any(fnmatchcase(form, pattern) for form in (name, Path(name).name, Path(name).stem))


def _natural(name: str) -> list[str]:
    """So that day2 comes before day10."""
    return [part.rjust(20, "0") if part.isdigit() else part for part in re.split(r"(\d+)", name)]
