"""The frame: BE32(length) ‖ plaintext ‖ zeros, a whole number of blocks (Triple 5)."""

from .interlock import BLOCK_SIZE
from .notation import Buffer, be, ceil_div

PREFIX = 4  # bytes


def size(length: int) -> int:
    """Return the size of the frame of a plaintext of `length` bytes."""
    return ceil_div(PREFIX + length, BLOCK_SIZE) * BLOCK_SIZE


def write(plaintext: Buffer, frame: memoryview) -> None:
    """Fill `frame`, which has the size given above."""
    end = PREFIX + len(plaintext)
    frame[:PREFIX] = be(len(plaintext), PREFIX)
    frame[PREFIX:end] = plaintext
    frame[end:] = bytes(len(frame) - end)


def read(frame: memoryview) -> memoryview | None:
    """Return the plaintext, or None if `write` makes no such frame.

    The specification's receiver checks neither the length nor the padding. We check both.
    """
    length = int.from_bytes(frame[:PREFIX], "big")
    end = PREFIX + length
    if size(length) != len(frame) or any(frame[end:]):
        return None
    return frame[PREFIX:end]
