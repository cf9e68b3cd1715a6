"""Cutting and converting recordings."""

import numpy as np
import pytest
from gnuradio.rfprint import open_recording
from live import TUNING, Air, save
from stored import FREQUENCY, RATE, SIGNAL, stored_as, write_sigmf

CUT = ("--start", 0.005, "--duration", 0.01)


def test_a_part_gives_the_packets_in_it_at_their_places_in_the_whole(tmp_path, rfprint_command):
    air = Air()
    path = save(tmp_path / "a.cf32", air.packets([air.door], 10))

    def places(*words, **options):
        records = rfprint_command("scan", *words, *TUNING, "--json", **options).records
        return [(record["start_sample"], record["time"]) for record in records]

    inside = [place for place in places(path) if 0.005 < place[1] < 0.0145]
    assert len(inside) in (3, 4) and places(path, *CUT) == inside
    assert places("-", "--format", "cf32", *CUT, stdin=path.read_bytes()) == inside
    assert "ends at 0.02" in rfprint_command("scan", path, *TUNING, "--start", 1, status=2).stderr


def test_a_moment_is_cut_out_with_its_time_tunings_and_labels(tmp_path, rfprint_command):
    captures = [
        {"core:frequency": FREQUENCY, "core:datetime": "2033-05-18T03:33:20Z"},
        {"core:sample_start": 2000, "core:frequency": 2402e6},
    ]
    notes = [
        {"core:sample_start": start, "core:sample_count": 300, "core:label": str(start)}
        | {"core:comment": "by the door"}
        for start in (0, 900, 1500)
    ]
    path = write_sigmf(tmp_path, captures=captures, annotations=notes)
    rfprint_command("record", path, "--start", 25e-5, "--duration", 5e-4, "--out", tmp_path / "cut")
    cut = open_recording(tmp_path / "cut")
    assert np.array_equal(cut.read(), SIGNAL[1000:3000])
    assert [capture[:2] for capture in cut.captures] == [(0, FREQUENCY), (1000, 2402e6)]
    assert cut.captures[0].unix_time == pytest.approx(2e9 + 1000 / RATE, abs=1e-6)
    assert [note[:3] for note in cut.annotations] == [(0, 200, "900"), (500, 300, "1500")]
    assert {note.comment for note in cut.annotations} == {"by the door"}


@pytest.mark.parametrize(("level", "effect"), [(2048, "clips them"), (1e-3, "rounds them away")])
def test_a_conversion_that_would_ruin_a_file_is_refused(tmp_path, rfprint_command, level, effect):
    path = save(tmp_path / "a.cf32", level * SIGNAL)
    words = ("record", path, *TUNING, "--datatype", "ci8", "--out", tmp_path / "b")
    said = rfprint_command(*words, status=2).stderr
    assert effect in said and list(tmp_path.iterdir()) == [path]
    scale = float(said.split("--scale ")[1].split(",")[0])
    assert "damaged" not in rfprint_command(*words, "--scale", scale).stderr
    stored = open_recording(tmp_path / "b").read()
    np.testing.assert_allclose(stored, scale * level * SIGNAL, atol=1 / 128)


def test_clipping_in_a_stream_is_counted(tmp_path, rfprint_command):
    loud = np.concatenate([np.frombuffer(stored_as("cf32"), np.complex64), np.full(7, 3j, "c8")])
    words = ("-", "--format", "cf32", *TUNING, "--datatype", "ci16", "--out", tmp_path / "b")
    said = rfprint_command("record", *words, stdin=loud.tobytes()).stderr
    assert "samples clipped in converting: 7" in said and "--scale 0.3" in said


def test_a_file_with_thousands_of_captures_is_converted_whole(tmp_path, rfprint_command):
    captures = [
        {"core:sample_start": start, "core:frequency": FREQUENCY + 1e6 * (start % 2)}
        for start in range(2500)
    ]
    path = write_sigmf(tmp_path, captures=captures)
    rfprint_command("record", path, "--datatype", "ci16", "--out", tmp_path / "b")
    converted = open_recording(tmp_path / "b")
    assert converted.captures == open_recording(path).captures
    assert converted.sample_count == len(SIGNAL)
