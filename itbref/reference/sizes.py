"""How much the pipeline reads and writes, worked out without running it.

The size of a wire is exact in a revision whose containers do not depend on their content. In the
others it is a bound, which assumes the longest encoding of each lane.
"""

from . import cobs, frame
from .key import CoreKey
from .layout import header_size
from .notation import ceil_div
from .outer import parallax
from .outer.keystream import Keystream
from .pixels import PIXEL_SIZE
from .record import check_length
from .session import Session
from .settings import MAX_PLAINTEXT


def record_size(key: CoreKey, length: int) -> int:
    """Return the size of the record of a plaintext of `length` bytes (Frozen 10 and 13.1)."""
    check_length(length)
    slots = frame.blocks(length, key.interlock) * key.interlock.slot_size
    _, *heads = key.revision.nonce_parts(key)
    longest = [cobs.longest_encoding(head + slots) for head in heads]
    return header_size(key) + PIXEL_SIZE * key.revision.side(key, longest, longest) ** 2


def stream_size(key: CoreKey, length: int, chunk_size: int) -> int:
    """Return the size of a stream, which has at least one record (Frozen 14.1)."""
    before_last = max(ceil_div(length, chunk_size) - 1, 0)
    last = record_size(key, length - before_last * chunk_size)
    return key.revision.stream_prefix_size + before_last * record_size(key, chunk_size) + last


def file_size(session: Session, length: int, chunk_size: int) -> int:
    """Return the size of what `session.seal` writes (Session 1), or raise its TooLargeError."""
    if not session.core.revision.has_streams:
        return record_size(session.core, length)
    if session.parallax:
        length += parallax.HEADER_SIZE * ceil_div(length, chunk_size)
    size = stream_size(session.core, length, chunk_size)
    if wrapper := session.wrapper:
        nonce = bytes(wrapper.cipher.nonce_size)
        Keystream(wrapper.cipher, wrapper.key, nonce).check_span(0, size)
        size += len(nonce)
    return size


def read_ahead(session: Session, chunk_size: int) -> int:
    """Return the most plaintext that `session.seal` asks for in making its next part.

    A stream reads a chunk and the next, which tells whether the first is final. A message reads
    one byte more than it can hold.
    """
    return 2 * chunk_size if session.core.revision.has_streams else MAX_PLAINTEXT + 1
