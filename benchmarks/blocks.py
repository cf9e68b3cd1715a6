"""Our blocks inside someone else's flowgraph: default buffers, at 20 MS/s."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gnuradio import blocks, gr, rfprint
from gnuradio.rfprint.simulation.story import TILE_SECONDS, Story
from timing import Row

RATE, SECONDS = 20e6, 2.0
SIGNALS = "150 BLE packets/s, simulated"


def host(path, branches, paced=False):
    """A stock source with a stock branch of its own. Returns wall, CPU and host seconds."""
    graph, last = gr.top_block(), blocks.head(gr.sizeof_gr_complex, int(RATE * SECONDS))
    graph.connect(blocks.file_source(gr.sizeof_gr_complex, str(path), True), last)
    if paced:
        pace = blocks.throttle(gr.sizeof_gr_complex, RATE)
        graph.connect(last, pace)
        last = pace
    graph.connect(last, blocks.complex_to_mag_squared(), blocks.null_sink(gr.sizeof_float))
    for block in branches:
        graph.connect(last, block)
        if block.output_signature().min_streams():
            graph.connect(block, blocks.null_sink(block.output_signature().sizeof_stream_item(0)))
    wall, cpu = time.perf_counter(), time.process_time()
    graph.start()
    while last.nitems_written(0) < RATE * SECONDS:
        time.sleep(0.002)
    host_wall = time.perf_counter() - wall
    graph.wait()
    return time.perf_counter() - wall, time.process_time() - cpu, host_wall


def rows():
    story = Story(RATE, 1, 20, traffic=True, clone=False, jammer=False)
    devices, tuning = rfprint.simulated_devices(RATE, "fused", seed=1), (RATE, story.frequency)
    makers = {
        "ble_authenticator": lambda **live: [rfprint.ble_authenticator(*tuning, devices, **live)],
        "ble_authenticator, tagged output": lambda: [
            rfprint.ble_authenticator(*tuning, devices, tag_stream=True)
        ],
        "signal_classifier": lambda **live: [rfprint.signal_classifier(*tuning, **live)],
        "ble_receiver": lambda: [rfprint.ble_receiver(*tuning)],
        "burst_finder": lambda: [rfprint.burst_finder(*tuning)],
        "fast_filter_bank": lambda: [rfprint.fast_filter_bank(rfprint.design_bank(2048))],
    }

    def both(**live):
        return makers["ble_authenticator"](**live) + makers["signal_classifier"](**live)

    with TemporaryDirectory() as folder:
        path = Path(folder) / "band.cf32"
        np.concatenate([story.tile(n) for n in range(round(0.2 / TILE_SECONDS))]).tofile(path)
        for name, make in {**makers, "authenticator and classifier": both}.items():
            wall, cpu, _ = min(host(path, make()) for _ in range(2))
            figure = f"{RATE * SECONDS / wall / 1e6:.0f} MS/s ({cpu / SECONDS:.2f} cores at 20)"
            work = f"{name} in a host flowgraph, {SIGNALS}"
            yield Row(work, "block", figure, "20 MS/s", SECONDS / wall, 1)

        (stalled,) = makers["ble_authenticator"](live=True)
        stalled.listen(lambda event: time.sleep(0.02))
        _, _, wall = host(path, [stalled], paced=True)
        dropped = stalled.counts["samples dropped"] / (RATE * SECONDS)
        figure = f"{RATE * SECONDS / wall / 1e6:.1f} MS/s, while it drops {dropped:.0%}"
        work = "the host's own branch beside an overloaded live authenticator"
        yield Row(work, "block", figure, "20 MS/s", SECONDS / wall, 0.98)


if __name__ == "__main__":
    for row in rows():
        print(f"{row.work}: {row.figure}")
