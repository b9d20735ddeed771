"""The wire forms: a message, and a stream of records (Triple 11, Frozen 9).

Empty input is sealed as one record that holds an empty frame. That is our extension: upstream
refuses to write one (Triple 11.3).
"""

from collections.abc import Iterator

from ..errors import DecryptionError
from .key import MAX_PLAINTEXT, CoreKey
from .notation import Buffer
from .randomness import RandomSource
from .reading import Read, pieces
from .record import Place, open_record, read_record, seal_record
from .stages import Backend
from .workspace import Workspace


def message_place(key: CoreKey) -> Place | None:
    """Return where a message's record stands: at the start of a stream, or in none."""
    return Place(b"", 0, alone=True) if key.revision.message_is_stream else None


def seal_message(
    key: CoreKey, read: Read, *, random: RandomSource, backend: Backend, space: Workspace
) -> Iterator[Buffer]:
    """Yield the parts of a message: one record and nothing else (Triple 11.1)."""
    plaintext, place = read(MAX_PLAINTEXT + 1), message_place(key)
    record = seal_record(
        key, plaintext, place, final=place is not None, random=random, backend=backend, space=space
    )
    yield record.header
    yield record.container


def open_message(
    key: CoreKey, read: Read, *, backend: Backend, space: Workspace
) -> Iterator[Buffer]:
    """Yield a message's plaintext. Stricter than Triple 11.1: nothing may follow it."""
    record = read_record(key, read)
    if record is None:
        raise DecryptionError("malformed", "the input is empty")
    if (key.strict or key.revision.checks_shape) and read(1):
        raise DecryptionError("malformed", "bytes follow the message")
    plaintext, _ = open_record(key, record, message_place(key), backend=backend, space=space)
    yield plaintext


def seal_stream(
    key: CoreKey,
    read: Read,
    chunk_size: int,
    *,
    random: RandomSource,
    backend: Backend,
    space: Workspace,
) -> Iterator[Buffer]:
    """Yield the parts of a stream, each valid until the next is asked for (Triple 11.2).

    The stream id is the stream's prefix or, where it has none, that of its first record.
    """
    if not 1 <= chunk_size <= MAX_PLAINTEXT:
        raise ValueError(f"the chunk size must be from 1 to {MAX_PLAINTEXT}")
    place = Place(random.read(key.revision.stream_prefix_size), 0)
    yield place.stream_id

    for piece, final in pieces(read, chunk_size):
        record = seal_record(key, piece, place, final, random=random, backend=backend, space=space)
        yield record.header
        yield record.container
        place = Place(place.stream_id or record.prefix, place.offset + record.pixels)


def open_stream(
    key: CoreKey, read: Read, *, backend: Backend, space: Workspace
) -> Iterator[Buffer]:
    """Yield each record's plaintext, valid until the next is asked for (Triple 11.2).

    The output is known to be whole only when the iteration ends without an error. Stricter than
    the specification: with no MAC, too, at least one record must follow the prefix.
    """
    place = Place(bytes(read(key.revision.stream_prefix_size)), 0)
    if len(place.stream_id) < key.revision.stream_prefix_size:
        raise DecryptionError("malformed", "the input is empty or too short")

    final = False
    while record := read_record(key, read):
        if final:
            raise DecryptionError("after_final", "a record follows the final one")
        plaintext, final = open_record(key, record, place, backend=backend, space=space)
        yield plaintext
        place = Place(place.stream_id or record.prefix, place.offset + record.pixels)

    if not place.stream_id:
        raise DecryptionError("malformed", "the input is empty")
    if key.mac and not final:
        raise DecryptionError("truncated", "the input ends before the final record")
    if key.strict and place.offset == 0:
        raise DecryptionError("malformed", "no record follows the prefix")
