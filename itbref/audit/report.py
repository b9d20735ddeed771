"""What `itbref audit` prints, as text and as JSON."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import gcd, log2, prod
from typing import Any

from .._text import aligned
from ..reference.interlock import INTERLOCKS
from . import keyless
from .catalogue import FINDINGS, WIRE
from .rotation import THRESHOLD, keyless_deviations
from .subject import Fate
from .survey import Map, Scope, Survey

BARE = "The keys have no wrapper, unlike a new key, except where a weakness is about that layer."
CONFIGURED = (
    "The keys have these settings and secrets of their own. The demonstrations run inside the outer"
    " layers, except those about a layer. 'behind' names a layer that hides the weakness from"
    " someone who lacks its master, as long as that layer's own nonce is fresh."
)
CAUTION = (
    "A model found these. 'absent' means that one demonstration failed: it proves no security."
)
KEYLESS_CAUTION = "The keys are new, so the figures differ between runs. 'no' proves no security."

FATE_HEADINGS = {
    Fate.REFUSED_BY_MAC: "MAC",
    Fate.REFUSED_OTHERWISE: "other check",
    Fate.UNCHANGED: "unchanged",
    Fate.ALTERED: "other plaintext",
}


def as_text(survey: Survey) -> str:
    """Return the whole report."""
    scope = survey.scope
    parts = [*tables(survey), *configuration(scope), evidence(survey)]
    if survey.maps:
        parts += [legend(), *map(coverage_map, survey.maps), mask_spaces(scope)]
        if survey.not_examined:
            topics = {FINDINGS[name].topic.heading.lower() for name in survey.not_examined}
            parts.append(iter([f"Not examined: {' and '.join(sorted(topics))}."]))
    closing = textwrap.wrap(CONFIGURED, 90) if scope.blob else [BARE]
    about_wires = any(FINDINGS[name].topic is WIRE for name in survey.results)
    return "\n\n".join(map("\n".join, [*parts, [*closing * about_wires, CAUTION]]))


def as_json(survey: Survey) -> dict[str, Any]:
    """Return the same as an object, whose fields docs/audit.md lists."""
    scope, findings = survey.scope, []
    for name, cells in survey.results.items():
        finding = FINDINGS[name]
        results = {
            column: cell._asdict() | {"behind": scope.behind(finding, cell)}
            for column, cell in cells.items()
        }
        findings.append(
            {"name": name, "topic": finding.topic.name, "note": finding.note, "results": results}
        )
    coverage = [
        {"revision": revision, "form": form, "part": part, "bits": bits, "flipped": fates.total()}
        | {fate.name.lower(): fates[fate] for fate in Fate}
        for revision, form, rows in survey.maps
        for part, bits, fates in rows
    ]
    spaces = [
        {"interlock": bits, "revisions": users} | mask_space(bits)
        for bits, users in (scope.interlocks if survey.maps else {}).items()
    ]
    return {
        "caution": CAUTION,
        "configuration": scope.settings,
        "findings": findings,
        "not_examined": survey.not_examined,
        "coverage": coverage,
        "mask_spaces": spaces,
    }


def configuration(scope: Scope) -> Iterator[Iterator[str]]:
    """Yield the table of the settings, if one configuration is audited."""

    def shown(value: object) -> str:
        return ",".join(value) if isinstance(value, tuple) else str(value).lower()

    if settings := scope.settings:
        rows = [[name.replace("_", "-"), shown(value)] for name, value in settings.items()]
        yield aligned([["Setting", "value"], *rows])


def tables(survey: Survey) -> Iterator[Iterator[str]]:
    """Yield a table of verdicts for each topic."""
    rows: dict[str, list[list[str]]] = {}
    for name, cells in survey.results.items():
        finding, row = FINDINGS[name], [name]
        for cell in cells.values():
            layers = " and ".join(survey.scope.behind(finding, cell))
            row.append(cell.verdict + (f", behind {layers}" if layers else ""))
        rows.setdefault(finding.topic.name, [[finding.topic.heading, *cells]]).append(row)
    yield from map(aligned, rows.values())


def evidence(survey: Survey) -> Iterator[str]:
    """Yield the figures behind each cell. Columns with the same figures share a line."""
    yield "Evidence (Frozen 17.1 is note 1 in section 17 of docs/spec/itb-frozen.md)"
    for name, cells in survey.results.items():
        yield f"{name} ({FINDINGS[name].note})"
        alike = defaultdict(list)
        for column, cell in cells.items():
            alike[cell.evidence].append(column)
        for line, columns in alike.items():
            yield f"  {', '.join(columns)}: {line}"


def legend() -> Iterator[str]:
    """Yield what the maps' columns mean."""
    meanings = "; ".join(f"'{FATE_HEADINGS[fate]}': {fate.value}" for fate in Fate)
    yield from textwrap.wrap(f"What the MAC covers, by flipping single bits. {meanings}.", 90)


def coverage_map(wire: Map) -> Iterator[str]:
    """Yield the map of one wire."""
    yield f"{wire.revision}: a {wire.form} of {sum(row.bits for row in wire.rows) // 8} bytes"
    counts = [
        [row.part, row.bits, row.fates.total(), *(row.fates[fate] for fate in FATE_HEADINGS)]
        for row in wire.rows
    ]
    yield from aligned([["Part", "bits", "flipped", *FATE_HEADINGS.values()], *counts], labels=1)


def mask_space(bits: int) -> dict[str, float]:
    """Return the logarithms of A·B, of the ranks for each triple, and of gcd(A, B) (Frozen 7.3)."""
    interlock = INTERLOCKS[bits]
    triples = log2(prod(interlock.choices))
    return {
        "log2_triples": round(triples, 2),
        "log2_ranks_each": round(8 * interlock.rank_size - triples, 2),
        "log2_gcd": round(log2(gcd(*interlock.choices)), 2),
    }


def mask_spaces(scope: Scope) -> Iterator[str]:
    """Yield the number of ways to deal one block, for each interlock."""
    yield "Mask triples for one block"
    for bits, users in scope.interlocks.items():
        third, (triples, ranks, common) = bits // 3, mask_space(bits).values()
        yield (
            f"  {bits} bits ({', '.join(users)}): C({bits},{third}) * C({2 * third},{third})"
            f" = 2^{triples:.2f}; 2^{ranks:.2f} ranks give each; the factors' gcd is 2^{common:.2f}"
        )


def keyless_as_text(scope: Scope, trials: Mapping[str, Sequence[keyless.Trial]]) -> str:
    """Return the results of the keyless experiment on each revision."""
    size, parts = keyless.MESSAGES * keyless.MESSAGE_SIZE, list(map(list, configuration(scope)))
    for revision, found in trials.items():
        title = (
            f"{revision}: rotation-bias with no key, on {size / 2**20:g} MiB in each row. Zeros"
            f" with no wrapper should give {keyless_deviations(size):+.1f}."
        )
        rows = [
            [wrapper or "none", plaintext, f"{z:+.1f}", "yes" if abs(z) > THRESHOLD else "no"]
            for wrapper, plaintext, z in found
        ]
        headings = ["Wrapper", "Plaintext", "Standard deviations", "Bias found"]
        parts.append([title, *aligned([headings, *rows])])
    return "\n\n".join(map("\n".join, [*parts, [KEYLESS_CAUTION]]))


def keyless_as_json(scope: Scope, trials: Mapping[str, Sequence[keyless.Trial]]) -> dict[str, Any]:
    """Return the same as an object."""
    rows = [
        {"revision": revision} | trial._asdict() | {"bias_found": abs(trial.deviations) > THRESHOLD}
        for revision, found in trials.items()
        for trial in found
    ]
    return {"caution": KEYLESS_CAUTION, "configuration": scope.settings, "keyless": rows}
