"""When a puzzle was issued, which a store must know once it has lost entries (Puzzles 8.5).

A gate writes that time into the nonce, where the tag binds it: see `Moment.header`.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple

from ..reference.puzzles import msr
from ..reference.puzzles.common import HEADER_SIZE, NONCE_SIZE, expiry

STAMP_SIZE = 4
STAMP_AT = HEADER_SIZE - NONCE_SIZE
TICKS = 2**14  # in a second
UNSTAMPED = 2 ** (8 * STAMP_SIZE) - 1  # for a lifetime that does not fit: three days or more


class Timing(NamedTuple):
    """The earliest Unix time at which a solution can have been used, and the gate's clock."""

    issued: float | None  # None if no gate has said
    clock: Callable[[], float]


# A gate sets this while it calls `Store.record`. It thus reaches a store that another one wraps.
TIMING: ContextVar[Timing | None] = ContextVar("timing", default=None)


def issue_time(solution: bytes, max_lifetime: int) -> float:
    """Return the time in a genuine solution's stamp, or else the first at which it was valid."""
    ticks = int.from_bytes(solution[STAMP_AT : STAMP_AT + STAMP_SIZE])
    if solution[0] in msr.MINTED_KINDS or ticks == UNSTAMPED:  # A minter chooses its own nonce.
        return expiry(solution) - max_lifetime
    return expiry(solution) - min(ticks / TICKS, max_lifetime)
