"""The puzzles' operations beside their baselines and targets."""

from collections.abc import Iterator

from ...cli.terminal import duration
from ...puzzles.primes import DEFAULT_BITS
from ..results import Case, Figure, Results, distinct
from ..variants import BASELINES, POWMOD, SOLVE
from . import cells, verdicts
from .document import Block, Table


def ratio(results: Results, figure: Figure) -> str:
    """Return how many times as fast as its baseline an operation is."""
    times = verdicts.puzzle_ratio(results, figure)
    return f"{cells.precise(times)}×" if times else cells.ABSENT


def required(results: Results, figure: Figure) -> str:
    """Return an operation's target and verdict."""
    return verdicts.judged(*verdicts.puzzle_verdict(results, figure), "×")


def operations(results: Results) -> Table:
    """Return all but solving MSR."""
    rows = []
    for figure in results.select("puzzles"):
        operation, tier = figure.case.operation, cells.tier_name(figure.case.tier, results.machine)
        if operation not in (SOLVE, POWMOD):
            times = duration(figure.best), duration(figure.median), cells.spread(figure)
            if operation in BASELINES:
                against = f"{ratio(results, figure)} {BASELINES[operation]}"
                rows.append((operation, tier, *times, against, required(results, figure)))
            else:
                rows.append((f"Baseline: {operation}", "", *times, "", ""))
    header = "Operation", "Backend", "Best", "Median", "Spread", "Ratio", "Required"
    return Table(header, rows, labels=2)


def solving(results: Results, solves: list[Figure]) -> Table:
    """Return the times to solve MSR, by the prime's size."""
    tiers = distinct(solves, "tier")
    targeted = {f.case.tier for f in solves if verdicts.puzzle_verdict(results, f)[0]}
    header = ["MSR solve, bits", POWMOD]
    for tier in tiers:
        header += [cells.tier_name(tier, results.machine), *["Required"] * (tier in targeted)]
    rows = []
    for bits in distinct(solves, "bits"):
        baseline = results.figures.get(Case("puzzles", POWMOD, bits=bits))
        row = [str(bits), duration(baseline.best) if baseline else cells.ABSENT]
        for tier in tiers:
            own = results.figures.get(Case("puzzles", SOLVE, tier=tier, bits=bits))
            row.append(f"{duration(own.best)} ({ratio(results, own)})" if own else cells.ABSENT)
            if tier in targeted:
                row.append(required(results, own) if own else cells.ABSENT)
        rows.append(row)
    return Table(header, rows)


def blocks(results: Results) -> Iterator[Block]:
    """Yield both tables."""
    if not results.select("puzzles"):
        return
    yield (
        "One thread. A ratio is the baseline's best time over the operation's. MSR's primes are"
        f" plain, and the wrong root is of {DEFAULT_BITS} bits."
    )
    yield operations(results)
    if solves := results.select("puzzles", operation=SOLVE):
        yield solving(results, solves)
        yield cells.sampling(solves)
