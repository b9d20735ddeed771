"""Upstream's two tables, with our figures beside theirs."""

from collections.abc import Iterator

from .. import published
from ..plan import MATRIX_MIB, MATRIX_NONCE_BITS, NEW, OLD, OLD_MIB
from ..results import DIRECTIONS, Case, Figure, Results
from . import cells
from .document import Block, Plot, Table

PLOT = Plot("matrix.png", "Our speed over the published speed of the i7-11700K, in each cell")


def measured(results: Results, cell: published.Cell, revision: str = NEW) -> Figure | None:
    """Return our figure for a published cell."""
    primitive, bits, mib, way = cell
    case = Case("matrix", way, revision=revision, primitive=primitive, bits=bits, mib=mib)
    return results.figures.get(case)


def ratios(results: Results) -> dict[published.Cell, float]:
    """Return our best speed over the rival's, in each cell that was measured at its real size."""
    return {
        cell: ours.best / theirs
        for cell, theirs in published.matrix()[published.RIVAL].items()
        if (ours := measured(results, cell)) and not ours.shrunk
    }


def rows_of(figures: list[Figure]) -> list[tuple[str, int]]:
    """Return the primitives and key sizes that were measured."""
    return list(dict.fromkeys((figure.case.primitive, figure.case.bits) for figure in figures))


def published_matrix(results: Results) -> Iterator[Block]:
    """Yield the count of cells that are ahead, and a table for each direction."""
    if not (figures := results.select("matrix", revision=NEW)):
        return
    machine, hosts, ratio = results.machine, published.matrix(), ratios(results)
    total = len(hosts[published.RIVAL])
    yield (
        f"With {cells.threads(machine.threads)} of {cells.fastest(machine)} on {machine.cpu},"
        f" itbref is ahead of the published {published.RIVAL} in"
        f" {sum(r > 1 for r in ratio.values())} of {total} cells."
        + (f" Only {len(ratio)} of them were measured." if len(ratio) < total else "")
    )
    yield PLOT
    yield (
        f"MB/s on messages of {cells.slashed(map(str, MATRIX_MIB))} MiB: {NEW}, nonce"
        f" {MATRIX_NONCE_BITS[NEW]}, one container each, no MAC and no outer layers. The published"
        f" columns are from other people's machines. {published.read('itb')['source']}"
    )
    for way in DIRECTIONS:
        rows = []
        for primitive, bits in rows_of(figures):
            row = [(primitive, bits, mib, way) for mib in MATRIX_MIB]
            ours = (measured(results, cell) for cell in row)
            here = cells.slashed(cells.best([figure] if figure else []) for figure in ours)
            ahead = sum(ratio.get(cell, 0) > 1 for cell in row)
            theirs = (cells.slashed(str(h[c]) for c in row if c in h) for h in hosts.values())
            rows.append((primitive, str(bits), here, str(ahead), *theirs))
        header = way.title(), "Key", "Here", "Ahead", *(f"Published: {host}" for host in hosts)
        yield Table(header, rows)
    yield cells.sampling(figures)


def new_over_old(new: float, old: float) -> str:
    """Write a cell as upstream does."""
    return f"{cells.number(new)} / {cells.number(old)} ({new / old:.0%})"


def new_against_old(results: Results) -> Iterator[Block]:
    """Yield the speed of the new wire over that of the old."""
    if not (figures := results.select("matrix", revision=OLD)):
        return
    rows, rival, old_wire = [], published.matrix()[published.RIVAL], published.old_wire()
    for primitive, bits in rows_of(figures):
        ours, theirs = [], []
        for way in DIRECTIONS:
            cell = primitive, bits, OLD_MIB, way
            new, old = measured(results, cell), measured(results, cell, OLD)
            mark = cells.SHRUNK if old and old.shrunk else ""
            ours.append(new_over_old(new.best, old.best) + mark if new and old else cells.ABSENT)
            row = old_wire.get((primitive, bits))
            theirs.append(new_over_old(rival[cell], row[way]) if row else cells.ABSENT)
        rows.append((primitive, str(bits), *ours, *theirs))
    yield (
        f"MB/s on {OLD_MIB} MiB, as new / old: {NEW} at nonce {MATRIX_NONCE_BITS[NEW]} over"
        f" {OLD} at nonce {MATRIX_NONCE_BITS[OLD]}. The published columns are from upstream's"
        f" {published.RIVAL}, and not from this machine."
    )
    columns = (f"{whose}: {way}" for whose in ("Here", "Published") for way in DIRECTIONS)
    yield Table(("Primitive", "Key", *columns), rows)
    yield cells.sampling(figures)
