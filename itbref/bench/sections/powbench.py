"""What POWBench measured, on one thread of the fastest backend.

Each operation is timed as one call of the public API. POWBench timed C with no replay store, so a
server's operations are also timed for each item of a batch, and there verifying is the backend's
stateless check alone.
"""

import os
import time
from collections.abc import Sequence
from functools import partial
from itertools import product

from ... import puzzles
from ...puzzles import beacons
from ...puzzles.gate import LIFETIME, MAX_LIFETIME
from ...puzzles.primes import FAMILIES, SIZES, Bits, Family
from ...reference.puzzles import minimalt, msr
from ...reference.puzzles.common import KEY_IDS, NONCE_SIZE, Header, Secret, Verifier, service_id
from ...reference.puzzles.serving import check_solutions
from ...reference.stages import Backend
from .. import machine
from .. import puzzle_jobs as jobs
from ..puzzle_jobs import BATCH, CLIENT, MASTER, SERVICE, minimalt_solve, repeats, timed, x25519
from ..results import CLOCK, CORE_CLOCK, Case
from ..run import PUZZLES, Need, Run
from ..timing import insist
from ..variants import IN_A_BATCH, X25519

DIFFICULTIES = range(1, 21)
SOLVES = 16  # in one sample
CALLS = 200  # in one sample of a server's operation


def places(w: int) -> list[int]:
    """Return places for solutions, spread evenly, whose mean is exactly that of all 2^w."""
    lower = [(2 * i + 1) * 2**w // (2 * SOLVES) for i in range(SOLVES // 2)]
    return [*lower, *(2**w - 1 - place for place in lower)]


def checked_batch(backend: Backend, solutions: Sequence[bytes], verifier: Verifier) -> float:
    """Return the seconds in which a backend accepts each solution of a batch."""
    count = len(solutions)
    call = partial(check_solutions, backend, solutions, [CLIENT] * count, [b""] * count, verifier)
    call()  # A backend converts a verifier when it first gets it.
    seconds, [(reasons, replay_ids)] = timed([call])
    accepted = reasons == [None] * count and len(replay_ids) == count
    insist(accepted, backend.name, "refuses genuine solutions")
    return seconds / count


def minimalt_batch(backend: Backend, w: int) -> float:
    """Return the seconds to check each genuine solution of a batch. A tag is its own solution."""
    secret = Secret(MASTER, service_id(SERVICE))
    heads = [Header(minimalt.KIND, w, 0, LIFETIME, os.urandom(NONCE_SIZE)) for _ in range(CALLS)]
    solutions = [head + secret.tag(head, CLIENT) for head in map(Header.encode, heads)]
    verifier = Verifier(secret.sid, 0, MAX_LIFETIME, {0: secret})
    return checked_batch(backend, solutions * (BATCH // CALLS), verifier)


def minimalt_costs(backend: Backend, w: int) -> dict[str, float]:
    """Return the seconds to generate, to solve on average, and to verify."""
    gate = jobs.issuer(backend)
    genuine = puzzles.solve(gate.issue(CLIENT, difficulty=w), SERVICE, backend=backend)
    return {
        "verify": timed([partial(gate.verify, genuine, CLIENT)] * CALLS)[0],
        "generate": jobs.issue(backend, w, CALLS),
        "solve": minimalt_solve(backend, w, places(w)),
        IN_A_BATCH["generate"]: jobs.issued_batch(backend, w),
        IN_A_BATCH["verify"]: minimalt_batch(backend, w),
    }


def msr_costs(backend: Backend, family: Family, bits: Bits) -> dict[str, float]:
    """Return the seconds to mint a solution and to verify it. A refusal is an error."""
    primes = [puzzles.prime_id(bits, family)]
    store = puzzles.NoReplayProtection()
    gate = puzzles.Gate(SERVICE, store=store, mint_bits=bits, primes=primes, backend=backend)
    beacon = gate.beacon()
    mint = partial(puzzles.mint, SERVICE, b"", beacon, bits, family=family, backend=backend)
    solve, solutions = timed([mint] * repeats(bits))
    solutions *= max(1, CALLS // len(solutions))
    verify, _ = timed(partial(gate.verify, solution, CLIENT) for solution in solutions)

    epoch, value = beacons.unpack(beacon)
    sid, known, policy = service_id(SERVICE), {epoch % KEY_IDS: value}, {msr.MINTED: primes}
    verifier = Verifier(sid, int(time.time()), MAX_LIFETIME, {}, beacons=known, primes=policy)
    each = checked_batch(backend, solutions, verifier)
    return {"solve": solve, "verify": verify, IN_A_BATCH["verify"]: each}


def measure(run: Run) -> None:
    """Time every row in turn with the clock and X25519."""
    backend, case = run.backend(Need(run.fastest, PUZZLES)), partial(Case, "powbench")
    steps = [run.step(CORE_CLOCK, machine.core_clock, CLOCK), run.step(case(X25519), x25519)]
    for w in DIFFICULTIES if "minimalt" in run.plan.schemes else ():
        job = partial(minimalt_costs, backend, w)
        steps.append(run.step(case(variant="minimalt", bits=w), job))
    for family, bits in product(FAMILIES, SIZES) if "msr" in run.plan.schemes else ():
        job = partial(msr_costs, backend, family, bits)
        steps.append(run.step(case(variant=family, bits=bits), job))
    run.take_turns(steps, run.effort.short_runs)
