"""Swapped I and Q, and a tuning error, are mended in every block on the whole band."""

from functools import cache

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, rfprint
from live import FREQUENCY, RATE, Air

PPM = 300
SAID = FREQUENCY / (1 + PPM / 1e6)
MAKERS = {
    "ble_receiver": lambda folder: (),
    "ble_authenticator": lambda folder: (folder[0],),
    "enroller": lambda folder: (folder[1],),
    "signal_classifier": lambda folder: (),
    "burst_finder": lambda folder: (),
    "channel_survey": lambda folder: (),
}
KEYS = ("start_sample", "address", "verdict", "outcome", "label", "channel")


@cache
def packets():
    air = Air()
    return air.packets([air.door], 12).astype(np.complex64)


def swapped():
    return packets().imag + 1j * packets().real


def heard(block, samples):
    graph, records = gr.top_block(), []
    block.listen(lambda event: records.append(event.record))
    graph.connect(blocks.vector_source_c(samples), block)
    if block.output_signature().min_streams():
        graph.connect(block, blocks.null_sink(gr.sizeof_gr_complex))
    graph.run()
    return [(*map(r.get, KEYS), round(r.get("frequency_hz") or 0, -5)) for r in records]


@pytest.mark.parametrize("name", MAKERS)
def test_the_results_are_those_of_a_sound_receiver(name, air_devices, tmp_path):
    make = getattr(rfprint, name)
    sound = heard(make(RATE, FREQUENCY, *MAKERS[name]((air_devices, tmp_path / "a"))), packets())
    mended = make(RATE, SAID, *MAKERS[name]((air_devices, tmp_path / "b")), swap_iq=True, ppm=PPM)
    assert heard(mended, swapped()) == sound != []


def test_a_tagged_output_is_still_the_input():
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    block = rfprint.signal_classifier(RATE, SAID, tag_stream=True, swap_iq=True, ppm=PPM)
    graph.connect(blocks.vector_source_c(swapped()), block, sink)
    graph.run()
    assert np.array_equal(sink.data(), swapped())
    assert [pmt.to_python(t.value) for t in sink.tags() if str(t.key) == "rx_freq"] == [SAID]
    with pytest.raises(rfprint.InputError, match="ppm"):
        block.set_ppm(float("nan"))


def test_a_survey_of_a_part_begins_afresh_in_each_run(tmp_path):
    packets().tofile(path := tmp_path / "air.cf32")
    graph, survey, listened = gr.top_block(), rfprint.channel_survey(RATE), []
    survey.listen(lambda event: listened.append(event.record["listened"]))
    graph.connect(rfprint.recording_source(path, RATE, FREQUENCY, start=0.002), survey)
    graph.run()
    first = list(listened)
    graph.run()
    assert listened == 2 * first != []
