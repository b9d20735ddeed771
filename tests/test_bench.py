"""The benchmark's check and its report. No test looks at a speed."""

import pytest
from click.testing import CliRunner

import itbref
from itbref.backend import selection
from itbref.backend.native import NativeBackend
from itbref.bench import measure
from itbref.cli import main


@pytest.fixture
def timed(monkeypatch):
    """The names of the backends that get timed, on the smallest message."""
    names, real = [], measure.measure

    def briefly(backend, keys, effort, **options):
        names.append(backend.name)
        return real(backend, keys, measure.Effort(seconds=0, runs=1), **options)

    monkeypatch.setattr(measure, "measure", briefly)
    return names


def bench(*flags):
    return CliRunner().invoke(main, ["bench", *flags, "--primitive", "blake3"])


@pytest.mark.parametrize(
    "flags", [["--quick"], [], ["--revision", "frozen"], ["--revision", "locksoup"]]
)
def test_each_usable_backend_gets_a_row(timed, flags):
    result = bench(*flags)
    assert result.exit_code == 0
    assert timed == list(itbref.available_backends()[:0:-1])
    assert result.output.count("agrees with the reference") == len(timed)
    assert result.output.count("\n  blake3 ") == len(timed) + 1


def test_the_environment_picks_one_backend(timed, monkeypatch):
    monkeypatch.setenv("ITBREF_BACKEND", "portable")
    assert bench("--quick").exit_code == 0
    assert timed == ["portable"]


@pytest.mark.parametrize(
    ("stage", "complaint"),
    [
        ("split", "first in the lanes"),
        ("cobs_encode", "first in the cobs"),
        ("embed", "first in the pixels"),
        ("extract", "refuses the reference's wire"),
        ("merge", "refuses the reference's wire"),
        ("keystream", "keystream differs"),
    ],
)
def test_a_backend_that_disagrees_is_reported_and_never_timed(timed, monkeypatch, stage, complaint):
    real = getattr(NativeBackend, stage)

    def faulty(self, *arguments):
        result = real(self, *arguments)
        if self.name == "portable":
            out = arguments[-1][0] if isinstance(arguments[-1], list) else arguments[-1]
            out[0] ^= 0xFF
        return result

    monkeypatch.setattr(NativeBackend, stage, faulty)
    result = bench("--quick")
    assert result.exit_code == 1
    (line,) = [line for line in result.output.splitlines() if "DISAGREES" in line]
    assert line.startswith("portable")
    assert complaint in line
    assert set(timed) == set(selection.available_backends()) - {"reference", "portable"}


def test_the_outer_layers_are_checked_and_then_timed_on_the_fastest_backend(timed, monkeypatch):
    result = CliRunner().invoke(main, ["bench", "--layers"])
    assert (result.exit_code, timed) == (0, [itbref.available_backends()[-1]])
    assert "Speed kept: " in result.output

    monkeypatch.setattr(NativeBackend, "xor_keystream", lambda *_: None)
    result = CliRunner().invoke(main, ["bench", "--layers"])
    assert (result.exit_code, len(timed)) == (1, 1)
    assert "keystream differs" in result.output
