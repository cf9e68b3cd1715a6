"""I/Q in NumPy, MATLAB and HDF5 files."""

import contextlib

import h5py
import numpy as np
import pytest
from conftest import FUZZ_EXAMPLES
from gnuradio.rfprint import InputError, open_recording
from gnuradio.rfprint.io.recordings import slabs
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat
from stored import (
    FREQUENCY,
    RATE,
    SIGNAL,
    assert_is_the_signal,
    pairs,
    save_hdf5,
    save_matlab,
    save_matlab_7_3,
    save_npz,
)

SAVERS = [save_matlab, save_matlab_7_3, save_hdf5, save_npz]
in_each_container = pytest.mark.parametrize("save", SAVERS)
SHAPES = {
    "complex": SIGNAL,
    "column": SIGNAL.astype(np.complex64)[:, None],
    "two columns": pairs(SIGNAL),
    "two rows": pairs(SIGNAL, 0),
    "counts": (32_768 * pairs(SIGNAL)).astype(np.int16),
}
BURSTS = 0.5 * np.exp(
    1j * np.random.default_rng(0).normal(0, 0.3, (40, 100)).cumsum(axis=1)
    + 1j * np.arange(40)[:, None] ** 2
)


def save_npy(path, iq):
    with open(path, "wb") as file:
        np.save(file, iq)


def rows_of(path, **options):
    recording = open_recording(path, RATE, rows=True, **options)
    return [recording.read(note.start, note.length) for note in recording.annotations]


@pytest.mark.parametrize("save", [*SAVERS, save_npy])
@pytest.mark.parametrize("shape", SHAPES)
def test_one_stream_in_any_shape(tmp_path, save, shape):
    save(tmp_path / "a", iq=SHAPES[shape])
    assert_is_the_signal(open_recording(tmp_path / "a", RATE, FREQUENCY))


@in_each_container
def test_the_tuning_and_other_variables_beside_it(tmp_path, save):
    save(
        tmp_path / "a", rx_I=SIGNAL.real, rx_Q=SIGNAL.imag, Fs=RATE, fc=FREQUENCY, t=np.arange(99.0)
    )
    assert_is_the_signal(open_recording(tmp_path / "a"))


@in_each_container
def test_a_choice_is_asked_for_where_several_could_be_meant(tmp_path, save):
    save(path := tmp_path / "a", sent=2 * SIGNAL, heard=SIGNAL, x=SIGNAL.real, y=SIGNAL.imag)
    with pytest.raises(InputError, match=r"several .* \(heard, sent\); choose with --variable"):
        open_recording(path, RATE)
    with pytest.raises(InputError, match="no variable rx, only heard"):
        open_recording(path, RATE, variable="rx")
    for variable in ("heard", "x,y"):
        assert_is_the_signal(open_recording(path, RATE, FREQUENCY, variable=variable))


@pytest.mark.parametrize("save", [save_npy, save_matlab])
def test_a_plain_real_array_needs_the_word_that_i_and_q_alternate(tmp_path, save):
    save(tmp_path / "a", iq=SIGNAL.view(float))
    with pytest.raises(InputError, match=r"no I/Q .*8000 float64"):
        open_recording(tmp_path / "a", RATE)
    assert_is_the_signal(open_recording(tmp_path / "a", RATE, FREQUENCY, "cf64"))


@pytest.mark.parametrize("save", [*SAVERS, save_npy])
@pytest.mark.parametrize(
    "stored",
    [
        BURSTS,
        BURSTS.T,
        pairs(BURSTS),
        pairs(BURSTS, 1),
        pairs(BURSTS.T),
        BURSTS.reshape(4, 10, 100),
    ],
    ids=lambda array: str(array.shape),
)
def test_bursts_by_row_or_by_column(tmp_path, save, stored):
    save(tmp_path / "a", iq=stored)
    np.testing.assert_allclose(rows_of(tmp_path / "a"), BURSTS, atol=1e-6)
    with pytest.raises(InputError, match="40 separate bursts"):
        open_recording(tmp_path / "a", RATE)


@pytest.mark.parametrize(("save", "name"), [(save_npz, "iq"), (save_npy, "")])
@pytest.mark.parametrize("shape", [(100, 40), (20, 200)])
def test_white_bursts_need_the_word_that_they_are_rows_or_columns(tmp_path, save, name, shape):
    save(path := tmp_path / "a", iq=(white := SIGNAL.reshape(shape)))
    with pytest.raises(
        InputError, match=f"--variable {name}.rows for rows, or --variable {name}.T"
    ):
        rows_of(path)
    assert np.array_equal(rows_of(path, variable=f"{name}.rows"), white)
    assert np.array_equal(rows_of(path, variable=f"{name}.T"), white.T)


def test_white_bursts_are_never_taken_to_be_a_few_samples_long(tmp_path):
    white = np.random.default_rng(0).normal(size=(20, 2000)).view(complex)
    for name, iq in (("rows", white), ("columns", white.T)):
        save_npz(tmp_path / name, iq=iq)
        np.testing.assert_allclose(rows_of(tmp_path / name), white, atol=1e-6)


def test_bursts_that_all_but_fill_the_band_still_show_that_they_are_rows(tmp_path):
    spectra = np.random.default_rng(0).normal(size=(300, 512)).view(complex)
    bursts = np.fft.ifft(spectra * (abs(np.fft.fftfreq(256)) < 26.5 / 64))  # As WiFi at 20 MS/s.
    save_npz(tmp_path / "a", iq=bursts)
    np.testing.assert_allclose(rows_of(tmp_path / "a"), bursts, atol=1e-6)


@pytest.mark.parametrize("save", [save_matlab, save_matlab_7_3])
def test_a_cell_array_holds_bursts_of_any_length(tmp_path, save):
    bursts = [SIGNAL[: 50 + length] for length in range(12)]
    save(tmp_path / "a", packets=bursts)
    assert [row.tolist() for row in rows_of(tmp_path / "a")] == [row.tolist() for row in bursts]


def test_a_struct(tmp_path):
    save_matlab(tmp_path / "a", capture={"iq": SIGNAL, "fs": RATE, "fc": FREQUENCY, "note": "hall"})
    assert_is_the_signal(open_recording(tmp_path / "a"))


@in_each_container
def test_labels_beside_the_bursts(tmp_path, save):
    save(tmp_path / "a", iq=BURSTS, who=np.arange(40.0) // 20, few=np.arange(3))
    notes = open_recording(tmp_path / "a", RATE, rows=True, labels="who").annotations
    assert [note.label for note in notes] == ["0"] * 20 + ["1"] * 20
    with pytest.raises(InputError, match="3 labels, for 40 bursts"):
        rows_of(tmp_path / "a", labels="few")


def test_hdf5_may_not_lead_into_another_file(tmp_path):
    save_hdf5(tmp_path / "private", iq=SIGNAL)
    with h5py.File(tmp_path / "a", "w") as file:
        file["linked"] = h5py.ExternalLink(tmp_path / "private", "iq")
        file["loop"] = file
    with h5py.File(tmp_path / "b", "w") as file:
        file.create_dataset("iq", (99,), complex, external=[(tmp_path / "private", 0, 9999)])
    for name, cause in (("a", "no I/Q"), ("b", "another file")):
        with pytest.raises(InputError, match=cause):
            open_recording(tmp_path / name, RATE)


@settings(max_examples=FUZZ_EXAMPLES)
@given(st.sampled_from([*SAVERS, save_npy]), st.floats(0, 1))
def test_a_container_that_is_cut_short_is_refused_in_words(tmp_path, save, share):
    save(whole := tmp_path / "whole", iq=SIGNAL)
    path = tmp_path / f"{save.__name__}{share}.mat"
    path.write_bytes(whole.read_bytes()[: round(share * whole.stat().st_size)])
    with contextlib.suppress(InputError):
        assert_is_the_signal(open_recording(path, RATE, FREQUENCY))


def save_matlab_uncompressed(path, **variables):
    savemat(path, variables, appendmat=False)


@settings(max_examples=FUZZ_EXAMPLES)
@given(st.sampled_from([*SAVERS, save_npy, save_matlab_uncompressed]), st.integers(0, 2**32))
def test_a_container_with_any_byte_changed_opens_or_is_refused_in_words(tmp_path, save, seed):
    rng = np.random.default_rng(seed)
    save(whole := tmp_path / "whole", iq=SIGNAL[:200])
    content = bytearray(whole.read_bytes())
    content[int(rng.random() ** 2 * len(content))] = rng.integers(256)  # Mostly in the header.
    (path := tmp_path / f"{save.__name__}{seed}.mat").write_bytes(content)
    with contextlib.suppress(InputError):
        recording = open_recording(path, RATE, FREQUENCY)
        assert len(recording.read(0, 1000)) == min(1000, recording.sample_count)


def test_a_matlab_element_of_no_known_type_is_refused_in_words(tmp_path):
    save_matlab_uncompressed(path := tmp_path / "a.mat", iq=SIGNAL)
    content = bytearray(path.read_bytes())
    content[content.index(b"iq\0\0") + 4] = 0  # The samples' type follows the name.
    path.write_bytes(content)
    with pytest.raises(InputError, match="not a whole MATLAB file"):
        open_recording(path, RATE, FREQUENCY)


@pytest.mark.parametrize("save", [save_hdf5, save_matlab_7_3])
@pytest.mark.parametrize("shape", [(40, 100), (1, 10, 4, 100)])
def test_bursts_on_disk_are_read_many_at_a_time(tmp_path, monkeypatch, save, shape):
    save(tmp_path / "a", iq=BURSTS.reshape(shape))
    monkeypatch.setattr(slabs, "SLAB_BYTES", BURSTS[:12].nbytes)
    slabs._slab.cache_clear()
    np.testing.assert_allclose(rows_of(tmp_path / "a"), BURSTS, atol=1e-6)
    assert 2 <= slabs._slab.cache_info().misses <= 4  # Fewer where a chunk holds more.


def test_the_number_of_labels_tells_columns_from_rows(tmp_path):
    noise = np.random.default_rng(0).normal(size=(40, 200)).view(complex)  # Smooth neither way.
    for name, iq in (("rows", noise), ("columns", noise.T)):
        save_npz(tmp_path / name, iq=iq, who=np.arange(40))
        np.testing.assert_allclose(rows_of(tmp_path / name, labels="who"), noise, atol=1e-6)
