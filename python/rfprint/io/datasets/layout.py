"""Which level of a data set's folders names the device or the class."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ...core.errors import require
from ...core.text import natural

_LABEL_WORDS = ("device", "class", "label")
_IN_ORDER = ("mon", "tue", "wed", "thu", "fri", "sat", "sun", "enrol", "train", "val", "test")
_ORDERED = (
    r"(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
    r"|enroll?(ment)?|train(ing)?|val(id(ation)?)?|test(ing)?"
)
_OCCASION = re.compile(
    rf"({_ORDERED}|day|week|session|capture|run|take|trial|rx|receiver|loc(ation)?|room)"
    r"([ _-]?\d[\d._-]*)?|(19|20)\d\d([._-]?\d\d){2}([ T_-][\d:._-]+Z?)?",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"(dev(ice)?|radio|tx|transmitter|node|unit|impostor|class)[ _-]?\d.*"
    r"|([0-9a-f]{2}[:_-]){5}[0-9a-f]{2}|(wifi|zigbee|bluetooth|microwave|noise).*|ble|cw",
    re.IGNORECASE,
)
Parts = tuple[str, ...]  # A file's folders below the named one, and then its stem.


class FolderLayout(NamedTuple):
    level: int | None  # Of the label. None where the named folder itself is the label.
    depth: int = 2  # So many levels make a capture.
    stated: bool = False
    doubt: str | None = None  # Why it may be wrong, which matters only if a label is needed.

    def label_of(self, parts: Parts, root: str) -> str | None:
        if self.level is not None and self.level < len(parts) - (not self.stated):
            return parts[self.level]
        return None if self.stated or _OCCASION.fullmatch(root) else root


def parse_layout(text: str) -> FolderLayout:
    words = [word.strip().lower() for word in text.strip().strip("/").split("/")]
    levels = [level for level, word in enumerate(words) if word in _LABEL_WORDS]
    require(
        len(levels) == 1 and all(words),
        f"{text!r} is not a layout; name each level, with one of them device or class, as in "
        "day/device",
    )
    return FolderLayout(levels[0], max(2, len(words)), stated=True)


def infer_layout(files: Collection[Parts]) -> FolderLayout:
    """From names such as day2, monday or 2027-01-04, and device7 or zigbee."""
    folders = {parts[:-1] for parts in files}
    names = [
        {folder[level] for folder in folders if level < len(folder)}
        for level in range(max(map(len, folders)))
    ]
    levels = [level for level, own in enumerate(names) if not all(map(_OCCASION.fullmatch, own))]
    if not levels:
        by_file = names and len(set(map(len, files))) == 1
        if by_file and _are_labels({parts[-1] for parts in files}):
            return FolderLayout(len(names), stated=True)
        return FolderLayout(None, 1)
    named = [level for level in levels if _are_labels(names[level])]
    if named and all(len(names[level]) == 1 for level in levels if level < named[0]):
        return FolderLayout(named[0], max(2, named[0] + 1))
    first = levels[0]
    layout = FolderLayout(first, max(2, first + 1))
    for later in levels[1:]:
        parents = defaultdict(set)
        for folder in folders:
            if later < len(folder):
                parents[folder[later]].add(folder[first])
        if shared := sorted(name for name, own in parents.items() if len(own) > 1):
            return layout._replace(
                doubt=f"either {min(names[first])} or {shared[0]} could be a device or a class; "
                "give --layout, such as device/day or day/device"
            )
    return layout


def _are_labels(names: set[str]) -> bool:
    return 2 * sum(bool(_LABEL.fullmatch(name)) for name in names) > len(names)


def chronological(name: str) -> list[str]:
    """A key that sorts day2 before day10, monday before friday, and train before test."""

    def rank(word: re.Match[str]) -> str:
        return str([word[0].lower().startswith(stem) for stem in _IN_ORDER].index(True))

    return natural(re.sub(rf"(?ai)(?<![a-z])({_ORDERED})(?![a-z])", rank, name))
