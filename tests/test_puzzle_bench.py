"""The puzzles' benchmark and calibration: their checks and reports. No test looks at a speed."""

import re
import sys

import pytest
from click.testing import CliRunner

import itbref
from itbref.backend import cpu, selection
from itbref.backend.native import NativeBackend
from itbref.bench import measure, puzzle_jobs, puzzle_table
from itbref.cli import main

TRY_SECONDS = {"reference": 1e-6, "portable": 1e-7}  # and 1e-8 on the others


def invoke(line):
    return CliRunner().invoke(main, line.split())


@pytest.fixture
def _briefly(monkeypatch):
    monkeypatch.setattr(measure, "QUICK", measure.Effort(seconds=0, runs=1, puzzle_runs=1))
    monkeypatch.setattr(puzzle_jobs, "SEARCH_DIFFICULTY", 10)


@pytest.mark.usefixtures("_briefly")
def test_the_quick_run_has_both_puzzles_on_each_backend(monkeypatch):
    monkeypatch.setattr(sys.modules["itbref.cli.bench"], "ADAPTERS", ["blake3"])
    result = invoke("bench --quick")
    cipher, *tables = result.output.split("\nPuzzles on ")
    assert (result.exit_code, "blake3" in cipher) == (0, True)
    assert [t.partition(",")[0] for t in tables] == list(itbref.available_backends()[::-1])
    for table in tables:
        for row in ("minimaLT try", "minimaLT verify", "verify_many", "wrong root", "solve, 2058"):
            assert row in table


@pytest.mark.usefixtures("_briefly")
@pytest.mark.parametrize(
    "stage", ["search", "screen", "expand", "power", "lucas", "jacobi", "square"]
)
def test_a_backend_that_disagrees_is_reported_and_never_timed(monkeypatch, stage):
    monkeypatch.setenv("ITBREF_BACKEND", "portable")
    monkeypatch.setattr(NativeBackend, stage, lambda *_: 2)
    result = invoke("bench --quick --puzzle msr")
    assert result.exit_code == 1
    assert f"DISAGREES with the reference in the stage {stage}" in result.output
    assert "MSR solve" not in result.output


@pytest.mark.parametrize(
    ("stage", "answer", "job"),
    [
        ("search", 0, puzzle_jobs.minimalt_try),
        ("screen", ["expired"] * 1000, puzzle_jobs.forged_batch),
        ("power", 2, lambda backend: puzzle_jobs.msr_solve(backend, 130)),
    ],
    ids=["search", "screen", "power"],
)
def test_a_wrong_result_is_never_a_time(monkeypatch, stage, answer, job):
    monkeypatch.setattr(NativeBackend, stage, lambda *_: answer)
    with pytest.raises(itbref.BackendError, match="portable"):
        job(selection.select("portable", 1))


@pytest.fixture
def _invented_times(monkeypatch):
    for name, job in {
        "minimalt_try": lambda backend: TRY_SECONDS.get(backend.name, 1e-8),
        "msr_solve": lambda backend, bits: bits * (1e-5 if backend.name == "reference" else 1e-6),
        "issue": lambda backend: 5e-6,
        "minimalt_verify": lambda backend: 5e-6,
        "forged_batch": lambda backend: 5e-6,
        "wrong_root": lambda backend, bits: 15e-6,
        "block": lambda: 4e-8,
        "x25519": lambda: 40e-6,
    }.items():
        monkeypatch.setattr(puzzle_jobs, name, job)


@pytest.mark.usefixtures("_invented_times")
def test_each_ratio_is_judged(monkeypatch):
    monkeypatch.setenv("ITBREF_BACKEND", "portable")
    rows = invoke("bench --quick --puzzle minimalt").output.splitlines()[-3:]
    assert [row.split()[-4:] for row in rows] == [
        ["0.40x", "0.28x", "0.6x", "met"],
        ["8.00x", "5x", "15x", "met"],
        ["8.00x", "20x", "150x", "MISSED"],
    ]


@pytest.mark.parametrize(("amd_family", "share"), [(0, 0.5), (25, 0.5), (26, 1)])
def test_the_targets_of_avx512_are_halved_before_zen_5(monkeypatch, amd_family, share):
    monkeypatch.setattr(cpu, "this_cpu", lambda: cpu.Cpu("", frozenset(cpu.FEATURES), amd_family))
    backend = selection.select("avx512")
    rows = [row for make in puzzle_table.ROWS.values() for row in make(backend)]
    assert [row.target.required for row in rows if row.target] == [
        3.4 * share,
        *(5, 20, 2),
        *(figure * share for figure in (3.2, 6.3, 6.5, 4.3)),
    ]


@pytest.mark.usefixtures("_invented_times")
@pytest.mark.parametrize(
    ("flags", "setting", "remarks"),
    [
        ("--seconds 0.5 --scheme minimalt --backend portable", "--difficulty 22", []),
        ("--seconds 0.5 --scheme minimalt --backend reference", "--difficulty 18", []),
        ("--seconds 5 --scheme minimalt --backend portable", "ty 25", ["refuse more", "outlast"]),
        ("--seconds 0.0005 --scheme minimalt --backend portable", "ty 12", ["protects nothing"]),
        ("--seconds 0.003 --scheme msr --backend portable", "--bits 2058", []),
        ("--seconds 0.5 --scheme msr --backend portable", "--bits 8137", ["largest prime"]),
        ("--seconds 0.001 --scheme msr --backend portable", "--bits 520", ["protects nothing"]),
        ("--seconds 1e-9 --scheme msr", "--bits 130", ["protects nothing", "over the budget"]),
    ],
)
def test_calibration(flags, setting, remarks):
    output = invoke(f"puzzle calibrate {flags}").output
    assert f"{setting}\n" in output
    every = ["refuse more", "outlast", "protects nothing", "largest prime", "over the budget"]
    assert [remark for remark in every if remark in output] == remarks


@pytest.mark.usefixtures("_invented_times")
def test_calibration_shows_both_sides_and_notices_a_costly_server(monkeypatch):
    line = "puzzle calibrate --seconds 0.11 --scheme minimalt --backend portable"
    output = invoke(line).output
    assert re.search(r"reference +524 ms +1.05 s +10,486x\n +portable +52.4 ms +105 ms", output)
    assert "50 us: 10 us to issue and verify, and 40 us for X25519" in output
    monkeypatch.setattr(puzzle_jobs, "x25519", lambda: 0.06)
    assert "protects nothing" in invoke(line).output
