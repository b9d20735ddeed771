"""What POWBench measured, through the public API, on one thread of the fastest backend."""

import os
from functools import partial
from itertools import product

from ... import puzzles
from ...puzzles.primes import FAMILIES, SIZES
from ...reference.notation import be
from ...reference.puzzles import minimalt
from ...reference.puzzles.common import NONCE_SIZE, TAG_SIZE, H, Header, service_id
from ...reference.stages import Backend
from .. import machine
from ..puzzle_jobs import CLIENT, SERVICE, insist, repeats, timed, x25519
from ..results import CLOCK, CORE_CLOCK, TIME, Case
from ..run import PUZZLES, Need, Run, Step
from ..variants import X25519

DIFFICULTIES = range(1, 21)
SOLVES = 16  # in one sample
CALLS = 200  # in one sample of a server's operation


def needs(run: Run) -> list[Need]:
    """Return what `measure` times."""
    return [Need(run.fastest, PUZZLES)]


def places(w: int) -> list[int]:
    """Return places for solutions, spread evenly, whose mean is exactly that of all 2^w."""
    lower = [(2 * i + 1) * 2**w // (2 * SOLVES) for i in range(SOLVES // 2)]
    return [*lower, *(2**w - 1 - place for place in lower)]


def planted(w: int, place: int) -> tuple[bytes, bytes]:
    """Return a puzzle that takes `place` + 1 tries, and its solution. No gate has issued it."""
    head = Header(minimalt.KIND, w, 0, 0, os.urandom(NONCE_SIZE)).encode()
    hint = int.from_bytes(os.urandom(TAG_SIZE)) >> w << w
    solution = head + be(hint + place, TAG_SIZE)
    return head + be(hint, TAG_SIZE) + H(service_id(SERVICE) + solution)[:TAG_SIZE], solution


def minimalt_costs(backend: Backend, w: int) -> dict[str, float]:
    """Return the seconds to generate, to solve on average, and to verify."""
    gate = puzzles.Gate(SERVICE, store=puzzles.NoReplayProtection(), backend=backend)
    generate, issued = timed([partial(gate.issue, CLIENT, difficulty=w)] * CALLS)

    challenges, solutions = zip(*(planted(w, place) for place in places(w)), strict=True)
    solve, found = timed(partial(puzzles.solve, c, SERVICE, backend=backend) for c in challenges)
    insist(found == list(solutions), backend, "solves minimaLT wrongly")

    genuine = puzzles.solve(issued[0], SERVICE, backend=backend)
    verify, _ = timed([partial(gate.verify, genuine, CLIENT)] * CALLS)
    return {"generate": generate, "solve": solve, "verify": verify}


def msr_costs(backend: Backend, family: str, bits: int) -> dict[str, float]:
    """Return the seconds to mint a solution and to verify it. A refusal is an error."""
    gate = puzzles.Gate(
        SERVICE,
        store=puzzles.NoReplayProtection(),
        mint_bits=bits,
        primes=[puzzles.prime_id(bits, family)],
        backend=backend,
    )
    mint = partial(puzzles.mint, SERVICE, b"", gate.beacon(), bits, family=family, backend=backend)
    solve, solutions = timed([mint] * repeats(bits))
    calls = [partial(gate.verify, solution, CLIENT) for solution in solutions]
    return {"solve": solve, "verify": timed(calls * max(1, CALLS // len(calls)))[0]}


def measure(run: Run) -> None:
    """Time every row in turn with the clock and X25519."""
    backend, record = run.backend(Need(run.fastest, PUZZLES)), run.results.record

    def row(variant: str, bits: int) -> None:
        costs = msr_costs(backend, variant, bits) if variant in FAMILIES else None
        for operation, seconds in (costs or minimalt_costs(backend, bits)).items():
            record(Case("powbench", operation, variant, bits=bits), TIME, seconds)

    steps: list[Step] = [
        lambda: record(CORE_CLOCK, CLOCK, machine.core_clock()),
        run.time_step(Case("powbench", X25519), x25519),
    ]
    if "minimalt" in run.plan.schemes:
        steps += [partial(row, "minimalt", w) for w in DIFFICULTIES]
    if "msr" in run.plan.schemes:
        steps += [partial(row, family, bits) for family, bits in product(FAMILIES, SIZES)]
    run.take_turns(steps, run.effort.short_runs)
