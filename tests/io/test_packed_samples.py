import numpy as np
import pytest
from gnuradio.rfprint.io.outputs.packed_samples import PackedSamples
from gnuradio.rfprint.io.recordings.samples import SampleFormat


def decoded(format, length):
    stored = SampleFormat(format)
    return stored.decode(np.random.default_rng(length).bytes(length * stored.sample_bytes))


@pytest.mark.parametrize("length", [3, 63, 2048, 5001])
@pytest.mark.parametrize(("format", "size"), [("ci8", 2), ("cu8", 2), ("ci16", 4), ("ci32", 8)])
def test_counts_take_their_own_size_and_come_back_whole(format, size, length):
    samples = decoded(format, length)
    packed = PackedSamples(samples)
    assert (len(packed), packed.nbytes, packed.held.nbytes) == (length, 8 * length, size * length)
    assert np.asarray(packed).tobytes() == samples.tobytes()


@pytest.mark.parametrize("place", [0, 2047, 2048, -1])
@pytest.mark.parametrize("odd", [1, -1.5, 1 / 256, 0.3j, 1e-30, 1e14, np.inf, np.nan])
def test_one_sample_that_is_no_count_loses_nothing(odd, place):
    samples = decoded("ci8", 5001)
    samples[place] = odd
    assert np.asarray(PackedSamples(samples)).tobytes() == samples.tobytes()


def test_it_does_not_keep_the_array_that_a_view_is_of():
    batch = decoded("ci32", 1000)
    assert not np.shares_memory(PackedSamples(batch[10:20]).held, batch)
