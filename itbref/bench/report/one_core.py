"""The tables of primitives: where the targets are set, and on every tier."""

from collections.abc import Iterator

from ..plan import BACKENDS_MIB, KEY_BITS, NONCE_BITS, TARGETS_MIB
from ..results import DIRECTIONS, Case, Figure, Results, distinct
from . import cells, verdicts
from .document import Block, Plot, Table

PLOT = Plot("backends.png", "Encryption speed of each primitive on each backend")

SETTING = f"random data, key {KEY_BITS}, nonce {NONCE_BITS}, no MAC and no outer layers"


def columns(figures: list[Figure]) -> list[Case]:
    """Return the cases, apart from their primitives and directions."""
    return list(dict.fromkeys(f.case._replace(primitive="", operation="") for f in figures))


def both_ways(results: Results, column: Case, primitive: str) -> list[Figure]:
    """Return a cell's figures. In a quick run, the reference only encrypts."""
    cases = (column._replace(primitive=primitive, operation=way) for way in DIRECTIONS)
    return [results.figures[case] for case in cases if case in results.figures]


def title(results: Results, column: Case) -> str:
    """Name a column by its tier."""
    name = cells.tier_name(column.tier, results.machine)
    return f"{name}, {cells.threads(column.threads)}" if column.threads else name


def targets(results: Results) -> Iterator[Block]:
    """Yield each speed beside the one that is required of it."""
    if not (figures := results.select("targets")):
        return
    targeted = columns([figure for figure in figures if verdicts.speed_target(results, figure)])
    header = ["Primitive"]
    for column in columns(figures):
        header += [f"{column.revision} on {title(results, column)}"]
        header += ["Required"] * (column in targeted)
    rows = []
    for primitive in distinct(figures, "primitive"):
        row = [primitive]
        for column in columns(figures):
            pair = both_ways(results, column, primitive)
            target = verdicts.speed_target(results, pair[0]) if pair else None
            holds = all(figure.best >= target.required for figure in pair) if target else None
            row += [cells.best(pair), *[verdicts.judged(target, holds)] * (column in targeted)]
        rows.append(row)
    yield f"MB/s on one thread, as encrypt / decrypt: {TARGETS_MIB} MiB of {SETTING}."
    yield Table(header, rows)
    yield cells.sampling(figures)


def backends(results: Results) -> Iterator[Block]:
    """Yield every tier's speeds."""
    if not (figures := results.select("backends")):
        return
    every = columns(figures)
    rows = [
        (primitive, *(cells.best(both_ways(results, column, primitive)) for column in every))
        for primitive in distinct(figures, "primitive")
    ]
    yield (
        f"MB/s for {figures[0].case.revision}, as encrypt / decrypt, on one thread unless stated:"
        f" {BACKENDS_MIB} MiB of {SETTING}. The reference runs once, on the message of the check."
    )
    yield Table(("Primitive", *(title(results, column) for column in every)), rows)
    yield cells.sampling(figures)
    yield PLOT
