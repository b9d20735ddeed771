"""What the specification's receiver makes of lanes and frames that ours refuses.

Only a key that is not `strict` comes here, and only `itbref.lab` makes one.
"""

from collections.abc import Sequence

from ..errors import DecryptionError
from . import cobs, frame
from .key import CoreKey
from .notation import ceil_div


def unstuff(key: CoreKey, body: memoryview, closes_stream: bool) -> memoryview:
    """Return the lane in a payload that no sender writes (Triple 10.3, step 5)."""
    encoded, terminator, _fill = bytes(body).partition(b"\0")
    if key.mac and not (terminator and (encoded or closes_stream)):
        raise DecryptionError("failed")
    return memoryview(cobs.decode(encoded))


def level(key: CoreKey, lanes: Sequence[memoryview]) -> list[memoryview]:
    """Give each lane its whole head, and all as many slots (Triple 6.3, Frozen 5.3, Locksoup 7)."""
    _, *head_sizes = key.revision.nonce_parts(key)
    lengths = [max(len(lane) - head, 0) for lane, head in zip(lanes, head_sizes, strict=True)]
    kept = min(lengths) if key.revision.cuts_uneven_lanes else max(lengths)

    # No blocks at all give the empty plaintext, and so does the empty plaintext's frame of zeros.
    blocks = ceil_div(kept, key.interlock.slot_size) or frame.blocks(0, key.interlock)
    return [
        memoryview(bytes(lane[: head + kept]).ljust(head + key.interlock.slot_size * blocks, b"\0"))
        for lane, head in zip(lanes, head_sizes, strict=True)
    ]


def unframe(framed: memoryview) -> memoryview:
    """Return as much as the length field asks for and the frame has (Triple 5, Locksoup 7)."""
    if len(framed) < frame.PREFIX:
        return framed
    return framed[frame.PREFIX :][: int.from_bytes(framed[: frame.PREFIX], "big")]
