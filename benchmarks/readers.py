"""Each reader on a small file and on one ten times larger, in CPU seconds and peak memory."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import scipy.io
import soundfile
from gnuradio import blocks, gr
from timing import Row

RATE, SMALL = 20e6, 1_000_000
PIECE = 1000  # Samples in a capture, a segment or a burst, where a file has many.

# In a process of its own, and after the imports, so that the figures are the reader's alone.
_READ = """
import os, resource, sys, time
import h5py, pmt, scipy.io, soundfile
from gnuradio import blocks
from gnuradio.rfprint import open_recording

def megabytes(key):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if key in line) / 1024

def cpu():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

for path in sys.argv[1:]:
    if not os.fork():
        held, began = megabytes("VmRSS"), cpu()
        recording = open_recording(path, 20e6, rows=True)
        count = sum(len(piece) for _, pieces in recording.stretches() for piece in pieces)
        print(count, cpu() - began, megabytes("VmHWM") - held, flush=True)
        os._exit(0)
    os.wait()
"""


def wav(container):
    def write(path, iq):
        soundfile.write(path, iq.view("f4").reshape(-1, 2), int(RATE), "PCM_16", format=container)

    return write


def file_meta(segment):
    def write(path, iq):
        iq.tofile(raw := path.with_suffix(".raw"))
        size, graph = gr.sizeof_gr_complex, gr.top_block()
        sink = blocks.file_meta_sink(size, str(path), RATE, 1, blocks.GR_FILE_FLOAT, True, segment)
        graph.connect(blocks.file_source(size, str(raw)), sink)
        graph.run()
        sink.close()

    return write


def hdf5(shape, **storage):
    def write(path, iq):
        with h5py.File(path, "w") as file:
            file.create_dataset("iq", data=iq.reshape(shape), **storage)

    return write


def matlab_rows(path, iq):
    """As MATLAB 7.3 saves a matrix: by column, in compressed chunks of at most 64 kB."""
    columns = np.ascontiguousarray(iq.reshape(-1, PIECE).T).view([("real", "f4"), ("imag", "f4")])
    length = min(columns.shape[1], 8192)
    storage = {"chunks": (8192 // length, length), "compression": "gzip", "compression_opts": 1}
    with h5py.File(path, "w") as file:
        file.create_dataset("iq", data=columns, **storage).attrs["MATLAB_class"] = b"single"


def sigmf(path, iq):
    iq.tofile(path.with_suffix(".sigmf-data"))
    starts = range(0, len(iq), PIECE)
    moment = {"core:frequency": 2.426e9, "core:datetime": "2033-05-18T03:33:20Z"}
    note = {"core:sample_count": 100, "core:label": "door"}
    meta = {
        "global": {"core:datatype": "cf32_le", "core:sample_rate": RATE},
        "captures": [{"core:sample_start": start, **moment} for start in starts],
        "annotations": [{"core:sample_start": start, **note} for start in starts],
    }
    path.write_text(json.dumps(meta))


WRITERS = {
    "WAV": (".wav", wav("WAV")),
    "RF64": (".rf64", wav("RF64")),
    "File Meta Sink": (".dat", file_meta(1_000_000)),
    "File Meta Sink, a header every 1,000 samples": (".dat", file_meta(PIECE)),
    "MATLAB 5": (".mat", lambda path, iq: scipy.io.savemat(path, {"iq": iq})),
    "MATLAB 7.3, a burst of 1,000 in each row": (".mat", matlab_rows),
    "HDF5": (".h5", hdf5(-1)),
    "HDF5, bursts of 1,000": (".h5", hdf5((-1, PIECE))),
    ".npz": (".npz", lambda path, iq: np.savez(path, iq=iq)),
    ".npz, bursts of 1,000": (".npz", lambda path, iq: np.savez(path, iq=iq.reshape(-1, PIECE))),
    "SigMF, a capture and an annotation every 1,000 samples": (".sigmf-meta", sigmf),
}


def rows():
    white = np.random.default_rng(0).integers(-20, 20, 20 * SMALL + 2, np.int8) / np.float32(128)
    noise = white[2:] + white[:-2]  # Neighbours are alike, which shows how a matrix lies.
    counts = (SMALL, 10 * SMALL)
    with TemporaryDirectory() as folder:
        paths = []
        for suffix, write in WRITERS.values():
            for count in counts:
                paths.append(Path(folder, f"{len(paths)}{suffix}"))
                write(paths[-1], noise.view(np.complex64)[:count])
        lines = subprocess.check_output([sys.executable, "-c", _READ, *paths]).splitlines()
    costs = np.array([line.split() for line in lines], float).reshape(len(WRITERS), 2, 3)
    for name, (small, large) in zip(WRITERS, costs, strict=True):
        assert (small[0], large[0]) == counts
        figure, baseline = (f"{took:.3f} CPU s, {held:.0f} MB" for _, took, held in (large, small))
        work, ratio = f"read {name}, 10 M samples", 10 * small[1] / large[1]
        yield Row(work, "array", figure, f"ten times 1 M: {baseline}", ratio)
