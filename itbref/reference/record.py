"""Sealing and opening one record, the specification's "chunk" (Triple 10).

This is the only pipeline: every revision and every backend runs under these two functions.
Each check that is "stricter than the specification", here and in stream.py, asks `key.strict`.
"""

import hmac
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import DecryptionError, TooLargeError
from . import cobs, frame, lenient
from .key import MAX_PLAINTEXT, CoreKey
from .macs import TAG_SIZE
from .notation import Buffer, be, le
from .pixels import PIXEL_PAYLOAD, PIXEL_SIZE, region_spans
from .randomness import RandomSource
from .reading import Read, reader
from .stages import Backend
from .workspace import Workspace

MAX_PIXELS = 10_000_000

FINAL, NOT_FINAL = 0xFF, 0x00


class Place(NamedTuple):
    """Where a record stands in a stream."""

    stream_id: bytes  # empty if it is this record's own prefix
    offset: int  # the pixels of all earlier records
    alone: bool = False  # whether the stream is a message, and so has no other record


class Record(NamedTuple):
    """A record as it stands on the wire (Triple 4, Frozen 9.1)."""

    prefix: bytes
    nonces: bytes  # as much of them as is sent in clear
    side: int  # W, which is also V in any record that a sender writes
    container: memoryview

    @property
    def header(self) -> bytes:
        """All that precedes the container."""
        return self.prefix + self.nonces + be(self.side, 2) + be(self.pixels // self.side, 2)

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
    end = len(y2) - key.trailer_size
    return [y0, y1, y2[:end]], y2[end:]


def tag_suffix(place: Place | None, prefix: bytes, flag: int) -> bytes:
    """Return what the MAC reads after the payloads (Triple 10.1, Frozen 9.2).

    No nonce of the header is here: see Triple 13, note 1.
    """
    if place is None:
        return b""
    return place.stream_id + prefix + le(place.offset, 8) + bytes([flag])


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
        raise TooLargeError(f"one message or record holds at most {MAX_PLAINTEXT} bytes (64 MiB)")
    revision, interlock = key.revision, key.interlock
    prefix = random.read(revision.record_prefix_size)
    nonces = revision.draw_nonces(key, random)
    main_nonce, interlock_nonce = nonces[: key.nonce_size], nonces[-key.nonce_size :]
    in_clear, *heads = map(reader(nonces), revision.nonce_parts(key))

    # Frame the plaintext (5) and deal its bits into three lanes, each after its head (6).
    blocks = frame.blocks(len(plaintext), interlock)
    framed = space.buffer("frame", interlock.block_size * blocks)
    frame.write(plaintext, framed)
    lane_lengths = [len(head) + interlock.slot_size * blocks for head in heads]
    lanes = cut_to(space.three("lanes", max(lane_lengths)), lane_lengths)
    for lane, head in zip(lanes, heads, strict=True):
        lane[: len(head)] = head
    slots = [lane[len(head) :] for lane, head in zip(lanes, heads, strict=True)]
    backend.split(framed, revision.deal(key, interlock_nonce, blocks, backend), slots)

    # Each payload begins with its lane, stuffed (7), and those lengths size the container (8).
    # Until they are known, leave room for the largest payload that they could lead to.
    longest = [cobs.longest_encoding(length) for length in lane_lengths]
    room = space.three("payloads", max(payload_sizes(revision.side(key, longest, longest) ** 2)))
    lengths = [backend.cobs_encode(lane, out) for lane, out in zip(lanes, room, strict=True)]
    side = revision.side(key, lengths, longest)
    payloads = cut_to(room, payload_sizes(side**2))

    # A terminator and random fill follow the lane; the last payload ends in tag and flag (10.1).
    bodies, trailer = cut_trailer(key, payloads)
    for body, length in zip(bodies, lengths, strict=True):
        body[length] = 0
        random.fill(body[length + 1 :])
    if key.mac:
        flag = FINAL if final else NOT_FINAL
        tag = key.mac.tag([*bodies, tag_suffix(place, prefix, flag)])
        trailer[:] = tag + bytes([flag]) * revision.flag_size

    # Hide the payloads in a random container, of which only the noise bits survive (9).
    container = space.buffer("container", PIXEL_SIZE * side**2)
    random.fill(container)
    backend.embed(payloads, revision.regions(key, main_nonce, side**2, backend), container)
    return Record(prefix, bytes(in_clear), side, container)


def read_record(key: CoreKey, read: Read) -> Record | None:
    """Take one record off the input, or return None at its end (Triple 10.3, step 1).

    Stricter than the specification: the container must be square in every revision.
    """
    prefix_size = key.revision.record_prefix_size
    header_size = prefix_size + key.revision.nonce_parts(key)[0] + 4
    header = bytes(read(header_size))
    if not header:
        return None
    if len(header) < header_size:
        raise DecryptionError("malformed", "the input ends inside a header")

    width, height = int.from_bytes(header[-4:-2], "big"), int.from_bytes(header[-2:], "big")
    misshapen = width != height and (key.strict or key.revision.checks_shape)
    if misshapen or not 0 < width * height <= MAX_PIXELS:
        raise DecryptionError("malformed", "not a valid header for this key")

    container = memoryview(read(PIXEL_SIZE * width * height))
    if len(container) < PIXEL_SIZE * width * height:
        raise DecryptionError("malformed", "the input ends inside a record")
    return Record(header[:prefix_size], header[prefix_size:-4], width, container)


def open_record(
    key: CoreKey, record: Record, place: Place | None, *, backend: Backend, space: Workspace
) -> tuple[memoryview, bool]:
    """Return the plaintext, and whether the record is final (Triple 10.3, steps 2 to 6).

    The plaintext is valid until `space` is used again. Stricter than the specification: a flag,
    a payload, lanes or a frame that no sender writes is refused, exactly as a wrong tag is.
    """
    revision = key.revision

    # Step 2. Every region needs a path, and the last needs room for the trailer.
    sizes = payload_sizes(record.pixels)
    if not revision.has_paths(key, record.pixels) or sizes[2] <= key.trailer_size:
        raise DecryptionError("malformed", "the container is too small")

    # Step 3. Decode the pixels.
    payloads = cut_to(space.three("payloads", max(sizes)), sizes)
    regions = revision.regions(key, record.nonces[: key.nonce_size], record.pixels, backend)
    backend.extract(record.container, regions, payloads)

    # Step 4. Verify the tag before anything reads the payloads.
    bodies, trailer = cut_trailer(key, payloads)
    flag = trailer[TAG_SIZE] if len(trailer) > TAG_SIZE else NOT_FINAL
    if key.mac:
        expected = key.mac.tag([*bodies, tag_suffix(place, record.prefix, flag)])
        if not hmac.compare_digest(trailer[:TAG_SIZE], expected):
            raise DecryptionError("failed")
        if place and place.alone and flag != FINAL:
            raise DecryptionError("truncated", "the message is not a final record")
        if key.strict and flag not in ((NOT_FINAL, FINAL) if place else (NOT_FINAL,)):
            raise DecryptionError("failed")

    # Steps 5 and 6.
    final = place is not None and flag == FINAL
    lanes = recover_lanes(key, bodies, final, backend, space)
    return recover_plaintext(key, record, lanes, backend, space), final


def recover_lanes(
    key: CoreKey, bodies: Sequence[memoryview], final: bool, backend: Backend, space: Workspace
) -> list[memoryview]:
    """Unstuff the lane at the beginning of each payload (Triple 10.3, steps 5 and 6)."""
    lanes = []
    for body, room in zip(bodies, space.three("lanes", max(map(len, bodies))), strict=True):
        length = backend.cobs_decode(body, room)
        if length is None and key.strict:
            raise DecryptionError("failed")
        lanes.append(lenient.unstuff(key, body, final) if length is None else room[:length])
    return lanes if key.strict else lenient.level(key, lanes)


def recover_plaintext(
    key: CoreKey, record: Record, lanes: Sequence[memoryview], backend: Backend, space: Workspace
) -> memoryview:
    """Invert the interlock and unframe (Triple 10.3, step 6)."""
    _, *head_sizes = key.revision.nonce_parts(key)
    nonces, slots = record.nonces, []
    for lane, head_size in zip(lanes, head_sizes, strict=True):
        if len(lane) <= head_size:
            raise DecryptionError("failed")
        nonces += lane[:head_size]
        slots.append(lane[head_size:])

    blocks = len(slots[0]) // key.interlock.slot_size
    if any(len(lane) != key.interlock.slot_size * blocks for lane in slots):
        raise DecryptionError("failed")
    framed = space.buffer("frame", key.interlock.block_size * blocks)
    deal = key.revision.deal(key, nonces[-key.nonce_size :], blocks, backend)
    backend.merge(slots, deal, framed)

    plaintext = frame.read(framed, key.interlock) if key.strict else lenient.unframe(framed)
    if plaintext is None:
        raise DecryptionError("failed")
    return plaintext
