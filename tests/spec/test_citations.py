"""Every citation of the specifications names a section, and a note, that exists.

"Frozen 7.3" cites a section. It can go on as a list or a range, as in "Frozen 4 and 6" and
"Session 3 to 7". "Frozen 17, note 2" cites a note for auditors, and so does "Frozen 17.2". Within a
specification, "section 7.3" cites that same document.
"""

import re
from functools import cache
from pathlib import Path

import pytest
from machines import ROOT

SPEC = ROOT / "docs/spec"
DOCUMENTS = {
    "Frozen": "itb-frozen.md",
    "Interlocked": "itb-interlocked.md",
    "Locksoup": "itb-locksoup.md",
    "Session": "itb-session.md",
    "Derived": "itb-derived.md",
    "Puzzles": "puzzles.md",
}
NAMES = {file: name for name, file in DOCUMENTS.items()}

SEARCHED = ("README.md", "assurance", "backends", "docs", "itbref", "tests", "vectors")
SUFFIXES = (".c", ".h", ".json", ".md", ".py", ".toml")
# A released commit's files cannot change, and this one holds wrong citations on purpose.
EXEMPT = (ROOT / "tests/released", Path(__file__).resolve())

SPACE = r"(?: |[ ]*\n[ ]*(?:[#*>] +)?)"  # A citation can go on in the next line of a comment.
NUMBER = r"\d+(?:\.\d+)?"
LIST = rf"{NUMBER}(?:(?:,|,?{SPACE}(?:and|or|to)){SPACE}{NUMBER})*"
PLACES = rf"(?P<sections>{LIST})(?:,{SPACE}notes?{SPACE}(?P<notes>{LIST}))?"
BY_NAME = rf"\b(?P<name>{'|'.join(DOCUMENTS)}|Triple|Primitives){SPACE}{PLACES}"
BY_FILE = rf"\b[Ss]ections?{SPACE}{PLACES}{SPACE}of{SPACE}(?:docs/spec/)?(?P<file>[\w-]+\.md)"
WITHIN = rf"\b[Ss]ections?{SPACE}{PLACES}"


@cache
def contents(name):
    """Return the number of each section, with the numbers of its notes for auditors."""
    sections = {}
    for part in re.split(r"(?m)^##+ ", (SPEC / DOCUMENTS[name]).read_text("utf-8"))[1:]:
        number, title = re.match(rf"({NUMBER})\.? (.*)", part).groups()
        has_notes = title == "Notes for auditors"
        sections[number] = re.findall(r"\n(\d+)\. ", part) if has_notes else []
    return sections


def exists(name, sections, notes):
    if name not in DOCUMENTS:
        return False
    known, cited = contents(name), re.findall(NUMBER, sections)
    dotted_notes = {f"{section}.{note}" for section in known for note in known[section]}
    if not set(cited) <= known.keys() | dotted_notes:
        return False
    return set(re.findall(NUMBER, notes or "")) <= set(known.get(cited[-1], []))


def citations(text, within=None):
    """Yield each citation with the name of its document. `within` is the text's own name."""
    for match in re.finditer(BY_NAME, text):
        yield match, match["name"]
    for match in re.finditer(BY_FILE, text):
        yield match, NAMES.get(match["file"])
    if within:
        for match in re.finditer(WITHIN, text):
            yield match, within


def wrong(text, within=None):
    return [
        match[0]
        for match, name in citations(text, within)
        if not exists(name, match["sections"], match["notes"])
    ]


def files(top):
    for path in [ROOT / top, *sorted((ROOT / top).rglob("*"))]:
        if path.suffix in SUFFIXES and not any(map(path.resolve().is_relative_to, EXEMPT)):
            yield path


@pytest.mark.parametrize("top", SEARCHED)
def test_every_citation_exists(top):
    found = {
        str(path.relative_to(ROOT)): wrong(
            path.read_text("utf-8"), NAMES[path.name] if path.parent == SPEC else None
        )
        for path in files(top)
    }
    assert found
    assert {path: cited for path, cited in found.items() if cited} == {}


def test_the_code_cites_every_document():
    texts = [path.read_text("utf-8") for path in files("itbref")]
    assert {name for text in texts for _, name in citations(text)} == set(DOCUMENTS)


@pytest.mark.parametrize(
    "text",
    [
        "Frozen 7.3",
        "Frozen 4 and 6",
        "Frozen 2.2, 5",
        "Session 3 to 7",
        "Frozen 13.3, steps 5 and 6",
        "Frozen 17, note 11",
        "Frozen 17, notes 1 to 5 and 17",
        "Interlocked 12.1",
        "Section 10 of docs/spec/puzzles.md",
    ],
)
def test_a_right_citation_is_accepted(text):
    assert len(list(citations(text))) == 1
    assert wrong(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Frozen 99",
        "Frozen 7.9",
        "Frozen 4 and 99",
        "Frozen 4, 6.1",
        "Session 3 to 13",
        "Locksoup\n    # 11",
        "Frozen 17, note 99",
        "Frozen 17, notes 1 and 99",
        "Frozen 17.99",
        "Frozen 7, note 1",
        "Puzzles 12, note 99",
        "Triple 6.2",
        "Primitives 4",
        "Section 13 of docs/spec/puzzles.md",
        "section 1 of itb-triple.md",
    ],
)
def test_a_wrong_citation_is_rejected(text):
    assert wrong(f"Return it ({text}).") == [text]


def test_a_specification_must_have_the_sections_that_it_cites():
    assert wrong("(section 4.3, and section 4.4)", within="Locksoup") == ["section 4.4"]
