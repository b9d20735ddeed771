"""Which part of the format each bit of a wire belongs to, worked out with the key."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from .._harness import running
from ..reference import pixels
from ..reference.layout import Record
from ..reference.macs import TAG_SIZE
from ..reference.notation import WORD, chunks, integer, le
from ..reference.paths import positions
from .subject import Subject, Wire

PARTS = (
    "stream prefix",
    "record prefix",
    "main nonce",
    "interlock nonce",
    "only nonce",  # serves as both
    "width and height",
    "lanes",  # with their COBS codes and terminators
    "fill",
    "tag",
    "flag",
    "noise",
)


class Placed(NamedTuple):
    """A record, and its bytes of the wire."""

    record: Record
    span: slice


def records(wire: Wire) -> list[Placed]:
    """Return the records of a wire that has no wrapper."""
    prefix, found = running.cut_up(wire.key, wire.data, is_stream=not wire.is_message)
    edges = accumulate((len(r.header) + len(r.container) for r in found), initial=len(prefix))
    return [Placed(r, slice(*span)) for r, span in zip(found, pairwise(edges), strict=True)]


def regions(subject: Subject, wire: Wire, record: Record) -> list[pixels.Region]:
    """Return the regions of a record, as the wire's key finds them."""
    nonce = record.nonces[: wire.key.nonce_size]
    return subject.revision.regions(wire.key, nonce, record.pixels, subject.backend)


def choices(subject: Subject, region: pixels.Region) -> Iterator[tuple[int, int, int]]:
    """Yield each pixel's position, pos and rotation, in the order of the payload.

    It has the backend compute the hashes, which take the reference a minute for some keys.
    """
    noise, data = (
        chunks(subject.backend.chain(hashes, region.pixels), hashes.seed.adapter.width)
        for hashes in (region.noise, region.data)
    )
    for position, noise_hash, data_hash in zip(positions(region.path), noise, data, strict=True):
        pos = pixels.noise_position(noise_hash, region.folds_noise)
        yield position, pos, integer(data_hash[:WORD]) % 7


def header_parts(wire: Wire, record: Record) -> list[str]:
    """Name each byte of a header."""
    size, in_lanes = wire.key.nonce_size, wire.key.revision.nonce_parts(wire.key)[1:]
    only = len(record.nonces) + sum(in_lanes) == size
    return (
        ["record prefix"] * len(record.prefix)
        + ["only nonce" if only else "main nonce"] * size
        + ["interlock nonce"] * (len(record.nonces) - size)
        + ["width and height"] * 4
    )


def payload_parts(payload: bytes, head: int, trailer: int) -> list[str]:
    """Name each byte of a payload. COBS moves a lane's `head` bytes of nonce along by one."""
    names = ["lanes"] * (payload.index(0) + 1)
    names[1 : 1 + head] = ["interlock nonce"] * head
    names += ["fill"] * (len(payload) - trailer - len(names))
    return names + (["tag"] * TAG_SIZE + ["flag"])[:trailer]


@cache
def payload_bits(pos: int, rotation: int) -> list[int | None]:
    """For each bit of a pixel, return the payload bit that it carries, or None for noise."""
    zero = integer(pixels.decode_pixel(bytes(pixels.PIXEL_SIZE), pos, rotation))
    changes = (
        zero ^ integer(pixels.decode_pixel(le(1 << bit, pixels.PIXEL_SIZE), pos, rotation))
        for bit in range(8 * pixels.PIXEL_SIZE)
    )
    return [change.bit_length() - 1 if change else None for change in changes]


def layout(subject: Subject, wire: Wire, index: int = 0) -> dict[str, list[int]]:
    """Return the bits of each part that exists, in the stream prefix and one record."""
    key, (record, span) = wire.key, records(wire)[index]
    bits: dict[str, list[int]] = defaultdict(list)
    bits["stream prefix"] += range(8 * records(wire)[0].span.start)
    for at, name in enumerate(header_parts(wire, record), span.start):
        bits[name] += range(8 * at, 8 * at + 8)

    three = regions(subject, wire, record)
    payloads = running.extract(subject.backend, bytes(record.container), three)
    heads, trailers = key.revision.nonce_parts(key)[1:], (0, 0, key.trailer_size)
    for region, payload, head, trailer in zip(three, payloads, heads, trailers, strict=True):
        names = payload_parts(payload, head, trailer)
        for p, (position, pos, rotation) in enumerate(choices(subject, region)):
            own = names[pixels.PIXEL_PAYLOAD * p : pixels.PIXEL_PAYLOAD * (p + 1)]
            first = 8 * (span.start + len(record.header) + pixels.PIXEL_SIZE * position)
            for bit, carried in enumerate(payload_bits(pos, rotation), first):
                bits["noise" if carried is None else own[carried // 8]].append(bit)
    return {name: sorted(bits[name]) for name in PARTS if bits[name]}


def interlock_nonce_bits(subject: Subject, wire: Wire, index: int = 0) -> list[int]:
    """Return the bits of the nonce that the interlock uses, wherever the revision puts it."""
    parts = layout(subject, wire, index)
    return parts.get("interlock nonce") or parts["only nonce"]
