"""The base of our hierarchical blocks."""

import weakref
from contextlib import suppress
from typing import Any

import pmt
from gnuradio import gr

from ... import _blocks


class _Wiring:
    def __init__(self, block: "MessageHier") -> None:
        self.wrapper, self.hier = weakref.ref(block), block.to_basic_block()
        self.links: list[tuple[Any, Any, Any, Any]] = []
        self.own_references = _blocks.references(self.hier)

    def release_if_unused(self) -> bool:
        if self.wrapper() is not None or _blocks.references(self.hier) > self.own_references:
            return False
        for link in self.links:
            with suppress(RuntimeError):  # For an input, it removes the link and then complains.
                self.hier.primitive_msg_disconnect(*link)
        self.hier.disconnect_all()
        return True


_wirings: list[_Wiring] = []


class MessageHier(gr.hier_block2):
    """A message link to its own port makes a hierarchical block own itself, and GNU Radio never
    frees it. Each new one therefore takes apart those that neither Python nor a graph holds."""

    def __init__(self, name: str, inputs: int, outputs: int) -> None:
        signatures = [gr.io_signature(n, n, n * gr.sizeof_gr_complex) for n in (inputs, outputs)]
        super().__init__(name, *signatures)
        _wirings[:] = [wiring for wiring in _wirings if not wiring.release_if_unused()]
        self._wiring = _Wiring(self)
        _wirings.append(self._wiring)

    def expose_input(self, port: str, block: Any, block_port: str) -> None:
        self.message_port_register_hier_in(port)
        self._link(self, port, block, block_port)

    def expose_output(self, port: str, block: Any) -> None:
        self.message_port_register_hier_out(port)
        self._link(block, port, self, port)

    def _link(self, sender: Any, out: str, receiver: Any, into: str) -> None:
        link = sender.to_basic_block(), pmt.intern(out), receiver.to_basic_block(), pmt.intern(into)
        self.primitive_msg_connect(*link)
        self._wiring.links.append(link)
        self._wiring.own_references = _blocks.references(self._wiring.hier)
