"""Every block must give the same results however its flowgraph is handled."""

import gc
import json
import os
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, rfprint
from gnuradio.rfprint.io.recordings.sigmf_writer import SigmfWriter
from gnuradio.rfprint.simulation.story import Story
from live import eventually
from places import ROOT

RATE = 4e6


class Case(NamedTuple):
    """`make` gives a chain of blocks. The last one's stream and `port` are the results."""

    make: Callable
    port: str | None = None
    keys: tuple[str, ...] = ()


def receiver(w, **options):
    return rfprint.ble_receiver(RATE, w.frequency, **options)


def fingerprint_stages(w):
    framing = w.model.manifest.framing
    return [
        receiver(w, burst_stream=True),
        rfprint.pre_emphasis(framing.alpha),
        rfprint.framer(framing.frame_length, framing.hop),
        rfprint.emphasized_filter_bank(w.model.weights, framing.frame_length),
        rfprint.ae_scorer(w.model),
    ]


def trait_stages(w):
    return [receiver(w), rfprint.hardware_fit(), rfprint.trait_scorer(w.devices)]


def classifier_stages(w):
    return [
        rfprint.burst_finder(RATE, w.frequency),
        rfprint.iq_statistics("extended"),
        rfprint.xgb_svm_classifier(),
    ]


def authenticator(w, **options):
    return [rfprint.ble_authenticator(RATE, w.frequency, w.devices, **options)]


def logging_packets(w):
    w.logs.append(w.new_folder() / "log")
    return [receiver(w), rfprint.json_lines_sink(w.logs[-1])]


STAGE_PORTS = {"trait_scorer": "fitted", "device_states": "scores"}
BANK = rfprint.design_bank(256, 16)
VERDICT, SEGMENT = ("start_sample", "verdict"), ("start_sample", "sample_count", "label")
CASES = {
    "fast_filter_bank": Case(lambda w: [rfprint.fast_filter_bank(BANK, 250, 100, 0.97)]),
    "pre_emphasis": Case(lambda w: [rfprint.pre_emphasis()]),
    "framer": Case(lambda w: [rfprint.framer(256, 200)]),
    "emphasized_filter_bank": Case(
        lambda w: [rfprint.framer(256, 200), rfprint.emphasized_filter_bank(BANK, 256)]
    ),
    "ae_scorer": Case(fingerprint_stages),
    "aggregator": Case(
        lambda w: [*fingerprint_stages(w), rfprint.aggregator(w.model.manifest.threshold)],
        "signals",
        (*VERDICT, "frames"),
    ),
    "ble_receiver": Case(lambda w: [receiver(w, burst_stream=True)], "packets", ("start_sample",)),
    "hardware_fit": Case(
        lambda w: [receiver(w), rfprint.hardware_fit()], "traits", ("start_sample", "carrier_hz")
    ),
    "trait_scorer": Case(trait_stages, "scores", ("start_sample", "matches")),
    "device_states": Case(
        lambda w: [*trait_stages(w), rfprint.device_states(w.devices)], "verdicts", VERDICT
    ),
    "ble_authenticator": Case(authenticator, "verdicts", VERDICT),
    "ble_authenticator, tagged": Case(
        lambda w: authenticator(w, tag_stream=True), "verdicts", VERDICT
    ),
    "enroller": Case(
        lambda w: [rfprint.enroller(RATE, w.frequency, w.new_folder(), method="hardware")],
        "enrolled",
        ("address", "outcome"),
    ),
    "burst_finder": Case(lambda w: classifier_stages(w)[:1], "bursts", ("start_sample",)),
    "iq_statistics": Case(lambda w: [rfprint.iq_statistics()]),
    "xgb_svm_classifier": Case(classifier_stages),
    "aggregator, labels": Case(
        lambda w: [*classifier_stages(w), rfprint.aggregator(mode="labels")], "signals", SEGMENT
    ),
    "aggregator, untagged labels": Case(
        lambda w: [
            rfprint.iq_statistics("extended"),
            rfprint.xgb_svm_classifier(),
            rfprint.aggregator(mode="labels"),
        ],
        "signals",
        SEGMENT,
    ),
    "signal_classifier": Case(
        lambda w: [rfprint.signal_classifier(RATE, w.frequency)], "segments", SEGMENT
    ),
    "channel_survey": Case(
        lambda w: [rfprint.channel_survey(RATE, w.frequency)], "channels", ("channel", "listened")
    ),
    "recording_source": Case(lambda w: [rfprint.recording_source(w.recording)]),
    "simulated_source": Case(lambda w: [rfprint.simulated_source(RATE, 0.12, traffic=False)]),
    "json_printer": Case(lambda w: [receiver(w), rfprint.json_printer()]),
    "json_lines_sink": Case(logging_packets),
    "qt_dashboard": Case(lambda w: [*authenticator(w), dashboard()]),
}
every_block = pytest.mark.parametrize("name", CASES)
_application = []


def dashboard():
    widgets = pytest.importorskip("PyQt5.QtWidgets")
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    _application.append(widgets.QApplication.instance() or widgets.QApplication([]))
    return rfprint.qt_dashboard()


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    story = Story(RATE, 0, 0.2, traffic=True, clone=False, jammer=False)
    samples = np.concatenate([story.tile(number) for number in range(6)])
    with SigmfWriter(tmp_path_factory.mktemp("air") / "band", RATE, story.frequency, "cf32") as out:
        out.write(samples)
    spectral = Path(rfprint.simulated_devices(RATE, "spectral"))
    return SimpleNamespace(
        samples=samples,
        frequency=story.frequency,
        recording=out.meta_path,
        devices=rfprint.simulated_devices(RATE),
        model=rfprint.spectral_model(spectral / "radio-01.rfdevice"),
        new_folder=lambda: tmp_path_factory.mktemp("devices"),
        logs=[],
        undisturbed={},
    )


class Branch:
    """One case wired into a graph. It keeps no reference to our blocks."""

    def __init__(self, graph, name, world, capsys, seconds=1e-6):
        self.case, self.capsys = CASES[name], capsys
        chain = self.case.make(world)
        if not chain[0].input_signature().min_streams():
            source, chain = chain[0], chain[1:]
            self.rewind = lambda: None
            if seconds > 1:  # So that unlock() loses little.
                source.set_max_output_buffer(0, 8192)
        else:
            source = blocks.file_source(8, str(world.recording.with_suffix(".sigmf-data")))
            self.rewind = lambda: source.seek(0, os.SEEK_SET)
        rate = len(world.samples) / seconds
        self.pace, self.total = blocks.throttle(gr.sizeof_gr_complex, rate), len(world.samples)
        graph.connect(source, self.pace)
        last = self.pace
        for block in chain:
            if block.input_signature().min_streams():
                graph.connect(last, block)
            elif name == "qt_dashboard":
                graph.msg_connect(last, "verdicts", block, "verdicts")
            elif port := STAGE_PORTS.get(type(block).__name__):
                graph.msg_connect(last, port, block, port)
            else:
                graph.msg_connect(last, "packets", block, "packets" if self.case.port else "in")
            last = block
        self.board, self.prints = getattr(last, "board", None), name == "json_printer"
        self.log = world.logs.pop() if name == "json_lines_sink" else None
        self.stream, self.messages = None, blocks.message_debug()
        if last is self.pace or last.output_signature().min_streams():
            self.stream = blocks.vector_sink_f(last.output_signature().sizeof_stream_item(0) // 4)
            graph.connect(last, self.stream)
        if self.case.port:
            graph.msg_connect(last, self.case.port, self.messages, "store")

    def wait_for(self, share):
        deadline = time.monotonic() + 60
        while self.pace.nitems_written(0) < share * self.total:
            assert time.monotonic() < deadline
            time.sleep(0.002)

    def results(self):
        stored = map(self.messages.get_message, range(self.messages.num_messages()))
        records = [
            [record[key] for key in self.case.keys] for record in map(rfprint.record_of, stored)
        ]
        if self.board:
            view = self.board.view()
            records = [(row.name, row.state, view.columns_watched) for row in view.devices]
        if self.prints or self.log:
            lines = (
                self.log.read_text() if self.log else self.capsys.readouterr().out
            ).splitlines()
            records = [[json.loads(line)["start_sample"]] for line in lines]
        tags = self.stream.tags() if self.stream else []
        tags = [tag for tag in tags if pmt.to_python(tag.key) != "states"]  # They outlast a run.
        return SimpleNamespace(
            stream=np.array(self.stream.data() if self.stream else [], np.float32),
            tags=sorted((tag.offset, pmt.to_python(tag.key)) for tag in tags),
            records=records,
        )


@pytest.fixture
def expected(name, world, capsys, caplog):
    if name not in world.undisturbed:
        graph = gr.top_block()
        branch = Branch(graph, name, world, capsys)
        graph.run()
        world.undisturbed[name] = results = branch.results()
        assert len(results.stream) or results.records
    yield world.undisturbed[name]
    assert not caplog.get_records("call")


def assert_same(results, expected):
    assert results.records == expected.records
    assert results.tags == expected.tags
    np.testing.assert_allclose(results.stream, expected.stream, rtol=1e-3, atol=1e-5)


def test_every_block_in_companion_has_a_case():
    files = (ROOT / "grc").glob("*.block.yml")
    ids = [file.read_text().split()[1] for file in files]
    names = {name.removeprefix("rfprint_") for name in ids if not name.startswith("variable_")}
    names -= {"pcapng_sink", "mqtt_sink", "sigmf_annotation_sink"}  # As json_lines_sink.
    names -= {"monitor"}  # It watches one run.
    assert names == {name.partition(",")[0] for name in CASES}


@every_block
@pytest.mark.parametrize("share", [0.4, 1])
def test_a_second_run_starts_afresh(name, share, world, expected, capsys):
    graph = gr.top_block()
    branch = Branch(graph, name, world, capsys, seconds=0.3 if share < 1 else 1e-6)
    graph.start()
    if share < 1:
        branch.wait_for(share)
        graph.stop()
    graph.wait()
    branch.rewind()
    branch.pace.set_sample_rate(1e12)
    if branch.stream:
        branch.stream.reset()
    graph.run()
    results = branch.results()
    results.records = results.records[-len(expected.records) :]
    assert_same(results, expected)


@every_block
def test_a_run_carries_on_after_lock_and_unlock(name, world, expected, capsys):
    """GNU Radio empties its buffers at unlock(), so some of the input is lost."""
    graph = gr.top_block()
    branch = Branch(graph, name, world, capsys, seconds=4)
    graph.start()
    for _ in range(3):
        branch.wait_for(0.02)  # The count starts again at each unlock.
        graph.lock()
        graph.connect(branch.pace, blocks.null_sink(gr.sizeof_gr_complex))
        graph.unlock()
    branch.pace.set_sample_rate(1e12)
    graph.wait()
    results = branch.results()
    assert bool(len(results.stream)) == bool(len(expected.stream))
    assert len(results.stream) <= 1.1 * len(expected.stream)
    assert bool(results.records) == bool(expected.records)
    if "start_sample" in branch.case.keys or branch.prints:
        starts = [record[0] for record in results.records]
        assert starts == sorted(starts) and starts[-1] > 0.1 * branch.total
    if "verdict" in branch.case.keys:
        assert results.records[-1][1:] == expected.records[-1][1:]
    if name.endswith("source") or name == "pre_emphasis":
        assert np.array_equal(results.stream[-1000:], expected.stream[-1000:])


@every_block
def test_two_unreferenced_instances_share_a_graph(name, world, expected, capsys):
    graph = gr.top_block()
    branches = [Branch(graph, name, world, capsys) for _ in range(2)]
    gc.collect()
    rfprint.json_printer()  # Making a block lets go of those that no graph holds.
    gc.collect()
    graph.run()
    if name == "json_printer":
        assert sorted(branches[0].results().records) == sorted(2 * expected.records)
        return
    for branch in branches:
        assert_same(branch.results(), expected)


def test_unlock_keeps_what_was_queued_and_mixes_no_bursts(world):
    def labels(locks):
        graph, heard = gr.top_block(), blocks.message_debug()
        finder, *stages = classifier_stages(world)
        slow, aggregator = rfprint.pre_emphasis(0), rfprint.aggregator(mode="labels")
        slow.convert = lambda items: time.sleep(0.01) or items
        slow.set_max_noutput_items(1000)
        graph.connect(rfprint.recording_source(world.recording), finder, slow, *stages, aggregator)
        graph.msg_connect(aggregator, "signals", heard, "store")
        graph.start()
        while locks and finder._worker.batcher.nitems_read(0) < len(world.samples):
            time.sleep(0.002)
        while not heard.num_messages():  # Or an unlock could empty the buffers of every burst.
            time.sleep(0.002)
        for _ in range(locks):
            graph.lock()
            graph.unlock()
        graph.wait()
        assert finder.counts["samples"] == len(world.samples)
        records = map(rfprint.record_of, map(heard.get_message, range(heard.num_messages())))
        return {(record["start_sample"], record["offset_hz"]) for record in records}

    assert set() < labels(2) <= labels(0)


def test_a_block_can_join_and_leave_a_running_graph(world):
    graph, source = (
        gr.top_block(),
        rfprint.simulated_source(RATE, traffic=False, clone=False, jammer=False),
    )
    graph.connect(source, blocks.null_sink(gr.sizeof_gr_complex))
    graph.start()
    for _ in range(2):
        (block,), heard = authenticator(world), blocks.message_debug()
        graph.lock()
        graph.connect(source, block)
        graph.msg_connect(block, "verdicts", heard, "store")
        graph.unlock()
        eventually(lambda heard=heard: heard.num_messages() >= 20)
        graph.lock()
        graph.disconnect(source, block)
        graph.msg_disconnect(block, "verdicts", heard, "store")
        graph.unlock()
        assert block.error is None and block.counts["accept"] >= 16
        del block, heard
        gc.collect()
    graph.stop()
    graph.wait()


def test_blocks_are_freed_with_their_graph(world):
    graph, (block,), printer = gr.top_block(), authenticator(world), rfprint.json_printer()
    source = rfprint.recording_source(world.recording)
    graph.connect(source, block)
    graph.msg_connect(block, "alerts", printer, "in")
    graph.run()
    parts = [weakref.ref(part) for part in (source, block.engine, printer._inlets["in"])]
    del graph, block, printer, source
    for _ in range(2):
        gc.collect()
        rfprint.json_printer()  # Making a block lets go of those that nothing holds.
    gc.collect()
    assert [part() for part in parts] == [None] * 3
