"""One signal, and the ways in which other programs store it. None uses our writers."""

import json
import struct

import h5py
import numpy as np
from scipy.io import savemat

RATE, FREQUENCY = 4e6, 2425e6
COUNTS = np.random.default_rng(0).normal(0, 12, 8000).round().astype(int)
SIGNAL = (COUNTS / 128).view(complex)


def stored_as(datatype, counts=COUNTS):
    """By the SigMF specification."""
    kind, (bits, _, order) = datatype[1], datatype[2:].partition("_")
    values = counts / 128 if kind == "f" else (counts + 128 * (kind == "u")) * 2 ** (int(bits) - 8)
    return values.astype(f"{'>' if order == 'be' else '<'}{kind}{int(bits) // 8}").tobytes()


def write_sigmf(folder, datatype="ci8", data=None, encoding="utf-8", name="a", **changes):
    meta = {
        "global": {"core:datatype": datatype, "core:sample_rate": RATE, "core:version": "1.2.0"},
        "captures": [{"core:sample_start": 0, "core:frequency": FREQUENCY}],
    }
    (folder / f"{name}.sigmf-meta").write_text(json.dumps(meta | changes), encoding)
    (folder / f"{name}.sigmf-data").write_bytes(data or stored_as(datatype))
    return folder / f"{name}.sigmf-meta"


def assert_is_the_signal(recording):
    assert (recording.rate, recording.frequency) == (RATE, FREQUENCY)
    assert np.array_equal(recording.read(), SIGNAL)
    assert np.array_equal(recording.read(len(SIGNAL) - 7, 50), SIGNAL[-7:])


def wav_header(claimed, rate=RATE):
    """Of 16-bit I/Q. As in a recorder, the lengths wrap at 32 bits."""
    format = struct.pack("<IHHIIHH", 16, 1, 2, int(rate), 4 * int(rate), 4, 16)
    lengths = [struct.pack("<I", size % 2**32) for size in (claimed and claimed + 36, claimed)]
    return b"RIFF%sWAVEfmt %sdata%s" % (lengths[0], format, lengths[1])


def pairs(samples, axis=-1):
    return np.stack([samples.real, samples.imag], axis)


def save_hdf5(path, **variables):
    with h5py.File(path, "w") as file:
        for name, value in variables.items():
            file.create_dataset(name, data=value, compression="gzip" if np.ndim(value) else None)


def save_matlab_7_3(path, **variables):
    """HDF5 behind a text header, by column, with complex numbers as records. Lists are cells."""

    def put(group, name, value):
        if isinstance(value, list):
            cells = file.require_group("#refs#")
            references = [put(cells, str(len(cells)), cell).ref for cell in value]
            data, kind = np.array([references], h5py.ref_dtype), "cell"
        else:
            data, kind = np.atleast_2d(value).T, "double"
            if np.iscomplexobj(data):
                data = np.rec.fromarrays([data.real, data.imag], names="real,imag")
        dataset = group.create_dataset(name, data=data)
        dataset.attrs["MATLAB_class"] = np.bytes_(kind)
        return dataset

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file, Platform: GLNXA64".ljust(124) + b"\0\2IM")


def save_matlab(path, **variables):
    def cells(items):
        array = np.empty(len(items), object)
        array[:] = items
        return array

    stored = {name: cells(v) if isinstance(v, list) else v for name, v in variables.items()}
    savemat(path, stored, appendmat=False, do_compression=True)


def save_npz(path, **variables):
    with open(path, "wb") as file:
        np.savez_compressed(file, **variables)
