"""The keyless experiment: its count, its statistics, and the wires that it is given."""

import json
import re
from collections import Counter
from itertools import product
from math import sqrt

import numpy as np
import pytest
from click.testing import CliRunner
from commands import fails

from itbref.audit import keyless, rotation
from itbref.cli import main
from itbref.reference.notation import chunks, integer
from itbref.reference.pixels import decode_pixel, encode_pixel
from itbref.reference.randomness import SeededRandom

FAVOURED, ONES = (0, 1, 4, 5), b"\x01" * 7
GUESSES = list(product(range(8), range(7)))


def test_the_bias_is_the_same_under_every_mask():
    for mask in (0, 1, 2**56 - 1, 0x123456789ABCDE):
        words = (low | mask << 3 | high << 59 for low in range(8) for high in range(32))
        counts = Counter((d % 7 - mask) % 7 for d in words)
        assert counts == rotation.RESIDUES == {r: 36 + (r in FAVOURED) for r in range(7)}


def test_the_count_is_that_of_decoding_under_every_guess():
    for pixels in (SeededRandom(b"").read(800), bytes(8), b"\xff" * 16):
        assert keyless.count_hits(pixels) == sum(
            (turn - (integer(decode_pixel(pixel, pos, turn)) ^ integer(ONES))) % 7 in FAVOURED
            for pixel in chunks(pixels, 8)
            for pos, turn in GUESSES
        )


def test_the_guesses_have_the_variance_of_independent_ones():
    """A random pixel's bytes are independent, so each covariance is a product over its bytes."""
    k, unit = np.arange(1, 7), np.exp(2j * np.pi / 7)
    shares = np.array([list(map(list, keyless.shares(*guess))) for guess in GUESSES])
    waves = [(unit ** (shares[:, None, j] * k[:, None])).reshape(-1, 256) for j in range(8)]
    weights = np.tile(sum(unit ** (-k * residue) for residue in FAVOURED) / 7, len(GUESSES))
    variance = (weights @ np.prod([w @ w.T / 256 for w in waves], axis=0) @ weights).real
    assert variance == pytest.approx(96 / 7, rel=1e-4)
    assert rotation.keyless_deviations(7 * 2**24) == pytest.approx(
        sqrt(2**24 * variance) / 2048, rel=1e-4
    )


def test_a_strong_bias_is_found_after_a_header_of_any_length():
    """With no spare bits in d, every right guess is a hit, and not 148 in 256."""
    random, pixels = SeededRandom(b""), 10_000
    container = b"".join(
        encode_pixel(ONES, p % 8, integer(random.read(7)) << 3, random.read(8))
        for p in range(pixels)
    )
    expected = (1 - 4 / 7) * sqrt(pixels / (96 / 7))
    for header in (100, 116, 164):
        assert keyless.measure([random.read(header) + container]) == pytest.approx(expected, abs=3)
    assert abs(keyless.measure([random.read(len(container))])) < 3


def test_the_command_tries_both_keys_on_both_plaintexts(monkeypatch):
    wires, figures = [], iter([7.9, -0.3, 0.5, -4.2, 3.9, 0.0])

    def measure(given):
        wires.append(list(given))
        return next(figures)

    monkeypatch.setattr(keyless, "MESSAGES", 2)
    monkeypatch.setattr(keyless, "MESSAGE_SIZE", 100)
    monkeypatch.setattr(keyless, "measure", measure)
    line = "audit --keyless --revision frozen --revision locksoup"
    output = CliRunner().invoke(main, line.split(), catch_exceptions=False).stdout
    assert re.findall(r"(?m)^(\w+) +(zeros|random) +(\S+) +(\w+)$", output) == [
        ("none", "zeros", "+7.9", "yes"),
        ("none", "random", "-0.3", "no"),
        ("blake3", "zeros", "+0.5", "no"),
        ("blake3", "random", "-4.2", "yes"),
        ("none", "zeros", "+3.9", "no"),
        ("none", "random", "+0.0", "no"),
    ]
    headers = [[len(wire) - 8 * 35**2 for wire in pair] for pair in wires]
    assert headers == [2 * [size] for size in (100, 100, 116, 116, 68, 68)]


def test_a_configuration_is_tried_without_its_layers_and_with_them(monkeypatch):
    sizes = []
    monkeypatch.setattr(keyless, "MESSAGES", 1)
    monkeypatch.setattr(keyless, "MESSAGE_SIZE", 100)
    monkeypatch.setattr(keyless, "measure", lambda wires: sizes.append(len(next(wires))) or 5.0)
    line = "audit --keyless --json --key-bits 512 --chunk-size 7 --wrapper none --palette "
    data = json.loads(CliRunner().invoke(main, line + "blake3,aescmac,chacha20").stdout)
    assert [(row["wrapper"], row["plaintext"], row["bias_found"]) for row in data["keyless"]] == [
        (layer, kind, True) for layer in (None, "parallax") for kind in ("zeros", "random")
    ]
    assert data["configuration"]["key_bits"] == 512
    assert sizes == 4 * [100 + 8 * 25**2]  # one record each


def test_the_whole_experiment_is_large_enough_to_find_the_bias():
    expected = rotation.keyless_deviations(keyless.MESSAGES * keyless.MESSAGE_SIZE)
    assert expected > rotation.THRESHOLD + 3.5


def test_the_reference_is_too_slow():
    assert "needs a C backend" in fails("audit --keyless", ITBREF_BACKEND="reference")
