"""SigMF, as the specification has it and as tools write it."""

import json
import math
import tarfile

import numpy as np
import pytest
from conftest import FUZZ_EXAMPLES
from gnuradio.rfprint import InputError, open_recording
from hypothesis import given, settings
from hypothesis import strategies as st
from stored import FREQUENCY, RATE, SIGNAL, assert_is_the_signal, stored_as, write_sigmf

WIDE = [
    f"c{kind}_{order}"
    for kind in ("f64", "f32", "i32", "i16", "u32", "u16")
    for order in ("le", "be")
]


@pytest.mark.parametrize("datatype", [*WIDE, "ci8", "cu8"])
def test_every_complex_sigmf_datatype(tmp_path, datatype):
    assert_is_the_signal(open_recording(write_sigmf(tmp_path, datatype)))


@pytest.mark.parametrize(
    "name", ["a", "a.", "a.sigmf-", "b", "a.sigmf-meta", "a.sigmf-data", "b.sigmf"]
)
def test_sigmf_by_any_name_or_as_an_archive(tmp_path, name):
    write_sigmf(tmp_path, encoding="utf-8-sig")
    with tarfile.open(tmp_path / "b.sigmf", "w") as archive:
        for suffix in ("data", "meta"):
            archive.add(tmp_path / f"a.sigmf-{suffix}", f"b/b.sigmf-{suffix}")
    assert_is_the_signal(open_recording(tmp_path / name))


def test_several_captures_with_headers(tmp_path):
    data = stored_as("ci8")
    captures = [
        {"core:sample_start": 0, "core:frequency": FREQUENCY, "core:header_bytes": 3},
        {
            "core:sample_start": 400,
            "core:frequency": 2402e6,
            "core:header_bytes": 5,
            "core:datetime": "2001-09-09T01:46:40Z",
        },
    ]
    path = write_sigmf(
        tmp_path, data=b"abc" + data[:800] + b"hello" + data[800:], captures=captures
    )
    recording = open_recording(path)
    assert_is_the_signal(recording)
    assert recording.stretch_at(400) == (RATE, 2402e6, 400, 1e-4, 1e9)


@pytest.mark.parametrize("name", ["A", "A.SIGMF-", "A.SIGMF-META", "A.SIGMF-DATA"])
def test_suffixes_in_capitals(tmp_path, name):
    write_sigmf(tmp_path)
    for path in list(tmp_path.iterdir()):
        path.rename(path.with_name(path.name.upper()))
    assert_is_the_signal(open_recording(tmp_path / name))


@pytest.mark.parametrize(
    "stream", [lambda name: {"name": name, "hash": ""}, lambda name: [name, ""]]
)
def test_collections(tmp_path, stream):
    def collect(*names):
        path = tmp_path / "all.sigmf-collection"
        path.write_text(json.dumps({"collection": {"core:streams": [*map(stream, names)]}}))
        return path

    write_sigmf(tmp_path)
    write_sigmf(tmp_path, data=b"other!", name="b")
    assert_is_the_signal(open_recording(collect("a")))
    assert_is_the_signal(open_recording(collect("b", "a"), variable="a"))
    for names, cause in (
        (("b", "a"), r"2 recordings \(b, a\)"),
        (["c"], "missing"),
        (["../a"], "outside"),
    ):
        with pytest.raises(InputError, match=cause):
            open_recording(collect(*names))


@pytest.mark.parametrize(
    ("offset", "capture", "note", "seconds_in"),
    [
        (0, 400, 500, 1e-4),
        (10**6, 10**6, 10**6 + 500, 0),
        (10**6, 0, 500, 0),
        (0, 10**6, 10**6 + 500, 0),
    ],
    ids=["late capture", "offset included", "offset left out", "offset not stated"],
)
def test_a_first_capture_that_is_not_at_zero(tmp_path, offset, capture, note, seconds_in):
    overall = {"core:datatype": "ci8", "core:sample_rate": RATE, "core:offset": offset}
    first = {
        "core:sample_start": capture,
        "core:frequency": FREQUENCY,
        "core:datetime": "2033-05-18T03:33:20Z",
    }
    parts = {"global": overall, "captures": [first], "annotations": [{"core:sample_start": note}]}
    recording = open_recording(write_sigmf(tmp_path, **parts))
    assert_is_the_signal(recording)
    assert recording.stretch_at(0).unix_time == pytest.approx(2e9 - seconds_in, abs=1e-6)
    assert recording.annotations[0][:2] == (500, len(SIGNAL) - 500)


@pytest.mark.parametrize(
    ("written", "unix_time"),
    [
        ("2033-05-18T03:33:20.000000000Z", 2e9),
        ("2033-05-18 05:33:20+02:00", 2e9),
        ("2033-05-18T03:33:20+00:00Z", 2e9),
        ("Wed May 18 03:33:20 2033", None),
        (2e9, None),
    ],
)
def test_odd_values_cost_only_themselves(tmp_path, rfprint_command, written, unix_time):
    capture = {"core:frequency": FREQUENCY, "core:datetime": written, "x:gain": math.nan}
    note = {
        "core:sample_start": 4.5,
        "core:label": 7,
        "core:freq_lower_edge": -math.inf,
        "x:n": 10**30,
    }
    path = write_sigmf(tmp_path, captures=[capture], annotations=[note], place="PLACE")
    path.write_bytes(path.read_bytes().replace(b"PLACE", "Z\u00fcrich".encode("latin-1")))
    recording = open_recording(path)
    assert_is_the_signal(recording)
    assert recording.stretch_at(0).unix_time == unix_time
    assert bool(recording.remarks) == (unix_time is None)
    assert recording.annotations[0][2:4] == ("7", None)


def stamped(tmp_path, errors):
    moments = np.datetime64("2033-05-18") + (25 * np.arange(len(errors)) + errors).astype("m8[us]")
    captures = [
        {"core:sample_start": 100 * index, "core:datetime": f"{moment}Z"}
        for index, moment in enumerate(moments)
    ]
    return [
        capture.start
        for capture in open_recording(write_sigmf(tmp_path, captures=captures)).captures
    ]


def test_times_that_wander_are_no_gaps_but_a_short_cut_among_exact_ones_is(tmp_path):
    after = np.arange(40) >= 30
    assert stamped(tmp_path, np.random.default_rng(0).integers(-30, 30, 40) + 900 * after) == [
        0,
        3000,
    ]
    assert stamped(tmp_path, 20 * after) == [0, 3000]


def test_many_captures_and_annotations_take_no_longer_than_their_sum(tmp_path, rfprint_command):
    count = 100_000  # Their product would outlast the test's time limit.
    starts = [{"core:sample_start": 2 * index} for index in range(count)]
    path = write_sigmf(tmp_path, data=bytes(4 * count), captures=starts, annotations=starts)
    (shown,) = rfprint_command("inspect", path, "--json").records
    assert (shown["captures"], shown["annotations"]) == (count, {"no label": count})


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9),
    st.lists,
    max_leaves=3,
)
KEYS = "datatype sample_rate offset dataset trailing_bytes sample_start sample_count frequency"


@settings(max_examples=FUZZ_EXAMPLES)
@given(
    st.sampled_from(["global", "captures", "annotations"]),
    st.sampled_from([*KEYS.split(), "datetime", "header_bytes"]),
    JSON,
)
def test_any_metadata_opens_or_is_refused_in_words(tmp_path, section, key, value):
    meta = json.loads(write_sigmf(tmp_path, annotations=[{"core:sample_start": 5}]).read_text())
    (meta[section] if section == "global" else meta[section][0])[f"core:{key}"] = value
    try:
        recording = open_recording(write_sigmf(tmp_path, **meta))
    except InputError as error:
        assert "a.sigmf-meta" in str(error)
    else:
        assert len(recording.read()) == recording.sample_count <= len(SIGNAL)
