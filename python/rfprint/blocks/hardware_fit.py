"""The hardware fit as a block."""

from typing import Any

import pmt

from .. import _blocks
from ..ble.receiver import fit_hardware
from .runtime.guarded import GuardedBlock
from .runtime.messages import Outlet, record_of


class hardware_fit(GuardedBlock):
    """A PDU of samples in at `packets`; its metadata and its radio's traits out of `traits`.

    The metadata must hold `sample_rate` and `center_frequency`, as the BLE receiver's does.
    """

    def __init__(self, live: bool = False) -> None:
        super().__init__("hardware_fit", None, None)
        self._outlet = Outlet(self, "traits", live)
        self.message_port_register_in(pmt.intern("packets"))
        self.set_msg_handler(pmt.intern("packets"), self.handle_packet)

    def handle_packet(self, message: Any) -> None:
        try:
            record, samples = record_of(message), _blocks.samples_of(pmt.cdr(message))
            tuning = record["sample_rate"], record["center_frequency"]
            fitted = fit_hardware(samples, *tuning, record.get("channel"), record.get("phy"))
            # The sender's own positions count samples of the source, so they are kept.
            result = fitted and fitted | record | {"carrier_hz": fitted["carrier_hz"]}
            if result:
                self._outlet.send(result)
            self.counts["packets fitted" if result else "bursts with no packet"] += 1
        except Exception:  # Whatever a message holds, the next one must still be handled.
            self.counts["malformed messages"] += 1
