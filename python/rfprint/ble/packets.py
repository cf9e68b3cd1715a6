"""The legacy advertising packet of the Bluetooth Core specification, Vol 6 Part B."""

import re
from functools import cache

from ..core.errors import InputError

CHANNEL_HZ = {37: 2402e6, 38: 2426e6, 39: 2480e6}
SYNC = bytes.fromhex("aa d6be898e")  # The preamble and the advertising access address.
HEADER_BYTES, CRC_BYTES, ADDRESS_BYTES, MAX_PAYLOAD_BYTES = 2, 3, 6, 37
MAX_PACKET_BYTES = len(SYNC) + HEADER_BYTES + MAX_PAYLOAD_BYTES + CRC_BYTES
PDU_TYPES = (
    "ADV_IND",
    "ADV_DIRECT_IND",
    "ADV_NONCONN_IND",
    "SCAN_REQ",
    "SCAN_RSP",
    "CONNECT_IND",
    "ADV_SCAN_IND",
    "ADV_EXT_IND",
)
_ADDRESS = re.compile(r"[0-9a-f]{2}([:-]?)[0-9a-f]{2}(\1[0-9a-f]{2}){4}")


def _crc_of_byte(state: int) -> int:
    for _ in range(8):
        state = state >> 1 ^ (0xDA6000 if state & 1 else 0)
    return state


_CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]


def crc(pdu: bytes) -> bytes:
    state = 0xAAAAAA  # 0x555555, mirrored like the polynomial, since bits go out lowest first.
    for byte in pdu:
        state = state >> 8 ^ _CRC_TABLE[state & 0xFF ^ byte]
    return state.to_bytes(CRC_BYTES, "little")


@cache
def _whitening(channel: int, length: int) -> int:
    sequence, state = 0, 0x40 | channel
    for position in range(8 * length):
        sequence |= (state & 1) << position
        state = state >> 1 ^ (0x44 if state & 1 else 0)
    return sequence


def whiten(data: bytes, channel: int) -> bytes:
    """Whitening is its own inverse."""
    mixed = int.from_bytes(data, "little") ^ _whitening(channel, len(data))
    return mixed.to_bytes(len(data), "little")


def make_pdu(pdu_type: str, address: str, data: bytes = b"") -> bytes:
    payload = bytes.fromhex(address.replace(":", ""))[::-1] + data
    return bytes([PDU_TYPES.index(pdu_type) | 0x40, len(payload)]) + payload


def on_air(pdu: bytes, channel: int) -> bytes:
    return SYNC + whiten(pdu + crc(pdu), channel)


def read_pdu(received: bytes, channel: int) -> tuple[bytes, bool] | None:
    """From the bytes after the sync: the PDU as far as it arrived, and whether its CRC holds."""
    data = whiten(received, channel)
    if len(data) < HEADER_BYTES or data[1] > MAX_PAYLOAD_BYTES:
        return None
    end = HEADER_BYTES + data[1]
    return data[:end], crc(data[:end]) == data[end : end + CRC_BYTES]


def type_of(pdu: bytes) -> str:
    code = pdu[0] & 0x0F
    return PDU_TYPES[code] if code < len(PDU_TYPES) else "RESERVED"


def sender_of(pdu: bytes) -> str | None:
    """Every legacy PDU opens with its sender: the scanner or initiator, in a request."""
    payload, kind = pdu[HEADER_BYTES:], type_of(pdu)
    if kind == "ADV_EXT_IND":
        named = len(payload) >= 2 and payload[0] & 0x3F > ADDRESS_BYTES and payload[1] & 1
        payload = payload[2:] if named else b""
    if kind == "RESERVED" or len(payload) < ADDRESS_BYTES:
        return None
    return payload[ADDRESS_BYTES - 1 :: -1].hex(":")


def parse_address(text: str) -> str:
    """Any case, with colons, hyphens or neither, to lower case with colons."""
    spelled = text.strip().lower()
    if not _ADDRESS.fullmatch(spelled):
        raise InputError(f"{text!r} is not a BLE address; write it like c0:ff:ee:12:34:56")
    return bytes.fromhex(re.sub("[:-]", "", spelled)).hex(":")
