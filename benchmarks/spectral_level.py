"""The spectral method on simulated BLE senders, heard at another SNR than at enrolment."""

from dataclasses import replace

import numpy as np
from gnuradio.rfprint.ble.receiver import receive_burst
from gnuradio.rfprint.core.streams import Stretch
from gnuradio.rfprint.fingerprint.settings import SpectralSettings
from gnuradio.rfprint.fingerprint.spectral.training import learn_spectrum
from gnuradio.rfprint.simulation.ble.scene import BleScene

RADIOS, ENROLLED_DB, TESTED_DB = 5, 25, (15, 19, 22, 25, 31, 40)
scene = BleScene("bench", RADIOS, 7)


def heard(radio, named, snr_db):
    receiver = scene.receiver
    samples = receiver.hear(scene._send(radio, named), scene.room, snr_db, scene.rng)
    return receive_burst(samples, Stretch(receiver.rate, receiver.frequency)).conditioned()


def accepted(model, bursts):
    scores = [model.score(burst) for burst in bursts]
    return np.mean([score is not None and score <= model.threshold for score in scores])


def shares(level, device):
    settings = SpectralSettings(emphasis="window-variance", level=level)
    bursts, rate = (
        [heard(device.radio, device, ENROLLED_DB) for _ in range(80)],
        scene.receiver.rate,
    )
    model = learn_spectrum(bursts, rate, settings.framing(rate, len(bursts[0])), settings)
    trials = [[heard(device.radio, device, snr) for _ in range(20)] for snr in TESTED_DB]
    others = scene.impostors
    trials.append([heard(one.radio, one, snr) for one in others for snr in TESTED_DB])
    trials.append([heard(one.radio, device, ENROLLED_DB) for one in others * 2])
    tuned = [replace(one.radio, carrier_hz=device.radio.carrier_hz) for one in others * 2]
    trials.append([heard(radio, device, ENROLLED_DB) for radio in tuned])
    return [accepted(model, own) for own in trials]


if __name__ == "__main__":
    print(
        "accepted:",
        *(f"own at {snr} dB" for snr in TESTED_DB),
        "others",
        "clones",
        "tuned",
        sep=" | ",
    )
    for level in ("ignored", "scored"):
        means = np.mean([shares(level, device) for device in scene.enrolled], axis=0)
        print(level, *(f"{share:.0%}" for share in means), sep=" | ")
