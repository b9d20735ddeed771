"""Solving, within limits: a client cannot tell a real puzzle from a forged one (Puzzles 9)."""

import os
import time
from collections.abc import Callable, Iterable
from typing import Protocol

from ..backend import selftest
from ..backend.selection import select
from ..errors import PuzzleError
from ..reference.notation import Buffer
from ..reference.puzzles import minimalt, msr
from ..reference.puzzles.common import (
    KEY_IDS,
    NONCE_SIZE,
    Header,
    Pulse,
    check_argument,
    service_id,
)
from ..reference.puzzles.primes import PRIMES
from ..reference.puzzles.serving import UNBOUND_REQUEST
from ..reference.stages import Backend
from . import beacons
from .arguments import as_bytes, ids, whole
from .primes import DEFAULT_BITS, PLAIN_PRIMES, Bits, Family, kind_of, prime_id

MAX_DIFFICULTY = 24
DEADLINE = 30.0
MINT_LIFETIME = 60  # allows about a minute of skew either way


class Cancellation(Protocol):
    """A flag that another thread can raise, such as a `threading.Event`."""

    def is_set(self) -> bool: ...


def solve(
    challenge: Buffer,
    service: Buffer,
    request: Buffer = b"",
    backend: str | Backend | None = None,
    threads: int | None = None,
    *,
    max_difficulty: int = MAX_DIFFICULTY,
    primes: Iterable[int] = PLAIN_PRIMES,
    deadline: float | None = DEADLINE,
    cancel: Cancellation | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> bytes:
    """Return the solution to a challenge of either scheme.

    Take `service` from your own idea of whom you are calling, never from the peer. Only MSR can
    bind a `request`, so a minimaLT challenge is refused with one. Only minimaLT uses `threads`.
    `deadline` is in seconds from now. `progress` gets the tries or exponent bits done, and the most
    there can be.

    Raises PuzzleError: `malformed`, `policy`, `no-solution`, `timeout` or `cancelled`.
    """
    pulse = watch(deadline, cancel, progress)
    challenge, request = as_bytes("challenge", challenge), as_bytes("request", request)
    sid = service_id(as_bytes("service", service))
    whole("max_difficulty", max_difficulty, 0, minimalt.MAX_DIFFICULTY)
    allowed = PLAIN_PRIMES if primes is PLAIN_PRIMES else ids("primes", primes, PRIMES)
    is_minimalt = bool(challenge) and challenge[0] == minimalt.KIND
    uses = selftest.MINIMALT_SOLVER if is_minimalt else selftest.MSR_SOLVER
    stages = select(backend, threads, uses)

    if is_minimalt:
        if request:
            minimalt.read_difficulty(challenge, minimalt.PUZZLE_SIZE)  # `malformed` comes first.
            raise PuzzleError("policy", UNBOUND_REQUEST)
        return minimalt.solve(challenge, sid, max_difficulty, pulse, stages.search)
    return msr.solve(challenge, sid, request, allowed, pulse, stages)


def mint(
    service: Buffer,
    request: Buffer,
    beacon: Buffer,
    bits: Bits = DEFAULT_BITS,
    *,
    family: Family = "plain",
    quotient: bool = False,
    backend: str | Backend | None = None,
    lifetime: int = MINT_LIFETIME,
    clock: Callable[[], float] = time.time,
    deadline: float | None = DEADLINE,
    cancel: Cancellation | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> bytes:
    """Return an MSR solution that needs no challenge, only a gate's recent beacon.

    It binds no client, so put your public key in `request`. The last arguments are as in `solve`.

    Raises PuzzleError: `timeout` or `cancelled`.
    """
    pulse = watch(deadline, cancel, progress)
    sid, request = service_id(as_bytes("service", service)), as_bytes("request", request)
    epoch, value = beacons.unpack(beacon)
    header = Header(
        kind_of(msr.MINTED, quotient),
        prime_id(bits, family),
        epoch % KEY_IDS,
        int(clock()) + whole("lifetime", lifetime, 1, 2**32),
        os.urandom(NONCE_SIZE),
    )
    return msr.mint(header, value, sid, request, pulse, select(backend, 1, selftest.MSR_SOLVER))


def watch(
    deadline: float | None,
    cancel: Cancellation | None,
    progress: Callable[[int, int], object] | None,
) -> Pulse:
    """Return the pulse that reports progress, and stops a solver when it must."""
    check_argument(deadline is None or deadline >= 0, "deadline must be seconds from now, or None")
    start = time.monotonic()

    def pulse(done: int, total: int) -> None:
        if progress is not None:
            progress(done, total)
        if cancel is not None and cancel.is_set():
            raise PuzzleError("cancelled", "solving was cancelled")
        if deadline is not None and time.monotonic() - start >= deadline:
            raise PuzzleError("timeout", f"not solved within {deadline:g} seconds")

    return pulse
