"""Replay stores: the protocols, and the default one in memory (Puzzles 8.3)."""

import os
import threading
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from typing import NamedTuple, NoReturn, Protocol, TypeAlias, runtime_checkable

from ..errors import PuzzleError
from .arguments import whole
from .stamps import TIMING

SHARE = "use an SqliteStore or a RedisStore"
DROPPED = "the puzzle is no newer than one that the store dropped"
OLDER_THAN_LOSS = "the solution may have been used before the store started, or lost entries"


@runtime_checkable
class Store(Protocol):
    """Where a gate records the solutions that it accepts. Many threads may call it at once."""

    def record(self, replay_id: bytes, expires: int, now: int, lifetime: int) -> bool:
        """Record an id and return True, or return False if it is there, in one atomic step.

        Keep it for at least `lifetime` seconds. `expires` and `now` are Unix seconds: the end of
        the solution's life, and the gate's clock. If this raises, the gate refuses: with the
        reason of a PuzzleError, and with `unavailable` for any other exception. It refuses with
        `unavailable` too if the result is neither True nor False.
        """


class AsyncStore(Protocol):
    """A store for `Gate.verify_async`. Many tasks may call it at once, and any may be cancelled."""

    async def record(self, replay_id: bytes, expires: int, now: int, lifetime: int) -> bool:
        """See `Store.record`."""


class Entry(NamedTuple):
    """One solution of a batch, for the `record_entries` of our own stores."""

    replay_id: bytes
    expires: int
    lifetime: int
    issued: float | None  # as in `Timing`


Answer: TypeAlias = bool | PuzzleError  # what `record` would return or raise for an entry


def batch_of_one(
    replay_id: bytes, expires: int, now: int, lifetime: int
) -> tuple[list[Entry], int, Callable[[], float]]:
    """Turn the arguments of `record` into those of `record_entries`."""
    issued, clock = TIMING.get() or (None, lambda: now)
    return [Entry(replay_id, expires, lifetime, issued)], now, clock


def only_answer(answers: Sequence[Answer]) -> bool:
    """Turn the result of `record_entries` into that of `record`."""
    (answer,) = answers
    if isinstance(answer, PuzzleError):
        raise answer
    return answer


class Ledger:
    """Ids in the order in which they may be dropped, and how far the dropping has got."""

    def __init__(self) -> None:
        self._ids: dict[tuple[int, int], list[bytes]] = {}  # by drop time and expiry
        self._queue: list[tuple[int, int]] = []  # the same keys, as a heap
        self._newest_dropped = -1

    def entry(self, drop_time: int, expires: int) -> list[bytes]:
        """Return the list of the ids that share these times."""
        key = drop_time, expires
        if key not in self._ids:
            self._ids[key] = []
            heappush(self._queue, key)
        return self._ids[key]

    def drop(self, time: int) -> list[bytes]:
        """Forget the ids whose time has come, and return them."""
        dropped: list[bytes] = []
        while self._queue and self._queue[0][0] <= time:
            key = heappop(self._queue)
            self._newest_dropped = max(self._newest_dropped, key[1])
            dropped += self._ids.pop(key)
        return dropped

    def check(self, expires: int) -> None:
        """Refuse what may have been dropped. A clock that went back would let it in again."""
        if expires <= self._newest_dropped:
            raise PuzzleError("expired", DROPPED)


class MemoryStore:
    """At most `capacity` ids, for the threads of one process. It never evicts a live one."""

    __slots__ = ("__weakref__", "_capacity", "_ids", "_ledger", "_lock", "_process")

    def __init__(self, capacity: int = 2**20) -> None:
        self._capacity = whole("capacity", capacity, 1, 2**40)
        self._ids: set[bytes] = set()  # Python's hash of bytes is keyed.
        self._ledger = Ledger()
        self._lock = threading.Lock()
        self._process = os.getpid()

    @property
    def capacity(self) -> int:
        """The number of ids at which it refuses with `busy`."""
        return self._capacity

    @property
    def occupancy(self) -> int:
        """The number of ids held. Old ones are dropped by the next `record`."""
        return len(self._ids)

    def record(self, replay_id: bytes, expires: int, now: int, lifetime: int) -> bool:
        """See `Store.record`."""
        if os.getpid() != self._process:  # First, as a fork may have copied the lock while held.
            raise PuzzleError("unavailable", f"a MemoryStore cannot work after a fork; {SHARE}")
        with self._lock:
            if dropped := self._ledger.drop(now):
                self._ids.difference_update(dropped)
            self._ledger.check(expires)
            if replay_id in self._ids:
                return False
            if len(self._ids) >= self._capacity:
                raise PuzzleError("busy", "the replay store is full")
            self._ledger.entry(now + lifetime, expires).append(replay_id)
            self._ids.add(replay_id)
        return True

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a copy of a MemoryStore would accept each solution again; {SHARE}")

    def __repr__(self) -> str:
        return f"<MemoryStore with {self.occupancy} of {self.capacity} ids>"


class NoReplayProtection:
    """Records nothing: a gate then accepts one solution any number of times until it expires."""

    __slots__ = ("__weakref__",)

    def record(self, replay_id: bytes, expires: int, now: int, lifetime: int) -> bool:
        """See `Store.record`."""
        return True
