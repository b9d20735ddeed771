"""`lab.probe` and `itbref probe`: the statistics, the arguments and what they write."""

import json
import subprocess
import sys
from fractions import Fraction
from itertools import combinations, count
from math import comb
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import binom
from weak_variants import SMALL, WEAK, Pixels, own, sound

from itbref import DelegatingBackend, Error, lab
from itbref.audit.rotation import RESIDUES
from itbref.cli import main
from itbref.lab import probing
from itbref.lab.probes import counts, run, stages, survey
from itbref.lab.probes.judging import judge
from itbref.lab.probes.subject import Round, Subject
from itbref.lab.results import LEVEL

QUICK = {"primitive": "blake2b512", "key_bits": 512, "nonce_bits": 128}


def probed(cipher=None, **arguments):
    return lab.probe(cipher or lab.Cipher(**QUICK), **{"budget": SMALL} | arguments)


def a_round(cipher):
    return Round(Subject(cipher._key, cipher._backend), b"", 0, SMALL, SMALL)


def exact_tail(hits, n, p):
    return float(sum(comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(hits, n + 1)))


def test_p_values_are_exact_far_into_both_tails():
    seventh = Fraction(1, 7)
    high, low, bounded = judge(
        [
            counts.Count("high", [50, 200, 60], 400, 1 / 7, ("place",)),
            counts.Count("low", [50, 60, 2], 400, 1 / 7, ("place",)),
            counts.Count("bounded", [0, 70], 400, 1 / 7, ("place",), at_most=True),
        ],
        probes=10,
    )
    assert (high.where, low.where, bounded.where) == ("place 1", "place 2", "place 1")
    assert high.p_value == pytest.approx(6 * exact_tail(200, 400, seventh), rel=1e-9, abs=0)
    assert low.p_value == pytest.approx(6 * exact_tail(398, 400, 1 - seventh), rel=1e-9, abs=0)
    assert bounded.p_value == pytest.approx(2 * exact_tail(70, 400, seventh))
    assert high.corrected_p_value == 30 * high.p_value
    assert (high.flagged, low.flagged, bounded.flagged) == (True, True, False)


def test_the_smallest_effect_is_flagged_99_times_in_100():
    def measured(hits, n=1000):
        return judge([counts.Count("heads", hits, n, 1 / 2)], probes=17)[0]

    needed = next(hits for hits in count(500) if measured(hits).flagged)
    assert binom.sf(needed - 1, 1000, 0.5 + measured(0).smallest_effect) == pytest.approx(0.99)
    assert measured(20, n=20).smallest_effect is None
    assert run.result_of([counts.Count("heads", 20, 20, 1 / 2)], None).verdict == "not examined"


def test_a_measurement_that_could_see_nothing_is_reported_as_such():
    report = probed(only="linear-relations")
    result = report.probes["linear-relations"]
    unpaid = [m for m in result.blind if "followed by its data" in m.what]
    assert [(m.samples, m.p_value) for m in unpaid] == [(0, 1)] * 3
    assert f"{len(result.blind)} of its {len(result.measurements)} measurements had" in str(report)


def test_the_counts_made_by_matrix_and_by_transform_are_those_of_plain_loops():
    rows = np.random.default_rng(0).integers(256, size=(41, 1), dtype=np.uint8)
    bits, triples = counts.bits(rows), counts.triples("", rows)
    assert triples.names.tolist() == [list(each) for each in combinations(range(8), 3)]
    assert triples.hits.tolist() == [sum(bits[:, t].sum(1) % 2 == 0) for t in triples.names]
    echoes = [(bits[:20] == bits[lag : lag + 20]).sum(0) for lag in range(1, 21)]
    assert np.array_equal(counts.echoes("", rows).hits, np.transpose(echoes))


def test_the_tie_that_every_key_has_does_not_make_the_verdict_a_matter_of_luck():
    def chance_of_flag(budget):
        """Bound it from the true rates: above by every set of residues, below by the likeliest."""
        made = lab.probe(lab.Cipher(), budget=budget, only="ties").probes["ties"].measurements
        chances = []
        for size, m in enumerate(made[:3], 1):
            level = LEVEL / (2 * m.places * len(made) * len(run.PROBES))
            low, high = (f(level, m.samples, m.expected) for f in (binom.ppf, binom.isf))
            for rate in [36 * size / 256 + extra / 256 for extra in range(size + 1)]:
                chances += [binom.cdf(low, m.samples, rate) + binom.sf(high, m.samples, rate)]
        return max(chances), 63 * max(chances)

    assert set(RESIDUES.values()) == {36, 37}
    assert 2 * (LEVEL + chance_of_flag(1)[1] / 4) < 1e-5  # A quarter of the sets are so tilted.
    assert chance_of_flag(stages.SURE_BUDGET)[0] > 0.9999


def test_a_probes_counts_have_distinct_names():
    sample = a_round(lab.Cipher(primitive=["blake3", "blake2s"] * 4))
    for probe in run.PROBES.values():
        names = [each.what for each in probe(sample)]
        assert len(set(names)) == len(names) > 0


@pytest.mark.parametrize("revision", ["frozen", "locksoup"])
def test_the_survey_reads_from_a_backend_what_the_reference_computes(revision):
    settings = QUICK | {"revision": revision}
    known, *others = (
        a_round(lab.Cipher(**settings, **more)).shared(survey.pixels)
        for more in (
            {"replace": {"data_words": lambda d, *_: d}},
            {"backend": "auto"},
            {"backend": Pixels(lambda *same: same)},
        )
    )
    for read in others:
        assert all(map(np.array_equal, read, known))


def test_the_survey_reads_the_masks_that_a_trace_shows():
    cipher, seen = lab.Cipher(**QUICK), a_round(lab.Cipher(**QUICK)).shared(survey.blocks)
    rank = int.from_bytes(seen.ranks[2, 5].tobytes(), "little")
    cipher = lab.Cipher(**QUICK, replace={"ranks": lambda *_: rank})
    masks = cipher.trace_encrypt(b"").records[0]["masks"][0]
    assert seen.lanes[2, 5].tolist() == [
        next(lane for lane in range(3) if int(masks[lane], 16) >> bit & 1) for bit in range(48)
    ]


def test_results_depend_on_the_seed_and_on_nothing_else(monkeypatch):
    in_c = probed(seed=b"\x07")
    assert probed(seed=7, only=["masks", "avalanche"]).probes == {
        name: in_c.probes[name] for name in ("avalanche", "masks")
    }
    assert probed(seed=8, only="masks").probes["masks"] != in_c.probes["masks"]
    monkeypatch.setenv("ITBREF_BACKEND", "reference")
    assert probed(seed=b"\x07") == in_c


def test_the_rounds_of_a_budget_are_fresh_and_add_up():
    steps = []
    one = probed(budget=1, only="noise").probes["noise"].leading[0]
    three = probed(budget=3, only="noise", progress=lambda *step: steps.append(step))
    assert three.probes["noise"].leading[0].samples == 3 * one.samples
    assert three.probes["noise"].leading[0].statistic != one.statistic
    assert steps == [(1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize(
    ("seconds", "least", "most"), [(1e-6, 1, 1), (1e-4, 0.1, 0.5), (1, 0, SMALL)]
)
def test_the_default_budget_follows_the_cost_of_a_call(monkeypatch, seconds, least, most):
    calls = count()

    def counted(*arguments):
        next(calls)
        return sound(*arguments)

    monkeypatch.setattr(run, "process_time", lambda: next(calls) * seconds)
    assert least <= lab.probe(lab.Cipher(**own(counted)), only="noise").budget <= most


class Scrambling(DelegatingBackend):
    """Sound, but with pixels and slots of another form."""

    def embed(self, payloads, regions, container):
        super().embed(payloads, regions, container)
        container[::8] = bytes((x + 77) % 256 for x in container[::8])

    def split(self, frame, deal, lanes):
        super().split(frame, deal, lanes)
        lanes[0][:] = bytes(x ^ 1 for x in lanes[0])


def test_a_probe_that_cannot_read_a_stage_has_not_examined_it():
    report = probed(lab.Cipher(backend=Scrambling(), **QUICK))
    unread = ["ranks", "noise-positions", "rotations", "masks", "paths", "ties"]
    unread += ["long-records", "two-messages"]
    assert (report.flagged, report.not_examined) == ([], unread)
    assert "Not examined: ranks, " in str(report)
    assert json.loads(report.to_json())["probes"]["masks"]["verdict"] == "not examined"
    assert report.plots()["probes.png"].startswith(b"\x89PNG")


def test_an_error_in_a_variant_is_the_reason_and_stays_text():
    def fussy(key, seed, data):
        if not any(seed):
            raise ArithmeticError("no \x1b[2Jzeros")
        return sound(key, seed, data)

    report = probed(lab.Cipher(**own(fussy)), only=["weak-keys", "noise"])
    assert report.not_examined == ["weak-keys"]
    assert r"it met ArithmeticError: no \x1b[2Jzeros" in str(report)
    broken = lab.probe(lab.Cipher(**own(lambda *_: b"short")))
    assert broken.not_examined == list(run.PROBES)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"cipher": "areion512"}, TypeError),
        ({"budget": "8"}, TypeError),
        ({"budget": 0}, ValueError),
        ({"budget": float("nan")}, ValueError),
        ({"budget": 4097}, ValueError),
        ({"seed": "1"}, TypeError),
        ({"seed": -1}, ValueError),
        ({"only": []}, ValueError),
        ({"only": ["masks", "bias"]}, ValueError),
    ],
)
def test_wrong_arguments(arguments, error):
    with pytest.raises(error, match=next(iter(arguments))):
        probed(**arguments)


def test_the_lab_is_imported_without_numpy_and_the_probes_say_what_they_need(monkeypatch):
    code = "import sys, itbref.cli, itbref.lab; assert not {'numpy', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-P", "-c", code], check=True)
    monkeypatch.setattr(probing, "find_spec", lambda name: name != "scipy")
    with pytest.raises(Error, match=r"itbref\[probe\]"):
        probed()
    assert "itbref[probe]" in command("", status=1).stderr


def command(line, status=0):
    result = CliRunner().invoke(main, f"probe --budget 0.01 {line}", catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.mark.usefixtures("folder")
def test_the_command_writes_json_and_plots_and_overwrites_nothing():
    line = "--primitive chacha20 --seed 05 --only related-keys --only avalanche -o out"
    printed = command(f"{line} --json", status=1).stdout
    assert printed == Path("out/probes.json").read_text()
    written = json.loads(printed)
    assert (written["flagged"], written["seed"]) == (["related-keys"], "05")
    assert "masks" in written["left_out"]
    for measurement in written["probes"]["avalanche"]["measurements"]:
        assert measurement.keys() >= {"statistic", "samples", "p_value", "smallest_effect"}
    for name in ("probes.png", "avalanche.png"):
        assert Path("out", name).read_bytes().startswith(b"\x89PNG")
    assert "is never overwritten" in command(line, status=1).stderr


PRIMITIVE = lab.Primitive(sound, 32, 16)


def stuck():
    return WEAK["a stuck bit"].cipher(b"")


@pytest.fixture
def _this_module(monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", sys.modules[__name__])


@pytest.mark.usefixtures("_this_module")
def test_the_command_takes_a_primitive_or_a_cipher():
    text = command("mine:PRIMITIVE --key-bits 512 --only masks").stdout
    assert "primitive your own, key_bits 512" in text
    assert text.endswith("Flagged: nothing\n")
    assert command("mine:stuck --only bit-bias", status=1).stdout.endswith("Flagged: bit-bias\n")


@pytest.mark.usefixtures("_this_module")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("absent:cipher", "PYTHONPATH"),
        ("mine:QUICK", "neither a lab.Cipher nor a lab.Primitive"),
        ("mine:stuck --key-bits 512", "--key-bits cannot change"),
        ("mine:PRIMITIVE --primitive blake3", "exclude each other"),
        ("mine:PRIMITIVE --backend portable", "needs the reference"),
        ("--only bias", "bit-bias, avalanche"),
        ("--budget inf", "budget must be from"),
        ("--key-bits 768", "key-bits must be one of"),
    ],
)
def test_wrong_usage(line, message):
    assert message in command(line, status=2).stderr
