"""Identities that single calls of the primitives satisfy, and that a PRF would not."""

from collections.abc import Callable
from functools import partial

from .._harness.solving import AREIONS, aesitb128_starts, areion_other_key
from ..reference.chainhash import Counted
from ..reference.notation import WORD, xor
from ..reference.primitives import Adapter
from ..reference.revisions.old_hashes import E
from .subject import Shown, Subject, needs

TRIALS = 16

# What Areion's second branch adds to the seed. Trying nothing as well means that merely dropping
# E would not count as a repair.
OFFSETS = (E, b"")


def secrets(subject: Subject, adapter: Adapter) -> tuple[bytes, bytes]:
    """Draw a fixed key K and a seed S."""
    return subject.random.read(adapter.key_size), subject.random.read(adapter.width)


def holds_for(
    subject: Subject,
    names: list[str],
    identity: Callable[[Adapter, bytes, bytes], bool],
    what: str,
) -> Shown:
    """Try an identity on each primitive. It is present if it holds under every K and S drawn."""
    adapters = [subject.adapters[name] for name in names if name in subject.adapters]
    needs(adapters, " or ".join(names))
    held = {
        adapter.name: sum(identity(adapter, *secrets(subject, adapter)) for _ in range(TRIALS))
        for adapter in adapters
    }
    most = max(held.values())
    where = ", ".join(name for name in held if held[name] == most)
    return Shown(most == TRIALS, f"{what} in {most} of {TRIALS} trials: {where}")


def chacha20_affine(subject: Subject) -> Shown:
    """The data is XORed onto a keystream that does not depend on it, and misses word 0."""

    def identity(adapter: Adapter, key: bytes, seed: bytes) -> bool:
        h = partial(adapter.hash, key, seed)
        a, b, c = (subject.random.read(36) for _ in range(3))
        return xor(xor(h(a), h(b)), h(c)) == h(xor(xor(a, b), c)) and h(a)[:WORD] == h(b)[:WORD]

    return holds_for(subject, ["chacha20"], identity, "H(a) ^ H(b) ^ H(c) = H(a ^ b ^ c)")


def chacha20_nonce_meets_index(subject: Subject) -> Shown:
    """Nonce bytes 20 to 23 fold onto the pixel index, so changing them only renumbers pixels."""
    adapter, key = subject.adapter("chacha20"), subject.key("chacha20", bits=1024)
    seeds = [seed for seed in (key.seeds.noise, *key.seeds.data) if seed.adapter == adapter]
    seed, *_ = needs(seeds, "noise or data seed under chacha20")
    needs(key.nonce_size > 24, "nonce byte 20")
    nonce = subject.random.read(key.nonce_size)
    before, after = Counted(seed, b"", nonce), Counted(seed, b"", xor(nonce, bytes(20) + b"\x05"))
    same = sum(before.entry(p) == after.entry(p ^ 5) for p in range(TRIALS))
    return Shown(
        same == TRIALS,
        f"with 5 XORed into nonce byte 20, {same} of {TRIALS} pixels take the hash of pixel p ^ 5",
    )


def areion_period(subject: Subject) -> Shown:
    """XORing K ⊕ S ⊕ E into the state swaps the two branches, which leaves their sum alone."""

    def repeats(adapter: Adapter, key: bytes, seed: bytes, offset: bytes) -> bool:
        # Data cannot reach the first word of the state, so take a seed whose period is 0 there.
        seed = xor(key, offset)[:WORD] + seed[WORD:]
        period = xor(key, seed)[WORD:]
        data = subject.random.read(len(period))
        return adapter.hash(key, seed, data) == adapter.hash(key, seed, xor(data, period))

    def identity(adapter: Adapter, key: bytes, seed: bytes) -> bool:
        return any(repeats(adapter, key, seed, offset) for offset in OFFSETS)

    return holds_for(subject, AREIONS, identity, "H(d) = H(d ^ period)")


def areion_zero_seed(subject: Subject) -> Shown:
    """Under the seed K ⊕ E the two branches are equal, and cancel."""

    def identity(adapter: Adapter, key: bytes, _: bytes) -> bool:
        data = subject.random.read(68)
        outputs = [adapter.hash(key, xor(key, offset), data) for offset in OFFSETS]
        return bytes(adapter.width) in outputs

    return holds_for(subject, AREIONS, identity, "the output is zero")


def areion_seed_recovery(subject: Subject) -> Shown:
    """Whoever knows K can take one branch off an output, and run the other backwards."""

    def identity(adapter: Adapter, key: bytes, seed: bytes) -> bool:
        data = subject.random.read(20)
        found = areion_other_key(key, data, adapter.hash(key, seed, data))
        return any(xor(found, offset) == seed for offset in OFFSETS)

    return holds_for(subject, AREIONS, identity, "K and one output give S")


def aesitb128_inversion(subject: Subject) -> Shown:
    """Every round is public, and the secrets enter only at the start, as K ⊕ S."""

    def identity(adapter: Adapter, key: bytes, seed: bytes) -> bool:
        data = subject.random.read(36)
        output = adapter.hash(key, seed, data)
        no_key = adapter.hash(bytes(len(key)), xor(key, seed), data)
        return xor(key, seed) in aesitb128_starts(data, output) and no_key == output

    return holds_for(subject, ["aesitb128"], identity, "one output gives K ^ S")


def aesitb128_collisions(subject: Subject) -> Shown:
    """One round spreads a byte over only one column, which the next block can cancel."""
    adapter, trials, collided = subject.adapter("aesitb128"), 2048, 0
    difference = bytes(4) + b"\x01" + bytes(15) + bytes.fromhex("3e1f1f21")
    for _ in range(trials):
        h, data = partial(adapter.hash, *secrets(subject, adapter)), subject.random.read(36)
        collided += h(data) == h(xor(data, difference))
    return Shown(
        collided > 0,
        f"a fixed difference collides in {collided} of {trials} calls; 2^-6 is {trials >> 6}",
    )


def seed_is_an_offset(subject: Subject) -> Shown:
    """Where the seed is XORed onto the data, the same change to both cancels out."""

    def identity(adapter: Adapter, key: bytes, seed: bytes) -> bool:
        data, change = subject.random.read(68), subject.random.read(adapter.width)
        moved = adapter.hash(key, xor(seed, change), xor(data, change))
        return adapter.hash(key, seed, data) == moved

    names = list(subject.adapters)
    return holds_for(subject, names, identity, "H(d, S) = H(d ^ x, S ^ x)")


def trailing_zero_collision(subject: Subject) -> Shown:
    """Short data is filled with zeros, and nothing records how many."""

    def identity(adapter: Adapter, key: bytes, seed: bytes) -> bool:
        data = subject.random.read(13)
        return adapter.hash(key, seed, data) == adapter.hash(key, seed, data + b"\0")

    return holds_for(subject, list(subject.adapters), identity, "H(d) = H(d 00)")


def aescmac_length_collision(subject: Subject) -> Shown:
    """The length is XORed onto the data's own bytes, so the data can cancel a change of it."""

    def identity(adapter: Adapter, key: bytes, seed: bytes) -> bool:
        data = subject.random.read(13)
        longer = xor(data + b"\0", 2 * (bytes([13 ^ 14]) + bytes(7)))[:14]
        return adapter.hash(key, seed, data) == adapter.hash(key, seed, longer)

    return holds_for(subject, ["aescmac"], identity, "13 bytes collide with 14")
