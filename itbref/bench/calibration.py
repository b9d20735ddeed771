"""Turning a client's time budget into a difficulty or a prime, by measuring this machine."""

from collections.abc import Mapping
from functools import partial
from statistics import fmean, median
from typing import NamedTuple

from ..backend.selection import available_backends, select
from ..puzzles.primes import SIZES, Bits
from ..reference.puzzles.minimalt import MAX_DIFFICULTY
from ..reference.stages import Backend
from . import puzzle_jobs as jobs

RUNS = 5
PATIENCE = 1.0  # seconds of solving, after which one more run is not worth the wait

# Up to these, the best known solvers spend less than the server does (Puzzles 8.1).
CHEAP_DIFFICULTY = 12
CHEAP_BITS = 520


class Cost(NamedTuple):
    """Seconds to solve, on one thread."""

    mean: float
    worst: float


class Calibration(NamedTuple):
    """A setting, and what it costs each side."""

    setting: int  # a difficulty, or a prime's bits
    costs: Mapping[str, Cost]  # by backend
    gate: float  # seconds to issue and to verify
    x25519: float
    known_cheap: bool

    @property
    def server(self) -> float:
        """What an accepted client costs the server."""
        return self.gate + self.x25519

    @property
    def protects_nothing(self) -> bool:
        """Whether an attacker can spend less than the server."""
        return self.known_cheap or min(cost.mean for cost in self.costs.values()) < self.server


def backends(client: str) -> dict[str, Backend]:
    """Return each usable backend, and the client's, on one thread."""
    return {name: select(name, threads=1) for name in (*available_backends(), client)}


def typical(job: jobs.Job) -> float:
    """Return the median of a few runs."""
    return median(job() for _ in range(RUNS))


def for_minimalt(seconds: float, client: str) -> Calibration:
    """Choose the highest difficulty whose 2^w tries fit the budget on the client's backend."""
    solvers = backends(client)
    per_try = {name: typical(partial(jobs.minimalt_try, b)) for name, b in solvers.items()}
    w = max((w for w in range(MAX_DIFFICULTY + 1) if per_try[client] * 2**w <= seconds), default=0)
    costs = {name: Cost(t * (2**w + 1) / 2, t * 2**w) for name, t in per_try.items()}

    server = select(threads=1)
    gate = typical(lambda: jobs.issue(server) + jobs.minimalt_verify(server))
    return Calibration(w, costs, gate, typical(jobs.x25519), w <= CHEAP_DIFFICULTY)


def msr_cost(backend: Backend, bits: Bits) -> Cost:
    """Every puzzle of a size is the same work, so the worst is just the slowest run."""
    samples: list[float] = []
    while len(samples) < RUNS and sum(samples) < PATIENCE:
        samples.append(jobs.msr_solve(backend, bits))
    return Cost(fmean(samples), max(samples))


def for_msr(seconds: float, client: str) -> Calibration:
    """Choose the largest plain prime that fits the budget on the client's backend, or the least."""
    solvers = backends(client)
    for backend in solvers.values():
        jobs.msr_solve(backend, SIZES[0])  # This loads GMP.
    bits, cost = SIZES[0], msr_cost(solvers[client], SIZES[0])
    for larger in SIZES[1:]:
        if (its_cost := msr_cost(solvers[client], larger)).worst > seconds:
            break
        bits, cost = larger, its_cost
    costs = {name: cost if name == client else msr_cost(b, bits) for name, b in solvers.items()}

    server = select(threads=1)
    gate = typical(lambda: jobs.issue(server) + jobs.wrong_root(server, bits))
    return Calibration(bits, costs, gate, typical(jobs.x25519), bits <= CHEAP_BITS)
