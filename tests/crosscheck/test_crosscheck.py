"""`crosscheck` on backends: it passes right ones, and names and saves the fault of a wrong one."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from commands import fails, run, succeeds
from faulty_backends import Right, wrong_in
from reports import passed

from itbref import crosscheck
from itbref._harness.calls import STAGES
from itbref._vectors import check_file
from itbref.backend.extension import ffi
from itbref.backend.selection import select
from itbref.crosscheck import runner, strategies
from itbref.reference.stages import LATER_STAGES, REFERENCE, Backend, ReferenceBackend

HERE = Path(__file__).parents[1] / "support"


@pytest.fixture(autouse=True)
def _short_shrinking(monkeypatch, tmp_path):
    monkeypatch.setattr(runner, "SHRINKING_SECONDS", 0.2)
    monkeypatch.chdir(tmp_path)


def failure_of(backend, **options):
    with pytest.raises(crosscheck.Disagreement) as caught:
        crosscheck.check(backend, **options)
    return caught.value


def replay(vector, backend):
    Path("saved.json").write_text(json.dumps(vector))
    return check_file(Path("saved.json"), backend)


def test_every_stage_of_the_protocol_can_be_called():
    assert set(STAGES) == {name for name in dir(Backend) if not name.startswith("_")} | {
        *LATER_STAGES
    }


@pytest.mark.parametrize("stage", STAGES)
def test_a_fault_in_any_stage_is_named_and_replayed(stage):
    failure = failure_of(wrong_in(stage))
    assert (failure.subject, failure.stage) == ("wrong", stage)
    assert len(replay(failure.vector, wrong_in(stage)).failures) == 1
    for right in (REFERENCE, select()):
        report = replay(failure.vector, right)
        assert (passed(report), report.failures) == (1, [])


@pytest.mark.parametrize("stage", crosscheck.wires.LAYERED)
@pytest.mark.usefixtures("_remembered_hashes")
def test_a_whole_wire_names_the_stage_too(stage):
    # Only the outer layers have a keystream, and the reference is slow over theirs.
    only = "wire/frozen-layers" if stage == "xor_keystream" else "wire/frozen-blake3"
    failure = failure_of(wrong_in(stage), only=only)
    assert failure.stage == stage
    assert replay(failure.vector, wrong_in(stage)).failures
    assert passed(replay(failure.vector, select())) == 1


def overrun(lane, out):
    ffi.cast("uint8_t *", ffi.from_buffer(out))[len(out)] = 0


def scribble(lane, out):
    lane[:] = bytes(len(lane))


def crash(lane, out):
    raise OverflowError("no room")


@pytest.mark.parametrize(
    ("misdeed", "problem"),
    [(overrun, "outside a buffer"), (scribble, "to an input"), (crash, "OverflowError")],
)
def test_a_stage_that_misbehaves(misdeed, problem):
    class Misbehaving(ReferenceBackend):
        def cobs_encode(self, lane, out):
            length = super().cobs_encode(lane, out)
            misdeed(lane, out)
            return length

    failure = failure_of(Misbehaving())
    assert failure.stage == "cobs_encode"
    assert problem in failure.problem
    assert replay(failure.vector, Misbehaving()).failures


def test_a_fault_that_needs_threads_is_replayed_with_them():
    class Racy(type(select("portable"))):
        def keystream(self, cipher, key, out):
            super().keystream(cipher, key[::-1] if self.threads > 3 else key, out)

    racy = Racy("racy", select("portable")._kernels, "chacha20", threads=1)
    failure = failure_of(racy, only="noise")
    assert failure.vector["cases"][0]["threads"] > 3
    assert replay(failure.vector, racy).failures


def test_only_its_own_stages_are_checked():
    held = crosscheck.check(Right(), examples=2, only=["cobs", "chain", "wire/*-blake3"])
    assert set(held) == {"cobs/lanes"} | {f"wire/{r}-blake3" for r in crosscheck.wires.REVISIONS}
    for backend, options in (("reference", {}), (Right(), {"only": "chain"})):
        with pytest.raises(ValueError, match="nothing to check"):
            crosscheck.check(backend, **options)


def test_a_seed_repeats_its_cases():
    def lanes(seed):
        class Watching(Right):
            def cobs_encode(self, lane, out):
                seen.append(bytes(lane))
                return super().cobs_encode(lane, out)

        seen = []
        crosscheck.check(Watching(), examples=3, seed=seed, only="cobs")
        return seen

    assert lanes(1) == lanes(1) != lanes(2)


def test_a_timed_run_goes_round_until_its_time_is_up(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(runner, "monotonic", lambda: next(ticks))
    held = crosscheck.check("portable", seconds=100, only=["puzzle/expand", "puzzle/jacobi"])
    assert len(held) == 2
    assert 80 < sum(held.values()) < 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"stage": "open"}, "unknown stage"),
        ({"threads": 10**6}, "threads must be"),
        ({"arguments": {"seed": "00" * 32, "size": 2**40}}, "a count must be"),
        ({"arguments": {"seed": "00" * 32}}, "not well formed"),
        ({"result": "ff"}, "result differs"),
    ],
)
def test_a_saved_case_that_was_changed(change, message):
    vector = failure_of(wrong_in("expand")).vector
    vector["cases"][0] |= change
    (failure,) = replay(vector, select()).failures
    assert message in failure


def test_the_manual_lists_the_public_strategies():
    table = (HERE.parents[1] / "docs/crosscheck.md").read_text("utf-8").split("| Strategy |")[1]
    assert sorted(re.findall(r"`(\w+)\(", table)) == strategies.__all__


def test_the_command_checks_every_c_backend_and_leaves_no_file(tmp_path):
    output = succeeds("crosscheck --only cobs --only NOISE/* --examples 2 --seed 5").decode()
    assert re.match(r"Checking portable \(tier base\).* with seed 5\n", output)
    assert output.endswith("Passed: 28 examples, in 4 of 4 properties\n")
    assert not list(tmp_path.iterdir())


def test_the_command_shrinks_a_failure_and_says_how_to_replay_it():
    path = {"PYTHONPATH": ":".join([str(HERE), *sys.path])}
    line = "crosscheck --backend faulty_backends:LastGroup --seed 1 --examples 100 --save-in out"
    result = run(line, **path)
    assert (result.returncode, result.stderr) == (1, b"")
    assert b"FAILED: last\\x1b[2Jgroup fails at stage cobs_encode" in result.stdout

    (saved,) = Path("out").iterdir()
    assert len(json.loads(saved.read_bytes())["cases"][0]["arguments"]["lane"]) == 2 * 254
    _, *again = shlex.split(result.stdout.decode().split("To replay it: ")[1])
    assert run(again, **path).returncode == 1
    assert b"1 passed, 0 failed" in succeeds(f"vectors check {saved}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--backend reference", "nothing to check"),
        ("--only cob", "the groups are chain, interlock, cobs"),
        ("--backend json:loads", "not a Backend"),
        ("--backend nowhere:Mine", "No module named"),
        ("--backend portable --exec cat", "not both"),
        ("--revision frozen", "is for --exec"),
        ("--examples 0", "--examples"),
    ],
)
def test_wrong_usage(options, message):
    result = run(f"crosscheck {options}")
    assert result.returncode == 2
    assert message in result.stderr.decode()


def test_an_unknown_backend():
    assert "usable here" in fails("crosscheck --backend sse9")


def test_without_hypothesis():
    script = "import sys; sys.modules['hypothesis'] = None; from itbref.cli import main; main()"
    result = subprocess.run([sys.executable, "-P", "-c", script, "crosscheck"], capture_output=True)
    assert result.returncode == 1
    assert b"`check` extra" in result.stderr
