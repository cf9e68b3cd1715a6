"""Runs a source into our blocks until it ends, fails or is told to stop."""

import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gnuradio import gr
from gnuradio.blocks import head, vector_source_c

from ...blocks.runtime.engine_block import EngineBlock
from ...blocks.runtime.recording_batches import Pace
from ...core.progress import progress
from .sources import Source


@contextmanager
def set_by_signals(stopped: threading.Event) -> Iterator[None]:
    handlers = {
        number: signal.signal(number, lambda *_: stopped.set())
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if (number, signal.getsignal(number)) != (signal.SIGHUP, signal.SIG_IGN)  # As by nohup.
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def run_flowgraph(
    source: Source,
    blocks: list[EngineBlock],
    finished: Callable[[], bool] = lambda: False,
    quiet: bool = False,
    stopped: threading.Event | None = None,
) -> Counter[str]:
    """Returns the counts of every stage. `finished` is polled ten times a second.

    SIGINT, SIGTERM and SIGHUP set `stopped`. That is how a live run ends, and on a recording it
    abandons the command.
    """
    graph = gr.top_block("rfprint")
    _connect(graph, source, blocks)
    stopped = stopped or threading.Event()
    total = len(source.span) if source.span else None
    with set_by_signals(stopped):
        graph.start()
        waiter = threading.Thread(target=graph.wait)
        waiter.start()
        try:
            hidden = quiet or not total
            with progress(
                None, "reading", total=total, unit="S", unit_scale=True, disable=hidden
            ) as bar:
                while waiter.is_alive() and not stopped.is_set() and not finished():
                    waiter.join(0.1)
                    if any(block.error for block in blocks):
                        break
                    if total:
                        bar.update(blocks[0].counts["samples"] - bar.n)
        finally:
            graph.stop()
            waiter.join()

    counts: Counter[str] = Counter()
    for block in blocks:
        if block.error:
            raise block.error
    if stopped.is_set() and source.recording:
        raise KeyboardInterrupt
    for block in blocks:
        block.finish()
    if error := getattr(source.block, "error", None):
        raise error
    for block in (*blocks, source.block):
        for stage, count in getattr(block, "counts", {}).items():
            counts[stage] = max(counts[stage], count)
    return counts


def _connect(graph: gr.top_block, source: Source, blocks: list[EngineBlock]) -> None:
    for block in blocks:
        block.set_swap_iq(source.swap_iq)
        block.set_ppm(source.ppm)
    if source.recording and source.span:
        pace = Pace()
        for block in blocks:
            block.read_directly(source.recording, source.span, pace)
            graph.connect(vector_source_c([]), block)
        return
    tail = source.block
    if source.limit:
        tail = head(gr.sizeof_gr_complex, source.limit)
        tail.set_min_output_buffer(0, 1 << 18)
        graph.connect(source.block, tail)
    for block in blocks:
        graph.connect(tail, block)
