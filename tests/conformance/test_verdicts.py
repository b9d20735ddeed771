"""Untested is not passed: the ledger, its three formats, and what a port's answers count as."""

import json
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from commands import run
from fake_ports import FakePort
from machines import ROOT

from itbref._conformance import formats, suite
from itbref._conformance.ledger import Ledger
from itbref._harness.pace import Pace
from itbref._harness.port import PortError, Silence
from itbref._vectors.answers import answer
from itbref._vectors.questions import PASSED, Outcome, Status

PORT = shlex.join([sys.executable, "-P", str(ROOT / "tests/support/port.py")])

FAILED, UNSUPPORTED = Outcome(Status.FAILED, "wrong"), Outcome(Status.NOT_EXAMINED, "unsupported")


@pytest.fixture(autouse=True)
def _in_a_new_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def ledger_of(*outcomes, planned=2):
    ledger = Ledger("it", ["frozen"])
    for number in range(planned):
        ledger.plan(["frozen", "locksoup"], "cobs", number, f"case {number}", "not reached")
    for number, outcome in enumerate(outcomes):
        ledger.record(["frozen"], "cobs", number % 2, f"case {number}", outcome)
    return ledger


@pytest.mark.parametrize(
    ("outcomes", "verdict", "mark"),
    [
        ([PASSED, PASSED], "conforms", None),
        ([PASSED], "incomplete", "skipped"),
        ([PASSED, UNSUPPORTED], "incomplete", "skipped"),
        ([FAILED], "fails", "failure"),
        ([FAILED, PASSED, PASSED], "fails", "failure"),
    ],
)
def test_each_format_gives_the_one_verdict(outcomes, verdict, mark):
    ledger = ledger_of(*outcomes)
    text = "\n".join(formats.table(ledger))
    assert f"Verdict: {verdict}." in text
    assert ("conforms" in text) == (verdict == "conforms")
    result = formats.as_json(ledger)
    assert (result["verdict"], result["subjects"]) == (verdict, {"frozen": verdict})
    (case,) = ElementTree.fromstring(formats.as_junit(ledger)).iter("testcase")
    assert [child.tag for child in case] == [mark] * bool(mark)


def test_nothing_conforms_that_has_no_case_or_ends_badly():
    assert ledger_of(planned=0).verdict == "incomplete"
    (ledger := ledger_of(PASSED, PASSED)).problems.append("it crashed")
    assert (ledger.verdict, ledger.verdicts()) == ("fails", {"frozen": "incomplete"})
    assert ElementTree.fromstring(formats.as_junit(ledger)).get("failures") == "1"


def test_a_ports_words_stay_text():
    ledger = ledger_of(Outcome(Status.FAILED, "\x1b[2J\0</failure>\udc80"))
    (failure,) = ElementTree.fromstring(formats.as_junit(ledger)).iter("failure")
    assert r"\x1b[2J\x00</failure>\udc80" in failure.text


def outcome_of(name, port):
    item = next(each for each in suite.everything() if each.name.endswith(name))
    return item.examine(port, Ledger("it", item.subjects))


def crash(question):
    raise PortError("the program exited with status 1")


def refusing(reason, **more):
    return lambda question: {"result": "invalid", "reason": reason} | more


def first_of(requirement, subject):
    return next(
        e.name for e in suite.shipped() if (e.requirement, *e.subjects) == (requirement, subject)
    )


@pytest.mark.parametrize(
    ("requirement", "reply", "status"),
    [
        ("solve-policy", refusing("policy"), "passed"),
        ("solve-policy", refusing("policy", protocol=2), "passed"),
        ("solve-policy", lambda _: {"solution": "00"}, "failed"),
        ("solve-policy", lambda _: {"solution": "00", "result": "invalid"}, "failed"),
        ("solve-policy", refusing("malformed", protocol=2), "failed"),
        ("solve-policy", lambda _: {"protocol": 2}, "failed"),
        ("solve-policy", lambda _: {"protocol": 2, "unsupported": True}, "not examined"),
        # Protocol 1 did not say how a solver refuses.
        ("solve-policy", lambda _: {}, "not examined"),
        ("solve-policy", lambda _: {"solution": None}, "not examined"),
        ("solve-policy", crash, "not examined"),
        ("secret", lambda _: {}, "not examined"),
        ("secret", lambda _: {"secret": "00"}, "failed"),
        ("verify-bad-tag", crash, "failed"),
        ("verify-bad-tag", lambda _: {}, "failed"),
        ("verify-bad-tag", lambda _: {"result": "valid", "replay_id": "00"}, "failed"),
        ("verify-bad-tag", answer, "passed"),
        ("verify", refusing("bad-tag"), "failed"),
    ],
)
def test_what_an_answer_counts_as(requirement, reply, status):
    assert outcome_of(first_of(requirement, "minimalt"), FakePort(reply)).status == status


def test_a_port_that_has_named_protocol_2_may_not_end_at_a_newer_question():
    (port := FakePort(crash)).protocol = 2
    assert outcome_of(first_of("secret", "minimalt"), port).status == "failed"


@pytest.mark.parametrize(("error", "times"), [(PortError, 3), (Silence, 1)])
def test_a_refusal_is_asked_again_after_an_exit_and_not_after_a_wait(error, times):
    asked = []

    def reply(question):
        asked.append(question)
        raise error("no answer")

    port = FakePort(reply)
    for _ in range(3):
        assert outcome_of(first_of("solve-policy", "minimalt"), port).status == "not examined"
    assert len(asked) == times


@pytest.mark.parametrize(("error", "status"), [(PortError, "failed"), (Silence, "not examined")])
def test_a_port_of_protocol_1_may_be_slow_at_a_boundary_but_not_end_at_it(error, status):
    def reply(question):
        raise error("no answer")

    assert outcome_of("conformance-frozen.json step-0", FakePort(reply)).status == status


@pytest.mark.parametrize("result", ["valid", "invalid"])
def test_what_only_itbref_refuses_is_no_failure_either_way(result):
    port = FakePort(lambda _: {"result": result, "protocol": 2})
    assert outcome_of("locksoup.json message-long-lane", port).status == "apart"


def test_a_large_case_is_not_begun_on_a_slow_program(monkeypatch):
    clock = iter([0, 1, 1, 4])
    monkeypatch.setattr("itbref._harness.pace.monotonic", lambda: next(clock))
    pace = Pace(timeout=10)
    for size in (0, 100):
        with pace.timing("work", size):
            pass
    assert pace.objection("work", 1500) is None
    assert "--timeout" in pace.objection("work", 1501)


def crosscheck(options, port=PORT):
    result = run(["crosscheck", "--exec", port, *options.split()])
    return result.returncode, result.stdout.decode(), result.stderr.decode()


def test_a_narrowed_run_succeeds_and_does_not_conform():
    status, output, _ = crosscheck("--revision frozen --only cobs --examples 1")
    assert status == 0
    assert "conforms" not in output
    rows = dict(line.split(None, 1) for line in output.split("\n\n")[1].splitlines())
    assert (rows["cobs"], rows["tag-bytes"]) == ("passed", "not examined")
    assert crosscheck("--revision frozen --only cobs --examples 1 --strict")[0] == 1


def test_a_port_that_supports_nothing_has_not_passed():
    example = (ROOT / "docs/examples/port.py").read_text("utf-8")
    Path("port.py").write_text(example.replace("| answer(case)", '| {"unsupported": "not yet"}'))
    port = shlex.join([sys.executable, "port.py"])
    status, output, errors = crosscheck("--only cobs --seconds 600", port)
    assert (status, errors) == (1, "Error: no case was examined\n")
    assert "unsupported: not yet" in output


@pytest.mark.parametrize(("option", "failures"), [("", 1), ("--keep-going", 2)])
def test_every_failure_as_json_and_junit(option, failures):
    only = "--only refusal/frozen:stream-spliced --only refusal/frozen:stream-repeated"
    options = f"--revision frozen {only} --json --junit it.xml {option}"
    status, output, errors = crosscheck(options, f"{PORT} tag-unchecked")
    result = json.loads(output)
    assert (status, result["verdict"]) == (1, "fails")
    failed = [each["id"] for each in result["requirements"] if each["status"] == "failed"]
    assert failed == ["stream-repeated", "stream-spliced"][:failures]
    assert ElementTree.parse("it.xml").getroot().get("failures") == str(failures)
    assert (
        'result differs: "valid", where the case has "invalid" [Frozen 11, Frozen 14.1]' in errors
    )
    assert len([*Path().glob("failure-*.json")]) == failures
    for line in errors.splitlines():
        if "To replay it: " in line:
            assert run(shlex.split(line.split("To replay it: ")[1])[1:]).returncode == 1


@pytest.mark.parametrize(("backend", "passed"), [("portable", 0), ("reference", 34)])
def test_what_only_the_reference_ran_has_not_passed_on_a_backend(backend, passed):
    result = run(["vectors", "check", "--json", "--backend", backend, ROOT / "vectors/macs.json"])
    fields = json.loads(result.stdout)
    (counts,) = fields["files"].values()
    assert (result.returncode, fields["verdict"], counts.get("passed", 0)) == (
        0,
        "incomplete",
        passed,
    )
    statuses = {each["status"] for each in fields["requirements"] if each["id"] == "mac"}
    assert statuses == {"passed" if passed else "not examined"}


def test_a_changed_copy_of_our_file_does_not_stand_for_it():
    document = json.loads((ROOT / "vectors/macs.json").read_bytes())
    document["cases"][0] = document["cases"][1] | {"id": document["cases"][0]["id"]}
    Path("macs.json").write_text(json.dumps(document))
    output = run("vectors check --backend reference macs.json").stdout.decode()
    assert "not examined: 1 of 35" in output


@pytest.mark.parametrize(
    "line",
    [
        "crosscheck --json",
        "crosscheck --exec cat --junit .",
        "crosscheck --exec cat --junit absent/it.xml",
        "crosscheck --exec cat --primitive blake3",
        "crosscheck --exec cat --decrypt cat",
        "crosscheck --decrypt cat",
        "crosscheck --decrypt {key} --seconds 1",
        "crosscheck --decrypt {key} --only nothing",
        "crosscheck --decrypt {key} --revision locksoup --primitive aesitb128",
        "vectors check --revision frozen a.json",
    ],
)
def test_options_that_cannot_be_met(line):
    assert run(line).returncode == 2
