"""Everything in Python that leans on GNU Radio's internals, with what each works around.

A Python block has a C++ half, its `gateway`, which is all that the scheduler sees. The reasons for
the functions that only pass it on are in include/gnuradio/rfprint/internals.h.
"""

import weakref
from contextlib import suppress
from typing import Any

import pmt
from gnuradio import gr

from ... import _blocks

_cpp = _blocks.internals
asked_to_stop = _cpp.asked_to_stop


class Restarts:
    """Tells a new run from `unlock()`, since GNU Radio calls `start()` for both."""

    def __init__(self) -> None:
        self._restarts = _cpp.Restarts()

    def is_new_run(self, block: gr.basic_block) -> bool:
        return self._restarts.start(block.gateway)


def keep_large_output(block: gr.basic_block) -> None:
    """From `stop()`, or the next run would get a default buffer."""
    _cpp.keep_large_output(block.gateway)


def never_rest(source: gr.basic_block) -> None:
    """The scheduler would pause a source for 250 ms each time that it has nothing to give."""
    _cpp.never_rest(source.gateway)


def last_items(block: gr.basic_block) -> int:
    """How many items are left once the input has ended, or -1 while more may come."""
    return _cpp.last_items(block.gateway)


def backlog(block: gr.basic_block, port: Any) -> int:
    """The longest message queue among a port's subscribers, or -1 where it has none."""
    return _cpp.backlog(block.gateway, port)


def end_together(batcher: Any, consumer: gr.basic_block) -> None:
    """No stream joins the two, so the scheduler would not end one with the other."""
    batcher.set_consumer(consumer.gateway)


_connected: set[gr.basic_block] = set()


def keep_alive(block: gr.basic_block) -> None:
    """A flowgraph holds only the C++ half, and crashes if the Python half is collected."""
    _connected.add(block)


def release_unused_blocks() -> None:
    """Undoes `keep_alive` for those that no flowgraph holds any more."""
    _connected.difference_update([b for b in _connected if _cpp.references(b.gateway) == 1])


class HierLinks:
    """A message link to its own port makes a hierarchical block own itself, and GNU Radio never
    frees it. Each new one therefore takes apart those that neither Python nor a graph holds."""

    def __init__(self, block: gr.hier_block2) -> None:
        _hier_links[:] = [links for links in _hier_links if not links._release_if_unused()]
        self._wrapper, self._hier = weakref.ref(block), block.to_basic_block()
        self._links: list[tuple[Any, Any, Any, Any]] = []
        self._own_references = _cpp.references(self._hier)
        _hier_links.append(self)

    def add(self, sender: Any, out: str, receiver: Any, into: str) -> None:
        link = sender.to_basic_block(), pmt.intern(out), receiver.to_basic_block(), pmt.intern(into)
        self._hier.primitive_msg_connect(*link)
        self._links.append(link)
        self._own_references = _cpp.references(self._hier)

    def _release_if_unused(self) -> bool:
        if self._wrapper() is not None or _cpp.references(self._hier) > self._own_references:
            return False
        for link in self._links:
            with suppress(RuntimeError):  # For an input, it removes the link and then complains.
                self._hier.primitive_msg_disconnect(*link)
        self._hier.disconnect_all()
        return True


_hier_links: list[HierLinks] = []
