"""The checks that need no store, under each of a gate's masters (Puzzles 8.6).

No message names its master. So they are tried in turn, for as long as the refusal is one that
another master's solution would get.
"""

from collections.abc import Callable
from typing import TypeAlias

from ..errors import PuzzleError, PuzzleReason
from ..reference.puzzles import msr, serving
from ..reference.stages import Backend
from .arguments import Columns, picked
from .moments import Moment
from .policy import Price

Reasons: TypeAlias = list[PuzzleReason | None]
Passed: TypeAlias = list[tuple[int, bytes]]  # places in a batch, in order, with their replay ids


def may_be_anothers(solution: bytes, reason: PuzzleReason | None, moment: Moment) -> bool:
    """A minted solution has no tag: under another master's beacon, its root is wrong."""
    if reason == "bad-root":
        return solution[0] in msr.MINTED_KINDS and moment.policy.beacons is None
    return reason == "bad-tag"


def check_in_turn(
    check: Callable[..., bytes], solution: bytes, client: bytes, request: bytes, moment: Moment
) -> bytes:
    """Return the replay id that the stage `check_solution` finds under any master, or raise."""
    for verifier in moment.verifiers[:-1]:
        try:
            return check(solution, client, request, verifier)
        except PuzzleError as error:
            if not may_be_anothers(solution, error.reason, moment):
                raise
    return check(solution, client, request, moment.verifiers[-1])


def check_batch(
    stages: Backend, batch: Columns, moment: Moment, price: Price | None
) -> tuple[Reasons, Passed]:
    """Return why each solution is refused, or None; and those that are not."""
    solutions, clients, requests = batch
    reasons, ids = serving.check_solutions(stages, solutions, clients, requests, moment.verifier)
    passed: Passed = []
    if not all(reasons):
        passed += zip([i for i, reason in enumerate(reasons) if not reason], ids, strict=True)

    for verifier in moment.verifiers[1:]:
        left = [i for i, why in enumerate(reasons) if may_be_anothers(solutions[i], why, moment)]
        found, ids = serving.check_solutions(stages, *picked(batch, left), verifier)
        for i, reason in zip(left, found, strict=True):
            reasons[i] = reason
        passed += zip([i for i in left if not reasons[i]], ids, strict=True)
        passed.sort()

    if price is not None:
        for i, _ in passed:
            if price.refusal(solutions[i]):
                reasons[i] = "policy"
        passed = [each for each in passed if not reasons[each[0]]]
    return reasons, passed
