"""Demonstrations: what a puzzle costs (Puzzles 12). Work is counted, and never timed."""

import tracemalloc
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from statistics import fmean, pstdev
from typing import Final

from ..puzzles import prime_id
from ..puzzles.primes import DEFAULT_BITS, SIZES
from ..reference.puzzles import minimalt, msr
from ..reference.puzzles.common import H, unwatched
from ..reference.puzzles.primes import PRIMES
from ..reference.stages import REFERENCE
from .puzzles_meter import LANES, Meter
from .puzzles_subject import SMALLEST, Server, answered, digest_of, require
from .subject import Shown, Specimen, needs

PUZZLES, DIFFICULTY = 512, 8
WIDE_SPREAD = 0.25  # a standard deviation, as a share of the mean
LEAST_USEFUL_BITS: Final = 1031  # Puzzles 8.1
COARSE_STEP = 3
LITTLE_MEMORY = 2**15  # bytes: a first-level cache


def metered(server: Server, level: int, folds: bool = False) -> Meter:
    """Return the cost of solving a new challenge with the prime of this id."""
    meter = Meter(folds)
    server.solved(server.issue(msr.INTERACTIVE, level), meter)
    return meter


def beside(specimen: Specimen, **schemes: Shown) -> Shown:
    """Return what was found for the specimen's scheme, with the other scheme's figures."""
    own = schemes.pop(specimen.name)
    ((name, other),) = schemes.items()
    role = "Beside it" if other.present else "Control"
    return Shown(own.present, f"{own.evidence}. {role}, {name}: {other.evidence}")


def spread(price: int, costs: Sequence[int], unit: str) -> Shown:
    """Return whether puzzles of one price differ much in their cost."""
    mean = fmean(costs)
    share = pstdev(costs) / mean
    return Shown(
        share > WIDE_SPREAD,
        f"at {price} bits, {len(costs)} puzzles take from {min(costs)} to {max(costs)} {unit}, with"
        f" a mean of {mean:.0f} and a standard deviation of {share:.0%} of it",
    )


def cost_spread(specimen: Specimen) -> Shown:
    """minimaLT's cost is uniform from 1 to 2^w hashes. MSR's exponent is the same for all."""
    server = Server(specimen)
    hashes = [server.tries(DIFFICULTY) for _ in range(PUZZLES)]
    products = [metered(server, SMALLEST).products for _ in range(32)]
    return beside(
        specimen,
        minimalt=spread(DIFFICULTY, hashes, "hashes"),
        msr=spread(PRIMES[SMALLEST].bits, products, "products"),
    )


def best_saving(tries: Sequence[int]) -> float:
    """Return the most by which a solution gets cheaper, if each search is cut off at some limit."""
    limits = [2**DIFFICULTY * eighths // 8 for eighths in range(1, 8)]
    yields = [sum(t <= most for t in tries) / sum(min(t, most) for t in tries) for most in limits]
    return max(yields) * fmean(tries)


def abandoning_saves_work(specimen: Specimen) -> Shown:
    """Give up each search early, and ask for a new puzzle."""
    needs(specimen.name == "minimalt", "search")
    server = Server(specimen)
    tries = [server.tries(DIFFICULTY) for _ in range(PUZZLES)]
    lopsided = [t % 4 + 1 if i % 2 else 2**DIFFICULTY for i, t in enumerate(tries)]
    found, planted = best_saving(tries), best_saving(lopsided)
    require(planted > 2, "abandoning pays if half the puzzles are easy")
    return Shown(
        found > 1.1,
        f"over {PUZZLES} puzzles, the best of 7 limits on the tries gives {found:.2f} times as many"
        " solutions for each hash as going on does."
        f" Planted, with half of them easy: {planted:.2f}",
    )


def in_lanes(server: Server, width: int, chained: bool) -> Meter:
    """Solve eight challenges, `width` at a time. If `chained`, a request is the solution before."""
    level, meter = prime_id(LEAST_USEFUL_BITS), Meter()
    p, request = PRIMES[level].p, b""
    waiting = [server.issue(msr.INTERACTIVE, level) for _ in range(LANES)]
    while waiting:
        batch = waiting[:width]
        digests = [digest_of(challenge, REFERENCE, request) for challenge in batch]
        roots, before = meter.powers(digests, (p + 1) // 4, p, unwatched), len(waiting)
        for challenge, solution in zip(batch, map(answered, batch, roots), strict=True):
            if server.accepts(solution, request):
                waiting.remove(challenge)
                request = solution if chained else request
        require(len(waiting) < before, "an honest solution is accepted")
    return meter


def lanes_save_work(specimen: Specimen) -> Shown:
    """Every puzzle of one prime takes the same steps, so a vector can solve one in each lane."""
    needs(specimen.name == "msr", "root")
    server = Server(specimen)
    alone, together = in_lanes(server, 1, False), in_lanes(server, LANES, False)
    saving = alone.instructions() / together.instructions()
    control = alone.instructions() / in_lanes(server, LANES, True).instructions()
    require(control < 1.1, "puzzles that wait for one another share no steps")
    return Shown(
        saving > 2,
        f"at {LEAST_USEFUL_BITS} bits, {LANES} puzzles in lanes take {together.products} products,"
        f" and one alone {alone.products // LANES}, so none is done sooner. Each costs"
        f" {saving:.1f} times fewer multiplications than a word at a time, and"
        f" {alone.instructions(LANES) / together.instructions():.2f} times fewer than one puzzle"
        f" across the lanes. Control, if each request is the solution before it: {control:.1f}",
    )


def proth_prime_saves_work(specimen: Specimen) -> Shown:
    """Modulo k·2^s + 1 with a small k, a root takes only squarings, and a reduction is linear."""
    needs(specimen.name == "msr", "prime")
    server, plain, proth = Server(specimen), prime_id(DEFAULT_BITS), prime_id(DEFAULT_BITS, "proth")
    usual, folded = metered(server, plain), metered(server, proth, folds=True)
    saving, lucas_alone, control = (
        usual.instructions() / meter.instructions()
        for meter in (folded, metered(server, proth), metered(server, plain, folds=True))
    )
    require(control < 1.1, "the same reduction saves nothing modulo a plain prime")
    return Shown(
        saving > 2,
        f"at {DEFAULT_BITS} bits, a Proth prime takes {folded.products} products and a plain one"
        f" {usual.products}. That is {lucas_alone:.1f} times fewer multiplications of words, and"
        f" {saving:.1f} with a reduction that uses its form. Control, that reduction with the plain"
        f" prime: {control:.1f}",
    )


def steps(costs: Mapping[int, float], unit: str) -> Shown:
    """Return whether each price costs much more than the one before."""
    ratios = [dearer / cheaper for cheaper, dearer in pairwise(costs.values())]
    return Shown(
        min(ratios) > COARSE_STEP,
        f"the steps from {min(costs)} to {max(costs)} bits take"
        f" {', '.join(f'{ratio:.1f}' for ratio in ratios)} times the {unit}",
    )


def coarse_prices(specimen: Specimen) -> Shown:
    """Each prime has twice the bits of the one before, and there is none above the seventh."""
    server, hidden = Server(specimen), range(DIFFICULTY - 3, DIFFICULTY + 1)
    fine = steps({w: fmean(server.tries(w) for _ in range(128)) for w in hidden}, "mean hashes")
    if specimen.name == "minimalt":
        return fine
    sizes = [bits for bits in SIZES if bits >= LEAST_USEFUL_BITS]
    costs: dict[int, int] = {bits: metered(server, prime_id(bits)).instructions() for bits in sizes}
    present, evidence = steps(costs, "multiplications of words")
    evidence += (
        f", and the dearest {max(costs.values()) / costs[DEFAULT_BITS]:.0f} times the default"
    )
    return beside(specimen, minimalt=fine, msr=Shown(present, evidence))


def fits_in_little_memory(work: Callable[[], object]) -> bool:
    """Return whether Python allocates less than `LITTLE_MEMORY` at any one time."""
    work()  # What is imported or cached is not the work's own.
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before, _ = tracemalloc.get_traced_memory()
        work()
        return tracemalloc.get_traced_memory()[1] - before < LITTLE_MEMORY
    finally:
        if not was_tracing:
            tracemalloc.stop()


def not_memory_hard(specimen: Specimen) -> Shown:
    """The reference solves a puzzle in the memory of a few numbers, so hardware can run many."""
    server, w = Server(specimen), 14
    challenge, price = server.issue(minimalt.KIND, w), w
    if specimen.name == "msr":
        challenge, price = server.issue(msr.INTERACTIVE, prime_id(DEFAULT_BITS)), DEFAULT_BITS
    found = fits_in_little_memory(partial(server.solved, challenge, REFERENCE))
    control = fits_in_little_memory(lambda: [H(i.to_bytes(4)) for i in range(2**w)])
    require(not control, "a table of hashes is seen to need memory")
    return Shown(
        found,
        f"at {price} bits, the reference's solver needs {'less' if found else 'more'} than"
        f" {LITTLE_MEMORY // 1024} KiB. Control, work that keeps {2**w} hashes: more",
    )
