"""The filter bank against SciPy, PyTorch, stock GNU Radio blocks and the bare FFT."""

import ctypes
import ctypes.util

import numpy as np
import scipy.fft
import torch
from gnuradio import blocks, fft, gr, rfprint
from gnuradio import filter as gr_filter
from timing import Row, cpu_seconds, wall_seconds

SIZES = [(2048, 819, 2048), (250, 100, 2048), (256, 100, 256)]
FILTERS, ALPHA = 64, 0.97
TIMES_A_PEER, TIMES_THE_FFT, SHARE_IN_A_BLOCK = 5.5, 1.6, 0.8
LARGE_BUFFER = 1 << 20  # Bytes
PIECE = 1 << 17  # Bins at a time. Staying in the cache is SciPy's and PyTorch's best case.


def with_scipy(iq, weights, length, hop):
    emphasized = iq - np.float32(ALPHA) * np.concatenate([np.zeros(1, iq.dtype), iq[:-1]])
    frames = np.lib.stride_tricks.sliding_window_view(emphasized, length)[::hop]
    window, unshifted = np.hamming(length).astype("f4"), np.fft.ifftshift(weights, 1).T.copy()
    step = PIECE // weights.shape[1]
    return np.concatenate(
        [
            np.abs(scipy.fft.fft(frames[i : i + step] * window, weights.shape[1])) @ unshifted
            for i in range(0, len(frames), step)
        ]
    )


def with_torch(iq, weights, length, hop):
    samples = torch.from_numpy(iq)
    emphasized = samples - ALPHA * torch.cat([samples.new_zeros(1), samples[:-1]])
    window = torch.hamming_window(length, periodic=False)
    unshifted = torch.from_numpy(np.fft.ifftshift(weights, 1).T.copy())
    return torch.cat(
        [
            torch.fft.fft(piece * window, weights.shape[1]).abs() @ unshifted
            for piece in emphasized.unfold(0, length, hop).split(PIECE // weights.shape[1])
        ]
    ).numpy()


def graph_of(count, *chain, buffer_bytes=None, quick_source=True):
    """The work done does not depend on the values.

    With a default buffer between its two blocks, the source alone is slower than the filter bank.
    """
    item = chain[0].input_signature().sizeof_stream_item(0)
    chain = (blocks.null_source(item), blocks.head(item, count), *chain)
    if quick_source:
        chain[0].set_min_output_buffer(0, LARGE_BUFFER // item)
    for block in chain if buffer_bytes else ():
        size = block.output_signature().sizeof_stream_item(0)
        block.set_min_output_buffer(0, buffer_bytes // size)
    graph = gr.top_block()
    graph.connect(*chain, blocks.null_sink(chain[-1].output_signature().sizeof_stream_item(0)))
    return graph


def stock_seconds(frames, length, hop, fft_size):
    """A lower bound: the stock blocks get large buffers, and are spared the overlap and the
    filters, which none of them does at a useful speed."""
    window = np.pad(np.hamming(length), (0, fft_size - length)).tolist()
    transform = fft.fft_vcc(fft_size, True, window, True, 1)
    chains = [
        (frames * hop, gr_filter.fir_filter_ccf(1, [1, -ALPHA])),
        (frames, transform, blocks.complex_to_mag(fft_size)),
    ]
    return sum(cpu_seconds(graph_of(*chain, buffer_bytes=LARGE_BUFFER).run, 1) for chain in chains)


def bare_fft_seconds(frames, size):
    """FFTW alone, over and over on one buffer."""
    fftw = ctypes.CDLL(ctypes.util.find_library("fftw3f"))
    fftw.fftwf_alloc_complex.restype = fftw.fftwf_plan_many_dft.restype = ctypes.c_void_p
    source, target = (ctypes.c_void_p(fftw.fftwf_alloc_complex(size)) for _ in range(2))
    repeats, shape = 100, ctypes.byref(ctypes.c_int(size))
    plan = fftw.fftwf_plan_many_dft(
        1, shape, repeats, source, None, 1, 0, target, None, 1, 0, -1, 0
    )
    ctypes.memset(source, 0, 8 * size)
    calls = range(frames // repeats)
    took = cpu_seconds(lambda: [fftw.fftwf_execute(ctypes.c_void_p(plan)) for _ in calls])
    return took * frames / (len(calls) * repeats)


def rows():
    torch.set_num_threads(1)
    for size in SIZES:
        yield from rows_for_size(np.random.default_rng(), *size)


def rows_for_size(rng, length, hop, fft_size):
    weights, frames = rfprint.design_bank(fft_size, FILTERS, "linear"), 20_000_000 // fft_size
    iq = rng.standard_normal(2 * (length + hop * (frames - 1)), np.float32).view(np.complex64)
    job, name = (iq, weights, length, hop), f"Filter bank {length}/{hop}/{fft_size}"

    def per_frame(seconds):
        return f"{seconds / frames * 1e6:.2f} us a frame"

    peers = {
        "SciPy": cpu_seconds(lambda: with_scipy(*job), 3),
        "PyTorch": cpu_seconds(lambda: with_torch(*job), 3),
        "stock blocks": min(stock_seconds(frames, length, hop, fft_size) for _ in range(3)),
    }
    ours = cpu_seconds(lambda: rfprint.band_energies(*job, ALPHA), 15)
    peer = min(peers, key=peers.get)
    floor = bare_fft_seconds(frames, fft_size)
    comparisons = [(peer, peers[peer], TIMES_A_PEER), ("FFTW alone", floor, 1 / TIMES_THE_FFT)]
    # Either target will do. Where only one is met, the other is not shown.
    any_met = any(theirs / ours >= target for _, theirs, target in comparisons)
    for baseline, theirs, target in comparisons:
        ratio, baseline = theirs / ours, f"{baseline}, {per_frame(theirs)}"
        shown = None if any_met and ratio < target else target
        yield Row(name, "array", per_frame(ours), baseline, ratio, shown)

    packet = (iq[:7520], *job[1:])
    small, peer = (
        min(cpu_seconds(lambda call=call: call(*packet), 50) for call in calls)
        for calls in ([rfprint.band_energies], [with_scipy, with_torch])
    )
    yield Row(
        f"{name}, one packet",
        "array",
        f"{small * 1e6:.0f} us",
        f"best peer, {peer * 1e6:.0f} us",
        peer / small,
    )

    def in_a_flowgraph(make_chain, laps, **options):
        graphs = (graph_of(laps * len(iq), *make_chain(), **options) for _ in range(3))
        return min(wall_seconds(graph.run, 1) for graph in graphs) / laps

    def block():
        return [rfprint.fast_filter_bank(weights, length, hop, ALPHA)]

    fused, starved = in_a_flowgraph(block, 20), in_a_flowgraph(block, 20, quick_source=False)
    yield Row(name, "block", per_frame(fused), "the array call", ours / fused, SHARE_IN_A_BLOCK)
    behind = "block, behind a source with default buffers"
    yield Row(name, behind, per_frame(starved), "the array call", ours / starved)
    chained = in_a_flowgraph(
        lambda: [
            rfprint.pre_emphasis(ALPHA),
            rfprint.framer(length, hop),
            rfprint.emphasized_filter_bank(weights, length),
        ],
        3,
    )
    yield Row(
        name,
        "three Python blocks",
        per_frame(chained),
        "real time at 20 MS/s",
        len(iq) / 20e6 / chained,
    )
