"""Probes of what a changed input does to the hash: avalanche, related keys and weak keys."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import comb, isqrt
from typing import NamedTuple

import numpy as np

from ...reference.chainhash import Counted, Seed
from ...reference.notation import WORD, integer, le, xor
from . import counts
from .counts import Array, Count
from .outputs import runs, single_calls
from .subject import Draws, Round, Subject

CALLS = 64  # for each flipped bit of a single call
CHAINS = 16  # for each flipped byte of a whole ChainHash
KEYS = 1024  # random ones, among which to find a class of weak keys

SECRETS = ("seed", "seed's every group", "fixed key")


class Sheet(NamedTuple):
    """One hash at several counters, and the same with each of its inputs changed in turn."""

    name: str
    unit: str  # `bit`, or `byte` if one bit of each byte is flipped
    base: Array  # by counter and byte
    fields: dict[str, Array]  # by the name of an input, the place in it, counter and byte
    rearranged: dict[str, dict[str, Array]]  # likewise, with the name of a change for the place


def rearrangements(value: bytes) -> dict[str, bytes]:
    """Return the changes that show a symmetry. Each is distinct, and none is a mere flip."""
    size, half = len(value), len(value) // 2
    changes = {
        "complemented": xor(value, b"\xff" * size),
        "negated": le(-integer(value) % 256**size, size),
        "reversed": value[::-1],
        "with its halves swapped": value[half:] + value[:half],
    }
    for n in (1, 4, 8, 16):
        changes[f"rotated by {n} bytes"] = value[n:] + value[:n]
        changes[f"with its first two pieces of {n} bytes swapped"] = (
            value[n : 2 * n] + value[:n] + value[2 * n :]
        )
    distinct = {changed: name for name, changed in reversed(changes.items())}
    return {name: v for v, name in distinct.items() if integer(xor(v, value)).bit_count() > 1}


def spaced_counters(first: int, n: int) -> list[int]:
    """Return n counters near `first`, of which no two differ in only one bit. n is a power of 2.

    Some sound primitives XOR the seed onto the counter. With consecutive counters, a flipped seed
    would then show each difference twice, and the trials would not be independent.
    """
    return [first & -2 * n | 2 * i | i.bit_count() % 2 for i in range(n)]


def sheet(
    subject: Subject, name: str, kind: str, hashes: Counted, n: int, bit: int | None
) -> Sheet:
    """Flip every bit of every input, or the given bit of every byte."""
    seed, head, tail = hashes.seed, hashes.head, hashes.tail
    adapter, key, components = seed.adapter, seed.fixed_key, seed.components
    counters, groups = spaced_counters(hashes.first, n), len(components) // adapter.width

    def changes(size: int) -> list[bytes]:
        return [le(1 << i, size) for i in range(bit or 0, 8 * size, 1 if bit is None else 8)]

    def outputs(seed: Seed = seed, head: bytes = head, tail: bytes = tail, flip: int = 0) -> Array:
        return subject.at(Counted(seed, head, tail), [counter ^ flip for counter in counters])

    def under(key: bytes, components: bytes) -> Array:
        return outputs(Seed(adapter, key, components))

    counter, rest = {
        "pixel": ("counter", "nonce"),
        "rank": ("counter", "data after the counter"),
        "nonce": ("nonce's first 4 bytes", "nonce's later bytes"),
    }[kind]
    fields = {
        "seed": [under(key, xor(components, x)) for x in changes(len(components))],
        "fixed key": [under(xor(key, x), components) for x in changes(len(key))],
        "tag": [outputs(head=xor(head, x)) for x in changes(len(head))],
        counter: [outputs(flip=int.from_bytes(x, "little")) for x in changes(4)],
        rest: [outputs(tail=xor(tail, x)) for x in changes(len(tail))],
    }
    if groups > 1:
        fields[SECRETS[1]] = [
            under(key, xor(components, x * groups)) for x in changes(adapter.width)
        ]
    arrays = {field: np.array(rows) for field, rows in fields.items() if rows}
    rearranged = {
        "seed": {how: under(key, x) for how, x in rearrangements(components).items()},
        "fixed key": {how: under(x, components) for how, x in rearrangements(key).items()},
        rest: {how: outputs(tail=x) for how, x in rearrangements(tail).items()},
    }
    if len(key) == len(components):
        rearranged["seed"]["swapped with the fixed key"] = under(components, key)
    return Sheet(name, "bit" if bit is None else "byte", outputs(), arrays, rearranged)


def sheets(sample: Round, draws: Draws) -> list[Sheet]:
    """Take a sheet of each single call, and of each whole ChainHash under the key's own seeds."""
    subject, found = sample.subject, []
    calls, chains = (1 << sample.size(n, 1).bit_length() - 1 for n in (CALLS, CHAINS))
    for name, kind, hashes in single_calls(sample, draws):
        found.append(sheet(subject, f"one call of the {name}", kind, hashes, calls, None))
    for name, kind, hashes in subject.distinct_uses(draws.read(subject.key.nonce_size)):
        bit = sample.number % 8
        found.append(sheet(subject, f"the ChainHash of the {name}", kind, hashes, chains, bit))
    return found


def avalanche(sample: Round) -> Iterator[Count]:
    """Does each bit of each input change each bit of the output half of the time?"""
    for name, unit, base, fields, _ in sample.shared(sheets):
        n, width = base.shape
        for field, outputs in fields.items():
            changed = counts.bits(outputs ^ base).sum(axis=1, dtype=np.uint8).astype(np.int32)
            cause, place = f"in {name}, a flip in the {field} changes", f"input {unit}"
            yield Count(f"{cause} any bit", changed.sum(axis=1), 8 * width * n, 1 / 2, (place,))
            for part, size in ("word", 8 * WORD), ("byte", 8), ("bit", 1):
                hits = changed.reshape(len(changed), -1, size).sum(axis=2, dtype=np.int32)
                event = f"{cause} a bit" + f" of one {part}" * (size > 1)
                yield Count(event, hits, size * n, 1 / 2, (place, f"output {part}"))
            kept = ((outputs ^ base).view("<u8") == 0).sum(axis=1)
            event = f"{cause} nothing in one word"
            yield Count(event, kept, n, 2.0**-64, (place, "output word"), at_most=True)
            if n >= 8:  # Too few rounds leave many small biases, of both signs.
                far = isqrt(n)
                chance = 2 * sum(comb(n, k) for k in range(n // 2 - far + 1)) / 2**n
                hits = (abs(changed - n // 2) >= far).sum(axis=1)
                event = f"{cause} a bit in {far} or more above or below half of {n} trials"
                yield Count(event, hits, 8 * width, chance, (place,), at_most=True)
    for use, rows in sample.shared(runs).calls:  # A run has far more pairs for the low bits.
        blocks = rows[: len(rows) // 256 * 256]
        halves = (blocks.reshape(-1, 2, 1 << bit, rows.shape[1]) for bit in range(8))
        pairs = [(each[:, 0] ^ each[:, 1]).reshape(-1, rows.shape[1]) for each in halves]
        event = f"in one call of the {use.name}, a step of a power of 2 changes a bit"
        hits = np.array([counts.ones(each) for each in pairs])
        yield Count(event, hits, len(pairs[0]), 1 / 2, ("power", "output bit"))


def alike(taken: Sheet, fields: Sequence[str], what: str) -> Iterator[Count]:
    """Count the changes that give the same hash as another change, or as none.

    Two such flips cancel. That finds inputs that meet by XOR or by addition, in whichever places.
    """
    labels = ["no change"]
    labels += [f"{taken.unit} {i} of the {f}" for f in fields for i in range(len(taken.fields[f]))]
    others = {f"the {f} {how}": v for f in fields for how, v in taken.rearranged.get(f, {}).items()}
    labels += others
    flipped = (rows for field in fields for rows in taken.fields[field])
    outputs = np.array([taken.base, *flipped, *others.values()])
    views = {
        "the same hash": outputs[:, 0],
        "the same first word": outputs[:, 0, :WORD],
    }
    if len(taken.base) >= 8:  # The first and last counters then differ in four bits or more.
        views["hashes that differ by a constant"] = outputs[:, 0] ^ outputs[:, -1]
    for result, rows in views.items():
        first: dict[bytes, str] = {}
        named = [
            (first.setdefault(bytes(r), label), label)
            for r, label in zip(rows, labels, strict=True)
        ]
        pairs = [f"{earlier} and {label}" for earlier, label in named if earlier != label]
        event = f"in {taken.name}, two {what} give {result}"
        chance = counts.repeat_chance(*rows.shape)
        yield Count(event, len(pairs), len(rows), chance, at_most=True, example="".join(pairs[:1]))


def related_keys(sample: Round) -> Iterator[Count]:
    """Do two keys, which differ in a few bits or by a rearrangement, hash alike?"""
    for taken in sample.shared(sheets):
        yield from alike(taken, [field for field in taken.fields if field in SECRETS], "keys")


def related_inputs(sample: Round) -> Iterator[Count]:
    """Do two inputs, which differ in a few bits or by a rearrangement, hash alike?"""
    for taken in sample.shared(sheets):
        yield from alike(taken, [field for field in taken.fields if field not in SECRETS], "inputs")


def weak_keys(sample: Round) -> Iterator[Count]:
    """Does the hash fail under constant or equal secrets, constant data, or some random keys?"""
    draws, n = sample.draws("weak keys"), sample.size(128, 4) // 2 * 2
    for name, use, hashes in single_calls(sample, draws):
        # Nothing else need differ between two rounds under constant secrets, and a round that
        # repeated another would count the same trials twice.
        hashes = replace(hashes, first=n * sample.number)
        adapter, key, seed = hashes.seed.adapter, hashes.seed.fixed_key, hashes.seed.components
        width, size = adapter.width, adapter.key_size
        kinds = {}
        for word, byte in ("zeros", b"\0"), ("ones", b"\xff"):
            kinds[f"a seed input of {word}"] = [(key, byte * width)]
            if size:
                kinds[f"a fixed key of {word}"] = [(byte * size, seed)]
                kinds[f"both secrets of {word}"] = [(byte * size, byte * width)]
        if size:
            same = key[:width].ljust(width, b"\0")
            kinds["equal secrets"] = [(key, same)]
            near = [(key, xor(same, le(1 << 8 * i, width))) for i in range(width)]
            kinds["secrets that differ in the low bit of one byte"] = near
        cases = {
            kind: [replace(hashes, seed=Seed(adapter, *pair)) for pair in secrets]
            for kind, secrets in kinds.items()
        }
        for word, byte in ("zeros", b"\0"), ("ones", b"\xff"):
            cases[f"data of {word}"] = [replace(hashes, tail=byte * len(hashes.tail))]
        for kind, some in cases.items():
            changed = np.array([steps(sample, each, n if len(some) == 1 else 2) for each in some])
            event = f"in one call of the {name} under {kind}, the next counter changes a bit"
            yield Count(event, changed.sum(1), 64 * changed.shape[1], 1 / 2, ("key", "output word"))

        changes = []
        for _ in range(sample.size(KEYS, 8)):
            fresh = Seed(adapter, draws.read(size), draws.read(width))
            tail = hashes.tail if use == "rank" else draws.read(len(hashes.tail))
            changes.append(steps(sample, replace(hashes, seed=fresh, tail=tail), 2)[0])
        event = f"in one call of the {name} under a new key, the next counter changes under 9 bits"
        chance, hits = sum(comb(64, k) for k in range(9)) / 2**64, (np.array(changes) < 9).sum(0)
        yield Count(event, hits, len(changes), chance, ("output word",), at_most=True)


def steps(sample: Round, hashes: Counted, n: int) -> Array:
    """Return how many bits of each word change from each even entry to the next, among n."""
    rows = sample.subject.run(hashes, n)
    return np.asarray(counts.bits(rows[::2] ^ rows[1::2]).reshape(n // 2, -1, 64).sum(2, np.int64))
