"""The puzzles' findings: their figures, and that each verdict follows what it examines."""

import re
import tracemalloc
from functools import cache

import pytest
from machines import ROOT

from itbref import DelegatingBackend, Error, PuzzleError, puzzles
from itbref.audit.catalogue import FINDINGS, PUZZLES
from itbref.audit.puzzles_meter import Lanes, Meter
from itbref.audit.subject import Specimen
from itbref.backend.selection import select
from itbref.reference.puzzles import arithmetic, common, minimalt, msr
from itbref.reference.puzzles.common import Secret, unwatched
from itbref.reference.puzzles.primes import PRIMES
from itbref.reference.stages import REFERENCE

OURS = {name: finding for name, finding in FINDINGS.items() if finding.topic is PUZZLES}


def run(name, scheme, backend=REFERENCE):
    return FINDINGS[name].run(Specimen(scheme, backend))


@cache
def usual(name, scheme):
    return run(name, scheme, select())


def figures(name, scheme, pattern):
    return [float(each) for each in re.search(pattern, usual(name, scheme).evidence).groups()]


@pytest.mark.parametrize("name", OURS)
def test_the_reference_gives_the_documented_verdicts_and_the_same_figures(name):
    results = [run(name, scheme) for scheme in PUZZLES.columns]
    assert results == [usual(name, scheme) for scheme in PUZZLES.columns]
    row = " +".join([name, *(result.verdict for result in results)])
    assert re.search(f"(?m)^{row}$", (ROOT / "docs/audit.md").read_text("utf-8"))
    assert all("Control" in each.evidence for each in results if each.verdict == "present")
    notes = (ROOT / "docs/spec/puzzles.md").read_text("utf-8").split("Notes for auditors")[1]
    number = OURS[name].note.split(".")[1]
    assert f"`{name}`" in re.search(rf"(?s)\n{number}\. (.*?)(\n\d+\. |$)", notes)[1]


def test_the_figures_are_near_what_theory_gives():
    mean, share = figures("cost-spread", "minimalt", r"mean of (\d+) .*? of (\d+)%")
    assert (mean, share) == (pytest.approx(128.5, rel=0.1), pytest.approx(100 / 3**0.5, rel=0.1))
    assert figures("cost-spread", "msr", r"deviation of (\d+)%") == [0]
    passed, fitting = figures("hint-helps-guesser", "minimalt", r"(\d+) of 4096 .* for (\d+),")
    assert (passed, fitting) == (pytest.approx(64, abs=24), 4096)
    together, alone, saving = figures("lanes-save-work", "msr", r"take (\d+).*ne (\d+).*ts (\S+)")
    assert (together, saving) == (alone, 8)
    # A square costs n²/2 and its reduction n². A plain prime adds a product to every four squares.
    (saving,) = figures("proth-prime-saves-work", "msr", r"and (\S+) with a reduction")
    assert saving == pytest.approx((1.5 + 2 / 4) / 0.5, rel=0.1)
    steps = figures("coarse-prices", "msr", r"take (\S+), (\S+), (\S+) times")
    assert steps == pytest.approx([8] * 3, rel=0.1)


def test_the_meter_counts_rows_of_words():
    meter, three_words, two_words = Meter(), 2**150 + 1, 2**100 + 277
    number = Lanes(meter, [three_words])
    assert (number * number).values == [three_words**2]
    assert (meter.products, meter.instructions(), meter.instructions(2)) == (1, 6, 4)
    assert (number * two_words % two_words).values == [0]
    assert (meter.products, meter.instructions()) == (2, 6 + 3 * 2 + 4 * 2)


@pytest.mark.parametrize("folds", [False, True])
@pytest.mark.parametrize("prime_id", [0x01, 0x03, 0x81, 0x83])
def test_the_meter_changes_no_result(prime_id, folds):
    prime = PRIMES[prime_id]
    for d in (1, 2, 3**80, prime.p - 1):
        assert msr.root(d, prime, unwatched, Meter(folds)) == msr.root(
            d, prime, unwatched, REFERENCE
        )


def tag_without(monkeypatch, change):
    real = Secret.tag
    monkeypatch.setattr(Secret, "tag", lambda self, *inputs: real(self, *change(*inputs)))


def kind_left_out(monkeypatch):
    tag_without(monkeypatch, lambda header, client: (header[1:], client))


def price_left_out(monkeypatch):
    tag_without(monkeypatch, lambda header, client: (header[:1] + header[2:], client))


def first_sender_refused(monkeypatch):
    real, calls = puzzles.Gate.verify, []

    def verify(*arguments):
        calls.append(arguments)
        if len(calls) == 1:
            raise PuzzleError("policy", "it knows the thief")
        real(*arguments)

    monkeypatch.setattr(puzzles.Gate, "verify", verify)


def hint_is_blank(monkeypatch):
    """In every puzzle but the first, which the honest client solves."""
    real, issued = minimalt.issue, []

    def issue(*arguments):
        issued.append(puzzle := real(*arguments))
        return puzzle if len(issued) == 1 else puzzle[:16] + bytes(16) + puzzle[32:]

    monkeypatch.setattr(minimalt, "issue", issue)


def hidden_bits(monkeypatch, change):
    real = common.HMAC

    def HMAC(key, data):
        tag = real(key, data)
        return tag[:15] + bytes([change(tag[15])]) + tag[16:]

    monkeypatch.setattr(common, "HMAC", HMAC)


def half_are_easy(monkeypatch):
    hidden_bits(monkeypatch, lambda byte: byte if byte & 1 else 0)


def all_are_hard(monkeypatch):
    hidden_bits(monkeypatch, lambda byte: byte | 0xF0)


def narrow_digest(monkeypatch):
    real = msr.digest
    monkeypatch.setattr(msr, "digest", lambda *arguments: real(*arguments) % 2**24 + 1)


def search_keeps_a_table(monkeypatch):
    def search(start, target, count, pulse):
        return [minimalt.target_of(start, c) for c in range(count)].index(target)

    monkeypatch.setattr(minimalt, "search", search)


def power_depends_on_the_digest(monkeypatch):
    real = arithmetic.power

    def power(base, exponent, p, pulse):
        return real(base, exponent + (p - 1) * 2 ** (int(base.values[0]) % 500), p, pulse)

    monkeypatch.setattr(arithmetic, "power", power)


def proth_has_no_shortcut(monkeypatch):
    real = arithmetic.lucas
    monkeypatch.setattr(arithmetic, "lucas", lambda *a: [real(*a) for _ in range(4)].pop())


def primes_are_close(monkeypatch):
    for prime_id in (5, 6, 7):
        monkeypatch.setitem(PRIMES, prime_id, PRIMES[4])


def lanes_are_no_cheaper(monkeypatch):
    real = Meter.powers

    def powers(self, bases, *rest):
        return [real(self, [base], *rest)[0] for base in bases]

    monkeypatch.setattr(Meter, "powers", powers)


@pytest.mark.parametrize(
    ("name", "scheme", "change", "verdict"),
    [
        ("borrowed-tag", "minimalt", kind_left_out, "present"),
        ("borrowed-tag", "minimalt", price_left_out, "present"),
        ("borrowed-tag", "msr", kind_left_out, "present"),
        ("borrowed-tag", "msr", price_left_out, "present"),
        ("bearer-token", "minimalt", first_sender_refused, "absent"),
        ("hint-helps-guesser", "minimalt", hint_is_blank, "absent"),
        ("abandoning-saves-work", "minimalt", half_are_easy, "present"),
        ("not-memory-hard", "minimalt", search_keeps_a_table, "absent"),
        ("lanes-save-work", "msr", lanes_are_no_cheaper, "absent"),
        ("forgery-from-known-roots", "msr", narrow_digest, "present"),
        ("coarse-prices", "msr", primes_are_close, "absent"),
        ("cost-spread", "minimalt", all_are_hard, "absent"),
        ("cost-spread", "msr", power_depends_on_the_digest, "present"),
        ("proth-prime-saves-work", "msr", proth_has_no_shortcut, "absent"),
    ],
)
def test_a_verdict_follows_a_change(monkeypatch, name, scheme, change, verdict):
    assert usual(name, scheme).verdict != verdict
    change(monkeypatch)
    assert run(name, scheme).verdict == verdict


def test_roots_do_not_multiply_if_the_check_adds_to_the_square():
    class Shifted(DelegatingBackend):
        """The answer is one more than the root."""

        def power(self, base, exponent, p, pulse):
            return min(y := pow(base, exponent, p), p - y) + 1

        def square(self, x, p, quotient):
            return (x - 1) ** 2 % p

    assert run("roots-multiply", "msr", Shifted(REFERENCE)).verdict == "absent"


def test_there_is_no_verdict_if_a_control_or_an_honest_client_fails(monkeypatch):
    def refuse(*_):
        raise PuzzleError("bad-tag", "always")

    with monkeypatch.context() as patch:
        patch.setattr(puzzles.Gate, "verify", lambda *_: None)
        with pytest.raises(Error, match="for its own client"):
            run("bearer-token", "msr")
    schemes = {n: "minimalt" if "has no" in usual(n, "msr").evidence else "msr" for n in OURS}
    monkeypatch.setattr(common.Verifier, "check_tag", refuse)
    for name, scheme in schemes.items():
        with pytest.raises(Error, match="cannot judge"):
            run(name, scheme)


def test_a_callers_tracing_of_memory_goes_on():
    assert (run("not-memory-hard", "minimalt").verdict, tracemalloc.is_tracing()) == (
        "present",
        False,
    )
    tracemalloc.start()
    try:
        assert run("not-memory-hard", "minimalt").verdict == "present"
        assert tracemalloc.is_tracing()
    finally:
        tracemalloc.stop()
