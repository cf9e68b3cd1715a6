"""BLE packets for Wireshark, each with its verdict as the packet's comment."""

import struct
from pathlib import Path

from ...ble.packets import CHANNEL_HZ, SYNC, crc
from ...core.streams import Record
from .journal import Journal

_SECTION, _INTERFACE, _PACKET = 0x0A0D0D0A, 1, 6
_COMMENT, _APPLICATION, _TIME_RESOLUTION = 1, 4, 9
_BLUETOOTH_LE_LL_WITH_PHDR = 256
_DEWHITENED, _SIGNAL_VALID, _NOISE_VALID, _REFERENCE_VALID = 0x1, 0x2, 0x4, 0x10
_CRC_CHECKED, _CRC_VALID = 0x400, 0x800
_ACCESS_ADDRESS = SYNC[1:]


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def _block(kind: int, body: bytes, options: dict[int, bytes]) -> bytes:
    body = _padded(body)
    for code, value in options.items():
        body += struct.pack("<HH", code, len(value)) + _padded(value)
    body += bytes(4 if options else 0)
    length = struct.pack("<I", len(body) + 12)
    return struct.pack("<I", kind) + length + body + length


def _decibels(value: float) -> int:
    return max(-128, min(127, round(value)))


def _comment(record: Record) -> str:
    words = [f"verdict={record['verdict']}"]
    if record["score"] is not None:
        words += [f"score={record['score']:.4g}", f"threshold={record['threshold']:.4g}"]
    # The name comes last, so that it cannot pass for a field in a filter anchored at the start.
    device = f" device={record['device']}" if record["device"] else ""
    return f"{' '.join(words)} reason={record['reason']}{device}"


class PcapngWriter:
    def __init__(self, path: Path) -> None:
        self._journal = Journal(path, append=False)
        section = struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)
        interface = struct.pack("<HHI", _BLUETOOTH_LE_LL_WITH_PHDR, 0, 0)
        self._journal.write(
            _block(_SECTION, section, {_APPLICATION: b"gr-rfprint"})
            + _block(_INTERFACE, interface, {_TIME_RESOLUTION: bytes([9])})
        )

    def add(self, record: Record) -> None:
        """A record of scan or verify. Bursts that hold no valid packet are left out."""
        if not record["crc_ok"]:
            return
        flags = _DEWHITENED | _REFERENCE_VALID | _CRC_CHECKED | _CRC_VALID
        levels = (0, 0)
        if (power := record["power_db"]) is not None:
            flags |= _SIGNAL_VALID | _NOISE_VALID
            levels = (_decibels(power), _decibels(power - record["snr_db"]))
        rf_channel = round((CHANNEL_HZ[record["channel"]] - CHANNEL_HZ[37]) / 2e6)
        data = struct.pack("<BbbB4sH", rf_channel, *levels, 0, _ACCESS_ADDRESS, flags)
        data += _ACCESS_ADDRESS + record["pdu"] + crc(record["pdu"])
        nanoseconds = round((record.get("unix_time") or record["time"]) * 1e9) % 2**64
        header = struct.pack("<5I", 0, *divmod(nanoseconds, 2**32), len(data), len(data))
        options = {_COMMENT: _comment(record).encode()} if "verdict" in record else {}
        self._journal.write(_block(_PACKET, header + data, options))

    def close(self) -> None:
        self._journal.close()
