"""The C++ filter bank against NumPy, and the Python blocks against it."""

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, rfprint
from gnuradio.rfprint.fingerprint.spectral.emphasis import (
    mean_difference_regions,
    window_variance_regions,
)
from hypothesis import given, settings
from hypothesis import strategies as st


def reference(iq, weights, length, hop, alpha):
    iq = iq.astype(complex)
    emphasized = iq - alpha * np.r_[0, iq[:-1]][: len(iq)]
    frames = [emphasized[at : at + length] for at in range(0, len(iq) - length + 1, hop)]
    spectra = np.fft.fft(np.reshape(frames, (-1, length)) * np.hamming(length), weights.shape[1])
    return np.abs(np.fft.fftshift(spectra, 1)) @ weights.T


def noise(count, seed=0):
    return np.random.default_rng(seed).standard_normal(2 * count, np.float32).view(np.complex64)


def through(samples, *chain, tags=(), piece=10**7):
    bands = chain[-1].output_signature().sizeof_stream_item(0) // 4
    graph, sink = gr.top_block(), blocks.vector_sink_f(bands)
    source = blocks.vector_source_c(samples, False, 1, list(tags))
    cutter = blocks.copy(gr.sizeof_gr_complex)
    cutter.set_max_noutput_items(piece)
    graph.connect(source, cutter, *chain, sink)
    graph.run()
    return np.reshape(sink.data(), (-1, bands)), sink.tags()


def python_chain(weights, length, hop):
    return (
        rfprint.pre_emphasis(0.97),
        rfprint.framer(length, hop),
        rfprint.emphasized_filter_bank(weights, length),
    )


@pytest.mark.parametrize(
    ("length", "hop", "size"),
    [
        (2048, 819, 2048),
        (250, 100, 2048),
        (256, 100, 256),
        (8, 5, 64),
        (16, 9, 128),
        (99, 50, 1024),
        (257, 99, 2048),
    ],
)
def test_it_matches_numpy(length, hop, size):
    iq, weights = noise(7520), rfprint.design_bank(size)
    energies = rfprint.band_energies(iq, weights, frame_length=length, hop=hop, alpha=0.97)
    assert energies.dtype == np.float32
    np.testing.assert_allclose(energies, reference(iq, weights, length, hop, 0.97), rtol=2e-4)


@settings(max_examples=60)
@given(
    st.integers(1, 70),
    st.integers(1, 90),
    st.integers(0, 9),
    st.integers(1, 19),
    st.integers(0, 300),
)
def test_awkward_sizes_and_any_weights(length, hop, padding, filters, count):
    rng = np.random.default_rng(count)
    shape = (filters, length + padding)
    weights = rng.standard_normal(shape) * (rng.uniform(size=shape) < rng.uniform())
    iq = noise(count + 1)[1:]
    energies = rfprint.band_energies(iq, weights, length, hop, 0.9)
    np.testing.assert_allclose(energies, reference(iq, weights, length, hop, 0.9), atol=2e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frame_length": 65}, "exceeds the FFT size"),
        ({"frame_length": 0}, "frame_length"),
        ({"hop": 0}, "hop"),
        ({"alpha": 2}, "alpha"),
        ({"weights": np.full((2, 64), np.nan)}, "finite"),
        ({"weights": np.ones(64)}, "2 dimension"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        rfprint.band_energies(
            noise(99), **{"weights": np.ones((2, 64)), "frame_length": 64} | options
        )


@pytest.mark.parametrize(("length", "hop"), [(250, 100), (256, 256), (100, 350), (20_000, 9000)])
@pytest.mark.parametrize("piece", [97, 10**7])
def test_every_interface_gives_the_same_values_to_the_last_frame(length, hop, piece):
    weights = rfprint.design_bank(2 ** int(np.ceil(np.log2(length))), 12)
    iq = noise(length + hop * (40_000 // hop))
    expected = rfprint.band_energies(iq, weights, length, hop, 0.97)
    fused, _ = through(iq, rfprint.fast_filter_bank(weights, length, hop, 0.97), piece=piece)
    chained, _ = through(iq, *python_chain(weights, length, hop), piece=piece)
    np.testing.assert_allclose(fused, expected, rtol=1e-5)
    np.testing.assert_allclose(chained, expected, rtol=1e-4)


@settings(max_examples=12)
@given(st.lists(st.integers(1, 900), min_size=1, max_size=8), st.sampled_from([61, 10**7]))
def test_frames_keep_their_burst_and_never_straddle_two(lengths, piece):
    weights, iq = rfprint.design_bank(256, 8), noise(sum(lengths))
    starts = np.cumsum([0, *lengths]).tolist()
    tags = [
        gr.tag_utils.python_to_tag((starts[n], pmt.intern(key), pmt.to_pmt(value), pmt.PMT_NIL))
        for n, length in enumerate(lengths)
        for key, value in (("packet_len", length), ("burst", {"burst_id": n}))
    ]
    energies, found = through(iq, *python_chain(weights, 250, 100), tags=tags, piece=piece)
    expected = [rfprint.band_energies(b, weights, 250, 100) for b in np.split(iq, starts[1:-1])]
    np.testing.assert_allclose(energies, np.concatenate(expected), rtol=1e-4)
    firsts = np.cumsum([0, *map(len, expected)])
    assert [
        (tag.offset, rfprint.record_of(tag.value)["burst_id"])
        for tag in found
        if str(tag.key) == "burst"
    ] == [(firsts[n], n) for n, frames in enumerate(expected) if len(frames)]


@pytest.mark.parametrize(
    ("scale", "trend"), [("linear", 0), ("mel", 1), ("gammatone", 1), ("inverse-mel", -1)]
)
def test_each_scale_spaces_the_emphasized_filters_its_own_way(scale, trend):
    weights = rfprint.design_bank(2048, 64, scale, [(1000, 1500)])
    centres = weights.argmax(axis=1)
    inside = (centres >= 1000) & (centres < 1500)
    spacing = np.diff(centres[inside])
    assert (inside.sum(), len(weights)) == (48, 64)
    assert np.sign(round((spacing[-5:].mean() - spacing[:5].mean()) / 3)) == trend
    assert np.ptp(np.diff(centres[centres < 1000])) <= 1
    assert weights.any(axis=0).all()


def test_a_bank_can_keep_to_its_regions():
    weights = rfprint.design_bank(2048, 64, "mel", [(100, 400), (1000, 1900)], "regions")
    assert np.flatnonzero(weights.any(axis=0)).tolist() == [*range(100, 400), *range(1000, 1900)]
    assert np.bincount(weights.argmax(axis=1) >= 1000).tolist() == [16, 48]


def test_emphasis_finds_where_a_spectrum_varies_and_where_it_differs():
    spectrum = np.ones(64)
    spectrum[16:32:2] = 3
    other = spectrum.copy()
    other[48:56] += 1
    assert window_variance_regions(spectrum, 8) == [(16, 32)]
    assert mean_difference_regions(spectrum, other[None], 8) == [(48, 56)]
