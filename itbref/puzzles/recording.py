"""The last step of verifying: using a solution up, in any store (Puzzles 8.3)."""

from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeAlias

from ..errors import PuzzleError, PuzzleReason
from ..reference.puzzles.common import expiry
from .checking import Passed, Reasons
from .redis_store import AsyncRedisStore, RedisStore
from .sqlite_store import SqliteStore
from .stamps import TIMING, Timing, issue_time
from .stores import AsyncStore, Entry, MemoryStore, NoReplayProtection, Store
from .waiting import Caller, Turns, in_place

TOGETHER = 1000  # solutions in one call of a store, so that none holds up its other users for long
REMEMBERED = 2**16  # ids, at most

# A store takes batches only while its `record` is one of these. A user's subclass or wrapper that
# has its own gets every solution through it.
BATCHING = RedisStore.record, AsyncRedisStore.record, SqliteStore.record

Refusal: TypeAlias = tuple[PuzzleReason, str]
USED: Refusal = "replay", "the solution has been used"
TOO_OLD: Refusal = "expired", "the store has refused the solution as too old"
OUTLASTED: Refusal = "expired", "the puzzle expired while it was checked"


class Spent:
    """The latest ids that the store will never take again. It can only refuse.

    Threads need no lock: a race can lose an id, and then the store is asked.
    """

    def __init__(self) -> None:
        self._newer: dict[bytes, Refusal] = {}
        self._older: dict[bytes, Refusal] = {}

    def get(self, replay_id: bytes) -> Refusal | None:
        """Return why an id is spent, if that is known."""
        return self._newer.get(replay_id) or self._older.get(replay_id)

    def note(self, replay_id: bytes, answer: object) -> None:
        """Keep a store's answer if it is final. After a failure, the solution may be unused."""
        if len(self._newer) >= REMEMBERED // 2:
            self._older, self._newer = self._newer, {}
        if answer is True or answer is False:
            self._newer[replay_id] = USED
        elif isinstance(answer, PuzzleError) and answer.reason in ("replay", "expired"):
            self._newer[replay_id] = USED if answer.reason == "replay" else TOO_OLD


class Recorder:
    """A gate's dealings with its store. Only the store's True to this very call accepts."""

    def __init__(
        self, store: Store | AsyncStore, clock: Callable[[], float], max_lifetime: int, skew: int
    ) -> None:
        self.store = store  # first, so that a MemoryStore says why a gate cannot be copied
        self.is_local = type(store) in (MemoryStore, NoReplayProtection)  # It never waits.
        self._clock, self._max_lifetime, self._skew = clock, max_lifetime, skew
        self._spent, self._turns = Spent(), Turns()

    @property
    def together(self) -> int:
        """The most solutions that one call of `use_up_all` may have."""
        return TOGETHER if self.is_local or batch_method(self.store) else 1

    def use_up(
        self, solution: bytes, replay_id: bytes, now: int, call: Caller
    ) -> Coroutine[Any, Any, None] | None:
        """Record a solution that has passed every other check, or raise PuzzleError.

        If the store may have to be waited for, this returns the coroutine that does so.
        """
        if not self.is_local:
            return self._use_up_one(solution, replay_id, now, call)
        expires = expiry(solution)
        answer = self.store.record(replay_id, expires, now, expires + self._skew - now)
        if answer is not True or expires <= self._clock():
            raise refusal_for(answer)
        return None

    async def use_up_all(
        self, solutions: list[bytes], passed: Passed, now: int, reasons: Reasons, call: Caller
    ) -> None:
        """Likewise for those of a batch that have passed. Their refusals go into `reasons`."""
        if self.is_local:
            self.use_up_here(solutions, passed, now, reasons)
            return
        refusals = await self._refusals([(solutions[i], found) for i, found in passed], now, call)
        for (i, _), refusal in zip(passed, refusals, strict=True):
            reasons[i] = None if refusal is None else refusal.reason

    def use_up_here(
        self, solutions: list[bytes], passed: Passed, now: int, reasons: Reasons
    ) -> None:
        """Likewise, in a store that `is_local`."""
        for i, replay_id in passed:
            try:
                self.use_up(solutions[i], replay_id, now, in_place)
            except PuzzleError as error:
                reasons[i] = error.reason

    async def _use_up_one(self, solution: bytes, replay_id: bytes, now: int, call: Caller) -> None:
        (refusal,) = await self._refusals([(solution, replay_id)], now, call)
        if refusal is not None:
            raise refusal

    async def _refusals(
        self, passed: Sequence[tuple[bytes, bytes]], now: int, call: Caller
    ) -> list[PuzzleError | None]:
        """Return the refusal of each solution, or None.

        A copy of one that is with the store is no replay yet, as that call may fail. A task waits
        to see. A thread asks for itself: there are few, and one that waited could stall a loop.
        """
        if call is in_place:
            answers = await self._answers(passed, now, call)
        else:
            async with self._turns.after_others(replay_id for _, replay_id in passed):
                answers = await self._answers(passed, now, call)

        refusals: list[PuzzleError | None] = []
        clock = self._clock()  # Else a stalled call could outlast the entry of a first use.
        for solution, replay_id in passed:
            answer = answers[replay_id]
            in_time = answer is True and clock < expiry(solution)
            refusals.append(None if in_time else refusal_for(answer))
            if answer is True:
                answers[replay_id] = False  # for a second copy in this batch
        return refusals

    async def _answers(
        self, passed: Sequence[tuple[bytes, bytes]], now: int, call: Caller
    ) -> dict[bytes, object]:
        """Ask the store once, and only about the ids that are not known to be spent."""
        answers: dict[bytes, object] = {}
        unknown: dict[bytes, Entry] = {}
        for solution, replay_id in passed:
            if spent := self._spent.get(replay_id):
                answers[replay_id] = PuzzleError(*spent)
            else:
                unknown[replay_id] = self._entry(solution, replay_id, now)
        if unknown:
            given = await self._ask([*unknown.values()], now, call)
            answers.update(zip(unknown, given, strict=True))
            if not isinstance(self.store, NoReplayProtection):
                for replay_id in unknown:
                    self._spent.note(replay_id, answers[replay_id])
        return answers

    def _entry(self, solution: bytes, replay_id: bytes, now: int) -> Entry:
        expires, issued = expiry(solution), issue_time(solution, self._max_lifetime)
        return Entry(replay_id, expires, expires + self._skew - now, issued)

    async def _ask(self, entries: list[Entry], now: int, call: Caller) -> Sequence[object]:
        """Return the store's answer for each entry, or the refusal for its failure."""
        try:
            if method := batch_method(self.store):
                answers = await call(method, entries, now, self._clock)
                return [answers] * len(entries) if isinstance(answers, Coroutine) else answers
            ((replay_id, expires, lifetime, issued),) = entries
            timing = TIMING.set(Timing(issued, self._clock))
            try:
                return [await call(self.store.record, replay_id, expires, now, lifetime)]
            finally:
                TIMING.reset(timing)
        except Exception as error:
            return [failure(error)] * len(entries)


def batch_method(store: Any) -> Any:
    """Return a store's method for a batch, or None if it must get each solution by itself."""
    record = store.record
    return record.__self__.record_entries if getattr(record, "__func__", None) in BATCHING else None


def failure(error: Exception) -> PuzzleError:
    """Return the refusal for what a store has raised."""
    if isinstance(error, PuzzleError):
        return error
    refusal = PuzzleError("unavailable", f"the store raised {type(error).__name__}")
    refusal.__cause__ = error
    return refusal


def refusal_for(answer: object) -> PuzzleError:
    """Return the refusal for a store's answer. True is refused only when it comes too late."""
    if answer is True or answer is False:
        return PuzzleError(*(OUTLASTED if answer else USED))
    if isinstance(answer, PuzzleError):
        return answer
    if isinstance(answer, Coroutine):
        answer.close()
        return PuzzleError("unavailable", "an async store needs verify_async or verify_many_async")
    kind = type(answer).__name__
    return PuzzleError("unavailable", f"the store's `record` returned {kind}, not True or False")
