"""The modulation features by plain NumPy, in double precision."""

import numpy as np

RATE_MHZ, LONGEST_LAG, TINY = 4, 256, 1e-9


def levelled(window):
    """At unit power, with the kernel's fixed noise: the default stream of a Mersenne Twister."""
    draws = np.random.RandomState(5489).randint(0, 2**32, 2 * len(window), np.uint32)
    window = window.astype(complex)
    return window / np.sqrt(np.mean(np.abs(window) ** 2)) + ((draws / 2**32 - 0.5) * 0.039).view(
        complex
    )


class Spectrum:
    def __init__(self, values, length):
        self.length = length
        self.size = 1 << (max(64, length + min(length // 2, LONGEST_LAG)) - 1).bit_length()
        self.power = np.abs(np.fft.fft(values, self.size) / length) ** 2

    def line(self, megahertz):
        centre = int(np.sign(megahertz) * np.floor(abs(megahertz) / RATE_MHZ * self.size + 0.5))
        away = 3 + np.arange(max(8, self.size // 64))
        around = self.power.take(np.r_[centre - away, centre + away], mode="wrap").mean()
        return np.log1p(self.power[centre] / (around + TINY))

    def both_lines(self, megahertz):
        return self.line(megahertz) + self.line(-megahertz)

    def top_line(self, prefix):
        first = self.size // 100 + 1
        half = self.power[first : self.size // 2 + 1]
        return {
            f"{prefix}_top_line": half.max() / (half.mean() * self.length + TINY),
            f"{prefix}_top_line_mhz": RATE_MHZ * (first + half.argmax()) / self.size,
        }


def delayed(x, lag):
    return x[lag:] * x[: max(0, len(x) - lag)].conj()


def swings(prefix, values):
    for microseconds in (1, 4, 16):
        span = RATE_MHZ * microseconds
        means = values[: len(values) // span * span].reshape(-1, span).mean(axis=1)
        yield f"{prefix}_swing_{microseconds}us", np.sqrt(np.sum(means**2) / max(1, len(means)))


def envelope_features(x):
    ripple = np.abs(x) ** 2 - 1
    spectrum = Spectrum(ripple, len(x))
    yield "envelope_variance", np.mean(ripple**2)
    yield "envelope_mean", np.abs(x).mean()
    for lag in (1, 2, 4):
        yield f"envelope_echo_{lag}", delayed(ripple, lag).sum() / np.sum(ripple**2)
    for kilohertz in (1000, 1375, 2000):
        yield f"envelope_line_{kilohertz}k", spectrum.line(kilohertz / 1000)
    yield from spectrum.top_line("envelope").items()
    yield from swings("envelope", ripple)


def spectrum_features(x):
    power = Spectrum(x, len(x)).power
    yield "spectrum_peak", power.max()
    yield "spectrum_spread", power.mean() ** 2 / np.mean(power**2)
    yield "spectrum_flatness", np.log(power.reshape(16, -1).mean(1) / power.mean() + 1e-4).mean()


def echo_features(x):
    lags = min(LONGEST_LAG, len(x) // 2)
    echo = np.zeros(LONGEST_LAG + 1)
    echo[: lags + 1] = [abs(delayed(x, lag).mean()) for lag in range(lags + 1)]
    echo /= echo[0]
    for lag in (1, 2, 3, 4, 6, 8, 13, 16, 32):
        yield f"echo_{lag}", echo[lag]
    prefix, far = echo[13] - echo[[10, 11, 15, 17]].mean(), echo[18 : lags + 1]
    yield "prefix_echo", prefix
    yield "prefix_significance", prefix * np.sqrt(len(x))
    yield "far_echo_last", echo[lags]
    yield "far_echo_peak", far.max(initial=0)
    yield "far_echo_mean", far.sum() / max(1, len(far))


def cycle_features(x):
    prefix, step, square = (Spectrum(v, len(x)) for v in (delayed(x, 13), delayed(x, 1), x**2))
    yield "prefix_line_250k", prefix.both_lines(1 / 4)
    yield "prefix_line_278k", prefix.both_lines(1 / 3.6)
    for kilohertz in (1000, 1375, 2000):
        yield f"delay_line_{kilohertz}k", step.both_lines(kilohertz / 1000)
    yield "square_line", square.power.max()
    for megahertz in (1, 2):
        beside = np.roll(square.power, square.size * megahertz // RATE_MHZ)
        yield f"square_pair_{megahertz}000k", np.sqrt(np.max(square.power * beside))


def frequency_features(x):
    steps = delayed(x, 1)
    swing = np.angle(steps / steps.mean()) * RATE_MHZ / (2 * np.pi)
    swing -= swing.mean()
    count, variance = len(swing), swing.var()
    yield "frequency_deviation", swing.std()
    yield "frequency_mean_size", np.abs(swing).mean()
    yield "frequency_skew", abs(np.mean(swing**3)) / variance**1.5
    yield "frequency_kurtosis", np.log1p(np.mean(swing**4) / variance**2)
    yield "frequency_trend", abs(swing @ np.arange(count)) * 12 / count**2
    for lag in (1, 2, 3, 4, 6, 8, 12, 16):
        yield f"frequency_echo_{lag}", delayed(swing, lag).sum() / (variance * count)
    recurs = max(abs(delayed(swing, lag).sum()) for lag in (56, 64, 72))
    yield "frequency_echo_16us", recurs / (variance * count)
    spectrum = Spectrum(swing**2 / variance - 1, len(x))
    yield "frequency_line_1000k", spectrum.line(1)
    yield from spectrum.top_line("frequency").items()
    yield from swings("frequency", swing)


def reference_features(window):
    x = levelled(window)
    features = {"log_length": np.log2(len(x))}
    for group in (
        envelope_features,
        spectrum_features,
        echo_features,
        cycle_features,
        frequency_features,
    ):
        features.update(group(x))
    return features
