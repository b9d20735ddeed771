"""The text of the audit: the table, its evidence, the maps, the mask spaces and the experiment."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import log2, prod
from typing import TypeAlias

from .._text import aligned
from ..reference.interlock import INTERLOCKS
from ..reference.revisions import Revision
from . import keyless
from .catalogue import FINDINGS, Result
from .coverage import Row
from .rotation import THRESHOLD, keyless_deviations
from .subject import Fate

# By the name of the finding, and then of the column.
Results: TypeAlias = Mapping[str, Mapping[str, Result]]

FATE_HEADINGS = {
    Fate.REFUSED_BY_MAC: "MAC",
    Fate.REFUSED_OTHERWISE: "other check",
    Fate.UNCHANGED: "unchanged",
    Fate.ALTERED: "other plaintext",
}


def tables(results: Results) -> str:
    """Return a table of verdicts for each topic."""
    rows: dict[str, list[list[str]]] = {}
    for name, cells in results.items():
        heading = FINDINGS[name].topic.heading
        verdicts = (cell.verdict for cell in cells.values())
        rows.setdefault(heading, [[heading, *cells]]).append([name, *verdicts])
    return "\n\n".join("\n".join(aligned(table)) for table in rows.values())


def evidence(results: Results) -> Iterator[str]:
    """Yield the figures behind each cell. Revisions with the same figures share a line."""
    yield "Evidence (Frozen 17.1 is note 1 in section 17 of docs/spec/itb-frozen.md)"
    for name, cells in results.items():
        yield f"{name} ({FINDINGS[name].note})"
        alike = defaultdict(list)
        for revision, cell in cells.items():
            alike[cell.evidence].append(revision)
        for line, revisions in alike.items():
            yield f"  {', '.join(revisions)}: {line}"


def legend() -> Iterator[str]:
    """Yield what the maps' columns mean."""
    meanings = "; ".join(f"'{FATE_HEADINGS[fate]}': {fate.value}" for fate in Fate)
    yield from textwrap.wrap(f"What the MAC covers, by flipping single bits. {meanings}.", 90)


def coverage_map(title: str, rows: Sequence[Row]) -> Iterator[str]:
    """Yield the map of one wire."""
    yield f"{title} of {sum(row.bits for row in rows) // 8} bytes"
    counts = [
        [row.part, row.bits, row.fates.total(), *(row.fates[fate] for fate in FATE_HEADINGS)]
        for row in rows
    ]
    yield from aligned([["Part", "bits", "flipped", *FATE_HEADINGS.values()], *counts], labels=1)


def keyless_trials(revision: Revision, trials: Sequence[keyless.Trial]) -> Iterator[str]:
    """Yield the results of the keyless experiment."""
    size = keyless.MESSAGES * keyless.MESSAGE_SIZE
    yield (
        f"{revision.name}: rotation-bias with no key, on {size / 2**20:g} MiB in each row. Zeros"
        f" with no wrapper should give {keyless_deviations(size):+.1f}."
    )
    rows = [
        [wrapper or "none", plaintext, f"{found:+.1f}", "yes" if abs(found) > THRESHOLD else "no"]
        for wrapper, plaintext, found in trials
    ]
    yield from aligned([["Wrapper", "Plaintext", "Standard deviations", "Bias found"], *rows])


def mask_spaces(revisions: Sequence[Revision]) -> Iterator[str]:
    """Yield the number of ways to deal one block, for each interlock (Frozen 7.3)."""
    yield "Mask triples for one block"
    for bits, interlock in INTERLOCKS.items():
        if users := [revision.name for revision in revisions if bits in revision.interlocks]:
            third, space = bits // 3, prod(interlock.choices)
            formula = f"C({bits},{third}) * C({2 * third},{third})"
            yield f"  {bits} bits ({', '.join(users)}): {formula} = 2^{log2(space):.2f}"
