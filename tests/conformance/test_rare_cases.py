"""Whole files reach the rare cases of `frozen` under any seed, and not only under a lucky one."""

from fractions import Fraction
from math import floor

import pytest

import itbref
from itbref._conformance.trials import DECRYPT, Maker
from itbref._vectors import boundaries
from itbref.backend.selection import select
from itbref.reference.chords import Posits
from itbref.reference.revisions import FROZEN, frozen


def files_to_open(trials, name):
    (files,) = [each.files() for each in trials if each.title == f"{DECRYPT} {name}"]
    return itbref.Cipher(itbref.Key.from_json(files.key)), files


@pytest.mark.parametrize("primitive", ["siphash24", "blake3"])
def test_each_floor_at_which_an_error_of_one_shows(primitive, monkeypatch):
    entries = boundaries.floors(FROZEN, primitive)
    keys = {each["id"]: boundaries.key_with(FROZEN, each) for each in entries}
    sides, right = {name: set() for name in keys}, frozen.pixel_floor
    for error in (-1, 0, 1):
        with monkeypatch.context() as patch:
            patch.setattr(frozen, "pixel_floor", lambda key, error=error: right(key) + error)
            for name, key in keys.items():
                sides[name].add(boundaries.side_of(key, 1))
    telling = {name for name in keys if len(sides[name]) > 1}
    assert telling
    for seed in range(3):  # The modes take turns by the seed.
        assert telling <= {each.name for each in Maker(FROZEN, [primitive], seed, select()).edges()}


def round_ties_up(posits, x):
    e, _, f = posits.layout(x)
    step = Fraction(2) ** (e - f)
    return floor(x / step + Fraction(1, 2)) * step


@pytest.mark.parametrize("seed", range(3))
def test_a_posit_that_is_rounded_from_a_tie(seed, monkeypatch):
    cipher, files = files_to_open(Maker(FROZEN, ["blake3"], seed, select()).edges(), "many-chords")
    assert cipher.decrypt(files.data) == files.plaintext
    monkeypatch.setattr(Posits, "round", round_ties_up)
    with pytest.raises(itbref.DecryptionError):
        cipher.decrypt(files.data)


@pytest.mark.parametrize("seed", range(4))
def test_posits_that_lie_more_than_one_apart(seed, monkeypatch):
    trials = Maker(FROZEN, ["aesitb128"], seed, select()).large()
    cipher, files = files_to_open(trials, f"length-{2**24 + 1000}")
    layouts, layout = [], Posits.layout
    monkeypatch.setattr(Posits, "layout", lambda *a: layouts.append(layout(*a)) or layouts[-1])
    assert cipher.decrypt(files.data) == files.plaintext
    assert any(f < e for e, _, f in layouts)
