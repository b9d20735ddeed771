"""Sealing and opening one record, the specification's "chunk" (Triple 10).

This is the only pipeline: every backend runs under these two functions.
"""

import hmac
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from ..errors import DecryptionError
from . import cobs, frame
from .interlock import SLOT_SIZE
from .key import MAX_PLAINTEXT, CoreKey
from .macs import TAG_SIZE
from .notation import Buffer, be
from .pixels import PIXEL_PAYLOAD, PIXEL_SIZE, region_spans
from .randomness import RandomSource
from .revisions import Nonces, Place
from .stages import Backend
from .workspace import Workspace

MAX_PIXELS = 10_000_000

TRAILER_SIZE = TAG_SIZE + 1  # tag ‖ flag, at the end of the last payload
FINAL, NOT_FINAL = 0xFF, 0x00

# Returns the next `size` bytes of some input, and fewer only at its end.
Read: TypeAlias = Callable[[int], Buffer]


class Record(NamedTuple):
    """A record as it stands on the wire (Triple 4)."""

    header: bytes
    container: memoryview

    @property
    def pixels(self) -> int:
        """P: the number of pixels."""
        return len(self.container) // PIXEL_SIZE


def payload_sizes(pixels: int) -> list[int]:
    """Return the size of each region's payload."""
    return [PIXEL_PAYLOAD * len(span) for span in region_spans(pixels)]


def cut_to(buffers: Sequence[memoryview], sizes: Sequence[int]) -> list[memoryview]:
    """Return the beginning of each buffer."""
    return [buffer[:size] for buffer, size in zip(buffers, sizes, strict=True)]


def cut_trailer(
    key: CoreKey, payloads: Sequence[memoryview]
) -> tuple[list[memoryview], memoryview]:
    """Return Y_0, Y_1 and Y_2′, then the tag and flag, which are empty with no MAC."""
    y0, y1, y2 = payloads
    end = len(y2) - (TRAILER_SIZE if key.mac else 0)
    return [y0, y1, y2[:end]], y2[end:]


def seal_record(
    key: CoreKey,
    plaintext: Buffer,
    place: Place | None,
    final: bool,
    *,
    random: RandomSource,
    backend: Backend,
    space: Workspace,
) -> Record:
    """Encrypt `plaintext`. The container is valid until `space` is used again."""
    if len(plaintext) > MAX_PLAINTEXT:
        raise ValueError(f"one record holds at most {MAX_PLAINTEXT} bytes")
    revision = key.revision
    nonces = revision.draw_nonces(key, random)

    # Frame the plaintext (5) and deal its bits into three lanes (6).
    framed = space.buffer("frame", frame.size(len(plaintext)))
    frame.write(plaintext, framed)
    lanes = space.three("lanes", len(framed) // 3)
    backend.split(framed, revision.ranks(key, nonces, backend), lanes)

    # Each payload begins with its lane, stuffed (7), and those lengths size the container (8).
    # Until they are known, leave room for the largest payload that they could lead to.
    largest_side = revision.side(key, [cobs.longest_encoding(len(lane)) for lane in lanes])
    room = space.three("payloads", max(payload_sizes(largest_side**2)))
    lengths = [backend.cobs_encode(lane, out) for lane, out in zip(lanes, room, strict=True)]
    side = revision.side(key, lengths)
    payloads = cut_to(room, payload_sizes(side**2))

    # A terminator and random fill follow the lane; the last payload ends in tag and flag (10.1).
    bodies, trailer = cut_trailer(key, payloads)
    for body, length in zip(bodies, lengths, strict=True):
        body[length] = 0
        random.fill(body[length + 1 :])
    if key.mac:
        flag = FINAL if final else NOT_FINAL
        trailer[:] = key.mac.tag([*bodies, revision.tag_suffix(place, flag)]) + bytes([flag])

    # Hide the payloads in a random container, of which only the noise bits survive (9).
    container = space.buffer("container", PIXEL_SIZE * side**2)
    random.fill(container)
    backend.embed(payloads, revision.regions(key, nonces, side**2, backend), container)
    return Record(revision.write_nonces(nonces) + be(side, 2) + be(side, 2), container)


def read_record(key: CoreKey, read: Read) -> Record | None:
    """Take one record off the input, or return None at its end (Triple 10.3, step 1).

    Stricter than the specification: the container must be square.
    """
    header = bytes(read(key.revision.header_size(key)))
    if not header:
        return None
    if len(header) < key.revision.header_size(key):
        raise DecryptionError("malformed", "the input ends inside a header")

    width, height = int.from_bytes(header[-4:-2], "big"), int.from_bytes(header[-2:], "big")
    if width != height or not 0 < width * height <= MAX_PIXELS:
        raise DecryptionError("malformed", "not a valid header for this key")

    container = memoryview(read(PIXEL_SIZE * width * height))
    if len(container) < PIXEL_SIZE * width * height:
        raise DecryptionError("malformed", "the input ends inside a record")
    return Record(header, container)


def open_record(
    key: CoreKey, record: Record, place: Place | None, *, backend: Backend, space: Workspace
) -> tuple[memoryview, bool]:
    """Return the plaintext, and whether the record is final (Triple 10.3, steps 2 to 6).

    The plaintext is valid until `space` is used again. Stricter than the specification: a flag,
    a payload, lanes or a frame that no sender writes is refused, exactly as a wrong tag is.
    """
    revision = key.revision
    nonces = revision.read_nonces(key, record.header)

    # Step 2. Every region needs a pixel, and the last needs room for the trailer.
    sizes = payload_sizes(record.pixels)
    if record.pixels < 3 or (key.mac and sizes[2] <= TRAILER_SIZE):
        raise DecryptionError("malformed", "the container is too small")

    # Step 3. Decode the pixels.
    payloads = cut_to(space.three("payloads", max(sizes)), sizes)
    regions = revision.regions(key, nonces, record.pixels, backend)
    backend.extract(record.container, regions, payloads)

    # Step 4. Verify the tag before anything reads the payloads.
    bodies, trailer = cut_trailer(key, payloads)
    flag = NOT_FINAL
    if key.mac:
        tag, flag = trailer[:TAG_SIZE], trailer[TAG_SIZE]
        expected = key.mac.tag([*bodies, revision.tag_suffix(place, flag)])
        flags = (NOT_FINAL,) if place is None else (NOT_FINAL, FINAL)
        if not hmac.compare_digest(tag, expected) or flag not in flags:
            raise DecryptionError("failed")

    # Steps 5 and 6.
    return recover_plaintext(key, nonces, bodies, backend, space), flag == FINAL


def recover_plaintext(
    key: CoreKey, nonces: Nonces, bodies: Sequence[memoryview], backend: Backend, space: Workspace
) -> memoryview:
    """Unstuff the lanes, invert the interlock and unframe (Triple 10.3, steps 5 and 6)."""
    room = space.three("lanes", max(len(body) for body in bodies))
    lengths = {backend.cobs_decode(body, out) for body, out in zip(bodies, room, strict=True)}
    length = lengths.pop()
    if lengths or length is None or length % SLOT_SIZE:
        raise DecryptionError("failed")

    framed = space.buffer("frame", 3 * length)
    backend.merge(cut_to(room, [length] * 3), key.revision.ranks(key, nonces, backend), framed)

    plaintext = frame.read(framed)
    if plaintext is None:
        raise DecryptionError("failed")
    return plaintext
