"""`monitor` as a block. Its keywords go through the command's parser, so the two agree."""

import atexit
import threading
import time
from collections.abc import Collection
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import blocks, gr

from ...blocks.runtime.guarded import WORK_DONE, GuardedBlock
from ...blocks.runtime.internals import asked_to_stop, never_rest
from ...blocks.runtime.message_hier import MessageHier
from ...blocks.runtime.messages import Outlet
from ...core.errors import InputError, require
from ...core.streams import Record
from ...io.outputs.output import Output
from ..common.keywords import as_list, parse_keywords
from ..common.sources import Source
from .assembly import assemble, serving_metrics
from .options import SPARSE_EVENTS, add_arguments
from .outputs import add_named_outputs

_PORT = "events"
_TICK_SECONDS = 0.05
_FOR_THE_COMMAND = {
    *("rate", "freq", "format", "variable", "start", "duration"),
    *("channel", "cycle", "dwell", "gain", "json"),
}


class _PortOutput(Output):
    loss = "messages lost"

    def __init__(self, block: GuardedBlock, kinds: Collection[str], live: bool) -> None:
        super().__init__(f"the {_PORT} port", kinds)
        self._outlet = Outlet(block, _PORT, live)
        self.has_readers = True

    def write(self, event: Record) -> None:
        if self.has_readers:
            self._outlet.send(event)


class _Keeper(GuardedBlock):
    """Does what the command's main thread does. To the scheduler it is a source of no samples, so
    that it can outlast the branches and still end the flowgraph."""

    def __init__(self, rate: float, frequency: float | None, options: dict[str, Any]) -> None:
        super().__init__("monitor", None, [np.complex64])
        never_rest(self)
        arguments = parse_keywords(add_arguments, options | {"freq": frequency}, ["flowgraph"])
        self.watch, self.status, self._outputs = assemble(
            arguments,
            lambda: Source("the flowgraph", self, rate, frequency, arguments.live),
            lambda: self._closed or asked_to_stop(),  # A branch may outlast the outputs.
        )
        for branch in self.status.branches.values():
            branch.set_swap_iq(arguments.swap_iq)
            branch.set_ppm(arguments.ppm)
        self._port = _PortOutput(self, arguments.events or SPARSE_EVENTS, arguments.live)
        with ExitStack() as opened:
            opened.enter_context(closing(self._outputs))
            opened.enter_context(serving_metrics(self.watch, arguments))
            add_named_outputs(self._outputs, arguments)
            self._outputs.add(self._port)
            self._opened = opened.pop_all()
        self._began = self._finished = self._closed = False
        self._beginning = threading.Lock()
        for branch in self.status.branches.values():
            branch.on_stretch(lambda stretch: self._begin())
        atexit.register(self.close)

    def start(self) -> bool:
        super().start()
        if self._finished and not self.error:
            self.fail(InputError("its watch is over; make another for another run"))
        return True

    def _begin(self) -> None:
        """On whichever thread runs first: the port is connected, and nothing is judged yet."""
        with self._beginning:
            if not self._began:
                self._began = True
                self.watch.start()

    def process(self, inputs: list[Any], outputs: list[Any]) -> int:
        time.sleep(_TICK_SECONDS)
        branches = self.status.branches.values()
        if self._finished:
            return WORK_DONE
        self._begin()
        self.watch.tick()
        if error := next((branch.error for branch in branches if branch.error), None):
            self.error = error
            self._finish(f"it failed ({error})", unasked=True)
        elif all(branch.ended for branch in branches):
            self._finish("the input ended", unasked=True)
        return 0

    def stop(self) -> bool:
        if not self._finished:
            self._outputs.flush()
        return super().stop()

    def close(self) -> None:
        self._port.has_readers = False
        self._finish("it was stopped", unasked=False)

    def _finish(self, cause: str, unasked: bool) -> None:
        if not self._finished:
            self._finished = True
            atexit.unregister(self.close)
            with self._opened:
                if self._began:
                    self.watch.finish(cause, unasked)
            self._closed = True
            for branch in self.status.branches.values():
                branch.forget_listeners()


class monitor(MessageHier):
    """Samples in; `rfprint monitor`'s events out of `events`, and to the outputs that are named.

    Each further keyword is the command's flag of that name, such as `log`, `evidence`, `metrics`,
    `mqtt` or `config`. Its watch ends with its input, at `close()`, or when Python exits.
    """

    def __init__(
        self,
        sample_rate: float,
        center_frequency: float | None,
        devices: str | Path | None = None,
        live: bool = False,
        classify: bool = True,
        **options: Any,
    ) -> None:
        misplaced = ", ".join(sorted(_FOR_THE_COMMAND & options.keys()))
        require(not misplaced, f"{misplaced}: that is for the command, not for the block")
        options |= {"devices": devices, "live": live, "no_classify": not classify}
        if options.get("events"):
            options["events"] = ",".join(as_list(options["events"]))
        given = {key: value for key, value in options.items() if value != ""}  # Companion's blanks.
        super().__init__("monitor", 1, 0)
        keeper = self._keeper = _Keeper(sample_rate, center_frequency or None, given)
        self._branches = list(keeper.status.branches.values())
        for branch in self._branches:
            self.connect(self, branch)
        self.connect(keeper, blocks.null_sink(gr.sizeof_gr_complex))
        self.expose_output(_PORT, keeper)
        self.close, self.snapshot = keeper.close, keeper.watch.snapshot

    def set_center_frequency(self, center_frequency: float | None) -> None:
        for branch in self._branches:
            branch.set_center_frequency(center_frequency)

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """For each branch."""
        return self._keeper.status.counts()

    @property
    def error(self) -> Exception | None:
        return self._keeper.error
