"""Sealing and opening one record (Frozen 13).

This is the only pipeline: every revision and every backend runs under `seal_record` and
`open_record`. Their steps follow them here, each beside its inverse.
"""

import hmac
from collections.abc import Sequence
from math import isqrt

from ..errors import DecryptionError, TooLargeError
from . import cobs, frame
from .key import CoreKey
from .layout import FINAL, NOT_FINAL, Place, Record, cut_trailer, payload_sizes
from .macs import TAG_SIZE
from .notation import Buffer, le
from .pixels import PIXEL_PAYLOAD, PIXEL_SIZE
from .plans import plan_deal, plan_regions
from .randomness import RandomSource
from .reading import reader
from .settings import MAX_PLAINTEXT
from .workspace import Stages


def seal_record(
    key: CoreKey,
    plaintext: Buffer,
    place: Place | None,
    final: bool,
    random: RandomSource,
    stages: Stages,
) -> Record:
    """Return the record that holds `plaintext` (Frozen 13.2)."""
    prefix = random.read(key.revision.record_prefix_size)
    nonces = key.revision.draw_nonces(key, random)

    framed = make_frame(key, plaintext, stages)
    lanes, in_clear = make_lanes(key, framed, nonces, stages)
    payloads = make_payloads(key, lanes, random, stages)
    write_tag(key, payloads, prefix, place, FINAL if final else NOT_FINAL)
    container = make_container(key, payloads, nonces, random, stages)
    return Record(prefix, in_clear, isqrt(len(container) // PIXEL_SIZE), container)


def open_record(
    key: CoreKey, record: Record, place: Place | None, stages: Stages
) -> tuple[memoryview, bool]:
    """Return a record's plaintext, and whether the record is final (Frozen 13.3).

    Stricter than the specification: a flag, a payload, lanes or a frame that no sender writes is
    refused, exactly as a wrong tag is.
    """
    payloads = read_container(key, record, stages)
    flag = verify_tag(key, payloads, record.prefix, place)
    final = read_flag(flag, place)
    lanes = read_payloads(key, payloads, stages)
    framed = read_lanes(key, lanes, record.nonces, stages)
    return read_frame(key, framed), final


def make_frame(key: CoreKey, plaintext: Buffer, stages: Stages) -> memoryview:
    """Put the plaintext's length before it, and pad it to whole blocks (Frozen 6)."""
    check_length(len(plaintext))
    return stages.frame(plaintext, key.interlock)


def check_length(length: int) -> None:
    """Refuse a plaintext that is too long for one record."""
    if length > MAX_PLAINTEXT:
        raise TooLargeError(f"one message or record holds at most {MAX_PLAINTEXT} bytes (64 MiB)")


def read_frame(key: CoreKey, framed: memoryview) -> memoryview:
    """Return the plaintext, if the frame's length and padding are right."""
    plaintext = frame.read(framed, key.interlock)
    if plaintext is None:
        raise DecryptionError("failed")
    return plaintext


def make_lanes(
    key: CoreKey, framed: memoryview, nonces: bytes, stages: Stages
) -> tuple[list[memoryview], bytes]:
    """Deal the frame's bits into three lanes, each after its head of nonce bytes (Frozen 7 and 8).

    Returns the lanes, and the bytes of the nonces that are left for the header.
    """
    in_clear, *heads = map(reader(nonces), key.revision.nonce_parts(key))
    interlock_nonce, blocks = nonces[-key.nonce_size :], len(framed) // key.interlock.block_size
    deal = plan_deal(stages.backend, key, interlock_nonce, blocks)
    return stages.split(framed, deal, heads), bytes(in_clear)


def read_lanes(
    key: CoreKey, lanes: Sequence[memoryview], in_clear: bytes, stages: Stages
) -> memoryview:
    """Return the frame, if each lane has its head and then as many whole slots as the others."""
    _, *head_sizes = key.revision.nonce_parts(key)
    nonces, slots = in_clear, []
    for lane, head_size in zip(lanes, head_sizes, strict=True):
        nonces += lane[:head_size]
        slots.append(lane[head_size:])

    blocks, rest = divmod(len(slots[0]), key.interlock.slot_size)
    if rest or not blocks or not len(slots[0]) == len(slots[1]) == len(slots[2]):
        raise DecryptionError("failed")
    deal = plan_deal(stages.backend, key, nonces[-key.nonce_size :], blocks)
    return stages.merge(slots, deal)


def make_payloads(
    key: CoreKey, lanes: Sequence[memoryview], random: RandomSource, stages: Stages
) -> list[memoryview]:
    """Encode each lane (Frozen 9), and follow it with a zero and random fill (Frozen 11).

    The payloads fill the regions of a container, whose size follows from the lanes (Frozen 10).
    """
    longest = [cobs.longest_encoding(len(lane)) for lane in lanes]
    payloads, lengths = stages.stuff(
        lanes, longest, lambda encoded: payload_sizes(key.revision.side(key, encoded, longest) ** 2)
    )
    bodies, _ = cut_trailer(key, payloads)
    for body, length in zip(bodies, lengths, strict=True):
        body[length] = 0
        random.fill(body[length + 1 :])
    return payloads


def read_payloads(key: CoreKey, payloads: Sequence[memoryview], stages: Stages) -> list[memoryview]:
    """Return the lanes, if each payload begins with an encoder's output and a zero."""
    bodies, _ = cut_trailer(key, payloads)
    lanes = []
    for lane in stages.unstuff(bodies):
        if lane is None:
            raise DecryptionError("failed")
        lanes.append(lane)
    return lanes


def write_tag(
    key: CoreKey, payloads: Sequence[memoryview], prefix: bytes, place: Place | None, flag: int
) -> None:
    """End the last payload with the tag and the flag, if the key has a MAC (Frozen 11)."""
    if key.mac:
        bodies, trailer = cut_trailer(key, payloads)
        tag = key.mac.tag([*bodies, tag_suffix(place, prefix, flag)])
        trailer[:] = tag + bytes([flag]) * key.revision.flag_size


def verify_tag(
    key: CoreKey, payloads: Sequence[memoryview], prefix: bytes, place: Place | None
) -> int:
    """Return the flag, if the tag is right. Nothing else reads the payloads before this has."""
    if not key.mac:
        return NOT_FINAL
    bodies, trailer = cut_trailer(key, payloads)
    flag = trailer[TAG_SIZE] if key.revision.flag_size else NOT_FINAL
    expected = key.mac.tag([*bodies, tag_suffix(place, prefix, flag)])
    if not hmac.compare_digest(trailer[:TAG_SIZE], expected):
        raise DecryptionError("failed")
    if place and place.alone and flag != FINAL:
        raise DecryptionError("truncated", "the message is not a final record")
    return flag


def tag_suffix(place: Place | None, prefix: bytes, flag: int) -> bytes:
    """Return what the MAC reads after the payloads (Frozen 11). No nonce of the header is here."""
    if place is None:
        return b""
    return place.stream_id + prefix + le(place.offset, 8) + bytes([flag])


def read_flag(flag: int, place: Place | None) -> bool:
    """Return whether the record is final, which one that stands in no stream cannot be."""
    if flag not in ((NOT_FINAL, FINAL) if place else (NOT_FINAL,)):
        raise DecryptionError("failed")
    return flag == FINAL


def make_container(
    key: CoreKey,
    payloads: Sequence[memoryview],
    nonces: bytes,
    random: RandomSource,
    stages: Stages,
) -> memoryview:
    """Hide the payloads in random pixels, of which only the noise bits survive (Frozen 12)."""
    main_nonce, pixels = nonces[: key.nonce_size], sum(map(len, payloads)) // PIXEL_PAYLOAD
    regions = plan_regions(stages.backend, key, main_nonce, pixels)
    return stages.embed(payloads, regions, random)


def read_container(key: CoreKey, record: Record, stages: Stages) -> list[memoryview]:
    """Return the payloads, if every region has a path and the last has room for the trailer."""
    main_nonce, pixels = record.nonces[: key.nonce_size], record.pixels
    sizes = payload_sizes(pixels)
    if not key.revision.has_paths(key, pixels) or sizes[2] <= key.trailer_size:
        raise DecryptionError("malformed", "the container is too small")
    regions = plan_regions(stages.backend, key, main_nonce, pixels)
    return stages.extract(record.container, regions, sizes)
