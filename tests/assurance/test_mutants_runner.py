"""The runner of planted faults says truly which it leaves out. Nothing is built or planted here."""

import importlib
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from machines import ROOT

import itbref
from itbref.backend import cpu

HAS = min(cpu.this_cpu().features, default=None)
LACKS = "asimd" if "asimd" not in cpu.this_cpu().features else "avx2"


@pytest.fixture
def outcome(monkeypatch):
    """Run it as from a source tree, on a copy of the package that is under test."""
    monkeypatch.syspath_prepend(ROOT)
    runner = importlib.import_module("assurance.mutants.run")
    monkeypatch.setattr(cpu, "this_cpu", cpu.unknown_cpu)
    monkeypatch.setattr(runner, "build_extension", lambda tree: None)
    monkeypatch.setattr(runner.port, "faults", list)
    monkeypatch.setattr(runner, "trial", lambda *_: (True, "caught"))

    def run(needs, *names, ci="", built=True):
        def copy_project(to):
            left_out = shutil.ignore_patterns("vectors", *([] if built else ["_kernels*"]))
            shutil.copytree(Path(itbref.__file__).parent, to / "itbref", ignore=left_out)
            return to

        faults = [runner.Fault(f"f{i}", "", "", "", "", need) for i, need in enumerate(needs)]
        monkeypatch.setattr(runner, "faults", lambda: faults)
        monkeypatch.setattr(runner, "copy_project", copy_project)
        result = CliRunner().invoke(runner.main, names, env={"CI": ci})
        return result.exit_code, result.output.splitlines()

    return run


def test_it_asks_the_built_extension(outcome):
    assert outcome([None, HAS]) == (0, ["f0: caught", "f1: caught", "2 of 2 faults caught"])


@pytest.mark.parametrize(("ci", "status"), [("", 0), ("true", 1)])
def test_what_the_cpu_cannot_run_is_counted_and_fails_in_ci(outcome, ci, status):
    left_out = f"f1: NOT PLANTED, since this CPU has no usable {LACKS}"
    lines = [left_out, "f0: caught", "1 of 2 faults caught, and 1 not planted"]
    assert outcome([None, LACKS], ci=ci) == (status, lines)


@pytest.mark.parametrize(
    ("arguments", "built", "complaint"),
    [
        ([[LACKS]], True, "0 of 1 faults caught"),
        ([[None, "avx3"]], True, "`needs` must be one of"),
        ([[None], "f0", "g"], True, "begins 'g'"),
        ([[None, HAS]], False, "the C extension is missing"),
    ],
)
def test_it_does_not_pass_over_a_mistake(outcome, arguments, built, complaint):
    status, lines = outcome(*arguments, built=built)
    assert status != 0
    assert complaint in lines[-1]
