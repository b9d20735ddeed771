"""Looking inside a sender's wire with its key.

All but its random parts must be as the reference would write them. Those parts go to a pool.
"""

from collections.abc import Iterator
from itertools import zip_longest

from .._harness.forging import Exposed
from .._harness.running import cut_up, joined, open_wire
from .._harness.values import Mismatch, expect
from ..errors import DecryptionError
from ..reference import cobs
from ..reference.layout import FINAL, NOT_FINAL, Place
from ..reference.notation import Buffer
from ..reference.outer.parallax import HEADER_SIZE, NONCE_SIZE
from ..reference.randomness import ScriptedRandom
from ..reference.reading import pieces, reader
from ..reference.record import make_frame, make_lanes, make_payloads
from ..reference.session import Session
from ..reference.stages import Backend
from ..reference.stream import message_place
from ..reference.workspace import Stages
from .randomness import LONGEST, Pool, unlikely

Parts = list[tuple[str, bytes]]

MOST_SAMPLED = 400  # records of one wire
MOST_NOISE = 2**18  # pixels of a record whose noise is sampled

BIT_OF = bytes.maketrans(bytes(range(256)), b"0" + 255 * b"1")


def examine(
    session: Session,
    chunk_size: int | None,
    plaintext: bytes,
    wire: bytes,
    backend: Backend,
    pool: Pool,
) -> None:
    """Raise Mismatch unless a sender may write this. With no chunk size, it is a bare message."""
    parts = Parts()
    try:
        if wrapper := session.wrapper:
            parts.append(("wrapper's nonce", wire[: wrapper.cipher.nonce_size]))
            wire = bytes(wrapper.unwrap(reader(wire), backend)(len(wire)))
        if session.parallax and chunk_size:
            frames = open_wire(backend, session.core, wire, is_stream=True)
            starts = range(HEADER_SIZE - NONCE_SIZE, len(frames), HEADER_SIZE + chunk_size)
            nonces = [frames[at : at + NONCE_SIZE] for at in starts]
            parts += [("parallax nonce", nonce) for nonce in nonces[:MOST_SAMPLED]]
            random = ScriptedRandom(b"".join(nonces))
            ours = session.parallax.encode(reader(plaintext), chunk_size, random, backend)
            expect("the parallax frames", frames, plaintext := joined(ours))
        parts += records(session, chunk_size, plaintext, wire, backend)
    except DecryptionError as refusal:
        raise Mismatch(f"the wire does not open: {refusal}") from None
    pool.add(parts)


def records(
    session: Session, chunk_size: int | None, plaintext: bytes, wire: bytes, backend: Backend
) -> Iterator[tuple[str, bytes]]:
    """Compare each record with the reference's, and yield its random parts."""
    key, is_stream = session.core, chunk_size is not None
    prefix, found = cut_up(key, wire, is_stream)
    length = len(prefix) + sum(len(record.header) + len(record.container) for record in found)
    if length != len(wire) or not found:
        raise Mismatch(f"no whole record begins at byte {length}, of {len(wire)}")
    chunks = [chunk for chunk, _ in pieces(reader(plaintext), chunk_size or len(plaintext))]
    if is_stream and key.mac and len(found) == len(chunks) + 1:
        chunks.append(b"")  # A sender may close such a stream with an empty record (Frozen 14.3).
    expect("the number of records", len(found), len(chunks))

    if prefix:
        yield "prefix", prefix
    place = Place(prefix, 0) if is_stream else message_place(key)
    for number, (record, chunk) in enumerate(zip(found, chunks, strict=True)):
        theirs = Exposed(key, record, place, backend)
        flag = FINAL if place and number == len(found) - 1 else NOT_FINAL
        try:
            nonces = compare(theirs, chunk, flag, backend)
        except Mismatch as mismatch:
            raise Mismatch(f"in record {number}, {mismatch}") from None
        if number < MOST_SAMPLED:
            yield from random_parts(theirs, nonces)
        place = place and place.after(record)


def compare(theirs: Exposed, chunk: Buffer, flag: int, backend: Backend) -> bytes:
    """Make the payloads again under the sender's own nonces, and return those nonces."""
    key, stages, nonces = theirs.key, Stages(backend), theirs.record.nonces
    for body, size in zip(theirs.bodies, key.revision.nonce_parts(key)[1:], strict=True):
        nonces += cobs.decode(bytes(body[: size + 2]).partition(b"\0")[0])[:size].ljust(size, b"\0")
    lanes, _ = make_lanes(key, make_frame(key, chunk, stages), nonces, stages)
    ours = make_payloads(key, lanes, ScriptedRandom(b""), stages)

    sizes = [[*map(len, each)] for each in (theirs.payloads, ours)]
    if sizes[0] != sizes[1]:
        sides = [round((sum(each) / 7) ** 0.5) for each in sizes]
        raise Mismatch(f"of {len(chunk)} bytes, the side is {sides[0]}, but should be {sides[1]}")
    for i, (body, payload) in enumerate(zip_longest(theirs.bodies, map(bytes, ours))):
        end = payload.index(0) + 1
        expect(f"payload {i}", bytes(body[:end]), payload[:end])
    expect("the tag and flag", bytes(theirs.trailer), bytes(theirs.tagged(flag).trailer))
    return nonces


def random_parts(record: Exposed, nonces: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield each part that the sender has drawn, after its kind."""
    size, container = record.key.nonce_size, bytes(record.record.container)
    if record.record.prefix:
        yield "prefix", record.record.prefix
    yield "main nonce", nonces[:size]
    if nonces[size:]:
        yield "interlock nonce", nonces[size:]
    for i, body in enumerate(record.bodies):
        yield f"fill of payload {i}", bytes(body[record.terminator(i) + 1 :][:LONGEST])
    if record.record.pixels > MOST_NOISE:
        return

    # Without its noise bits, the container differs from itself in those that are set.
    silent = record.container(bytes(len(container)))
    bits = (int.from_bytes(container) ^ int.from_bytes(silent)).to_bytes(len(container))
    noise = int(bits.translate(BIT_OF), 2)
    yield "noise", noise.to_bytes(record.record.pixels)

    # Noise that is made from the payload's own bits looks random by itself.
    parities = bytes(b"01"[value.bit_count() % 2] for value in range(256))
    tables = [bytes(b"01"[value >> bit & 1] for value in range(256)) for bit in range(8)]
    for table in (parities, *tables):
        agreeing = (noise ^ int(silent.translate(table), 2)).bit_count()
        if unlikely(agreeing, len(container), 1 / 2):
            raise Mismatch("the noise bits are not independent of the other bits of their bytes")
