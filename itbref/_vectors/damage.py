"""Wires that a receiver must refuse, and a few strange ones that it must open, under any key.

The vector files hold them under one key, and the check through whole files makes them under others.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from .._harness.forging import Exposed, forge, unchecked
from ..reference.key import CoreKey
from ..reference.layout import FINAL, NOT_FINAL
from ..reference.macs import TAG_SIZE
from ..reference.notation import le
from ..reference.randomness import RandomSource
from ..reference.stages import Backend
from .wire_cases import flip, resized

ANY = "any"  # in place of an error that the specification and itbref name differently


class Damage(NamedTuple):
    """A changed wire. `fault` completes the words "Catches a receiver that"."""

    requirement: str
    name: str
    wire: bytes
    error: str | None  # None if it opens
    fault: str

    @property
    def note(self) -> str:
        """The fault that the wire catches."""
        if self.requirement == "strict":
            return f"The specification's receiver {self.fault}. itbref's refuses the wire."
        return f"Catches a receiver that {self.fault}."


class Forger(NamedTuple):
    """Seals with one key, in one form."""

    key: CoreKey
    is_stream: bool
    random: RandomSource
    backend: Backend

    def seal(self, *chunks: bytes) -> tuple[bytes, list[Exposed]]:
        """Return the stream's own prefix, and its records."""
        return forge(self.key, chunks, self.is_stream, self.random, self.backend)

    def without_mac(self) -> "Forger":
        """Return the forger of the same seeds with no MAC."""
        return self._replace(key=replace(self.key, mac=None))


def last_flag(record: Exposed) -> int:
    """Return the flag that a sender gives the last record."""
    return FINAL if record.place else NOT_FINAL


def wrong_tags(forger: Forger, plaintext: bytes) -> Iterator[Damage]:
    """One record, with each byte of its tag wrong in turn, and with changes that cancel."""
    prefix, (record,) = forger.seal(plaintext)
    tag = len(record.bodies[2])

    def damage(name: str, changed: Exposed, fault: str) -> Damage:
        return Damage("tag-bytes", f"tag-{name}", prefix + bytes(changed), "mac", fault)

    for i in range(TAG_SIZE):
        changed = record.flipped(2, tag + i, 1 << i % 8)
        yield damage(f"byte-{i}", changed, f"does not compare byte {i} of the tag")
    twice = record.flipped(2, tag + 7, 0x80).flipped(2, tag + 23, 0x80)
    yield damage("two-bytes", twice, "joins the differences by XOR or by a sum, and not by OR")
    yield damage("zero", record.changed(2, tag, bytes(TAG_SIZE)), "takes a tag of zeros for none")

    refilled = (record.changed(2, tag - 4, le(i, 4)).tagged(last_flag(record)) for i in count())
    record = next(each for each in refilled if each.trailer[0] == 0)
    yield damage("after-zero", record.flipped(2, tag + 1, 1), "compares up to the first zero byte")


def changed_fields(forger: Forger, plaintext: bytes) -> Iterator[Damage]:
    """One record, with a change to each field that the tag covers, and to those that it leaves."""
    revision = forger.key.revision
    prefix, (record,) = forger.seal(plaintext)
    wire = prefix + bytes(record)

    def damage(name: str, changed: bytes) -> Damage:
        fault = f"accepts a change to the {name.replace('-', ' ')}"
        return Damage("authenticated", f"changed-{name}", changed, "mac", fault)

    ids = len(prefix) + revision.record_prefix_size
    if ids:
        yield damage("end-of-prefix", flip(wire, ids - 1, 0x80))
    yield damage("end-of-main-nonce", flip(wire, ids + forger.key.nonce_size - 1, 0x80))
    for i, body in enumerate(record.bodies):  # In `frozen`, a lane begins with the other nonce.
        yield damage(f"start-of-lane-{i}", prefix + bytes(record.flipped(i, 1, 0x01)))
        yield damage(f"end-of-fill-{i}", prefix + bytes(record.flipped(i, len(body) - 1, 0x01)))
    if record.place:
        yield damage("flag", prefix + bytes(record.flipped(2, -1, 0x01)))

    inverted = bytes(0xFF ^ byte for byte in record.record.container)
    noisy = prefix + record.record.header + record.container(inverted)
    yield Damage("noise-ignored", "noise-inverted", noisy, None, "reads a noise bit")
    for i, body in enumerate(record.bodies):
        record = record.changed(i, end := record.terminator(i), bytes(len(body) - end))
    zeros = prefix + bytes(record.tagged(last_flag(record)))
    yield Damage("noise-ignored", "fill-of-zeros", zeros, None, "looks for the last zero")


def forged_payloads(forger: Forger, plaintext: bytes) -> Iterator[Damage]:
    """One record with a right tag, over what no sender writes."""
    prefix, (record,) = forger.seal(plaintext)
    flag = last_flag(record)
    for i, body in enumerate(record.bodies):  # The code byte 01 stands for a zero of the lane.
        endless = record.changed(i, end := record.terminator(i), b"\x01" * (len(body) - end))
        wire, fault = prefix + bytes(endless.tagged(flag)), f"takes all of payload {i} for its lane"
        yield Damage("payload", f"no-terminator-{i}", wire, ANY, fault)
    if record.place:
        for other in (NOT_FINAL, 0x01, 0xFE):
            wire = prefix + bytes(record.tagged(other))
            error = "truncated" if other == NOT_FINAL or record.place.alone else ANY
            yield Damage("stream-cut", f"flag-{other:02x}", wire, error, "takes this flag as final")
    if not forger.key.revision.cuts_uneven_lanes:
        return
    longer = record.changed(0, record.terminator(0), b"\x01\x00").tagged(flag)
    yield Damage(
        "strict", "long-lane", prefix + bytes(longer), None, "cuts the lanes to one length"
    )


def bad_headers(forger: Forger, plaintext: bytes) -> Iterator[Damage]:
    """One record that is cut, extended or resized. With no MAC, nothing else would refuse it."""
    revision = forger.key.revision
    prefix, (record,) = forger.seal(plaintext)
    wire, side = prefix + bytes(record), record.record.side
    header = len(prefix + record.record.header)

    def damage(name: str, changed: bytes, fault: str, error: str = "malformed") -> Damage:
        return Damage("header", name, changed, error, fault)

    yield damage("last-byte-cut", wire[:-1], "fills up a short container")
    yield damage("header-cut", wire[: header - 1], "takes a short header for the end of the input")
    yield damage("side-0", resized(wire, header, 0, 0), "accepts a record of no pixels")
    yield damage("side-1", resized(wire, header, 1, 1), "accepts regions of no pixels")
    for bits in (8, 15):
        wider = resized(wire, header, 2**bits + side, 2**bits + side)
        yield damage(f"side-past-{bits}-bits", wider, "reads the side too narrowly")
    taller = resized(wire, header, side, 256 + side)
    yield damage("taller", taller, "does not compare all of V with W, and uses only W")
    if forger.key.mac:
        yield damage("side-3", resized(wire, header, 3, 3), "looks for a tag that has no room")
    else:
        yield damage("no-bytes", b"", "opens an empty input to an empty plaintext", "empty")

    oblong = resized(wire, header, side * side, 1)
    if revision.checks_shape:
        yield damage("not-square", oblong, "uses only the product of W and V")
    else:
        yield Damage("strict", "not-square", oblong, None, "uses only the product of W and V")
    if forger.is_stream or revision.checks_shape:
        fault = "stops reading after the last record"
        yield Damage("stream-extended", "one-more-byte", wire + b"\0", "malformed", fault)
    else:
        yield Damage(
            "strict", "one-more-byte", wire + b"\0", None, "ignores what follows a message"
        )


def without_paths(forger: Forger, plaintext: bytes) -> Iterator[Damage]:
    """Records in container mode 3 whose regions are too small for it. The key has no MAC."""
    _, (record,) = forger.seal(plaintext)
    for side in (10, 11, 12):
        wire = resized(bytes(record), len(record.record.header), side, side)
        yield Damage("header", f"mode-3-side-{side}", wire, "malformed", "allows this side")


def small_containers(forger: Forger, plaintext: bytes) -> Iterator[Damage]:
    """Records below the floor, whose regions lie on both sides of 32 pixels."""
    _, (record,) = forger.seal(plaintext)
    for side in (9, 10):
        fill = forger.key.barrier_fill + side - record.record.side
        _, (small,) = forger._replace(key=unchecked(forger.key, barrier_fill=fill)).seal(plaintext)
        fault = "compares a side with the floor, or misplaces n < 32"
        yield Damage("layer-1-edges", f"below-floor-{side}", bytes(small), None, fault)


def rearranged(forger: Forger, chunks: Sequence[bytes]) -> Iterator[Damage]:
    """A stream of three records of one size, which are cut, moved and mixed with another's."""
    prefix, records = forger.seal(*chunks)
    a, b, c = map(bytes, records)
    other_prefix, others = forger.seal(*chunks)
    x, y, z = map(bytes, others)
    tag = len(records[1].bodies[2])

    def damage(requirement: str, name: str, parts: list[bytes], error: str, fault: str) -> Damage:
        return Damage(requirement, name, prefix + b"".join(parts), error, fault)

    finished = "takes the end of the input for the end of the stream"
    yield damage("stream-cut", "two-of-three", [a, b], "truncated", finished)
    yield damage("stream-cut", "one-of-three", [a], "truncated", finished)
    yield damage("stream-cut", "later-header-cut", [a, b[:10]], "malformed", finished)
    yield damage("stream-cut", "later-container-cut", [a, b, c[:-8]], "malformed", finished)
    made_final = bytes(records[1].flipped(2, -1, FINAL))
    yield damage("stream-cut", "flag-made-final", [a, made_final], "mac", "trusts the flag")
    if prefix:
        yield damage("stream-cut", "none-of-three", [], "truncated", finished)

    reads_on = "stops at the final record, or opens what follows it"
    yield damage("stream-extended", "final-twice", [a, b, c, c], "after_final", reads_on)
    early = [a, bytes(records[1].tagged(FINAL)), c]
    yield damage("stream-extended", "final-too-early", early, "after_final", reads_on)

    unplaced = "does not bind a record to its offset"
    yield damage("stream-reordered", "first-two-swapped", [b, a, c], "mac", unplaced)
    yield damage("stream-reordered", "last-two-swapped", [a, c, b], "mac", unplaced)
    yield damage("stream-reordered", "second-left-out", [a, c], "mac", unplaced)
    yield damage("stream-repeated", "first-twice", [a, a, b, c], "mac", "skips a repeated record")
    yield damage("stream-repeated", "second-twice", [a, b, b, c], "mac", "skips a repeated record")

    unbound = "does not bind a record to its stream"
    yield damage("stream-spliced", "foreign-second", [a, y, c], "mac", unbound)
    yield damage("stream-spliced", "foreign-last", [a, b, z], "mac", unbound)
    joined = [a, b, c, other_prefix, x, y, z]
    yield damage("stream-spliced", "two-streams", joined, ANY, "starts afresh after a final record")

    for number, at in ((0, 0), (1, TAG_SIZE - 1), (2, TAG_SIZE // 2)):
        parts, fault = [a, b, c], f"does not check the whole tag of record {number} of three"
        parts[number] = bytes(records[number].flipped(2, tag + at, 0x01))
        yield damage("tag-bytes", f"tag-of-record-{number}", parts, "mac", fault)
    if forger.key.revision.record_prefix_size:
        fault = "accepts a change to a later record's prefix"
        yield damage("authenticated", "later-prefix", [a, flip(b, 31, 1), c], "mac", fault)

    hollow = bytes(records[1].changed(0, 0, b"\0").tagged(NOT_FINAL))
    yield damage("payload", "empty-lane", [a, hollow, c], ANY, "accepts an empty lane at any place")
    odd = [a, bytes(records[1].tagged(0x01)), c]
    yield Damage(
        "strict", "flag-01", prefix + b"".join(odd), None, "takes the flag 01 as not final"
    )

    prefix, records = forger.seal(*chunks, b"")
    closed = prefix + b"".join(map(bytes, records))
    yield Damage("closing-record", "closed", closed, None, "refuses a record with no plaintext")


def damages(forger: Forger, chunks: Sequence[bytes]) -> Iterator[tuple[Forger, bytes, Damage]]:
    """Yield every damage of three chunks, after its forger and its plaintext. The key has a MAC."""
    makers = [(forger, make) for make in (wrong_tags, changed_fields, forged_payloads, bad_headers)]
    makers += [(bare := forger.without_mac(), bad_headers)]
    if forger.key.revision.container_modes:
        chorded = bare._replace(key=replace(bare.key, container_mode=3))
        makers += [(chorded, without_paths), (forger, small_containers)]
    for each, make in makers:
        for damage in make(each, chunks[0]):
            suffix = "" if each.key.mac else "-no-mac"
            yield each, chunks[0], damage._replace(name=damage.name + suffix)
    if forger.is_stream:
        yield from ((forger, b"".join(chunks), damage) for damage in rearranged(forger, chunks))
