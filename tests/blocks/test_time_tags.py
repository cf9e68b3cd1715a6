"""rx_time tags from other people's sources."""

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, rfprint
from live import FREQUENCY, RATE, Air

EVERY = 500  # Samples, so several fall within each packet.


def heard(errors):
    """`errors(positions)` is added to each tag's time."""
    air = Air()
    samples = air.packets([air.door], 20)
    positions, tags = np.arange(0, len(samples), EVERY), []
    for position, seconds in zip(
        positions, 0.25 + positions / RATE + errors(positions), strict=True
    ):
        moment = pmt.make_tuple(pmt.from_uint64(2 * 10**9), pmt.from_double(seconds))
        for key, value in (("rx_time", moment), ("rx_freq", pmt.from_double(FREQUENCY))):
            tags.append(gr.python_to_tag((int(position), pmt.intern(key), value, pmt.PMT_F)))
    graph, receiver = gr.top_block(), rfprint.ble_receiver(RATE, FREQUENCY)
    records, stretches = [], []
    receiver.listen(lambda event: records.append(event.record))
    receiver.on_stretch(stretches.append)
    graph.connect(blocks.vector_source_c(samples, False, 1, tags), receiver)
    graph.run()
    return records, stretches


@pytest.mark.parametrize("jitter", [5e-6, 20e-6, 300e-6])
def test_jitter_costs_no_packet_and_hides_no_gap(jitter):
    rng = np.random.default_rng(0)
    records, stretches = heard(lambda at: rng.normal(0, jitter, len(at)) + 0.02 * (at >= 100_000))
    assert len(records) >= 19 + (jitter < 1e-4)  # Large jitter takes a few tags to learn.
    assert [stretch.start for stretch in stretches if stretch.start > 10 * EVERY] == [100_000]
    for record in records:
        expected = 2e9 + 0.25 + record["time"] + 0.02 * (record["start_sample"] >= 100_000)
        assert record["unix_time"] == pytest.approx(expected, abs=4 * jitter)


def test_a_short_gap_among_steady_tags_is_seen_and_a_drift_is_followed():
    assert [one.start for one in heard(lambda at: 2e-4 * (at >= 50_000))[1]] == [0, 50_000]
    assert len(heard(lambda at: 1.5e-3 * at / at[-1])[1]) == 2
