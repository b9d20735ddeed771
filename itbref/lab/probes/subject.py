"""The cipher under study, and one round of samples from it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from hashlib import shake_128
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...backend.delegating import has_own, innermost
from ...backend.native import HASH_KERNELS, NativeBackend
from ...backend.selection import select
from ...reference.chainhash import Counted, Seed
from ...reference.key import CoreKey
from ...reference.notation import le
from ...reference.primitives import Adapter
from ...reference.randomness import RandomSource
from ...reference.revisions.frozen import START_TAG
from ...reference.settings import Seeds
from ...reference.stages import REFERENCE, Backend, chain_once
from ..variant import replaced_stages
from .counts import Array, as_rows

T = TypeVar("T")

REMEMBERED = 2**16  # calls of a primitive, since the probes seal several plaintexts under one nonce


class Use(NamedTuple):
    """One way in which ITB calls ChainHash."""

    name: str
    kind: str  # `pixel`, `rank` or `nonce`: what follows any tag
    hashes: Counted


class Subject:
    """A key and its backend.

    A built-in primitive is computed in C where there is a C backend. The results are the same.
    """

    def __init__(self, key: CoreKey, backend: Backend) -> None:
        adapters = dict.fromkeys(seed.adapter for seed in key.seeds)
        self.settings = described(key, backend)
        self.key = self.stage_key = key
        self.backend = self.hasher = backend  # of the stages, and of the probes of the hash
        if isinstance(innermost(backend), NativeBackend):
            return

        fast = select() if adapters.keys() <= HASH_KERNELS.keys() else REFERENCE
        in_c = isinstance(fast, NativeBackend)
        if in_c and not has_own(backend, "chain"):
            self.hasher = fast
        if in_c and backend is REFERENCE and not replaced_stages(key.revision):
            self.backend = fast
            return
        quick = {}
        for each in adapters:
            function = partial(one_call, fast, each) if in_c else each.hash
            quick[each] = each._replace(hash=lru_cache(REMEMBERED)(function))
        seeds = Seeds(*(replace(seed, adapter=quick[seed.adapter]) for seed in key.seeds))
        self.stage_key = replace(key, seeds=seeds)

    def uses(self, nonce: bytes) -> list[Use]:
        """Return each seed's hashes under a nonce. Where they have no counter, its head is one."""
        key, found = self.key, []
        for name, seed in key.seeds._asdict().items():
            if name == "lock" or name.startswith("start"):
                tag = key.revision.outline.lock_tag if name == "lock" else START_TAG
                found.append(Use(name, "nonce", Counted.starting_with(seed, tag + nonce, 1)))
            else:
                found.append(Use(name, "pixel", Counted(seed, b"", nonce)))
        return [*found, Use("ranks", "rank", key.revision.ranks(key, nonce, self.hasher))]

    def distinct_uses(self, nonce: bytes) -> list[Use]:
        """Return one use for each primitive and kind of input, with a name for those."""
        found = {(use.hashes.seed.adapter, use.kind): use for use in self.uses(nonce)}
        mixed = len({adapter for adapter, _ in found}) > 1
        return [
            use._replace(name=f"{kind} hash" + f" by {adapter.name}" * mixed)
            for (adapter, kind), use in found.items()
        ]

    def run(self, hashes: Counted, count: int) -> Array:
        """Return the first entries, one in each row."""
        return as_rows(self.hasher.chain(hashes, count), hashes.seed.adapter.width)

    def at(self, hashes: Counted, counters: Sequence[int]) -> Array:
        """Return the entries whose counters are these, which lie close together."""
        if self.hasher is REFERENCE or not has_own(self.hasher, "chain"):
            entries = b"".join(hashes.entry(counter - hashes.first) for counter in counters)
            return as_rows(entries, hashes.seed.adapter.width)
        first = min(counters)
        span = Counted(hashes.seed, hashes.head, hashes.tail, first)
        return np.take(self.run(span, max(counters) + 1 - first), np.subtract(counters, first), 0)


def one_call(backend: Backend, adapter: Adapter, key: bytes, seed: bytes, data: bytes) -> bytes:
    """Return what the adapter's own function does: a chain of one group is one call."""
    return chain_once(backend, Seed(adapter, key, seed), data)


def described(key: CoreKey, backend: Backend) -> dict[str, Any]:
    """Return the settings of a key."""
    names = [seed.adapter.name for seed in key.seeds]
    primitive = ",".join(names if len(set(names)) > 1 else names[:1])
    return {
        "revision": key.revision.name,
        "primitive": primitive if key.seeds.noise.adapter in HASH_KERNELS else "your own",
        "key_bits": key.pixel_seed_bits,
        "nonce_bits": key.nonce_bits,
        "mac": key.mac.name if key.mac else "none",
        "barrier_fill": key.barrier_fill,
        "container_mode": key.container_mode or "none",
        "interlock": key.interlock_bits,
        "desync": "on" if key.desync else "off",
        "replaced": ",".join(replaced_stages(key.revision)) or "none",
        "backend": str(backend.name),
    }


class Draws(RandomSource):
    """Bytes that depend on a label alone, and have nothing to do with a key from the same seed."""

    def __init__(self, label: bytes) -> None:
        self._label, self._count = b"itbref probe " + label, 0

    def read(self, size: int) -> bytes:
        """Return the next `size` bytes."""
        self._count += 1
        return shake_128(self._label + le(self._count, 8)).digest(size)


class Round:
    """One set of samples. The rounds of a run are independent, and their counts add up."""

    def __init__(self, subject: Subject, seed: bytes, number: int, scale: float, budget: float):
        self.subject, self.number, self.scale, self.budget = subject, number, scale, budget
        self._label = le(number, 4) + le(len(seed), 4) + seed
        self._samples: dict[object, Any] = {}

    def size(self, whole: int, least: int) -> int:
        """Return this round's share of a sample."""
        return max(least, int(whole * self.scale))

    def draws(self, purpose: str) -> Draws:
        """Return the random bytes for one purpose, so that no probe depends on which others run."""
        return Draws(self._label + purpose.encode())

    def shared(self, take: Callable[["Round", Draws], T]) -> T:
        """Return a sample that several probes read. It is taken once."""
        if take not in self._samples:
            self._samples[take] = take(self, self.draws(take.__name__))
        sample: T = self._samples[take]
        return sample
