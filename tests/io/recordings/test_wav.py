"""WAV as SDR programs leave it."""

import contextlib

import numpy as np
import pytest
import soundfile
from conftest import FUZZ_EXAMPLES
from gnuradio.rfprint import InputError, open_recording
from hypothesis import given, settings
from hypothesis import strategies as st
from live import TUNING, Air
from stored import FREQUENCY, RATE, SIGNAL, assert_is_the_signal, pairs, stored_as, wav_header

DATA = stored_as("ci16")
NOTES = b"LIST\5\0\0\0INFO!\0id3 \2\0\0\0hi"


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
@pytest.mark.parametrize(
    "kind",
    [("WAV", "FILE"), ("WAV", "BIG"), ("WAVEX", "FILE"), ("RF64", "FILE"), ("W64", "FILE")],
    ids=str,
)
def test_every_width_in_every_header(tmp_path, subtype, kind):
    values = pairs(SIGNAL) if "PCM" not in subtype else (pairs(SIGNAL) * 2**31).astype(np.int32)
    soundfile.write(tmp_path / "a.wav", values, int(RATE), subtype, kind[1], kind[0])
    assert_is_the_signal(open_recording(tmp_path / "a.wav", frequency=FREQUENCY))


@pytest.mark.parametrize(
    ("claimed", "after"),
    [
        (0, b""),
        (len(DATA) // 4, b""),
        (2**32 - 1, b""),
        (10 * len(DATA), b"\1"),
        (len(DATA), NOTES),
    ],
    ids=["never written", "stale", "streamed", "cut short", "notes follow"],
)
def test_the_samples_that_are_there_are_read(tmp_path, claimed, after):
    (tmp_path / "a.wav").write_bytes(wav_header(claimed) + DATA + after)
    assert_is_the_signal(open_recording(tmp_path / "a.wav", frequency=FREQUENCY))


@pytest.mark.parametrize("after", [b"", NOTES])
def test_a_length_that_wrapped_at_4_gib(tmp_path, rfprint_command, after):
    air, path, silence = Air(), tmp_path / "a.wav", 2**32 + 400_000
    packets = (32_768 * air.packets([air.door], 5).view(np.float32)).astype("<i2").tobytes()
    with path.open("wb") as file:
        file.write(wav_header(silence + len(packets)))
        file.seek(silence, 1)  # A hole, which takes no disk.
        file.write(packets + after)
    assert open_recording(path).sample_count == (silence + len(packets)) // 4
    found = rfprint_command("scan", path, *TUNING, "--start", 268.45, "--json").records
    assert len(found) == 5 and found[0]["start_sample"] > silence // 4


@pytest.mark.parametrize(
    ("name", "frequency"),
    [
        ("baseband_2425000000Hz_12-00-00_01-01-2024.wav", FREQUENCY),
        ("SDRSharp_20240101_120000Z_2425000000Hz_IQ.wav", FREQUENCY),
        ("SDRSharp_20140101_120000Z_2425000kHz_IQ.wav", FREQUENCY),
        ("15-29-07_2425000000Hz.wav", FREQUENCY),
        ("hall_HDSDR_20240101_120000Z_2425000kHz_RF.wav", FREQUENCY),
        ("SDRuno_20240101_120000Z_2425000kHz.WAV", FREQUENCY),
        ("HackRF_20240101_120000Z_2425000kHz_IQ.wav", FREQUENCY),
        ("hall_4000000Hz.wav", None),
    ],
)
def test_the_frequency_in_a_recorders_name(tmp_path, name, frequency):
    (tmp_path / name).write_bytes(wav_header(len(DATA)) + DATA)
    assert open_recording(tmp_path / name).frequency == frequency
    if "kHz" in name:
        assert (
            open_recording(tmp_path / name, frequency=FREQUENCY + 500).frequency == FREQUENCY + 500
        )


@settings(max_examples=FUZZ_EXAMPLES)
@given(st.integers(0, 43), st.integers(0, 255), st.integers(0, 200))
def test_any_header_opens_or_is_refused_in_words(tmp_path, place, byte, length):
    content = bytearray(wav_header(100) + DATA)
    content[place] = byte
    (tmp_path / "a.wav").write_bytes(content[:length])
    with contextlib.suppress(InputError):
        recording = open_recording(tmp_path / "a.wav")
        assert len(recording.read()) == recording.sample_count
