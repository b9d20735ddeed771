"""`itbref audit`, and the page that describes it."""

import json
import os
import pty
import re
import subprocess
from math import comb, gcd, log2

import pytest
from click.testing import CliRunner
from commands import COMMAND, fails, run, succeeds
from machines import ROOT

from itbref.audit.catalogue import FINDINGS, PUZZLES, Finding
from itbref.audit.subject import Shown, needs
from itbref.cli import main
from itbref.reference.revisions import FROZEN, LOCKSOUP, REVISIONS

PAGE = (ROOT / "docs" / "audit.md").read_text("utf-8")


@pytest.fixture(scope="module")
def output():
    return succeeds("audit", ITBREF_BACKEND="auto").decode()


def cells(block):
    """Return the rows of a table by their first cell."""
    rows = [re.split(r"  +", line) for line in block.splitlines()]
    return {first: rest for first, *rest in rows}


def coverage_map(output, title):
    """Return bits, flipped and the four fates of each part."""
    (block,) = re.findall(rf"(?s)\n\n{title} of \d+ bytes\nPart[^\n]*\n(.*?)\n\n", output)
    return {part: list(map(int, counts)) for part, counts in cells(block).items()}


def test_the_page_has_the_commands_table(output):
    tables = output.split("\n\nEvidence")[0].split("\n\n")
    topics = dict.fromkeys(finding.topic for finding in FINDINGS.values())
    for table, topic in zip(tables, topics, strict=True):
        assert f"```text\n{table}\n```" in PAGE
        names = [name for name, finding in FINDINGS.items() if finding.topic is topic]
        assert list(cells(table)) == [topic.heading, *names]
        assert cells(table)[topic.heading] == list(topic.columns)
    assert cells(tables[0])["Weakness"] == list(REVISIONS)


def test_another_topic_has_a_table_of_its_own(monkeypatch):
    def hinted(specimen):
        needs(specimen.name == "msr", "hint")
        return Shown(True, "it has one")

    monkeypatch.setitem(FINDINGS, "hinted", Finding(hinted, "Puzzles 12.6", PUZZLES))
    printed = CliRunner().invoke(main, ["audit", "hinted", "areion-period"]).stdout
    puzzles, wire, *_ = map(cells, printed.split("\n\n"))
    assert puzzles == {"Puzzles": ["minimalt", "msr"], "hinted": ["not applicable", "present"]}
    assert list(wire) == ["Weakness", "areion-period"]
    refused = CliRunner().invoke(main, ["audit", "hinted", "--revision", "frozen"])
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert (
        "is not about a key's settings"
        in CliRunner().invoke(main, "audit hinted --mac none").stderr
    )
    whole = CliRunner().invoke(main, "audit --revision locksoup --mac none").stdout
    assert "hinted" not in whole
    assert re.search(r"\nNot examined: .*puzzles", whole)


def test_the_page_explains_every_weakness():
    explained = "".join(re.findall(r"(?m)^\| `.*?` \|", PAGE.split("## What they imply")[1]))
    assert [name for name in FINDINGS if f"`{name}`" not in explained] == []


def test_every_note_is_computed_or_listed_as_not():
    notes = set()
    cited = {finding.note.split()[0] for finding in FINDINGS.values()}
    for spec in (ROOT / "docs" / "spec").glob("*.md"):
        name = spec.stem.removeprefix("itb-").title()
        if name not in cited and not spec.stem.startswith("itb-"):
            continue
        pattern = r"(?s)\n## (\d+)\. Notes for auditors\n(.*?)(?=\n## |$)"
        for section, text in re.findall(pattern, spec.read_text("utf-8")):
            notes |= {f"{name} {section}.{n}" for n in re.findall(r"(?m)^(\d+)\. ", text)}
    accounted = " ".join(finding.note for finding in FINDINGS.values())
    accounted += PAGE.split("## Notes that are not computed")[1]
    assert set(re.findall(r"[A-Z]\w+ \d+\.\d+", accounted)) == notes


def test_the_page_gives_each_primitives_width():
    rows = re.findall(r"(?m)^\| (`.*`) \| (\d+) \|", PAGE)
    widths = {name: int(bits) for names, bits in rows for name in re.findall(r"`(\w+)`", names)}
    assert widths == {name: 8 * adapter.width for name, adapter in FROZEN.adapters.items()}


def test_every_cell_has_evidence(output):
    for name, finding in FINDINGS.items():
        (lines,) = re.findall(rf"(?m)^{name} \({finding.note}\)\n((?:  .*\n)+)", output)
        named = [r for head in re.findall(r"(?m)^  (.*?): .", lines) for r in head.split(", ")]
        assert sorted(named) == sorted(finding.topic.columns)


@pytest.mark.parametrize(
    ("title", "outside"),
    [
        ("frozen: a file", set()),
        ("interlocked: a file", {"interlock nonce"}),
        ("interlocked: a message", {"interlock nonce", "flag"}),
        ("locksoup: a file", set()),
    ],
)
def test_the_maps(output, title, outside):
    rows = coverage_map(output, title)
    for bits, flipped, *fates in rows.values():
        assert flipped == sum(fates) == min(bits, 256)
    uncovered = {part: row[3:] for part, row in rows.items() if row[2] != row[1]}
    assert uncovered.keys() == outside | {"width and height", "noise"}
    assert uncovered["width and height"] == [32, 0, 0]
    assert uncovered["noise"] == [0, 256, 0]
    assert {part for part, row in rows.items() if row[-1]} == outside - {"flag"}


def test_mask_spaces(output):
    spaces = re.findall(r"(\d+) bits \(.*\): .* = 2\^([\d.]+);", output)
    assert spaces == [("24", "33.14"), ("48", "70.20"), ("168", "258.60")]
    assert all(f"2^{exponent}" in PAGE for _, exponent in spaces)
    a, b = comb(48, 16), comb(32, 16)
    figures = f"2^{log2(2**128 // (a * b)):.2f} ranks give each; the factors' gcd is 2^"
    assert f"{figures}{log2(gcd(a, b)):.2f}\n" in output


def test_the_json_holds_what_the_text_does():
    text = succeeds("audit --revision locksoup").decode()
    data = json.loads(succeeds("audit --revision locksoup --json"))
    rows = {row["name"]: row["results"]["locksoup"] for row in data["findings"]}
    verdicts = {name: [cell["verdict"]] for name, cell in rows.items()}
    assert cells(text.split("\n\n")[0]) == {"Weakness": ["locksoup"]} | verdicts
    for row in data["findings"]:
        assert (
            f"{row['name']} ({row['note']})\n  locksoup: {rows[row['name']]['evidence']}\n" in text
        )
    assert sorted([*rows, *data["not_examined"]]) == sorted(FINDINGS)
    parts = {row["part"]: list(row.values())[3:] for row in data["coverage"]}
    assert parts == coverage_map(text, "locksoup: a file")
    assert [(row["interlock"], row["log2_triples"]) for row in data["mask_spaces"]] == [(24, 33.14)]
    assert data["configuration"] is None
    assert data["caution"].startswith("A model found these")
    assert all(f"`{field}`" in PAGE for field in data)


def test_the_reference_prints_the_same_figures(output):
    names = "malleable-noise-bits repeated-nonce chacha20-repeated-masks areion-keystream-gives-key"
    some = succeeds(f"audit {names}", ITBREF_BACKEND="reference").decode()
    _, evidence, _ = some.split("\n\n")
    assert len(evidence.splitlines()) > 8
    assert set(evidence.splitlines()) < set(output.splitlines())


def test_every_bit(monkeypatch):
    # For a wire of a few pixels. Undoing a patch of the object would leave it an attribute.
    monkeypatch.setattr(type(LOCKSOUP), "least_pixels", lambda *_: 0)
    monkeypatch.setattr(
        "itbref.audit.catalogue.FINDINGS", {"areion-period": FINDINGS["areion-period"]}
    )
    result = CliRunner().invoke(main, ["audit", "--revision", "locksoup", "--every-bit"])
    rows = coverage_map(result.stdout, "locksoup: a file")
    assert rows["fill"][0] > 256
    assert all(bits == flipped for bits, flipped, *_ in rows.values())


def test_help_ends_with_an_example_that_runs():
    last = succeeds("audit --help").decode().splitlines()[-1].split()
    assert last[:2] == ["itbref", "audit"]
    table = succeeds(last[1:]).decode().split("\n\n")[0]
    assert cells(table) == {"Weakness": ["interlocked"], last[-1]: ["present"]}


def test_progress_is_drawn_on_a_terminal():
    ours, theirs = pty.openpty()
    command = [*COMMAND, "audit", "areion-period"]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, check=True)
    os.close(theirs)
    drawn = os.read(ours, 4096)
    os.close(ours)
    assert b"Weaknesses" in drawn
    assert b"Weaknesses" not in result.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("audit nothing", b"no weakness is named 'nothing'; choose from unauthenticated-"),
        ("audit --keyless repeated-nonce", b"--keyless is for rotation-bias alone"),
        ("audit --every-bit repeated-nonce", b"--every-bit is for the maps"),
        ("audit --key-bits 100", b"key-bits must be one of"),
        ("audit --revision locksoup --wrapper blake3", b"wrapper does not exist in locksoup"),
        ("audit --mac none --revision frozen --revision locksoup", b"has one --revision"),
        ("audit -k absent --mac none", b"--key has its own settings, and excludes --mac"),
    ],
)
def test_wrong_usage(line, message):
    result = run(line)
    assert (result.returncode, result.stdout) == (2, b"")
    assert message in result.stderr


def test_an_unknown_backend_is_a_failure():
    assert "does not exist" in fails("audit", ITBREF_BACKEND="abacus")
