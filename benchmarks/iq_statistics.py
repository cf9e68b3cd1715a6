"""The 14 statistics against NumPy, SciPy and antropy."""

import sys
from pathlib import Path

import numpy as np
from gnuradio import rfprint
from gnuradio.rfprint.simulation.ism.bands import STANDARD_KINDS, burst_train
from gnuradio.rfprint.simulation.ism.front_ends import FrontEnd
from timing import Row, cpu_seconds

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))


def rows():
    from statistics_reference import reference_statistics

    rng = np.random.default_rng()
    air = burst_train(rng, STANDARD_KINDS * 8, FrontEnd.draw(rng, "pluto", 4e6), (10, 35)).samples
    windows = air[: 64 * 1250].reshape(64, 1250)
    expected = [reference_statistics(window) for window in windows]
    np.testing.assert_allclose(rfprint.window_statistics(windows), expected, rtol=2e-3, atol=1e-5)
    ours = cpu_seconds(lambda: rfprint.window_statistics(windows), 20) / len(windows)
    theirs = cpu_seconds(lambda: [reference_statistics(w) for w in windows], 3) / len(windows)
    baseline = f"NumPy, SciPy and antropy: {theirs * 1e6:.0f} us"
    yield Row(
        "14 statistics on 1,250 samples",
        "array",
        f"{ours * 1e6:.1f} us",
        baseline,
        theirs / ours,
        70,
    )


if __name__ == "__main__":
    print(*rows(), sep="\n")
