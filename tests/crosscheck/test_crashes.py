"""A crash, a hang and a fault in a lower tier are failures like any other."""

import json
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import faulty_backends
import pytest
from click.testing import CliRunner
from machines import ROOT, on_avx2

import itbref
from itbref import crosscheck
from itbref._harness.guard import Crash, Guarded, Worker
from itbref.backend.native import NativeBackend
from itbref.backend.selection import tier
from itbref.cli import main
from itbref.reference.stages import REFERENCE


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("itbref.crosscheck.runner.SHRINKING_SECONDS", 1)
    yield
    assert not multiprocessing.active_children()


def command(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    return result.exit_code, result.output


def fails_and_replays(options, problem):
    """Return the saved case."""
    status, output = command(f"crosscheck {options} --seed 1")
    assert status == 1
    assert re.search(f"fails at stage cobs_encode: .*{problem}", output), output
    (saved,) = Path().iterdir()
    status, output = command(re.search("To replay it: itbref (.*)", output)[1])
    assert status == 1
    assert re.search(f"cobs_encode.*{problem}", output), output
    assert command(f"vectors check --backend reference {saved}")[0] == 0
    return json.loads(saved.read_text("utf-8"))["cases"][0]


@pytest.mark.parametrize("only", ["cobs/lanes", "wire/frozen-blake3"])
@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("Crashes", "it crashes: the process is killed by SIGSEGV"),
        ("CrashesIfMisaligned", "it crashes: the process is killed by SIGABRT"),
        ("Exits", "it crashes: the process exits with status 0"),
    ],
)
def test_a_crash_is_named_saved_and_replayed(name, problem, only):
    fails_and_replays(f"--backend portable --backend faulty_backends:{name} --only {only}", problem)


def test_a_crash_in_the_base_of_a_users_backend_is_found_too(monkeypatch):
    monkeypatch.setattr("itbref.backend.tiers.passed", defaultdict(set))
    monkeypatch.setattr(NativeBackend, "cobs_encode", lambda *_: os.abort())
    fails_and_replays("--backend faulty_backends:Counting --only cobs", "SIGABRT")


def test_a_hang_is_named_saved_and_replayed():
    options = "--backend faulty_backends:Hangs --only cobs/lanes --timeout 0.3"
    fails_and_replays(options, "it hangs: there is no result after 0.3 s")


def test_a_crash_is_shrunk(monkeypatch):
    monkeypatch.setattr("itbref.crosscheck.runner.SHRINKING_SECONDS", 30)
    with pytest.raises(crosscheck.Disagreement, match="SIGSEGV") as caught:
        crosscheck.check(faulty_backends.Crashes(), only="cobs/lanes", timeout=10)
    case = caught.value.vector["cases"][0]
    assert (case["threads"], case["misalignment"]) == (1, 0)
    assert len(case["arguments"]["lane"]) <= 2 * 254


def test_a_crash_that_no_single_call_repeats_still_fails():
    with pytest.raises(crosscheck.Disagreement, match="stage cobs_encode: it crashes"):
        crosscheck.check(faulty_backends.CrashesInTime(), examples=2, only="cobs", timeout=10)


def test_a_long_input_gets_more_time_and_a_stage_of_the_reference_has_no_limit():
    class Slow(faulty_backends.Slipping):
        def slip(self, lane):
            time.sleep(0.2)

    def encode(backend, timeout, size):
        lane, out = memoryview(bytes(size)), memoryview(bytearray(2 * size))
        with Worker(lambda: Guarded(backend, timeout).cobs_encode(lane, out)) as worker:
            return worker()

    assert encode(Slow(), 0.1, 2**20) == encode(REFERENCE, 1e-6, 2**20) == 2**20 + 1
    with pytest.raises(Crash, match="it hangs"):
        encode(Slow(), 0.1, 100)


def test_vectors_check_goes_on_after_a_crash_and_stops_after_a_hang():
    files = " ".join(str(ROOT / "vectors" / name) for name in ("itb-stages.json", "macs.json"))
    status, output = command(f"vectors check --backend faulty_backends:Crashes {files}")
    assert status == 1
    assert "cobs-run253: at stage cobs_encode, it crashes" in output
    assert re.search(r"itb-stages.json: \d+ passed.*, 19 failed, \d+ not examined\n", output)
    assert re.search(r"macs.json: \d+ passed.*, 0 failed", output)
    (saved,) = Path().iterdir()
    assert len(json.loads(saved.read_text("utf-8"))["cases"][0]["arguments"]["lane"]) == 2 * 41
    assert command(re.search("To replay it: itbref (.*)", output)[1])[0] == 1
    assert list(Path().iterdir()) == [saved]

    status, output = command(f"vectors check --backend faulty_backends:Hangs --timeout .3 {files}")
    assert status == 1
    assert "cobs-zeros: at stage cobs_encode, it hangs" in output
    assert "1 failed; stopped there, with the rest not examined" in output
    assert re.search(r"Not examined \(after a hang\): .*macs.json", output)
    assert "--backend faulty_backends:Hangs --timeout 0.3 failure-cobs_encode-" in output


@on_avx2
def test_every_tier_is_checked_and_a_failure_is_replayed_at_its_own(monkeypatch):
    levels = ", ".join(each.level for each in tier("avx2").and_below())
    output = command("crosscheck --backend avx2 --only cobs/lanes --examples 1")[1]
    assert re.search(rf"Examined: avx2 \(tiers? {re.escape(levels)}\)", output)
    assert "Not examined: portable, since it was not asked for" in output
    assert "Not examined: neon, since it is for AArch64" in output

    right = NativeBackend.cobs_encode

    def wrong_at_base(self, lane, out):
        return right(self, lane, out) - (self.name == "avx2" and not self.upgrades)

    monkeypatch.setattr(NativeBackend, "cobs_encode", wrong_at_base)
    assert fails_and_replays("--backend avx2 --only cobs", "differs")["tier"] == "avx2+base"
    (saved,) = Path().iterdir()
    assert command(f"vectors check {saved}")[0] == 1
    assert command(f"vectors check --backend portable {saved}")[0] == 0
    with pytest.raises(crosscheck.Disagreement, match=r"\(tier avx2\+base\)"):
        crosscheck.check("avx2", only="cobs")


@on_avx2
def test_a_saved_tier_that_cannot_run_is_not_passed(monkeypatch):
    case = {"stage": "cobs_encode", "arguments": {"lane": ""}, "result": "01", "tier": "avx2+vaes"}
    Path("case.json").write_text(json.dumps({"schema": "itbref-calls/1", "cases": [case]}))
    monkeypatch.setenv("ITBREF_DISABLE_CPU_FEATURES", "vaes")
    status, output = command("vectors check --backend avx2 case.json")
    assert (status, "'avx2+vaes' cannot run" in output) == (1, True)
    output = command("crosscheck --backend avx2 --only cobs/lanes --examples 1")[1]
    assert "Not examined: avx2 with vaes, which is absent or turned off" in output


DRAWS = """
import hashlib, itbref, itbref.crosscheck, {module}
seen = hashlib.sha256()
class Watching(itbref.DelegatingBackend):
    def cobs_encode(self, lane, out):
        seen.update(lane)
        return super().cobs_encode(lane, out)
itbref.crosscheck.check(Watching("portable"), examples=10, seed={seed}, only="cobs/lanes")
print(seen.hexdigest())
"""


def test_a_seed_means_the_same_whatever_modules_are_local_and_nothing_is_written(tmp_path):
    """A clone's own modules are local to Hypothesis, and an installed copy's are not."""
    shutil.copytree(Path(itbref.__file__).parent, tmp_path / "clone/itbref")
    (tmp_path / "clone/numbers_of_mine.py").write_text(f"NUMBERS = {[*range(101, 700, 7)]}")
    (tmp_path / "empty").mkdir()
    before = set(tmp_path.rglob("*"))

    def draws(folder, module, seed):
        script = DRAWS.format(module=module, seed=seed)
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=folder)

    usual = draws("empty", "json", 1)
    assert draws("clone", "numbers_of_mine", 1) == usual != draws("empty", "json", 2)
    assert set(tmp_path.rglob("*")) == before
