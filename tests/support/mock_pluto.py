"""An iiod on loopback with a Pluto's devices, so that the real gr-iio and libiio can be run."""

import os
import socketserver
import threading
import time
from contextlib import contextmanager

import numpy as np

_PORT = 30431  # libiio's own.
_KERNEL_BUFFERS = 4


def _channel(name, kind, attributes, scan=""):
    prefix = {"input": "in", "output": "out"}[kind]
    listed = "".join(
        f'<attribute name="{attribute}" filename="{prefix}_{file}{attribute}"/>'
        for file, names in attributes.items()
        for attribute in names.split()
    )
    return f'<channel id="{name}" type="{kind}">{scan}{listed}</channel>'


_SHARED = "sampling_frequency rf_bandwidth quadrature_tracking_en"
_SHARED += " rf_dc_offset_tracking_en bb_dc_offset_tracking_en"
_RATES = {"voltage_": "sampling_frequency sampling_frequency_available"}
_XML = (
    '<?xml version="1.0" encoding="utf-8"?><context name="network">'
    '<device id="iio:device0" name="ad9361-phy">'
    + _channel(
        "voltage0", "input", {"voltage_": _SHARED, "voltage0_": "gain_control_mode hardwaregain"}
    )
    + _channel("voltage0", "output", _RATES)
    + _channel("altvoltage0", "output", {"altvoltage0_RX_LO_": "frequency"})
    + '<attribute name="filter_fir_config"/><attribute name="tx_path_rates"/>'
    '<attribute name="in_out_voltage_filter_fir_en"/></device>'
    '<device id="iio:device1" name="cf-ad9361-lpc">'
    + "".join(
        _channel(
            f"voltage{n}",
            "input",
            _RATES,
            f'<scan-element index="{n}" format="le:S12/16&gt;&gt;0"/>',
        )
        for n in (0, 1)
    )
    + '<debug-attribute name="direct_reg_access"/></device></context>'
)
RX_RATE = "iio:device0 OUTPUT voltage0 sampling_frequency"
RX_BANDWIDTH = "iio:device0 INPUT voltage0 rf_bandwidth"


class _Session(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def reply(self, text):
        self.wfile.write(f"{len(text)}\n{text}\n".encode())

    def handle(self):
        settings = self.server.settings
        for line in self.rfile:
            match line.decode().split():
                case []:
                    pass
                case ["VERSION"]:
                    self.wfile.write(b"0.21.v0.21  \n")
                case ["PRINT"]:
                    self.reply(_XML)
                case ["READ", *_, "sampling_frequency_available"]:
                    self.reply(f"{settings[RX_RATE]} {int(settings[RX_RATE]) // 8} \0")
                case ["READ", *_, "tx_path_rates"]:
                    self.reply("BBPLL:983040000 DAC:122880000 T2:1 T1:1 TF:1 TXSAMP:1000000\0")
                case ["READ", *_, "direct_reg_access"]:
                    self.reply("0x0\0")
                case ["READ", *name]:
                    self.reply(settings.get(" ".join(name), "0") + "\0")
                case ["WRITE", *name, size]:
                    settings[" ".join(name)] = self.rfile.read(int(size)).decode().rstrip("\0")
                    self.wfile.write(f"{size}\n".encode())
                case ["READBUF", _, size]:
                    self.wfile.write(f"{size}\n00000003\n".encode() + self.samples(int(size) // 4))
                case ["OPEN", *_]:
                    self.began, self.position, self.sent = None, 0, 0
                    self.wfile.write(b"0\n")
                case ["TIMEOUT" | "CLOSE" | "SET", *_]:
                    self.wfile.write(b"0\n")
                case _:
                    self.wfile.write(b"-22\n")

    def samples(self, count):
        """Buffers that the link is too slow for are overwritten, and nothing says so."""
        rate, self.began = int(self.server.settings[RX_RATE]), self.began or time.monotonic()
        self.sent += count
        due = max((self.position + count) / rate, self.sent / self.server.link_rate)
        time.sleep(max(0, self.began + due - time.monotonic()))
        self.position = max(
            self.position, int(due * rate) // count * count - _KERNEL_BUFFERS * count
        )
        piece = self.server.counts.take(np.arange(count) + self.position, axis=0, mode="wrap")
        self.position += count
        return piece.tobytes()


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def handle_error(self, request, address):
        """The client hangs up in the middle of a buffer."""


@contextmanager
def mock_pluto(samples, link_rate=6.8e6):
    """Yields its URI, and the attributes that were written to it."""
    host = "127.{}.{}.{}".format(*(os.getpid() | 1 << 23).to_bytes(3, "big"))
    with _Server((host, _PORT), _Session) as server:
        server.settings = {RX_RATE: "30720000", RX_BANDWIDTH: "200000"}
        server.counts = (2048 * samples.view(np.float32)).round().astype("<i2").reshape(-1, 2)
        server.link_rate = link_rate
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"ip:{host}", server.settings
        finally:
            server.shutdown()
