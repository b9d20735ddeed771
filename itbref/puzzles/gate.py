"""The server's side: a backend's stages, with a clock, rotating secrets and a replay store."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from .._lazy import fork_lock
from ..backend import selftest
from ..backend.selection import select
from ..reference.notation import Buffer
from ..reference.puzzles import msr, serving
from ..reference.puzzles.common import check_argument, fingerprint, service_id
from ..reference.puzzles.primes import PRIMES
from ..reference.puzzles.serving import STEM_SIZE, TAIL_SIZE
from ..reference.stages import Backend
from .arguments import all_bytes, as_bytes, ids, whole
from .beacons import checked_beacons, pack
from .epochs import Epochs
from .master import checked_masters, generate_master
from .policy import Policy
from .primes import Bits, Family, Scheme
from .recording import Recorder
from .stores import AsyncStore, MemoryStore, Store
from .verifying import Verifying

LIFETIME = 30
MAX_LIFETIME = 120
EPOCH_LENGTH = 300
MAX_SECONDS = 2**32  # of any setting

# A batch reads the clock again after so many challenges. Few then share a stamp, and only those
# that do rely on their random bytes to differ.
STAMPED_TOGETHER = 512

CHANGING = fork_lock()  # held to replace a policy, so that no thread undoes another's change


class Gate(Verifying):
    """Issues puzzles, and accepts each solution once. Threads may share it. See docs/puzzles.md.

    With no `master` it makes its own, and keeps a `MemoryStore`. Gates that share a master or
    beacons must share a store too, so both arguments require `store`.

    With a list of masters, it issues under the first and accepts under each. Only the prices
    `min_difficulty`, `min_bits` and `mint_bits` can be assigned: any other is an AttributeError.
    """

    __slots__ = (  # noqa: RUF023 (The store comes first, to say why a gate cannot be copied.)
        "_recorder",
        "__weakref__",
        "_check_solution",
        "_clock",
        "_epoch_length",
        "_has_own_master",
        "_issue_puzzle",
        "_lifetime",
        "_max_lifetime",
        "_policy",
        "_sid",
        "_stages",
    )

    def __init__(
        self,
        service: Buffer,
        master: Buffer | Sequence[Buffer] | None = None,
        store: Store | AsyncStore | None = None,
        mint_bits: int | None = None,
        *,
        min_difficulty: int = 0,
        min_bits: int = 0,
        kinds: Iterable[int] | None = None,
        primes: Iterable[int] | None = None,
        beacons: Mapping[int, Buffer] | None = None,
        lifetime: int = LIFETIME,
        max_lifetime: int = MAX_LIFETIME,
        max_skew: int = 60,
        epoch_length: int = EPOCH_LENGTH,
        clock: Callable[[], float] = time.time,
        backend: str | Backend | None = None,
    ) -> None:
        if store is None:
            check_argument(
                master is None and beacons is None,
                "a gate with a master or beacons must name its store: SqliteStore(path) for one"
                " host, or RedisStore(url) for several",
            )
        elif isinstance(store, type) or not isinstance(store, Store):
            raise TypeError(
                "store must be a Store object, such as MemoryStore() or RedisStore(url)"
            )
        if not callable(clock):
            raise TypeError("clock must be a function that returns Unix time")

        self._sid = service_id(as_bytes("service", service))
        self._has_own_master = master is None
        self._policy = Policy(
            self._epochs_of(generate_master() if master is None else master),
            None if beacons is None else checked_beacons(beacons),
            None if kinds is None else ids("kinds", kinds, msr.KINDS),
            None if primes is None else ids("primes", primes, PRIMES),
            min_difficulty,
            min_bits,
            mint_bits,
        )
        self._epoch_length = whole("epoch_length", epoch_length, 1, MAX_SECONDS)
        self._max_lifetime = whole("max_lifetime", max_lifetime, 1, MAX_SECONDS)
        self._lifetime = whole("lifetime", lifetime, 1, MAX_SECONDS)
        ordered = lifetime <= max_lifetime <= epoch_length
        check_argument(ordered, "lifetime <= max_lifetime <= epoch_length must hold")
        skew = whole("max_skew", max_skew, 0, MAX_SECONDS)
        store = MemoryStore() if store is None else store
        self._recorder = Recorder(store, clock, max_lifetime, skew)
        self._clock = clock
        self._stages = select(backend, threads=1, uses=selftest.GATE)
        self._issue_puzzle = bound(serving.issue_puzzle, self._stages)
        self._check_solution = bound(serving.check_solution, self._stages)
        self._latest = None

    @property
    def store(self) -> Store | AsyncStore:
        """The replay store."""
        return self._recorder.store

    @property
    def min_difficulty(self) -> int:
        """minimaLT's floor. Raise it under load to void the easy puzzles already issued."""
        return self._policy.min_difficulty

    @min_difficulty.setter
    def min_difficulty(self, floor: int) -> None:
        self._change(min_difficulty=floor)

    @property
    def min_bits(self) -> int:
        """MSR's floor: the fewest bits of a prime, whether it was issued or minted."""
        return self._policy.min_bits

    @min_bits.setter
    def min_bits(self, floor: int) -> None:
        self._change(min_bits=floor)

    @property
    def mint_bits(self) -> int | None:
        """The fewest bits of a minted solution's prime. Assigning None turns minting off."""
        return self._policy.mint_bits

    @mint_bits.setter
    def mint_bits(self, floor: int | None) -> None:
        self._change(mint_bits=floor, stopped_minting=floor is None)

    def issue(
        self,
        client: Buffer,
        scheme: Scheme = "minimalt",
        difficulty: int | None = None,
        *,
        bits: Bits | None = None,
        family: Family = "plain",
        quotient: bool = False,
    ) -> bytes:
        """Return a challenge for `client`. It stores nothing.

        minimaLT takes `difficulty`, by default 18. MSR takes the rest, with 2058 bits by default.
        A higher floor raises either default. What this gate would refuse is a ValueError.
        """
        if type(client) is not bytes:
            client = as_bytes("client", client)
        # The usual case calls as little as it can: each call is a twentieth of its cost.
        now, moment, policy = self._clock(), self._latest, self._policy
        if not (moment and moment.start <= now < moment.end and moment.policy is policy):
            moment = self._moment(now)
        unset = difficulty is None and bits is None and not quotient
        if unset and scheme == "minimalt" and family == "plain":
            choice = policy.usual
        else:
            choice = policy.choose(scheme, difficulty, bits, family, quotient)
        return self._issue_puzzle(moment.header(choice, now), client, moment.verifier)

    def issue_many(
        self,
        clients: Iterable[Buffer],
        scheme: Scheme = "minimalt",
        difficulty: int | None = None,
        *,
        bits: Bits | None = None,
        family: Family = "plain",
        quotient: bool = False,
    ) -> list[bytes]:
        """Return a challenge for each client, as `issue` would, but many times faster."""
        listed, challenges = all_bytes("client", list(clients)), list[bytes]()
        for at in range(0, len(listed) or 1, STAMPED_TOGETHER):  # Check the settings in any case.
            part, now = listed[at : at + STAMPED_TOGETHER], self._clock()
            moment = self._moment(now)
            choice = moment.policy.choose(scheme, difficulty, bits, family, quotient)
            stem = moment.header(choice, now)[:STEM_SIZE]
            tails = os.urandom(TAIL_SIZE * len(part))
            challenges += serving.issue_puzzles(self._stages, stem, tails, part, moment.verifier)
        return challenges

    def beacon(self) -> bytes:
        """Return the current beacon, for `mint`. The one before it is still accepted."""
        policy = self._policy
        beacons = policy.beacons or policy.masters[0].accepted_beacons(self._epoch())
        return pack(*max(beacons.items()))

    def fingerprints(self, count: int) -> list[bytes]:
        """Return those of the current beacon and the next `count` − 1, to publish in advance."""
        policy, first = self._policy, self._epoch()
        check_argument(policy.beacons is None, "only a gate's own beacons are known in advance")
        epochs = range(first, first + whole("count", count, 0, 2**20))
        return [fingerprint(self._sid, epoch, policy.masters[0].beacon(epoch)) for epoch in epochs]

    def set_beacons(self, beacons: Mapping[int, Buffer]) -> None:
        """Replace the beacons from an outside source, in a gate that was made with some."""
        check_argument(self._policy.beacons is not None, "this gate makes its own beacons")
        self._change(beacons=checked_beacons(beacons))

    def set_masters(self, masters: Buffer | Sequence[Buffer]) -> None:
        """Replace the masters, in a gate that was made with some: one stage of a rotation."""
        check_argument(not self._has_own_master, "this gate makes its own master")
        self._change(masters=self._epochs_of(masters))

    def __repr__(self) -> str:
        return f"<Gate for service id {self._sid.hex()}>"

    def _epochs_of(self, masters: Buffer | Sequence[Buffer]) -> tuple[Epochs, ...]:
        return tuple(Epochs(master, self._sid) for master in checked_masters(masters))

    def _change(self, **settings: Any) -> None:
        with CHANGING:
            if (policy := replace(self._policy, **settings)) != self._policy:
                self._policy = policy

    def _epoch(self) -> int:
        return int(self._clock()) // self._epoch_length


def bound(stage: Any, backend: Backend) -> Callable[..., bytes]:
    """Return what a later stage calls on a backend, to spare each call the look-up."""
    return getattr(backend, stage.__name__, partial(stage.__wrapped__, backend))
