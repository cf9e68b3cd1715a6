"""The tags that our sources put on the next sample that they write."""

from typing import Any

import pmt

from .guarded import GuardedBlock


def tag_tuning(
    block: GuardedBlock, rate: float, frequency: float | None, unix_time: float | None
) -> None:
    """As a USRP would."""
    _tag(block, "rx_rate", pmt.from_double(rate))
    if frequency is not None:
        _tag(block, "rx_freq", pmt.from_double(frequency))
    if unix_time is not None and 0 <= unix_time < 2**63:
        seconds, fraction = divmod(unix_time, 1)
        moment = pmt.make_tuple(pmt.from_uint64(int(seconds)), pmt.from_double(fraction))
        _tag(block, "rx_time", moment)


def tag_first_position(block: GuardedBlock, position: int) -> None:
    """So that results are placed in the whole source, though its beginning was skipped."""
    if position:
        _tag(block, "source_sample", pmt.from_uint64(position))


def _tag(block: GuardedBlock, key: str, value: Any) -> None:
    # The batcher believes this source's times exactly.
    block.add_item_tag(0, block.nitems_written(0), pmt.intern(key), value, pmt.intern("rfprint"))
