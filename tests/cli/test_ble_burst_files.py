"""BLE packets that come one to a file, or to a row, and so have no times."""

from dataclasses import replace

import numpy as np
from ble_signals import RADIO, RECEIVER, burst


def test_bursts_with_no_times_may_differ_by_a_little_drift(tmp_path, rfprint_command):
    rng = np.random.default_rng(0)
    for name, spread in (("enrol", 0), ("later", 800)):
        (tmp_path / name).mkdir()
        for number in range(30):
            radio = replace(RADIO, carrier_hz=RADIO.carrier_hz + rng.uniform(-spread, spread))
            burst(rng, radio).tofile(tmp_path / name / f"{number}.cf32")
    options = ["--bursts", "files", "--rate", RECEIVER.rate, "--freq", RECEIVER.frequency]
    options += ["--devices", tmp_path / "devices", "--json"]
    rfprint_command("enroll", tmp_path / "enrol", *options)
    records = rfprint_command("verify", tmp_path / "later", *options).records
    assert sum(record["verdict"] == "accept" for record in records) >= 29
    assert records[-1]["state"] == "trusted"
