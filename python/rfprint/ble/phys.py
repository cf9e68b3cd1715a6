"""The three PHYs, and the symbols that each sends for a packet (Vol 6 Part B, 2.1, 2.2 and 3.3)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .packets import ACCESS_ADDRESS, crc, whiten

Bits = NDArray[np.uint8]

# A code is a table. Its row is a bit and the three before it, newest lowest, and holds the symbols
# that are then sent. The sequence detector decodes by the same tables.
_ROWS = range(16)
_GENERATORS = (0b1111, 0b1101)  # 1 + D + D^2 + D^3, then 1 + D^2 + D^3.
_PATTERNS = np.array([[0, 0, 1, 1], [1, 1, 0, 0]], np.uint8)
_UNCODED = np.array([[row & 1] for row in _ROWS], np.uint8)
_HALF_RATE = np.array([[(row & g).bit_count() & 1 for g in _GENERATORS] for row in _ROWS], np.uint8)
CODES = {1: _UNCODED, 2: _HALF_RATE, 8: _PATTERNS[_HALF_RATE].reshape(16, 8)}  # By symbols a bit.

FLUSH_BITS = 3  # TERM1 and TERM2, which return the encoder to zero.
INDICATED_CODING = (8, 2)  # By the value of the coding indicator.
INDICATOR_BITS = 2 + FLUSH_BITS


def bits_of(data: bytes) -> Bits:
    return np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")


def _encoded(bits: Bits, coding: int) -> Bits:
    return CODES[coding][np.convolve(bits, [1, 2, 4, 8])[: len(bits)]].ravel()


_ADDRESS_BITS = bits_of(ACCESS_ADDRESS)
STATE_AFTER_SYNC = int(_ADDRESS_BITS[-3:] @ [4, 2, 1])


@dataclass(frozen=True, eq=False)
class Phy:
    name: str
    symbol_rate: float
    sync: Bits  # The preamble and the access address.
    coded: bool = False

    def symbols(self, sent: bytes, coding: int = 8) -> Bits:
        """`sent` is the whitened PDU and CRC. `coding` is the Coded PHY's S: 2 or 8."""
        if not self.coded:
            return np.concatenate([self.sync, bits_of(sent)])
        indicator = bits_of(bytes([INDICATED_CODING.index(coding)]))[:INDICATOR_BITS]
        first_block = _encoded(np.concatenate([_ADDRESS_BITS, indicator]), 8)
        second_block = _encoded(bits_of(sent + b"\0")[: 8 * len(sent) + FLUSH_BITS], coding)
        return np.concatenate([_CODED_PREAMBLE, first_block, second_block])


_CODED_PREAMBLE = np.tile(_PATTERNS.ravel(), 10)
LE_1M = Phy("1M", 1e6, bits_of(b"\xaa" + ACCESS_ADDRESS))
LE_2M = Phy("2M", 2e6, bits_of(b"\xaa\xaa" + ACCESS_ADDRESS))
LE_CODED = Phy("coded", 1e6, np.concatenate([_CODED_PREAMBLE, _encoded(_ADDRESS_BITS, 8)]), True)
PHYS = {phy.name: phy for phy in (LE_1M, LE_2M, LE_CODED)}  # In the order of their numbers.


def symbols_of(pdu: bytes, channel: int, phy: str = "1M", coding: int = 8) -> Bits:
    """Every symbol of a packet, from its preamble to its end."""
    return PHYS[phy].symbols(whiten(pdu + crc(pdu), channel), coding)
