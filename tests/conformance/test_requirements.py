"""Every requirement has cases, and every section that requires something has a requirement."""

import re
from collections import Counter, defaultdict
from typing import get_args

import pytest
from machines import ROOT

from itbref._conformance import suite, tools
from itbref._vectors import check_wires
from itbref._vectors.cases import read_key, unhex
from itbref._vectors.questions import only_ours, questions
from itbref._vectors.requirements import APART, PUZZLES, REQUIREMENTS
from itbref.backend.selection import select
from itbref.errors import DecryptionError, PuzzleReason
from itbref.reference.revisions import REVISIONS

DOCUMENTS = {"Frozen": "itb-frozen", "Session": "itb-session", "Puzzles": "puzzles"}
DOCUMENTS |= {
    "Interlocked": "itb-interlocked",
    "Locksoup": "itb-locksoup",
    "Derived": "itb-derived",
}

# The sections that require nothing of an implementation's bytes. docs/requirements.md says why.
WITHOUT = {
    "Frozen": "1 15.2 16 17 18 19",
    "Session": "8 9 10 11 12",
    "Interlocked": "10 12 13 14",
    "Locksoup": "8 9 10",
    "Derived": "4 5 6",
    "Puzzles": "1 2 3 5.4 6.5 8.1 8.4 8.5 8.6 8.7 10 11 12",
}


@pytest.fixture(scope="module")
def trials():
    return tools.trials_of(REVISIONS.values(), [], 0)


def test_each_requirement_has_cases(trials):
    tested = {each.requirement for each in [*suite.everything(), *trials]}
    assert tested == {*REQUIREMENTS, *APART}


def test_a_port_is_asked_about_all_but_what_only_a_tool_can_show():
    asked = {each.requirement for each in suite.everything() if "frozen" in each.subjects}
    asked |= {each.requirement for each in suite.everything() if each.subjects[0] not in REVISIONS}
    assert {*REQUIREMENTS} - asked == {"unverified"}


def test_each_shipped_case_has_a_question():
    for each in suite.shipped():
        topic, case = each.source
        assert topic.name == "digests" or any(questions(topic, case, None)), each.name


@pytest.mark.parametrize("document", DOCUMENTS)
def test_each_section_has_a_requirement_or_requires_nothing(document):
    text = (ROOT / f"docs/spec/{DOCUMENTS[document]}.md").read_text("utf-8")
    sections = re.findall(r"(?m)^###? (\d+(?:\.\d+)?)", text)
    citations = ", ".join(each.sections for each in REQUIREMENTS.values())
    cited = re.findall(rf"{document} ([\d.]+)", citations)
    assert {*cited} <= {*sections}
    covered = {*cited, *WITHOUT[document].split()}
    leaves = [s for s in sections if not any(other.startswith(f"{s}.") for other in sections)]
    assert [s for s in leaves if not {s, s.partition(".")[0]} & covered] == []


def test_each_reason_of_the_puzzles_is_asked_for():
    cases = [each.source[1] for each in suite.shipped() if each.subjects[0] in PUZZLES]
    of_a_running_program = {"busy", "timeout", "cancelled", "unavailable"}
    reasons = {None, *get_args(PuzzleReason)} - of_a_running_program
    assert {case.get("reason") for case in cases} == reasons


def test_each_case_that_was_made_to_catch_a_fault_names_it():
    for each in suite.shipped():
        if each.name.startswith("conformance-") or "requirement" in each.source[1]:
            assert each.source[1]["note"].startswith(("Catches ", "The specification's")), each.name


def test_no_port_must_refuse_what_the_specifications_receiver_opens():
    backend = select()
    for each in suite.shipped():
        topic, case = each.source
        if each.name.startswith("conformance-") and case.get("result") == "invalid":
            unnamed = {field: value for field, value in case.items() if field != "error"}
            assert not only_ours(topic, unnamed, backend), each.name


def test_a_wire_that_only_itbref_refuses_is_recognised():
    item = next(each for each in suite.shipped() if each.name.endswith("message-long-lane"))
    topic, case = item.source
    assert only_ours(topic, case | {"result": "invalid"}, select())
    key = read_key(case, topic.revision)
    with pytest.raises(DecryptionError):
        check_wires.open_case(case, select(), key, unhex(case, "wire"), strict=True)


def test_the_manual_lists_each_requirement_with_its_cases(trials):
    places = defaultdict(Counter)
    for each in suite.everything():
        places[each.requirement]["vectors" if each.file else "made"] += 1
    for each in trials:
        places[each.requirement]["files"] += 1
    rows = [
        f"| `{r.id}` | {r.text} | {r.sections} | "
        + " | ".join(str(places[r.id][place] or "") for place in ("vectors", "made", "files"))
        + " |"
        for r in REQUIREMENTS.values()
    ]
    page = (ROOT / "docs/requirements.md").read_text("utf-8")
    assert re.findall(r"(?m)^\| `.*", page) == rows, "\n".join(rows)
