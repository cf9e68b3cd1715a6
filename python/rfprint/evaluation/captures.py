"""Where and when each burst was recorded, and which captures are held out for the test."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ..core.errors import require
from ..core.text import listed
from ..io.datasets.data_set import DataFile
from ..io.datasets.layout import chronological
from ..io.recordings.recording import Recording

Split = Literal["auto", "day", "receiver", "capture", "packet"]
WITHIN, ACROSS = "within", "across"  # The two tests.
HELD_OUT_SHARE = 0.3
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
    folders: tuple[str, ...] = ()  # The names that lead to the capture.


def place_of(file: DataFile, recording: Recording, position: int) -> Place:
    moment = recording.stretch_at(position).unix_time
    day = None if moment is None else str(np.datetime64(int(moment // 86_400), "D"))
    return Place(file.capture(recording), day, recording.receiver, moment, file.folders)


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
        return sorted(set().union(*self.groups.values()), key=chronological)

    def describe(self) -> str:
        return f"Held out: {listed(self.names, _MOST_NAMED) or 'no capture'}."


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
        in_order = sorted(own, key=lambda p: (p.unix_time or 0, chronological(getattr(p, split))))
        names = list(dict.fromkeys(getattr(place, split) for place in in_order))
        if patterns:
            return {getattr(p, split) for p in in_order if _matches(p, split, patterns)}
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


def _matches(place: Place, split: Split, patterns: Sequence[str]) -> bool:
    name = getattr(place, split)
    forms = (name, Path(name).name, Path(name).stem, *(place.folders if split == "capture" else ()))
    return any(fnmatchcase(form, pattern) for form in forms for pattern in patterns)
