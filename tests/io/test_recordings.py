"""Every way to store the same signal gives the same samples."""

import json
import tarfile

import numpy as np
import pytest
from gnuradio.rfprint import InputError, open_recording
from gnuradio.rfprint.core.units import parse_hertz
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import wavfile

COUNTS = np.random.default_rng(0).integers(-128, 128, 2000)
SIGNAL = (COUNTS / 128).view(complex)
RATE, FREQUENCY = 4e6, 2425e6


def stored_as(datatype):
    """By the SigMF specification, not by our encoder."""
    kind, (bits, _, order) = datatype[1], datatype[2:].partition("_")
    values = COUNTS / 128 if kind == "f" else (COUNTS + 128 * (kind == "u")) * 2 ** (int(bits) - 8)
    return values.astype(f"{'>' if order == 'be' else '<'}{kind}{int(bits) // 8}").tobytes()


def write_sigmf(folder, datatype="ci8", data=None, encoding="utf-8", **changes):
    meta = {
        "global": {"core:datatype": datatype, "core:sample_rate": RATE, "core:version": "1.2.0"},
        "captures": [{"core:sample_start": 0, "core:frequency": FREQUENCY}],
    }
    (folder / "a.sigmf-meta").write_text(json.dumps(meta | changes), encoding)
    (folder / "a.sigmf-data").write_bytes(data or stored_as(datatype))
    return folder / "a.sigmf-meta"


def assert_is_the_signal(recording):
    assert (recording.rate, recording.frequency) == (RATE, FREQUENCY)
    assert np.array_equal(recording.read(), SIGNAL)
    assert np.array_equal(recording.read(993, 50), SIGNAL[993:])


WIDE = [
    f"c{kind}_{order}"
    for kind in ("f64", "f32", "i32", "i16", "u32", "u16")
    for order in ("le", "be")
]


@pytest.mark.parametrize("datatype", [*WIDE, "ci8", "cu8"])
def test_every_complex_sigmf_datatype(tmp_path, datatype):
    assert_is_the_signal(open_recording(write_sigmf(tmp_path, datatype)))


@pytest.mark.parametrize("name", ["a", "a.sigmf-meta", "a.sigmf-data", "b.sigmf"])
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


@pytest.mark.parametrize(
    ("name", "datatype", "given"),
    [
        ("gqrx_20240101_120000_2425000000_4000000_fc.raw", "cf32", {}),
        ("a.cfile", "cf32", {"rate": RATE, "frequency": FREQUENCY}),
        ("a.CS16", "ci16", {"rate": RATE, "frequency": FREQUENCY}),
        ("a.bin", "cu8", {"rate": RATE, "frequency": FREQUENCY, "format": "CU8"}),
    ],
)
def test_raw_files(tmp_path, name, datatype, given):
    (tmp_path / name).write_bytes(stored_as(datatype))
    assert_is_the_signal(open_recording(tmp_path / name, **given))


@pytest.mark.parametrize(("datatype", "dtype"), [("cu8", "u1"), ("ci16", "<i2"), ("cf32", "<f4")])
def test_wav_with_an_sdrpp_name(tmp_path, datatype, dtype):
    path = tmp_path / "baseband_2425000000Hz_12-00-00_01-01-2024.wav"
    wavfile.write(path, int(RATE), np.frombuffer(stored_as(datatype), dtype).reshape(-1, 2))
    assert_is_the_signal(open_recording(path))


def test_a_flag_that_contradicts_the_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="states 4 MS/s, but --rate is 8 MS/s"):
        open_recording(write_sigmf(tmp_path), rate=8e6)


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("FAN_AUTO.C16", ("ci16_le", 500e3, 433.92e6)),
        ("dmr_call_48k.sigmf-meta", ("cf32_le", 48e3, 446006250)),
        ("fimi_x8_drone.wav", ("ci16_le", 10e6, None)),
        ("enocean.complex", "give --rate"),
        ("esaver.complex16s", "give --rate"),
        ("homematic.complex32s", "give --rate"),
        ("modes1.bin", "give --format"),
        ("rf-433.000.raw", "give --format"),
        ("FAN_AUTO.TXT", "holds text"),
        ("sigmf_logo.sigmf-data", "not I/Q"),
    ],
)
def test_other_programs_files_are_read_or_refused_by_name(recordings, name, outcome):
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=f"{name}: .*{outcome}"):
            open_recording(recordings / "formats" / name)
    else:
        recording = open_recording(recordings / "formats" / name)
        assert (recording.format.name, recording.rate, recording.frequency) == outcome
        assert 0 < np.abs(recording.read()).max() < 2


@pytest.mark.parametrize(
    ("text", "hertz"),
    [
        ("20M", 2e7),
        ("20e6", 2e7),
        ("2.426G", 2426e6),
        (" 2426 MHz", 2426e6),
        ("20_000k", 2e7),
        ("20 MS/s", 2e7),
    ],
)
def test_frequencies_as_people_type_them(text, hertz):
    assert parse_hertz(text) == hertz


@pytest.mark.parametrize("text", ["", "M", "2,4G", "1.2.3", "nan", "1e999", "20MM"])
def test_unclear_frequencies_are_refused(text):
    with pytest.raises(InputError):
        parse_hertz(text)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9),
    st.lists,
    max_leaves=3,
)
KEYS = "datatype sample_rate offset dataset trailing_bytes sample_start sample_count frequency"


@settings(max_examples=200)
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
