"""The base of blocks that turn each message into others."""

from typing import Any

import pmt

from .guarded import GuardedBlock, log


class MessageStage(GuardedBlock):
    def __init__(self, name: str, port: str) -> None:
        super().__init__(name, None, None)
        self._port = pmt.intern(port)
        self.message_port_register_in(self._port)
        self.set_msg_handler(self._port, self.handle_message)

    def take(self, message: Any) -> None:
        raise NotImplementedError

    def handle_message(self, message: Any) -> None:
        try:
            if self.error is None:
                self.take(message)
        except OSError as error:
            self.fail(error)
        except Exception as error:  # Whatever a message holds, the next one must still be handled.
            if not self.counts["malformed messages"]:
                log.warning("%s cannot use a message (%r); check what feeds it", self.name(), error)
            self.counts["malformed messages"] += 1

    def stop(self) -> bool:
        # The scheduler can see a producer's "done" before that producer's last messages.
        while self.nmsgs(self._port):
            self.handle_message(self.delete_head_nowait(self._port))
        return super().stop()
