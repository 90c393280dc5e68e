"""Whether delimited text is strict enough for a fast parser, which would misread the rest silently.

The test works on masks with one bit for each byte of the text, 64 to a word.
"""

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]


def is_regular(content: bytes, separator: str, width: int) -> bool:
    """Whether quotes only enclose whole cells, and every line has `width` cells.

    >>> is_regular(b'1,"a,b"\\n2,c\\n', ",", 2), is_regular(b'1,5" tall\\n2,6" tall\\n', ",", 2)
    (True, False)
    """
    if not content.endswith(b"\n"):
        return False
    codes = np.frombuffer(content, np.uint8)
    separators, ends = _where(codes, separator), _where(codes, "\n")
    if b'"' in content:
        quotes = _where(codes, '"')
        inside, edges = _odd_so_far(quotes), separators | ends | quotes
        follows_edge = (edges << 1) | np.append(np.uint64(1), edges[:-1] >> 63)
        precedes_edge = (edges >> 1) | np.append(edges[1:] << 63, np.uint64(0))
        stray = quotes & ((inside & ~follows_edge) | (~inside & ~precedes_edge))
        if inside[-1] >> 63 or stray.any():
            return False
        separators, ends = separators & ~inside, ends & ~inside
    at = np.flatnonzero(np.unpackbits(ends.view(np.uint8), bitorder="little").view(bool))
    through_word = np.cumsum(np.bitwise_count(separators), dtype=np.int64)[at >> 6]
    later_in_word = np.bitwise_count(separators[at >> 6] >> (at & 63).astype(np.uint64))
    return np.array_equal(through_word - later_in_word, np.arange(1, len(at) + 1) * (width - 1))


def _where(codes: NDArray[np.uint8], character: str) -> Bits:
    packed = np.packbits(codes == ord(character), bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")


def _odd_so_far(bits: Bits) -> Bits:
    """Each bit becomes the parity of all the bits up to it."""
    for shift in (1, 2, 4, 8, 16, 32):
        bits = bits ^ (bits << np.uint64(shift))
    odd_before = np.append(np.uint64(0), np.bitwise_xor.accumulate(bits[:-1] >> 63))
    return np.where(odd_before, ~bits, bits)
