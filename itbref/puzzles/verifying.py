"""Verifying solutions: one or a batch, blocking or `async`."""

from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any

from ..errors import PuzzleReason
from ..reference.notation import Buffer
from ..reference.stages import Backend
from .arguments import Columns, as_bytes, columns, picked
from .checking import Passed, Reasons, check_batch, check_in_turn
from .moments import Moment
from .policy import Policy, Price, demanded
from .recording import TOGETHER, Recorder
from .waiting import Caller, finish, in_place, without_blocking


class Verifying:
    """The part of a `Gate` that follows the clock and verifies. The gate sets its attributes."""

    __slots__ = ("_latest",)
    _check_solution: Callable[..., bytes]
    _clock: Callable[[], float]
    _epoch_length: int
    _latest: Moment | None
    _lifetime: int
    _max_lifetime: int
    _policy: Policy
    _recorder: Recorder
    _stages: Backend

    def verify(
        self,
        solution: Buffer,
        client: Buffer,
        request: Buffer = b"",
        *,
        min_difficulty: int | None = None,
        min_bits: int | None = None,
    ) -> None:
        """Accept a solution of any kind, once. Raises PuzzleError with the reason for a refusal.

        minimaLT cannot bind a `request`, so it is refused with one. A minted solution does not
        bind `client`. `min_difficulty` and `min_bits` are this call's least price, on top of the
        gate's. With only one of them, the other scheme is refused.
        """
        if not type(solution) is type(client) is type(request) is bytes:
            solution, client = as_bytes("solution", solution), as_bytes("client", client)
            request = as_bytes("request", request)
        now, moment = self._clock(), self._latest
        if (  # The usual case goes straight to the stage: each call is a twentieth of its cost.
            min_difficulty is min_bits is None
            and moment
            and moment.start <= now < moment.end
            and moment.policy is self._policy
            and not moment.rotating
        ):
            replay_id = self._check_solution(solution, client, request, moment.verifier)
        else:
            price, moment = demanded(min_difficulty, min_bits), self._moment(now)
            replay_id = self._check(solution, client, request, price, moment)
        if rest := self._recorder.use_up(solution, replay_id, moment.verifier.now, in_place):
            finish(rest)

    async def verify_async(
        self,
        solution: Buffer,
        client: Buffer,
        request: Buffer = b"",
        *,
        min_difficulty: int | None = None,
        min_bits: int | None = None,
    ) -> None:
        """As `verify`, but it awaits an async store, and calls a blocking one in a thread.

        A call that is cancelled accepts nothing, and may have used its solution up.
        """
        solution, client = as_bytes("solution", solution), as_bytes("client", client)
        price, moment = demanded(min_difficulty, min_bits), self._moment(self._clock())
        found = self._check(solution, client, as_bytes("request", request), price, moment)
        if rest := self._recorder.use_up(solution, found, moment.verifier.now, without_blocking):
            await rest

    def verify_many(
        self,
        items: Iterable[Sequence[Buffer]],
        *,
        min_difficulty: int | None = None,
        min_bits: int | None = None,
    ) -> list[PuzzleReason | None]:
        """Return, for each (solution, client[, request]), why `verify` refuses it, or None.

        It checks solutions many times faster. A TypeError comes before any solution is used up.
        """
        reasons, rest = self._begin_batch(items, demanded(min_difficulty, min_bits), in_place)
        if rest:
            finish(rest)
        return reasons

    async def verify_many_async(
        self,
        items: Iterable[Sequence[Buffer]],
        *,
        min_difficulty: int | None = None,
        min_bits: int | None = None,
    ) -> list[PuzzleReason | None]:
        """As `verify_many`, but it waits for the store as `verify_async` does."""
        price = demanded(min_difficulty, min_bits)
        reasons, rest = self._begin_batch(items, price, without_blocking)
        if rest:
            await rest
        return reasons

    def _moment(self, clock: float) -> Moment:
        """Return what holds in this second. Threads need no lock: it is replaced, never changed."""
        last, policy = self._latest, self._policy
        if last and last.start <= clock < last.end and last.policy is policy:
            return last
        now = int(clock)
        epoch = now // self._epoch_length
        self._latest = moment = Moment(policy, now, epoch, self._lifetime, self._max_lifetime, last)
        return moment

    def _check(
        self, solution: bytes, client: bytes, request: bytes, price: Price | None, moment: Moment
    ) -> bytes:
        """Make every check but the store's, and return the replay id."""
        replay_id = check_in_turn(self._check_solution, solution, client, request, moment)
        if price is not None and (refusal := price.refusal(solution)):
            raise refusal
        return replay_id

    def _begin_batch(
        self, items: Iterable[Sequence[Buffer]], price: Price | None, call: Caller
    ) -> tuple[Reasons, Coroutine[Any, Any, None] | None]:
        """Return the reasons so far and, if the store must be waited for, what completes them."""
        batch, checked = columns(list(items)), self._moment(self._clock())
        reasons, passed = check_batch(self._stages, batch, checked, price)
        if not passed:
            return reasons, None
        at_once = self._recorder.is_local and len(passed) <= TOGETHER
        if at_once and self._moment(self._clock()) is checked:
            self._recorder.use_up_here(batch[0], passed, checked.verifier.now, reasons)
            return reasons, None
        return reasons, self._record_batch(batch, passed, reasons, checked, price, call)

    async def _record_batch(
        self,
        batch: Columns,
        passed: Passed,
        reasons: Reasons,
        checked: Moment,
        price: Price | None,
        call: Caller,
    ) -> None:
        together = self._recorder.together
        for at in range(0, len(passed), together):
            part, moment = passed[at : at + together], self._moment(self._clock())
            if moment is not checked:  # The second or the policy has changed since they passed.
                places = [i for i, _ in part]
                found, _ = check_batch(self._stages, picked(batch, places), moment, price)
                for i, reason in zip(places, found, strict=True):
                    reasons[i] = reason
                part = [each for each in part if not reasons[each[0]]]
            await self._recorder.use_up_all(batch[0], part, moment.verifier.now, reasons, call)
