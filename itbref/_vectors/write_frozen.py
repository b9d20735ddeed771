"""Our vectors for whole `frozen` wires: valid, invalid, and as digests."""

from collections.abc import Iterator
from itertools import cycle, islice, product
from typing import Any

from .._harness.keys import seeded_key
from ..reference.key import CoreKey
from ..reference.macs import MACS
from ..reference.randomness import SeededRandom
from ..reference.revisions import FROZEN, Revision
from .cases import Case, unhex
from .wire_cases import altered, digest, each_primitive, flip, key_for, resized, valid

# Sizes on the wire under a small key.
HEADER, SIDE = 52, 15
RECORD = HEADER + 8 * SIDE**2


def small_key(name: str, **changes: Any) -> CoreKey:
    """Return a key of container mode 2, whose records are the shortest."""
    return key_for(FROZEN, name, **{"container_mode": 2} | changes)


def wires(revision: Revision) -> Iterator[Case]:
    """Each primitive, mode and interlock with its trace, then the other parameters, then damage."""
    yield from each_primitive(FROZEN, [*MACS, None], 90, container_mode=2)
    macs = islice(cycle([*MACS, None]), len(FROZEN.adapters), None)
    for mode, bits in product(FROZEN.container_modes, FROZEN.interlocks):
        name = f"mode{mode}-i{bits}"
        key = key_for(FROZEN, name, container_mode=mode, interlock=bits, mac=next(macs))
        yield valid(name, key, 400, traced=True)
    for bits in FROZEN.interlocks:
        name = f"desync-off-i{bits}"
        yield valid(name, small_key(name, interlock=bits, desync=False), 100, traced=True)

    names, sizes = ["aesitb128", "siphash24", "aescmac"], (512, 2048, 512, 512, 640, 512, 512, 512)
    key = seeded_key(SeededRandom(b"mixed"), FROZEN, names, sizes, nonce_bits=128, container_mode=2)
    note = "Seeds differ in primitive and size. The extended lock seed has 17 groups."
    yield valid("mixed-seeds", key, 120) | {"note": note}

    yield valid("stream-no-mac", small_key("plain"), 33, chunk_size=20)
    note = "itbref's extension: empty input is one record that holds an empty frame."
    for mac in (None, "hmac-blake3"):
        name = f"empty-{mac or 'no-mac'}"
        yield valid(name, small_key(name, mac=mac), 0) | {"note": note}
    yield from damaged_messages()
    yield from damaged_streams()


def damaged_messages() -> Iterator[Case]:
    """A message with a MAC, and what becomes of each kind of change to it or to its key."""
    base = valid("message", small_key("message", mac="hmac-sha256"), 200)
    wire = unhex(base, "wire")
    yield base
    for name, changed, note, error in (
        ("empty-wire", b"", "No bytes.", "empty"),
        ("prefix-only", wire[:32], "No header follows the prefix.", "malformed"),
        ("short-container", wire[:-1], "The container lacks a byte.", "malformed"),
        ("trailing-byte", wire + b"\0", "A byte follows the container.", "malformed"),
        ("two-records", wire + wire, "A message has one record.", "malformed"),
        ("not-square", resized(wire, HEADER, 25, 9), "25 x 9 in place of 15 x 15.", "malformed"),
        ("prefix-changed", flip(wire, 0, 0x01), "The prefix is under the MAC.", "mac"),
        ("main-nonce-changed", flip(wire, 32, 0x01), "Every pixel hash changes.", "mac"),
        ("pixel-changed", flip(wire, HEADER, 0x03), "At most one of two bits is noise.", "mac"),
    ):
        yield altered(base, name, changed, note, error)

    for name, settings, note, outcome in (
        ("read-as-mode1", {"container_mode": 1}, "Modes 1 and 2 differ only in size.", None),
        ("read-as-mode3", {"container_mode": 3}, "Layer I differs.", "mac"),
        ("read-without-desync", {"desync": False}, "Layer I is missing.", "mac"),
        ("mode3-desync-off", {"container_mode": 3, "desync": False}, "Forbidden.", "bad_config"),
        ("i168-narrow", {"interlock": 168, "primitive": "siphash24"}, "Forbidden.", "bad_config"),
    ):
        case = altered(base, name, wire, note, outcome) | settings
        if "primitive" in settings:  # It has no fixed key.
            case["seeds"] = {name: seed | {"hash_key": ""} for name, seed in base["seeds"].items()}
        yield case
    for side, error in ((9, "mac"), (10, "malformed"), (12, "malformed"), (13, "mac")):
        small, note = resized(wire, HEADER, side, side), "Mode 3 has no paths for sides 10 to 12."
        yield altered(base, f"mode3-side-{side}", small, note, error) | {"container_mode": 3}


def damaged_streams() -> Iterator[Case]:
    """A stream of three records with a MAC, cut and rearranged."""
    base = valid("stream", small_key("stream", mac="kmac256"), 50, chunk_size=20)
    wire = unhex(base, "wire")
    first, second, last = wire[:RECORD], wire[RECORD:-RECORD], wire[-RECORD:]
    yield base
    for name, changed, note, error in (
        ("empty-wire", b"", "No bytes.", "empty"),
        ("truncated", first + second, "The final record is missing.", "truncated"),
        ("first-dropped", second + last, "The second record arrives at offset 0.", "mac"),
        ("second-dropped", first + last, "The third record arrives too early.", "mac"),
        ("later-prefix-changed", flip(wire, RECORD, 0x80), "Every prefix is under the MAC.", "mac"),
        ("after-final", wire + resized(last, HEADER, 2, 2), "A fourth record.", "after_final"),
        ("trailing-prefix", wire + last[:32], "A prefix follows the final record.", "malformed"),
    ):
        yield altered(base, f"stream-{name}", changed, note, error)
    note = "A message whose tag is right, but whose flag is not final."
    yield altered(base, "first-record-as-message", first, note, "truncated") | {"form": "message"}


def digests(revision: Revision) -> Iterator[Case]:
    """Longer wires, and lengths on both sides of each edge."""
    for name in ("aesitb128", "areion512", "blake3", "chacha20"):
        settings: Case = {"primitive": name, "key_bits": 1024, "nonce_bits": 512}
        yield digest(f"{name}-1024", 2000, container_mode=2, **settings)
    for mode, bits in product(FROZEN.container_modes, (512, 1024, 1536, 2048)):
        yield digest(f"floor-mode{mode}-{bits}", 1, container_mode=mode, key_bits=bits)
    for mode, interlock in product(FROZEN.container_modes, FROZEN.interlocks):
        settings = {"container_mode": mode, "interlock": interlock, "mac": "hmac-blake3"}
        name = f"long-stream-mode{mode}-i{interlock}"
        yield digest(name, 30_000, chunk_size=17_000, **settings)
    for length in (17, 18, 38, 39):
        yield digest(f"i168-block-edge-{length}", length, interlock=168)
    for content, length in product(("00", "ff"), (3890, 3891)):
        yield digest(f"all-{content}-{length}", length, content=content)
    yield digest("stub-and-fill", 3800, tag_stub=64, barrier_fill=4)
