"""The 14 statistics by NumPy, SciPy and antropy."""

import antropy
import numpy as np
import scipy.fft
import scipy.stats


def reference_statistics(window):
    x = window.astype(complex)
    values = np.r_[x.real, x.imag]
    pdf = np.histogram(np.clip(values * 100, -100, 100), np.arange(-100.5, 101))[0] / len(values)
    variances = [np.var(np.diff(x, order)) for order in range(3)]
    mobility = np.sqrt(variances[1] / variances[0])
    power = np.abs(scipy.fft.fft(x, 1 << (len(x) - 1).bit_length())) ** 2
    return np.array(
        [
            np.count_nonzero(pdf),
            pdf[90:111].sum(),
            pdf[:90].sum(),
            variances[0],
            np.abs(x).mean(),
            np.sqrt(np.mean(np.abs(x) ** 2)),
            mobility,
            np.sqrt(variances[2] / variances[1]) / mobility,
            scipy.stats.entropy(pdf, base=2),
            antropy.app_entropy(np.ascontiguousarray(x.real), order=2),
            np.count_nonzero(power > 0.01 * power.max()),
            antropy.num_zerocross(x.real + 0.0) + antropy.num_zerocross(x.imag + 0.0),  # -0 is 0.
            power.sum() ** 2 / (len(power) * (power**2).sum()),
            pdf[100],
        ]
    )
