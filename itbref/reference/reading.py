"""Inputs as the pipeline reads them."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from .notation import Buffer

# Returns the next `size` bytes of some input, and fewer only at its end. They stay valid.
Read: TypeAlias = Callable[[int], Buffer]


def reader(data: Buffer) -> Read:
    """Return a function that reads through `data` without copying it."""
    rest = memoryview(data)

    def read(size: int) -> memoryview:
        nonlocal rest
        piece, rest = rest[:size], rest[size:]
        return piece

    return read


def joining_reader(parts: Iterator[Buffer]) -> Callable[[int], bytearray]:
    """Return a function that reads copies from `parts`, and takes a part only when it needs one."""
    read_part = reader(b"")

    def read(size: int) -> bytearray:
        nonlocal read_part
        piece = bytearray(read_part(size))
        while len(piece) < size and (part := next(parts, None)) is not None:
            read_part = reader(part)
            piece += read_part(size - len(piece))
        return piece

    return read


def pieces(read: Read, size: int) -> Iterator[tuple[Buffer, bool]]:
    """Cut the input into pieces of `size` bytes; yield each, and whether it is the last."""
    piece = read(size)
    while len(piece) == size and (following := read(size)):
        yield piece, False
        piece = following
    yield piece, True
