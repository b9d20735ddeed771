"""The wire forms: a message, and a stream of records (Triple 11).

Empty input is sealed as one record that holds an empty frame. That is our extension: upstream
refuses to write one (Triple 11.3).
"""

from collections.abc import Iterator

from ..errors import DecryptionError
from .key import MAX_PLAINTEXT, CoreKey
from .notation import Buffer
from .randomness import RandomSource
from .record import Read, open_record, read_record, seal_record
from .revisions import Place
from .stages import Backend
from .workspace import Workspace


def reader(data: Buffer) -> Read:
    """Return a function that reads through `data` without copying it."""
    rest = memoryview(data)

    def read(size: int) -> memoryview:
        nonlocal rest
        piece, rest = rest[:size], rest[size:]
        return piece

    return read


def seal_message(key: CoreKey, plaintext: Buffer, random: RandomSource, backend: Backend) -> bytes:
    """Return a message: one record and nothing else (Triple 11.1)."""
    record = seal_record(
        key, plaintext, place=None, final=False, random=random, backend=backend, space=Workspace()
    )
    return record.header + record.container


def open_message(key: CoreKey, wire: Buffer, backend: Backend) -> bytes:
    """Return a message's plaintext. Stricter than the specification: nothing may follow it."""
    read = reader(wire)
    record = read_record(key, read)
    if record is None:
        raise DecryptionError("malformed", "the input is empty")
    if read(1):
        raise DecryptionError("malformed", "bytes follow the message")
    plaintext, _ = open_record(key, record, None, backend=backend, space=Workspace())
    return bytes(plaintext)


def pieces(read: Read, size: int) -> Iterator[tuple[Buffer, bool]]:
    """Cut the input into pieces of `size` bytes; yield each, and whether it is the last."""
    piece = read(size)
    while len(piece) == size and (following := read(size)):
        yield piece, False
        piece = following
    yield piece, True


def seal_stream(
    key: CoreKey,
    read: Read,
    chunk_size: int,
    *,
    random: RandomSource,
    backend: Backend,
    space: Workspace,
) -> Iterator[Buffer]:
    """Yield the parts of a stream, each valid until the next is asked for (Triple 11.2)."""
    if not 1 <= chunk_size <= MAX_PLAINTEXT:
        raise ValueError(f"the chunk size must be from 1 to {MAX_PLAINTEXT}")
    stream_id = random.read(key.revision.stream_prefix_size)
    yield stream_id

    offset = 0
    for piece, final in pieces(read, chunk_size):
        place = Place(stream_id, offset)
        record = seal_record(key, piece, place, final, random=random, backend=backend, space=space)
        yield record.header
        yield record.container
        offset += record.pixels


def open_stream(
    key: CoreKey, read: Read, *, backend: Backend, space: Workspace
) -> Iterator[Buffer]:
    """Yield each record's plaintext, valid until the next is asked for (Triple 11.2).

    The output is known to be whole only when the iteration ends without an error. Stricter than
    the specification: with no MAC, too, at least one record must follow the prefix.
    """
    stream_id = bytes(read(key.revision.stream_prefix_size))
    if len(stream_id) < key.revision.stream_prefix_size:
        raise DecryptionError("malformed", "the input is empty or too short")

    offset, final = 0, False
    while record := read_record(key, read):
        if final:
            raise DecryptionError("after_final", "a record follows the final one")
        place = Place(stream_id, offset)
        plaintext, final = open_record(key, record, place, backend=backend, space=space)
        yield plaintext
        offset += record.pixels

    if key.mac and not final:
        raise DecryptionError("truncated", "the input ends before the final record")
    if offset == 0:
        raise DecryptionError("malformed", "no record follows the prefix")
