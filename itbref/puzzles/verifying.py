"""Verifying solutions: one or a batch, blocking or `async`."""

from collections.abc import Callable, Iterable, Sequence

from ..errors import PuzzleReason
from ..reference.notation import Buffer
from ..reference.stages import Backend
from .arguments import as_bytes, columns, picked
from .checking import check_batch, check_in_turn
from .moments import Moment
from .policy import Policy, Price, demanded
from .recording import Recorder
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
        now, moment = self._clock(), self._latest
        if (  # The usual case goes straight to the stage: each call is a twentieth of its cost.
            type(solution) is type(client) is type(request) is bytes
            and min_difficulty is min_bits is None
            and moment
            and moment.start <= now < moment.end
            and moment.policy is self._policy
            and not moment.rotating
        ):
            replay_id = self._check_solution(solution, client, request, moment.verifier)
        else:
            price = demanded(min_difficulty, min_bits)
            solution, replay_id, moment = self._check(solution, client, request, price, now)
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
        price = demanded(min_difficulty, min_bits)
        solution, found, moment = self._check(solution, client, request, price, self._clock())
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
        return finish(self._verify_many(items, demanded(min_difficulty, min_bits), in_place))

    async def verify_many_async(
        self,
        items: Iterable[Sequence[Buffer]],
        *,
        min_difficulty: int | None = None,
        min_bits: int | None = None,
    ) -> list[PuzzleReason | None]:
        """As `verify_many`, but it waits for the store as `verify_async` does."""
        return await self._verify_many(items, demanded(min_difficulty, min_bits), without_blocking)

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
        self, solution: Buffer, client: Buffer, request: Buffer, price: Price | None, now: float
    ) -> tuple[bytes, bytes, Moment]:
        """Make every check but the store's. Returns the solution, its replay id and the moment."""
        solution, client = as_bytes("solution", solution), as_bytes("client", client)
        request, moment = as_bytes("request", request), self._moment(now)
        replay_id = check_in_turn(self._check_solution, solution, client, request, moment)
        if price is not None and (refusal := price.refusal(solution)):
            raise refusal
        return solution, replay_id, moment

    async def _verify_many(
        self, items: Iterable[Sequence[Buffer]], price: Price | None, call: Caller
    ) -> list[PuzzleReason | None]:
        batch, checked = columns(list(items)), self._moment(self._clock())
        reasons, passed = check_batch(self._stages, batch, checked, price)
        places, together = sorted(passed), self._recorder.together
        for at in range(0, len(places), together):
            part, moment = places[at : at + together], self._moment(self._clock())
            if moment is not checked:  # The second or the policy has changed since they passed.
                found, _ = check_batch(self._stages, picked(batch, part), moment, price)
                for i, reason in zip(part, found, strict=True):
                    reasons[i] = reason
                part = [i for i in part if not reasons[i]]
            pairs = [(batch[0][i], passed[i]) for i in part]
            found = await self._recorder.use_up_all(pairs, moment.verifier.now, call)
            for i, reason in zip(part, found, strict=True):
                reasons[i] = reason
        return reasons
