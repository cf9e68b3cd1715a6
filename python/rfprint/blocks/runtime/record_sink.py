"""The base of blocks that only take our messages."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import pmt

from ...core.streams import Record
from .guarded import GuardedBlock
from .message_hier import MessageHier
from .messages import record_of

Taker = Callable[[Record], None]
_PORT = pmt.intern("in")


class _Inlet(GuardedBlock):
    def __init__(self, name: str, take: Taker, turn: threading.Lock) -> None:
        super().__init__(name, None, None)
        self._take, self._turn = take, turn
        self.message_port_register_in(_PORT)
        self.set_msg_handler(_PORT, self.handle_message)

    def handle_message(self, message: Any) -> None:
        try:
            if self.error is None:
                with self._turn:
                    self._take(record_of(message))
                self.counts["messages"] += 1
        except OSError as error:
            self.fail(error)
        except Exception:  # Whatever a message holds, the next one must still be handled.
            self.counts["malformed messages"] += 1

    def stop(self) -> bool:
        # The scheduler can see a producer's "done" before that producer's last messages.
        while self.nmsgs(_PORT):
            self.handle_message(self.delete_head_nowait(_PORT))
        return super().stop()


class RecordSink(MessageHier):
    """Calls `takers[port](record)` for each message, one call at a time.

    A message-only block ends as soon as any one of its producers does, so each port has its own.
    """

    def __init__(self, name: str, takers: Mapping[str, Taker]) -> None:
        super().__init__(name, 0, 0)
        turn = threading.Lock()
        self._inlets = {port: _Inlet(name, take, turn) for port, take in takers.items()}
        for port, inlet in self._inlets.items():
            self.expose_input(port, inlet, "in")

    @property
    def counts(self) -> Counter[str]:
        return sum((inlet.counts.copy() for inlet in self._inlets.values()), Counter())

    @property
    def error(self) -> Exception | None:
        return next((inlet.error for inlet in self._inlets.values() if inlet.error), None)
