"""Files from GNU Radio's own File Meta Sink."""

import contextlib

import numpy as np
import pmt
import pytest
from conftest import FUZZ_EXAMPLES
from gnuradio import blocks, gr
from gnuradio.rfprint import InputError, open_recording
from hypothesis import given, settings
from hypothesis import strategies as st
from live import Air
from stored import COUNTS, FREQUENCY, RATE, SIGNAL, assert_is_the_signal

both_ways = pytest.mark.parametrize("detached", [False, True], ids=["inline", "detached"])


def moment(seconds):
    return pmt.make_tuple(pmt.from_uint64(int(seconds)), pmt.from_double(seconds % 1))


def sink(path, detached=False, tags=(), samples=SIGNAL, segment=700, shorts=False):
    tags = [(0, "rx_freq", pmt.from_double(FREQUENCY)), *tags]
    tags = [gr.python_to_tag((at, pmt.intern(key), value, pmt.PMT_F)) for at, key, value in tags]
    if shorts:
        source, kind = (
            blocks.vector_source_s(256 * COUNTS, False, 2, tags),
            (blocks.GR_FILE_SHORT, False),
        )
    else:
        source, kind = blocks.vector_source_c(samples, False, 1, tags), (blocks.GR_FILE_FLOAT, True)
    size = 4 if shorts else 8
    block = blocks.file_meta_sink(
        size, str(path), RATE, 1, *kind, segment, pmt.make_dict(), detached
    )
    graph = gr.top_block()
    graph.connect(source, block)
    graph.run()
    block.close()
    return path


@both_ways
@pytest.mark.parametrize("shorts", [False, True])
def test_headers_are_not_samples_and_not_gaps(tmp_path, detached, shorts):
    others = [(1000, "burst", pmt.intern("a")), (2500, "burst", pmt.make_vector(3, pmt.PMT_T))]
    recording = open_recording(sink(tmp_path / "a.dat", detached, others, shorts=shorts))
    assert_is_the_signal(recording)
    assert len(recording.captures) == 1
    if detached:
        assert_is_the_signal(open_recording(tmp_path / "a.dat.hdr"))


@both_ways
def test_gaps_and_retunes_begin_captures(tmp_path, detached):
    tags = [
        (0, "rx_time", moment(2e9)),
        (1000, "rx_time", moment(2e9 + 0.5)),
        (3000, "rx_freq", pmt.from_double(2402e6)),
    ]
    captures = open_recording(sink(tmp_path / "a.cfile", detached, tags)).captures
    expected = [(0, FREQUENCY, 2e9), (1000, FREQUENCY, 2e9 + 0.5), (3000, 2402e6, 2e9 + 0.5005)]
    np.testing.assert_allclose(captures, expected, rtol=0, atol=1e-6)


@both_ways
def test_a_sink_that_was_killed(tmp_path, detached):
    path = sink(tmp_path / "a.cfile", detached)
    headers = tmp_path / "a.cfile.hdr" if detached else path
    before, key, rest = headers.read_bytes().rpartition(b"\x05bytes\x0b")
    headers.write_bytes(before + key + bytes(8) + rest[8:])
    assert_is_the_signal(open_recording(path))


def test_packets_across_headers_are_found(tmp_path, rfprint_command):
    air = Air()
    path = sink(tmp_path / "a.cfile", samples=air.packets([air.door], 10), segment=500)
    assert len(rfprint_command("scan", path, "--json").records) == 10
    assert "rfprint record" in rfprint_command("classify", path, "--annotate", status=2).stderr


def test_a_change_of_rate_is_refused(tmp_path):
    with pytest.raises(InputError, match="rate changes from 4 MS/s at sample 900"):
        open_recording(sink(tmp_path / "a.cfile", tags=[(900, "rx_rate", pmt.from_double(8e6))]))


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    return sink(tmp_path_factory.mktemp("sink") / "a", segment=10, samples=SIGNAL[:40]).read_bytes()


@settings(max_examples=2 * FUZZ_EXAMPLES)
@given(st.integers(0, 600), st.integers(0, 255), st.integers(0, 2000))
def test_any_damage_opens_or_is_refused_in_words(tmp_path, content, place, byte, length):
    (tmp_path / "a").write_bytes((content[:place] + bytes([byte]) + content[place + 1 :])[:length])
    with contextlib.suppress(InputError):
        recording = open_recording(tmp_path / "a")
        assert len(recording.read()) == recording.sample_count
