"""A key for experiments, and the reference's pipeline under it."""

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias

from .._harness.keys import key_as_generated
from .._harness.running import Job
from .._trace.runs import Run, watch
from ..backend.delegating import innermost
from ..backend.selection import select
from ..errors import DecryptionError
from ..reference.chainhash import Seed
from ..reference.names import PrimitiveName
from ..reference.notation import Buffer
from ..reference.paths import positions
from ..reference.randomness import RandomSource, SeededRandom
from ..reference.revisions.names import RevisionName
from ..reference.session import Session
from ..reference.settings import Seeds
from ..reference.stages import Backend, ReferenceBackend
from .primitive import Primitive, adapter
from .variant import variant

# A seed for SHAKE-256, a function that returns so many bytes, or None for the operating system.
Randomness: TypeAlias = bytes | Callable[[int], bytes] | None

ANY_CHUNK_SIZE = 1  # for a receiver, which takes each record's size from its header


class Trace(NamedTuple):
    """Both ends of one call, and three lists with an entry for each record that it reached."""

    plaintext: bytes  # empty if there is an `error`
    wire: bytes
    records: list[dict[str, Any]]  # each in the schema of the vectors' `trace`
    containers: list[bytes]
    paths: list[list[list[int]]]  # in each region, the pixel that each p goes to
    error: DecryptionError | None


class Cipher:
    """A key that is drawn from `seed`, as `itbref trace` draws it. It cannot be saved or pickled.

    `settings` are `key_bits`, `nonce_bits`, `mac`, `barrier_fill`, `container_mode` and
    `interlock`, as for `itbref.Key.generate`. `seeds` sets some of the eight by name: to their
    components, or to a pair of components and fixed key. `replace` gives a function in place of
    `ranks`, `slots`, `paths`, `noise_positions` or `data_words` (docs/lab.md).

    Raises TypeError or ValueError for a wrong argument.
    """

    def __init__(
        self,
        seed: bytes = b"\0",
        *,
        revision: RevisionName = "frozen",
        primitive: PrimitiveName | Sequence[PrimitiveName] | Primitive = "areion512",
        seeds: Mapping[str, bytes | tuple[bytes, bytes]] | None = None,
        replace: Mapping[str, Callable[..., Any]] | None = None,
        desync: bool = True,
        backend: str | Backend = "reference",
        **settings: Any,
    ) -> None:
        self._backend, is_own = select(backend), isinstance(primitive, Primitive)
        if (is_own or replace) and not isinstance(innermost(self._backend), ReferenceBackend):
            raise ValueError("your own primitive or stage needs the reference, or a subclass of it")
        chosen = adapter(primitive) if isinstance(primitive, Primitive) else primitive
        key = key_as_generated(SeededRandom(seed), revision, primitive=chosen, **settings)
        self._key = dataclasses.replace(
            key,
            revision=variant(key.revision, replace or {}),
            seeds=with_seeds(key.seeds, seeds or {}),
            desync=desync,
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError("a lab key cannot be saved or copied; make it again from its arguments")

    def encrypt(
        self, plaintext: Buffer, *, random: Randomness = None, chunk_size: int | None = None
    ) -> bytes:
        """Return one message or, given a chunk size, a stream.

        `random` is a seed, used as the vectors' `random_seed`, or a function like `os.urandom`.
        """
        return self._job(plaintext, chunk_size, source(random)).perform(self._backend)

    def decrypt(self, wire: Buffer, *, stream: bool = False, strict: bool = True) -> bytes:
        """Return the plaintext of a message or a stream, or raise DecryptionError.

        With `strict=False`, it checks only what the specification's receiver does.
        """
        return self._job(wire, ANY_CHUNK_SIZE if stream else None, None, strict).perform(
            self._backend
        )

    def trace_encrypt(
        self,
        plaintext: Buffer,
        *,
        random: Randomness = None,
        chunk_size: int | None = None,
        full: bool = False,
    ) -> Trace:
        """Like `encrypt`, but return every stage: with `full` for every pixel, and not only 24."""
        job = self._job(plaintext, chunk_size, source(random))
        return as_data(watch(job, self._backend, full=full))

    def trace_decrypt(
        self, wire: Buffer, *, stream: bool = False, strict: bool = True, full: bool = False
    ) -> Trace:
        """Like `decrypt`, but return every stage that was reached, and any error with them."""
        job = self._job(wire, ANY_CHUNK_SIZE if stream else None, None, strict)
        return as_data(watch(job, self._backend, full=full))

    def _job(
        self, data: Buffer, chunk_size: int | None, random: RandomSource | None, strict: bool = True
    ) -> Job:
        if chunk_size is not None and not self._key.revision.has_streams:
            raise ValueError(f"{self._key.revision.name} has no streams")
        return Job(Session(self._key), chunk_size, memoryview(data).tobytes(), random, strict)


def with_seeds(drawn: Seeds, chosen: Mapping[str, bytes | tuple[bytes, bytes]]) -> Seeds:
    """Return the seeds, with the chosen ones in place of those that were drawn."""
    seeds: dict[str, Seed] = drawn._asdict()
    for name, value in chosen.items():
        if name not in seeds:
            raise ValueError(f"the seeds are {', '.join(seeds)}; not {name!r}")
        components, fixed_key = (
            value if isinstance(value, tuple) else (value, seeds[name].fixed_key)
        )
        if not (isinstance(components, bytes) and isinstance(fixed_key, bytes)):
            raise TypeError(f"the seed {name} must be bytes, or a pair of them")
        seeds[name] = Seed(seeds[name].adapter, fixed_key, components)
    return Seeds(**seeds)


class CalledRandom(RandomSource):
    """Whatever a function returns."""

    def __init__(self, draw: Callable[[int], bytes]) -> None:
        self._draw = draw

    def read(self, size: int) -> bytes:
        """Return the next `size` bytes."""
        drawn = memoryview(self._draw(size)).tobytes()
        if len(drawn) != size:
            raise ValueError(f"random({size}) returned {len(drawn)} bytes")
        return drawn


def source(random: Randomness) -> RandomSource:
    """Return the source that the argument describes."""
    if isinstance(random, bytes):
        return SeededRandom(random)
    if random is not None and not callable(random):
        raise TypeError("random must be bytes, a function or None")
    return CalledRandom(random or os.urandom)


def as_data(run: Run) -> Trace:
    """Return a run in plain types."""
    return Trace(
        run.plaintext,
        run.wire,
        [seen.trace for seen in run.records],
        [seen.container for seen in run.records],
        [[list(positions(region.path)) for region in seen.regions] for seen in run.records],
        run.error,
    )
