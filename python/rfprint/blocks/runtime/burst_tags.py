"""In a stream, a burst's first item has a `packet_len` tag, and may have a `burst` dictionary."""

from typing import Any, NamedTuple

import pmt

from .guarded import GuardedBlock

_LENGTH, _IDENTITY = pmt.intern("packet_len"), pmt.intern("burst")


class BurstStart(NamedTuple):
    length: int
    identity: Any  # A PMT dictionary.


def burst_starts(block: GuardedBlock, count: int) -> dict[int, BurstStart]:
    """Those within the block's next `count` input items, by index and in order."""
    first = block.nitems_read(0)
    identities = {tag.offset: tag.value for tag in block.get_tags_in_window(0, 0, count, _IDENTITY)}
    starts = {
        tag.offset - first: BurstStart(
            pmt.to_long(tag.value), identities.get(tag.offset, pmt.PMT_NIL)
        )
        for tag in block.get_tags_in_window(0, 0, count, _LENGTH)
        if pmt.is_integer(tag.value)
    }
    return dict(sorted(starts.items()))


def mark_burst(block: GuardedBlock, index: int, start: BurstStart) -> None:
    position = block.nitems_written(0) + index
    block.add_item_tag(0, position, _LENGTH, pmt.from_long(start.length))
    block.add_item_tag(0, position, _IDENTITY, start.identity)
