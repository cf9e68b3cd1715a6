"""Packets of any PHY on any channel, with the faults of a link and no fingerprint to speak of."""

import numpy as np
from gnuradio.rfprint import receive_ble
from gnuradio.rfprint.ble.auxiliary import make_pointer
from gnuradio.rfprint.ble.packets import ALL_CHANNELS_HZ, make_extended_pdu
from gnuradio.rfprint.ble.phys import PHYS, symbols_of
from gnuradio.rfprint.simulation.gfsk import gfsk_phase

_FINE, _LEAD = 16, 6  # Samples for each symbol, and symbols of bare carrier.
NOISE = 1e-4  # In 2 MHz.


class Band:
    def __init__(self, seed=1, rate=10e6, frequency=2425e6):
        self.rng, self.rate, self.frequency = np.random.default_rng(seed), rate, frequency
        self.sent, self.now_us = [], 300.0

    def send(self, pdu, channel=38, phy="1M", coding=8, at_us=None, **link):
        """After the last packet, unless `at_us` says when. Returns when it starts."""
        at_us = self.now_us + self.rng.uniform() if at_us is None else at_us
        symbols = symbols_of(pdu, channel, phy, coding)
        self.place(symbols, PHYS[phy].symbol_rate, ALL_CHANNELS_HZ[channel], at_us, **link)
        return at_us

    def place(self, symbols, symbol_rate, hertz, at_us, snr_db=25, index=0.5, tail=1, **link):
        """`link` may hold `carrier_hz`, `clock_ppm`, and a `drift_hz` that comes at 400 Hz/us."""
        length_us = len(symbols) * 1e6 / symbol_rate
        self.now_us = max(self.now_us, at_us + length_us + 200)
        first = int((at_us - _LEAD) * self.rate / 1e6)
        time = np.arange(first, (at_us + length_us + 8) * self.rate / 1e6) / self.rate - at_us / 1e6
        place = time * symbol_rate * (1 + link.get("clock_ppm", 0) / 1e6)
        fine = gfsk_phase(symbols, _FINE, index, lead=_LEAD)
        phase = np.interp((place + _LEAD) * _FINE, np.arange(len(fine)), fine)
        most = link.get("drift_hz", 0)
        drift = np.sign(most) * np.clip(400e6 * (time - 60e-6), 0, abs(most))
        offset = hertz - self.frequency + link.get("carrier_hz", 0) + drift
        phase += 2 * np.pi * (np.cumsum(offset) / self.rate + self.rng.uniform())
        on = np.clip(place + 3, 0, 1) * (place < len(symbols) + tail)
        level = np.sqrt(NOISE * 10 ** (snr_db / 10))
        if abs(hertz - self.frequency) < self.rate / 2:
            self.sent.append((first, (level * on * np.exp(1j * phase)).astype(np.complex64)))

    def point(self, channel, phy="1M", offset_us=1800, set=b"\x21\x13", pointer_snr_db=25):
        """Sends an ADV_EXT_IND, and returns when its auxiliary packet is due."""
        pointer = make_extended_pdu(set=set, pointer=make_pointer(channel, offset_us, phy))
        primary = "coded" if phy == "coded" else "1M"
        return self.send(pointer, 38, primary, snr_db=pointer_snr_db) + offset_us

    def advertise(self, address, data, channel=10, phy="1M", coding=8, **link):
        """One event of extended advertising. Returns the AUX_ADV_IND."""
        due = self.point(channel, phy, 1500 if phy == "coded" else 480)
        pdu = make_extended_pdu(address, data, set=b"\x21\x13")
        self.send(pdu, channel, phy, coding, due + self.rng.uniform(0, 30), **link)
        return pdu

    def samples(self):
        noise = self.rng.standard_normal(2 * int(self.now_us * self.rate / 1e6), np.float32)
        samples = (noise * np.float32(np.sqrt(NOISE * self.rate / 4e6))).view(np.complex64)
        for first, sent in self.sent:
            samples[first : first + len(sent)] += sent
        return samples

    def heard(self):
        return receive_ble(self.samples(), self.rate, self.frequency)

    def save(self, path):
        """As a raw file. Returns the words that read it."""
        self.samples().tofile(path)
        return [path, "--rate", self.rate, "--freq", self.frequency]
