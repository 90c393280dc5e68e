"""Whether delimited text is strict enough for a fast parser, which would misread the rest silently.

The test works on masks with one bit for each byte of the text, 64 to a word.
"""

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]


def zero_led_columns(content: bytes, separator: str, width: int) -> set[int] | None:
    """The columns with a cell such as 007, which a parser would turn into 7. None if irregular.

    Text is regular if quotes only enclose whole cells, and every line has `width` cells.

    >>> zero_led_columns(b'0,"a,b"\\n1,007\\n', ",", 2), zero_led_columns(b'1,5" tall\\n', ",", 2)
    ({1}, None)
    """
    if not content.endswith(b"\n"):
        return None
    codes = np.frombuffer(content, np.uint8)
    separators, ends = _bits(codes == ord(separator)), _bits(codes == ord("\n"))
    edges = separators | ends
    if b'"' in content:
        quotes = _bits(codes == ord('"'))
        inside, edges = _odd_so_far(quotes), edges | quotes
        stray = quotes & ((inside & ~_after(edges)) | (~inside & ~_before(edges)))
        if inside[-1] >> 63 or stray.any():
            return None
        separators, ends = separators & ~inside, ends & ~inside
    seen = _count_before(separators, ends)
    if not np.array_equal(seen, np.arange(1, len(seen) + 1) * (width - 1)):
        return None
    zeros = _bits(codes == ord("0")) & _after(edges | _bits(codes <= ord(" ")))
    if (zeros := zeros & ~_before(edges)).any():
        zeros &= _before(_bits(codes >= ord("0")))
    return set(np.unique(_count_before(separators | ends, zeros) % width).tolist())


def _bits(found: NDArray[np.bool]) -> Bits:
    packed = np.packbits(found, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")


def _after(bits: Bits) -> Bits:
    """The bytes that follow these, and the very first."""
    carried: Bits = np.append(np.uint64(1), bits[:-1] >> 63)
    return bits << np.uint64(1) | carried


def _before(bits: Bits) -> Bits:
    carried: Bits = np.append(bits[1:] << 63, np.uint64(0))
    return bits >> np.uint64(1) | carried


def _count_before(bits: Bits, places: Bits) -> NDArray[np.int64]:
    """For each of the places, how many of `bits` come before it."""
    if not places.any():
        return np.zeros(0, np.int64)
    at = np.flatnonzero(np.unpackbits(places.view(np.uint8), bitorder="little").view(bool))
    through_word = np.cumsum(np.bitwise_count(bits), dtype=np.int64)[at >> 6]
    later_in_word = np.bitwise_count(bits[at >> 6] >> (at & 63).astype(np.uint64))
    return np.asarray(through_word - later_in_word)


def _odd_so_far(bits: Bits) -> Bits:
    """Each bit becomes the parity of all the bits up to it."""
    for shift in (1, 2, 4, 8, 16, 32):
        bits = bits ^ (bits << np.uint64(shift))
    odd_before = np.append(np.uint64(0), np.bitwise_xor.accumulate(bits[:-1] >> 63))
    return np.where(odd_before, ~bits, bits)
