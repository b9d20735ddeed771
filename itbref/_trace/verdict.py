"""What `--against` says of a whole run."""

from collections.abc import Mapping, Sequence
from typing import Any

from .compare import Difference, compare, holds_values
from .runs import Run


def verdict(
    run: Run, traces: Sequence[Mapping[str, Any]], output: Mapping[str, Any], first: int
) -> tuple[bool, list[str]]:
    """Return whether all agrees, and lines that say so. They may quote the port's file.

    `traces` are a port's, from record `first` on, and `output` may hold its wire or plaintext.
    """
    lines = []
    for number, theirs in enumerate(traces, first):
        ours = run.records[number].trace if number < len(run.records) else {}
        agreed, difference = compare(ours, theirs)
        if agreed:
            lines.append(f"Record {number} agrees in: {', '.join(agreed)}")
        if difference:
            return False, lines + explained(run, difference, number)
        if left_out := [stage for stage in ours if stage not in agreed]:
            lines.append(f"Record {number} is not compared in: {', '.join(left_out)}")
    others = [str(n) for n in range(len(run.records)) if not first <= n < first + len(traces)]
    if others:
        lines.append(f"Records not compared: {', '.join(others)}")

    if holds_values(output):
        name = "plaintext" if run.job.opens else "wire"
        _, difference = compare({} if run.error else {name: run.output.hex()}, output)
        if difference:
            return False, lines + explained(run, difference, None)
        lines.append(f"The {name} agrees.")
    return True, [*lines, "No difference."]


def explained(run: Run, difference: Difference, record: int | None) -> list[str]:
    """Return the lines for a difference. In a payload they name the part that holds it."""
    where = "" if record is None else f" of record {record}"
    part = ""
    if difference.stage == "payloads" and record is not None and difference.byte is not None:
        region = int(difference.indices[0])
        parts = run.records[record].payload_parts(run.job.session.core, region)
        part = "".join(f" ({name})" for name, span in parts.items() if difference.byte in span)
    return difference.explained(where, part)
