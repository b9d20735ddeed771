"""`itbref trace`, on the puzzles."""

import hashlib
import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from machines import ROOT

from itbref import DelegatingBackend, puzzles
from itbref._trace import puzzle_cases, puzzle_text
from itbref._trace.puzzle_steps import CHECKS, OPERATIONS, watch
from itbref._vectors import shapes
from itbref.backend.selection import select
from itbref.cli import main
from itbref.reference.puzzles import common, msr
from itbref.reference.puzzles.common import epoch_secret

SPEC = (ROOT / "docs/spec/puzzles.md").read_text("utf-8")
FILES = {name: ROOT / f"vectors/{name}.json" for name in ("minimalt", "msr")}
CASES = {name: json.loads(path.read_bytes())["cases"] for name, path in FILES.items()}
MASTER = hashlib.sha256(b"a master").digest()
SERVER = "--master master --service s"


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_master(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    puzzles.save_master(MASTER, "master")
    for name, path in FILES.items():
        Path(name).write_bytes(path.read_bytes())


def trace(line, status=0, stdin=b""):
    result = CliRunner().invoke(main, ["trace", *line.split()], stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def traced(line, status=0):
    return json.loads(trace(f"{line} --json", status).stdout)


def saved(value):
    Path("saved.json").write_text(json.dumps(value))
    return "saved.json"


def case_of(scheme, name):
    return next(case for case in CASES[scheme] if case["id"] == name)


def example(section):
    text = SPEC.partition(f"### {section} Example")[2].partition("\n#")[0]
    return text, dict(re.findall(r"(?m)^    (\w+) +([0-9a-f]{32,})", text))


@pytest.mark.parametrize("backend", ["reference", "auto"])
@pytest.mark.parametrize(("scheme", "section"), [("minimalt", "5.4"), ("msr", "6.5")])
def test_the_specifications_examples(scheme, section, backend):
    (prose, stated), line = example(section), f"--puzzle {scheme} --backend {backend}"
    steps, text = traced(line), trace(line).stdout
    assert [step["op"] for step in steps] == ["issue", "solve", "verify"]
    assert len(stated) == 6
    for name, value in stated.items():
        name = {"d": "digest"}.get(name, name)
        assert value in text
        assert name == "client" or {step[name] for step in steps if name in step} == {value}
    if scheme == "minimalt":
        assert f"({steps[1]['tries']} tries)" in prose
    else:
        assert steps[1]["residue"] is ("(a square)" in prose)


@pytest.mark.parametrize("scheme", FILES)
def test_every_case_of_the_vectors(scheme):
    for case in CASES[scheme]:
        step = puzzle_cases.watch_case(case, select())
        assert step.scheme == scheme
        ours, text = step.trace, "\n".join(puzzle_text.describe([step], "any", True, ()))
        for name in case.keys() & {"result", "reason", *puzzle_cases.SHAPES[scheme][case["op"]][1]}:
            assert ours[name] == case[name], case["id"]
            assert str(case[name]).lower() in text.lower()
        assert puzzle_text.verdict([step], puzzle_text.expectations(case))[0]
        checks = [(name, ours[name]) for name in ours if name in CHECKS]
        if case["result"] == "invalid":
            assert list(ours)[-3] == checks[-1][0]
            assert checks.pop() == next(
                (n, "refused") for n in CHECKS if case["reason"] in CHECKS[n]
            )
        assert {outcome for _, outcome in checks} <= {"passed"}


def test_every_operation_and_name_is_known():
    assert {scheme: set(ops) for scheme, ops in OPERATIONS.items()} == {
        "minimalt": set(shapes.MINIMALT),
        "msr": set(shapes.MSR),
    }
    names = {n for ops in OPERATIONS.values() for op in ops.values() for n in op.steps.split()}
    assert names == set(puzzle_text.MEANINGS)


def test_the_values_between_fit_together():
    ts = set()
    for seed, family in ((seed, family) for seed in range(8) for family in ("plain", "proth")):
        line = f"--puzzle msr --family {family} --bits 264 --quotient --seed {seed:02x}"
        _, solving, verifying = traced(line)
        p, d, x, q = (int(solving[name], 16) for name in ("p", "digest", "x", "q"))
        assert d == int(solving["expanded"], 16) % 2**263
        assert int(verifying["square"], 16) == x * x - q * p
        assert verifying["square"] == verifying["digest" if solving["residue"] else "g_digest"]
        if family == "plain":
            assert int(solving["y"], 16) == pow(d, int(solving["exponent"], 16), p)
        else:
            (a, P, V), t = (int(solving[name], 16) for name in "aPV"), solving["t"]
            assert (a, P, V * V % p) == (x * x % p, (a * t * t - 2) % p, a * t * t % p)
            ts.add(t)
    assert len(ts) > 1


def test_a_negative_square_and_a_minted_solutions_checks():
    ours = traced("--case msr --id verify-plain264-kind13-quotient-plus-1", 1)
    x, q, p, square = (int(ours[name], 16) for name in ("x", "q", "p", "square"))
    assert square == x * x - q * p < 0
    assert not ours.keys() & {"tag", "check_tag", "check_replay"}


def test_it_watches_the_reference_and_the_backend(monkeypatch):
    class Faulty(DelegatingBackend):
        def power(self, *arguments):
            return 5

    case = case_of("msr", "solve-plain130-kind02")
    assert int(watch("msr", case, Faulty("reference")).trace["y"], 16) == 5
    monkeypatch.setattr(msr, "seed_of", lambda *_: b"\7" * 32)
    monkeypatch.setattr(common, "HMAC", lambda *_: b"\6" * 32)
    issuing, _, verifying = traced("--puzzle msr")
    assert (issuing["tag"], verifying["seed"]) == ("06" * 16, "07" * 32)


def test_a_case_by_its_id_or_alone():
    case = case_of("minimalt", "issue-w0")
    assert traced("--case minimalt --id issue-w0")["puzzle"] == case["puzzle"]
    assert case["puzzle"] in trace(f"--case {saved(case)}").stdout
    assert "such as issue-w0" in trace("--case minimalt", 1).stderr
    assert "0 cases with the id 'x'" in trace("--case msr --id x", 1).stderr
    refused = trace("--case minimalt --id verify-w9-at-expiry", 1)
    assert "REFUSED: the puzzle has expired (expired)" in refused.stdout
    assert refused.stderr == "Error: verify refuses: the puzzle has expired (expired)\n"


@pytest.mark.parametrize("scheme", FILES)
def test_a_damaged_case_gets_one_line(scheme):
    one_of_each = {case["op"]: case for case in reversed(CASES[scheme])}
    for case in one_of_each.values():
        for name in case:
            changes = [{name: v} for v in (None, -1, 2**70, "\x1bz", [[]], {"7": 1})]
            without = {field: value for field, value in case.items() if field != name}
            for changed in (without, *(case | change for change in changes)):
                line = ["trace", "--case", saved(changed), "--backend", "reference"]
                result = CliRunner().invoke(main, line, catch_exceptions=False)
                assert result.stderr.count("\n") == result.exit_code, changed
                assert result.output.replace("\n", "").isprintable()
    assert "unknown field 'nonse'" in trace(f"--case {saved(case | {'nonse': ''})}", 1).stderr


@pytest.mark.parametrize("options", ["minimalt --difficulty 0", "msr --quotient", "msr --mint"])
def test_a_gate_accepts_what_a_trace_makes_under_its_master(options):
    line = f"--puzzle {options} {SERVER} --client c"
    gate = puzzles.Gate(b"s", MASTER, puzzles.MemoryStore(), 130, kinds=msr.KINDS)
    for _ in "twice":  # The nonce is new each time.
        solution = bytes.fromhex(traced(line)[1]["solution"])
        gate.verify(solution, b"c", b"hello" if "msr" in options else b"")


@pytest.mark.parametrize("scheme", FILES)
def test_a_gates_own_messages(scheme):
    gate = puzzles.Gate(b"s", MASTER, puzzles.MemoryStore(), clock=lambda: 899)
    challenge = gate.issue(b"c", scheme, **{"bits": 130} if scheme == "msr" else {"difficulty": 5})
    solution = puzzles.solve(challenge, b"s").hex()
    assert solution in trace("--solve - --service s", stdin=challenge.hex()).stdout
    line = f"--verify {solution} {SERVER} --client c --now"
    assert traced(f"{line} 900")["result"] == "valid"  # in the next epoch
    assert traced(f"{line} 929", 1)["reason"] == "expired"
    assert traced(f"{line} 900 --client d", 1)["check_tag"] == "refused"


def test_a_master_is_never_printed():
    secrets = [epoch_secret(MASTER, epoch).hex() for epoch in (2, 3, 4)]
    for output in ("", "--full", "--json", "--full --show-keys"):
        for scheme in ("minimalt", "msr --mint"):
            result = trace(f"--puzzle {scheme} {SERVER} --now 900 {output}")
            assert result.stderr.startswith("Warning: A trace reveals")
            assert MASTER.hex()[:16] not in result.output
            assert [s[:16] in result.output for s in secrets] == ["--show-keys" in output] * 3


@pytest.mark.parametrize(
    ("name", "field", "shown_by"),
    [("secret-epoch-0", "master", {"--full"}), ("issue-w0", "secret", {"--full", "--show-keys"})],
)
def test_a_cases_secrets_are_printed_only_on_request(name, field, shown_by):
    secret = case_of("minimalt", name)[field]
    for flag in ("", "--json", "--full", "--show-keys"):
        assert (secret in trace(f"--case minimalt --id {name} {flag}").output) == (flag in shown_by)


def test_long_values_are_cut_unless_all_is_asked_for():
    line = "--puzzle msr --bits 1031"
    x = traced(line)[1]["x"]
    assert f"{x[:128]} ... 129 bytes in all" in trace(line).stdout
    assert x in trace(f"{line} --full").stdout


def test_against_names_the_first_wrong_step():
    ours = traced("--puzzle msr")
    assert trace(f"--puzzle msr --against {saved(ours)}").stdout.endswith("No difference.\n")
    for position, step in enumerate(ours):
        for name in step.keys() - {"op"}:
            theirs = [*ours[:position], step | {name: "ff"}]
            report = trace(f"--puzzle msr --against {saved(theirs)}", 1).stdout
            assert f"First difference: stage {name} of {step['op']}" in report
    report = trace(
        f"--puzzle msr --against {saved({'op': 'verify', 'x': ours[1]['x'][3:]})}"
    ).stdout
    assert "verify agrees in: x\n" in report
    assert "Operations not compared: issue, solve" in report
    assert (
        "First difference" in trace(f"--puzzle msr --against {saved([*ours, {'t': 1}])}", 1).stdout
    )


def test_against_a_case():
    assert (
        "solve agrees in: tries, solution, result"
        in trace("--against minimalt --id solve-w8").stdout
    )
    wrong = case_of("minimalt", "solve-w8") | {"tries": 0}
    assert "stage tries of solve" in trace(f"--against {saved(wrong)}", 1).stdout
    for theirs, problem in (
        ({"op": "solve"}, "nothing to compare"),
        ({"trys": 1}, "unknown field"),
    ):
        assert problem in trace(f"--puzzle minimalt --against {saved(theirs)}", 1).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--puzzle minimalt --request r", "--request does not go with --puzzle minimalt"),
        ("--puzzle msr --difficulty 3", "--difficulty does not go with --puzzle msr"),
        ("--puzzle minimalt --difficulty 25", "0<=x<=24"),
        ("--puzzle msr -m hello", "--message does not go with"),
        ("--puzzle msr -o out", "--output does not go with"),
        ("--puzzle msr --solve 00", "--solve does not go with"),
        ("--puzzle msr --case msr", "--case gives"),
        ("--case msr --id beacon-epoch-0 --open", "--open does not go with a puzzle's case"),
        ("-m hello --bits 130", "--bits needs --puzzle"),
        (f"--puzzle msr {SERVER} --master master", "takes one --master"),
        ("--solve 00", "--solve needs --service"),
        ("--verify 00 --service s", "--verify needs --master"),
        ("--solve 01 --service s --request r", "minimaLT challenge, which binds none"),
        (
            f"--puzzle msr {SERVER} --against msr --id beacon-epoch-0",
            "needs the other's --seed and --now",
        ),
    ],
)
def test_wrong_usage(line, message):
    result = trace(line, 2)
    assert (message in result.stderr, result.stdout) == (True, "")
