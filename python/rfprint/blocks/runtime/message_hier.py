"""The base of our hierarchical blocks."""

from typing import Any

from gnuradio import gr

from .internals import HierLinks


class MessageHier(gr.hier_block2):
    """One with message ports, which is freed like any other block."""

    def __init__(self, name: str, inputs: int, outputs: int) -> None:
        signatures = [gr.io_signature(n, n, n * gr.sizeof_gr_complex) for n in (inputs, outputs)]
        super().__init__(name, *signatures)
        self._links = HierLinks(self)

    def expose_input(self, port: str, block: Any, block_port: str) -> None:
        self.message_port_register_hier_in(port)
        self._links.add(self, port, block, block_port)

    def expose_output(self, port: str, block: Any) -> None:
        self.message_port_register_hier_out(port)
        self._links.add(block, port, self, port)
