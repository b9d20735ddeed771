"""The puzzles' benchmark: each operation beside its baseline, and the ratio to reach."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import NamedTuple

from ..backend import cpu, ifma, selection
from ..puzzles.primes import SIZES
from ..reference.stages import REFERENCE, Backend
from . import puzzle_jobs as jobs
from .puzzle_jobs import Job


class Target(NamedTuple):
    """How many times as fast as its baseline an operation must be, and should be, on Zen 5."""

    required: float
    goal: float


TRY_TARGETS = {
    "portable": Target(0.28, 0.6),
    "avx2": Target(1.0, 1.4),
    "avx512": Target(3.4, 4.8),
}
SHA_NI_TRY_TARGET = Target(1.7, 2.3)
VERIFY_TARGET = Target(5, 15)
BATCH_TARGET = Target(20, 150)
WRONG_ROOT_TARGET = Target(2, 10)
IFMA_TARGETS = {
    1031: Target(3.2, 5.5),
    2058: Target(6.3, 9),
    4106: Target(6.5, 10),
    8137: Target(4.3, 7),
}

MOST_REFERENCE_BITS = 2058  # The larger ones would take seconds.


class Row(NamedTuple):
    """An operation to time."""

    operation: str
    job: Job
    baseline: str
    baseline_job: Job
    target: Target | None


class Result(NamedTuple):
    """The best seconds of an operation and of its baseline."""

    row: Row
    seconds: float
    baseline_seconds: float

    @property
    def ratio(self) -> float:
        """How many times as fast as the baseline."""
        return self.baseline_seconds / self.seconds


def for_this_cpu(target: Target | None) -> Target | None:
    """Halve a target of `avx512` before Zen 5, where 512-bit operations issue at half the rate."""
    if target is None or cpu.this_cpu().amd_family >= cpu.ZEN_5:
        return target
    return Target(target.required / 2, target.goal / 2)


def minimalt_rows(backend: Backend) -> Iterator[Row]:
    """Yield minimaLT's rows. Where SHA-NI is used, the search is timed without it too."""
    name = backend.name

    def search(operation: str, solver: Backend, target: Target | None) -> Row:
        return Row(operation, partial(jobs.minimalt_try, solver), "block", jobs.block, target)

    if "sha" in selection.upgrades(name):
        yield search("minimaLT try, SHA-NI", backend, SHA_NI_TRY_TARGET)
        yield search("minimaLT try", selection.native(name, 1, without="sha"), TRY_TARGETS[name])
    else:
        target = TRY_TARGETS.get(name)
        yield search("minimaLT try", backend, for_this_cpu(target) if name == "avx512" else target)

    for operation, job, target in (
        ("minimaLT verify", jobs.minimalt_verify, VERIFY_TARGET),
        ("verify_many, each forgery", jobs.forged_batch, BATCH_TARGET),
    ):
        applies = target if name in selection.NATIVE else None
        yield Row(operation, partial(job, backend), "X25519", jobs.x25519, applies)


def msr_rows(backend: Backend) -> Iterator[Row]:
    """Yield MSR's rows."""
    is_native = backend.name in selection.NATIVE
    job, target = partial(jobs.wrong_root, backend, 2058), WRONG_ROOT_TARGET if is_native else None
    yield Row("MSR verify, wrong root, 2058", job, "X25519", jobs.x25519, target)

    has_ifma = "avx512ifma" in selection.upgrades(backend.name)
    for bits in SIZES:
        if backend is not REFERENCE or bits <= MOST_REFERENCE_BITS:
            on_kernel = has_ifma and bits >= ifma.LEAST_BITS
            yield Row(
                f"MSR solve, {bits}{', IFMA' if on_kernel else ''}",
                partial(jobs.msr_solve, backend, bits),
                "powmod",
                partial(jobs.powmod, bits),
                for_this_cpu(IFMA_TARGETS.get(bits)) if on_kernel else None,
            )


ROWS = {"minimalt": minimalt_rows, "msr": msr_rows}


def measure(backend: Backend, schemes: Collection[str], runs: int) -> list[Result]:
    """Return the best of each. Rows take turns, and each run is next to one of its baseline."""
    rows = [row for scheme, make in ROWS.items() if scheme in schemes for row in make(backend)]
    rounds = [[(row.job(), row.baseline_job()) for row in rows] for _ in range(runs)]
    return [
        Result(row, *map(min, zip(*samples, strict=True)))
        for row, samples in zip(rows, zip(*rounds, strict=True), strict=True)
    ]
