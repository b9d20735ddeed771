"""A run's verdict as a table, as JSON and as JUnit XML."""

from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from .._text import aligned, printable
from .._vectors.questions import Status
from .._vectors.requirements import APART, PUZZLES
from ..reference.revisions import REVISIONS
from .ledger import CONFORMS, FAILS, Ledger, Row

MOST_REASONS = 10


def cell(row: Row | None) -> str:
    """Return a requirement's status, with the count if only some of its cases have passed."""
    if row is None:
        return "-"
    if row.status is Status.NOT_EXAMINED and (passed := len(row.having(Status.PASSED))):
        return f"not examined: {len(row.entries) - passed} of {len(row.entries)}"
    return "FAILED" if row.status is Status.FAILED else row.status


def table(ledger: Ledger) -> Iterator[str]:
    """Yield the lines that end a run. They may quote a port or a file."""
    rows, verdicts = list(ledger.rows()), ledger.verdicts()
    found = {(row.requirement.id, row.subject): row for row in rows}
    for columns in (REVISIONS, ["derived"], PUZZLES):
        if subjects := [name for name in columns if name in verdicts]:
            ids = dict.fromkeys(name for name, subject in found if subject in subjects)
            lines = [[name, *(cell(found.get((name, each))) for each in subjects)] for name in ids]
            yield from ("", *aligned([["Requirement", *subjects], *lines]))
    if rows:
        yield ""

    reasons = Counter(
        each.outcome.detail for row in rows for each in row.having(Status.NOT_EXAMINED)
    )
    for reason, count in reasons.most_common(MOST_REASONS):
        yield f"Not examined, {count} case{'s' * (count > 1)}: {reason}"
    for kind, counts in ledger.apart().items():
        done = ", ".join(f"{count} {what}" for what, count in sorted(counts.items()))
        yield f"No failure either way. {APART[kind]}: {done}"
    if ledger.scope:
        yield f"Scope: {ledger.scope}"
    if len(verdicts) > 1:
        yield f"By subject: {'; '.join(f'{name} {each}' for name, each in verdicts.items())}"
    yield f"Verdict: {conclusion(ledger, rows)}"


def conclusion(ledger: Ledger, rows: list[Row]) -> str:
    """Return the verdict, with its counts."""
    counts = Counter(row.status for row in rows)
    if ledger.verdict == CONFORMS:
        return f"conforms. All {len(rows)} requirements that apply were examined, and passed."
    statuses = Status.FAILED, Status.PASSED, Status.NOT_EXAMINED
    tally = f"Of {len(rows)} requirements, {', '.join(f'{counts[s]} {s}' for s in statuses)}."
    if ledger.verdict == FAILS:
        return f"fails. {tally}" if rows else "fails."
    return f"incomplete. {tally if rows else 'Nothing failed, but no requirement was examined.'}"


def as_json(ledger: Ledger) -> dict[str, Any]:
    """Return the result in the schema `itbref-verdict/1`."""
    requirements = [
        {
            "id": row.requirement.id,
            "subject": row.subject,
            "status": row.status,
            "section": row.section,
            "text": row.requirement.text,
            "cases": [
                {"name": printable(name), "status": status}
                | ({"detail": printable(detail)} if detail else {})
                for name, (status, detail) in row.entries
            ],
        }
        for row in ledger.rows()
    ]
    return {
        "schema": "itbref-verdict/1",
        "examined": printable(ledger.examined),
        "scope": ledger.scope,
        "verdict": ledger.verdict,
        "subjects": ledger.verdicts(),
        "problems": [*map(printable, ledger.problems)],
        "apart": ledger.apart(),
        "requirements": requirements,
    }


def as_junit(ledger: Ledger) -> bytes:
    """Return a suite for each subject, in which a requirement that was not examined is skipped."""
    root = ElementTree.Element("testsuites", name=printable(ledger.examined))
    suites: dict[str, ElementTree.Element] = {}

    def add(suite: str, name: str, mark: str = "", lines: list[str] | None = None) -> None:
        if suite not in suites:
            suites[suite] = ElementTree.SubElement(root, "testsuite", name=suite)
        case = ElementTree.SubElement(suites[suite], "testcase", classname=suite, name=name)
        if lines:
            marked = ElementTree.SubElement(case, mark, message=printable(lines[0]))
            marked.text = "\n".join(map(printable, lines))

    for row in ledger.rows():
        failed = [f"{n}: {o.detail} [{row.section}]" for n, o in row.having(Status.FAILED)]
        add(
            row.subject,
            row.requirement.id,
            "failure" if failed else "skipped",
            failed or row.reasons,
        )
    if ledger.problems:
        add("run", "run", "failure", ledger.problems)
    for each in (root, *suites.values()):
        for field, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
            each.set(field, str(len([*each.iter(tag)])))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"
