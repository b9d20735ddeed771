"""`crosscheck --exec` and `vectors check --exec`, on programs that are right, wrong or rude."""

import json
import shlex
import sys
from pathlib import Path

import breadth
import pytest
from commands import fails, run, succeeds
from fake_ports import FakePort
from machines import ROOT

from itbref._harness.port import Port
from itbref._vectors import check_file
from itbref._vectors.answers import answer
from itbref._vectors.cases import Topic
from itbref._vectors.questions import PASSED, examine
from itbref.crosscheck import Disagreement, ports, runner
from itbref.crosscheck.properties import matching
from itbref.reference.stages import REFERENCE

PORT = [sys.executable, "-P", str(ROOT / "tests/support/port.py")]
EXAMPLE = ROOT / "docs/examples/port.py"


@pytest.fixture(autouse=True)
def _in_a_new_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(runner, "SHRINKING_SECONDS", 0.5)
    monkeypatch.chdir(tmp_path)


def crosscheck(command, options="--only cobs --seed 1"):
    result = run(["crosscheck", "--exec", shlex.join(map(str, command)), *options.split()])
    assert b"Traceback" not in result.stdout
    return result.returncode, (result.stdout + result.stderr).decode()


def quick(properties):
    """Those whose wires the reference makes quickly."""
    return [p for p in properties if p.group != "wire" or p.name.endswith("settings")]


def test_a_right_port_passes_every_group():
    groups = {each.group for each in ports.properties()}
    names = [each.name for each in ports.properties() if each.group != "wire"] + ["wire/*-blake3"]
    status, output = crosscheck(PORT, f"--examples 2 --only {' --only '.join(names)}")
    assert status == 0
    assert {line.split(":")[0] for line in output.splitlines() if "agree" in line} == groups


class Asking:
    def __init__(self, port):
        self.port = port

    def examine(self, topic, case):
        assert examine(self.port, topic, case, REFERENCE) == PASSED


@pytest.mark.usefixtures("_remembered_hashes")
def test_each_question_comes_from_a_valid_vector_and_hides_its_answer():
    def listen(question):
        assert not question.keys() & {*question["ask"], "trace", "result", "error"}
        return answer(question)

    class Checking(Asking):
        def examine(self, topic, case):
            Path("case.json").write_text(json.dumps(topic.heading() | {topic.name: [case]}))
            assert check_file(Path("case.json"), REFERENCE).failures == []
            super().examine(topic, case)

    chosen = [p for p in quick(ports.properties()) if "areion" not in p.name]
    assert len(runner.run(chosen, Checking(FakePort(listen)), 1, None, seed=0)) == len(chosen)


@pytest.mark.usefixtures("_remembered_hashes")
def test_no_container_is_drawn_that_a_receiver_must_refuse():
    drawn = set()

    class Noting:
        def examine(self, topic, case):
            drawn.add((case.get("container_mode"), len(case["container"]) // 16))

    runner.run(matching(ports.properties(), ["pixels/frozen"]), Noting(), 150, None, seed=0)
    assert {(3, side**2) for side in (10, 11, 12)}.isdisjoint(drawn)
    assert {mode for mode, _ in drawn} >= {2, 3}


def test_a_subtly_wrong_port_is_shrunk_saved_and_replayed():
    Path("wrong.py").write_text(EXAMPLE.read_text("utf-8").replace(">= 254", "> 254"))
    status, output = crosscheck([sys.executable, "wrong.py"], "--only masks --only cobs --seed 1")
    assert status == 1
    assert "the port fails at stage cobs: encoded differs from byte 255" in output

    (saved,) = Path().glob("failure-cobs-*.json")
    assert len(json.loads(saved.read_bytes())["cobs"][0]["lane"]) == 2 * 254
    _, *again = shlex.split(output.split("To replay it: ")[1])
    assert run(again).returncode == 1
    succeeds(["vectors", "check", "--exec", shlex.join([sys.executable, str(EXAMPLE)]), saved])
    succeeds(["vectors", "check", saved])


@pytest.mark.parametrize(
    ("fault", "only", "problem"),
    [
        ("unfolded-noise", "pixels/frozen", "container differs"),
        ("unfolded-noise", "wire/frozen-settings", "wire differs"),
        ("last-group", "cobs", "encoded differs"),
        ("spare-block", "wire/interlocked-settings", "trace.frame differs"),
        breadth.case(
            "no-offset-in-tag",
            "wire/interlocked-settings",
            "trace.payloads|wire differs",
            quick=False,
        ),
        ("tag-unchecked", "wire/frozen-settings", "result differs"),
        ("expires-late", "minimalt", "result differs|reason differs"),
        ("expires-late", "msr", "result differs|reason differs"),
    ],
)
@pytest.mark.usefixtures("_remembered_hashes")
def test_other_faults(fault, only, problem):
    with Port([*PORT, fault], 60) as port, pytest.raises(Disagreement, match=problem) as caught:
        runner.run(matching(ports.properties(), [only]), Asking(port), 30, None, seed=0)
    assert caught.value.stage == only.split("/")[0]


def after_one_answer(ending):
    """A right port for COBS, until it has answered once."""
    return EXAMPLE.read_text("utf-8").replace("flush=True)", f"flush=True); {ending}")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "exited with status 0 before it answered question 1"),
        (after_one_answer("sys.exit(3)"), "exited with status 3 before it answered question 2"),
        (after_one_answer("sys.stdin.readline()"), "left question 2 unanswered for 2 s"),
        (after_one_answer("print('{}', flush=True)"), "its next line has another id"),
        ("import os; input(); os.kill(os.getpid(), 9)", "was ended by signal 9"),
        ("input(); print('\\x1b[2J')", r"is not a JSON object: b'\x1b[2J\n'"),
        ("while True: print(input(), flush=True)", "the answer has no encoded"),
    ],
    ids=range(7),
)
def test_a_port_that_does_not_answer(source, message):
    status, output = crosscheck([sys.executable, "-c", source], "--only cobs --timeout 2")
    assert status == 1
    assert message in output
    assert len(list(Path().glob("failure-cobs-*.json"))) == 1


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("sys.exit(4)", "exited with status 4 after its last answer"),
        ("print('bye')", "more than one line"),
        ("import time; time.sleep(600)", "did not exit"),
    ],
)
def test_a_port_that_ends_badly(ending, message):
    command = [sys.executable, "-c", EXAMPLE.read_text("utf-8") + ending]
    status, output = crosscheck(command, "--only cobs/frozen --examples 1 --timeout 2")
    assert status == 1
    assert message in output
    assert "Verdict: fails." in output


def test_a_command_that_cannot_start():
    assert "no-such-port: No such file" in fails(["crosscheck", "--exec", "./no-such-port"])
    assert {run(["crosscheck", "--exec", text]).returncode for text in ("", "'open")} == {2}


@pytest.mark.parametrize(
    "name", ["itb-stages-locksoup", "macs", "minimalt", "itb-session", "primitives-frozen"]
)
def test_vector_files_go_to_a_port(name):
    result = run(["vectors", "check", "--exec", shlex.join(PORT), ROOT / f"vectors/{name}.json"])
    assert result.returncode == 0
    assert b" 0 failed" in result.stdout


def test_a_file_with_no_question_is_no_pass():
    path = ROOT / "vectors/itb-interlock-lanes.json"
    assert "no case was examined" in fails(["vectors", "check", "--exec", "cat", path])


def test_numbers_and_hexadecimal_in_any_spelling():
    terse = FakePort(lambda _: {"words": ["A", "0"], "spare": None})
    Asking(terse).examine(Topic("itb-chainhash/1", "cases", None), {"words": ["0a", "00"]})
