"""The probes flag each weak variant, and no strong one. Every seed is fixed."""

from itertools import cycle, islice

import pytest
from strong_variants import OWN
from weak_variants import OLD_CHACHA, SMALL, WEAK, own, sound

from itbref import lab
from itbref.lab.probes import stages

STRONG = [
    {},
    {"primitive": "blake3"},
    {"primitive": "aescmac", "nonce_bits": 128, "container_mode": 3},
    {"primitive": "siphash24", "key_bits": 512, "mac": None},
    {"primitive": "blake2b512", "key_bits": 512, "interlock": 168},
    {"primitive": "areion256", "nonce_bits": 256, "container_mode": 2},
    {"primitive": "blake2s", "key_bits": 2048, "desync": False},
    {"primitive": "blake2b256", "barrier_fill": 8},
    {"primitive": ["blake3", "areion256"] * 4},
]


def flags(name, seed, budget):
    weak = WEAK[name]
    report = lab.probe(weak.cipher(seed), seed=seed, budget=budget, only=weak.probe)
    return report.flagged == [weak.probe]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if weak.budget == SMALL else pytest.mark.thorough)
        for name, weak in WEAK.items()
    ],
)
def test_a_weak_variant_is_flagged(name):
    assert flags(name, b"quick", WEAK[name].budget)


@pytest.mark.long
@pytest.mark.parametrize("name", WEAK)
def test_a_weak_variant_is_flagged_under_three_seeds(name):
    assert [flags(name, bytes([seed]), 1) for seed in range(3)] == [True] * 3


def clean(report):
    return {result.verdict for result in report.probes.values()} == {"nothing found"}


@pytest.mark.parametrize(
    ("settings", "budget"),
    [
        (STRONG[0], 1),
        (STRONG[1], 1 / 4),
        (STRONG[2], 1 / 4),
        (own(sound), SMALL),
        pytest.param(own(sound), 1, marks=pytest.mark.thorough),
    ],
)
def test_a_strong_variant_is_not_flagged(settings, budget):
    report = lab.probe(lab.Cipher(**settings), budget=budget)
    assert clean(report), str(report)


@pytest.mark.long
@pytest.mark.parametrize("name", OWN)
def test_an_unusual_but_strong_variant_is_not_flagged(name):
    report = lab.probe(lab.Cipher(**OWN[name]), budget=1)
    assert clean(report), str(report)


@pytest.mark.thorough
def test_rounds_under_constant_secrets_do_not_repeat_each_other():
    """In this revision, the ranks' hash has no nonce that could tell two rounds apart."""
    cipher = lab.Cipher(revision="interlocked", primitive="blake2b512")
    assert clean(lab.probe(cipher, budget=32, only="weak-keys"))


@pytest.mark.thorough
@pytest.mark.parametrize("mode", [1, 3])
def test_real_paths_keep_well_within_their_bounds(mode):
    report = lab.probe(lab.Cipher(container_mode=mode), budget=8, only="paths")
    for m in report.probes["paths"].measurements:
        most = {stages.ONE_PLACE: 0.035, stages.ONE_HALF: 0.58}.get(m.expected, 0)
        assert m.statistic <= most, m  # No whole path repeats.


@pytest.mark.long
def test_no_strong_key_is_told_from_another_and_the_p_values_are_honest():
    p_values = []
    for seed, settings in enumerate(islice(cycle(STRONG), 100)):
        cipher = lab.Cipher(bytes([seed]), backend="auto", **settings)
        report = lab.probe(cipher, seed=seed, budget=1)
        assert clean(report), (seed, str(report))
        p_values += [m.p_value for result in report.probes.values() for m in result.measurements]
    # Trials that depended on one another would show here, long before they passed the level.
    for level in (1e-2, 1e-3, 1e-4, 1e-5):
        assert sum(p <= level for p in p_values) <= level * len(p_values) + 3


def found(report, probe):
    return {(m.what, m.where) for m in report.probes[probe].measurements if m.flagged}


def test_the_faults_of_the_old_chacha20_are_found_again():
    report = lab.probe(lab.Cipher(**OLD_CHACHA), budget=1 / 8)
    affine = "an XOR of bits of one call of the pixel hash, followed by its data, is constant"
    assert any(what.startswith(affine) for what, _ in found(report, "linear-relations"))
    assert found(report, "related-inputs") >= {
        (
            "in one call of the pixel hash, two inputs give the same hash",
            "bit 0 of the counter and bit 160 of the nonce",
        ),
        (
            "in one call of the nonce hash, two inputs give the same hash",
            "bit 0 of the tag and bit 152 of the nonce's later bytes",
        ),
    }
    assert ("a block is dealt as another is", "") in found(report, "ranks")


@pytest.mark.parametrize("primitive", ["chacha20", "aesitb128"])
def test_the_equivalent_keys_are_found_again(primitive):
    report = lab.probe(lab.Cipher(primitive=primitive), budget=SMALL, only="related-keys")
    assert (
        "in the ChainHash of the pixel hash, two keys give the same hash",
        "byte 0 of the fixed key and byte 0 of the seed's every group",
    ) in found(report, "related-keys")


def test_the_tie_of_rotation_and_mask_takes_a_larger_budget():
    small, large = (lab.probe(lab.Cipher(), budget=budget, only="ties") for budget in (3, 8))
    assert (small.flagged, large.flagged) == ([], ["ties"])
    assert small.probes["ties"].leading[0].samples == 6000
    tie = large.probes["ties"].leading[0]
    assert tie.what == "the mask + 6 × the rotation, mod 7, is in a set of 3"
    assert tie.statistic == pytest.approx(108 / 256, abs=0.003)
