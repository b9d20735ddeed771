"""Timed jobs for the puzzles, through the public API, and their baselines.

A job runs once and returns the seconds for one operation. A wrong result is an error, not a time.
"""

import hashlib
import os
import random
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

from .. import puzzles
from .._lazy import gmpy2
from ..backend.delegating import tier_under
from ..backend.native import NativeBackend
from ..backend.selection import tier
from ..errors import PuzzleError
from ..puzzles.epochs import Epochs
from ..puzzles.gate import EPOCH_LENGTH, LIFETIME
from ..reference.notation import be
from ..reference.puzzles import minimalt
from ..reference.puzzles.common import (
    HEADER_SIZE,
    NONCE_SIZE,
    TAG_SIZE,
    H,
    Header,
    expiry,
    service_id,
)
from ..reference.puzzles.primes import PRIMES
from ..reference.stages import REFERENCE, Backend
from .timing import insist

T = TypeVar("T")
Job: TypeAlias = Callable[[], float]

SERVICE = b"example.org"
CLIENT = bytes(16)
MASTER = bytes(32)
BATCH = 1000
SAMPLED = 97  # One challenge in so many is compared with the reference's.

# Enough tries that the call from Python does not count. The reference would take a second.
SEARCH_DIFFICULTY = 20
REFERENCE_SEARCH_DIFFICULTY = 14


def repeats(bits: int) -> int:
    """Return how often a job solves with a prime: a small one is too quick to time alone."""
    return max(1, 8000 // bits)


def timed(calls: Iterable[Callable[[], T]]) -> tuple[float, list[T]]:
    """Return the mean seconds of the calls, and their results."""
    calls = list(calls)
    start = time.perf_counter()
    results = [call() for call in calls]
    return (time.perf_counter() - start) / len(calls), results


def block() -> float:
    """One 64-byte block of `hashlib.sha256` over 1 MiB."""
    data = os.urandom(2**20)
    return timed([partial(hashlib.sha256, data)] * 16)[0] / (len(data) // 64)


def x25519() -> float:
    """One X25519 operation of OpenSSL, through `cryptography`."""
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

    ours, theirs = X25519PrivateKey.generate(), X25519PrivateKey.generate().public_key()
    return timed([partial(ours.exchange, theirs)] * 200)[0]


def powmod(bits: puzzles.Bits) -> float:
    """One `gmpy2.powmod` of the size that solving needs."""
    p = gmpy2.mpz(PRIMES[puzzles.prime_id(bits)].p)
    call = partial(gmpy2.powmod, p // 3, (p + 1) // 4, p)
    return timed([call] * repeats(bits))[0]


def planted(w: int, place: int) -> tuple[bytes, bytes]:
    """Return a puzzle that takes `place` + 1 tries, and its solution. No gate has issued it."""
    head = Header(minimalt.KIND, w, 0, 0, os.urandom(NONCE_SIZE)).encode()
    hint = int.from_bytes(os.urandom(TAG_SIZE)) >> w << w
    solution = head + be(hint + place, TAG_SIZE)
    return head + be(hint, TAG_SIZE) + H(service_id(SERVICE) + solution)[:TAG_SIZE], solution


def minimalt_solve(backend: Backend, w: int, places: Iterable[int]) -> float:
    """One `solve`, as the mean over puzzles whose solutions are at these places."""
    challenges, solutions = zip(*(planted(w, place) for place in places), strict=True)
    seconds, found = timed(partial(puzzles.solve, c, SERVICE, backend=backend) for c in challenges)
    insist(found == list(solutions), backend.name, "solves minimaLT wrongly")
    return seconds


def minimalt_try(backend: Backend) -> float:
    """One try of `solve`, on a puzzle from the upper half of its range."""
    w = REFERENCE_SEARCH_DIFFICULTY if backend is REFERENCE else SEARCH_DIFFICULTY
    place = random.randrange(2 ** (w - 1), 2**w)
    return minimalt_solve(backend, w, [place]) / (place + 1)


def msr_solve(backend: Backend, bits: puzzles.Bits) -> float:
    """One `solve` with a plain prime. Selecting the backend by name is part of its cost."""
    gate = puzzles.Gate(SERVICE, lifetime=120, backend=REFERENCE)
    challenges = [gate.issue(CLIENT, "msr", bits=bits) for _ in range(repeats(bits))]
    # The name of a C backend selects its highest tier.
    highest = isinstance(backend, NativeBackend) and tier_under(backend) == tier(backend.name)
    named = backend.name if highest else backend
    solve = partial(puzzles.solve, service=SERVICE, backend=named)
    seconds, results = timed(partial(solve, challenge) for challenge in challenges)
    insist(not any(refusal(gate, s) for s in results), backend.name, "solves MSR wrongly")
    return seconds


def refusal(gate: puzzles.Gate, solution: bytes) -> str | None:
    """Return why a gate refuses a solution, or None."""
    try:
        gate.verify(solution, CLIENT)
    except PuzzleError as error:
        return error.reason
    return None


def issuer(backend: Backend) -> puzzles.Gate:
    """Return a gate whose challenges `insist_issued` can check. It keeps no replays."""
    return puzzles.Gate(SERVICE, MASTER, puzzles.NoReplayProtection(), backend=backend)


def insist_issued(backend: Backend, challenges: Sequence[bytes], count: int) -> None:
    """Stop unless there are so many, and the reference writes a sample of them likewise."""
    insist(len(challenges) == count, backend.name, "issues a wrong number of challenges")
    epochs = Epochs(MASTER, service_id(SERVICE))
    for challenge in (*challenges[::SAMPLED], challenges[-1]):
        expires, nonce = expiry(challenge), challenge[HEADER_SIZE - NONCE_SIZE : HEADER_SIZE]
        header = Header(challenge[0], challenge[1], challenge[2], expires, nonce)
        right = minimalt.issue(epochs.secret((expires - LIFETIME) // EPOCH_LENGTH), header, CLIENT)
        insist(challenge == right, backend.name, "issues a wrong challenge")


def issue(backend: Backend, w: int | None = None, count: int = BATCH) -> float:
    """One `issue`. It costs nearly the same in both schemes."""
    call = partial(issuer(backend).issue, CLIENT, "minimalt", w)
    call()  # A gate derives its secrets when it first needs them.
    seconds, challenges = timed([call] * count)
    insist_issued(backend, challenges, count)
    return seconds


def issued_batch(backend: Backend, w: int | None = None) -> float:
    """Each of 1,000 challenges in `issue_many`."""
    call = partial(issuer(backend).issue_many, [CLIENT] * BATCH, "minimalt", w)
    call()
    seconds, batches = timed([call] * 3)
    insist_issued(backend, [each for batch in batches for each in batch], 3 * BATCH)
    return seconds / BATCH


def minimalt_verify(backend: Backend) -> float:
    """One `verify` that accepts, and records in the default store."""
    gate = puzzles.Gate(SERVICE, backend=backend)
    # Verifying costs the same at any difficulty, and at 0 the hint is the answer.
    solutions = [gate.issue(CLIENT, difficulty=0)[: minimalt.SOLUTION_SIZE] for _ in range(BATCH)]
    return timed(partial(gate.verify, solution, CLIENT) for solution in solutions)[0]


def forgeries(gate: puzzles.Gate) -> list[bytes]:
    """Return 1,000 solutions that pass every check but the tag's."""
    return [each[:HEADER_SIZE] + os.urandom(TAG_SIZE) for each in gate.issue_many([CLIENT] * BATCH)]


def forgery(backend: Backend) -> float:
    """One `verify` of a forgery, with the catching of its error."""
    gate = puzzles.Gate(SERVICE, backend=backend)
    seconds, results = timed(partial(refusal, gate, solution) for solution in forgeries(gate))
    insist(set(results) == {"bad-tag"}, backend.name, "misjudges forged solutions")
    return seconds


def forged_batch(backend: Backend) -> float:
    """Each of 1,000 forgeries in `verify_many`."""
    gate = puzzles.Gate(SERVICE, backend=backend)
    items = [(solution, CLIENT) for solution in forgeries(gate)]
    seconds, results = timed([partial(gate.verify_many, items)] * 10)
    insist(results == [["bad-tag"] * BATCH] * 10, backend.name, "misjudges forged solutions")
    return seconds / BATCH


def wrong_root(backend: Backend, bits: puzzles.Bits) -> float:
    """One `verify` of a wrong root under a genuine tag, which costs a whole verification."""
    gate = puzzles.Gate(SERVICE, backend=backend)
    size = PRIMES[puzzles.prime_id(bits)].size
    roots = [
        (int.from_bytes(os.urandom(size)) % 2 ** (bits - 2)).to_bytes(size) for _ in range(200)
    ]
    solutions = [gate.issue(CLIENT, "msr", bits=bits) + root for root in roots]
    seconds, results = timed(partial(refusal, gate, solution) for solution in solutions)
    insist(set(results) == {"bad-root"}, backend.name, "misjudges wrong roots")
    return seconds
