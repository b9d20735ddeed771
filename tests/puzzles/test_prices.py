"""The least price of a call (Puzzles 8.7), prices that change, and the types of the names."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from puzzle_tools import CLIENT, MASTER, SERVICE, minted, reason, solved

from itbref import puzzles
from itbref.puzzles import Gate, NoReplayProtection
from itbref.puzzles.primes import FAMILIES, IDS, SIZES

FORMS = {
    "verify": lambda gate, items, **price: [reason(gate.verify, *i, **price) for i in items],
    "verify_many": Gate.verify_many,
    "verify_async": lambda gate, items, **price: [
        reason(asyncio.run, gate.verify_async(*i, **price)) for i in items
    ],
    "verify_many_async": lambda *call, **price: asyncio.run(Gate.verify_many_async(*call, **price)),
}
each_form = pytest.mark.parametrize("verify", FORMS.values(), ids=FORMS)


def paid(gate, clock):
    """Difficulty 4, and 264 bits with a challenge and without."""
    solutions = solved(gate), solved(gate, scheme="msr", bits=264), minted(gate, clock, 264)
    return [(solution, CLIENT) for solution in solutions]


@each_form
@pytest.mark.parametrize(
    ("price", "enough"),
    [
        ({}, [True, True, True]),
        ({"min_difficulty": 4, "min_bits": 264}, [True, True, True]),
        ({"min_difficulty": 5, "min_bits": 264}, [False, True, True]),
        ({"min_difficulty": 4, "min_bits": 265}, [True, False, False]),
        ({"min_difficulty": 0}, [True, False, False]),
        ({"min_bits": 0}, [False, True, True]),
    ],
)
def test_what_is_too_cheap_for_a_call_is_refused_and_stays_unused(verify, price, enough, clock):
    gate = Gate(SERVICE, mint_bits=130, clock=clock)
    items = paid(gate, clock)
    assert verify(gate, items, **price) == [None if each else "policy" for each in enough]
    assert verify(gate, items) == ["replay" if each else None for each in enough]


@each_form
def test_a_call_cannot_lower_a_floor_and_a_solution_cannot_raise_its_price(verify, clock):
    gate = Gate(SERVICE, mint_bits=130, clock=clock)
    items = paid(gate, clock)
    boasting = [(b"\x01\x14" + items[0][0][2:], CLIENT)]
    assert verify(gate, boasting, min_difficulty=20) == ["bad-tag"]
    gate.min_difficulty, gate.min_bits = 5, 265
    assert verify(gate, items, min_difficulty=0, min_bits=0) == ["policy"] * 3


def test_a_proth_prime_is_priced_by_its_size():
    gate = Gate(SERVICE, primes=puzzles.PROTH_PRIMES)
    challenge = gate.issue(CLIENT, "msr", bits=130, family="proth")
    items = [(puzzles.solve(challenge, SERVICE, primes=puzzles.PROTH_PRIMES), CLIENT)]
    assert [gate.verify_many(items, min_bits=bits) for bits in (131, 130)] == [["policy"], [None]]


@pytest.mark.parametrize("name", ["min_difficulty", "min_bits"])
@pytest.mark.parametrize(
    ("value", "error"), [(-1, ValueError), (8138, ValueError), (4.0, TypeError), (True, TypeError)]
)
def test_a_wrong_price_changes_and_spends_nothing(name, value, error):
    gate = Gate(SERVICE)
    item = solved(gate), CLIENT
    for attempt in (
        lambda: gate.verify(*item, **{name: value}),
        lambda: gate.verify_many([item], **{name: value}),
        lambda: setattr(gate, name, value),
    ):
        with pytest.raises(error, match=name):
            attempt()
    assert (getattr(gate, name), gate.verify_many([item])) == (0, [None])


@each_form
def test_every_price_changes_within_the_second(verify, clock):
    gate = Gate(SERVICE, MASTER, NoReplayProtection(), clock=clock)
    items = paid(gate, clock)
    for name, value, verdicts in [
        ("mint_bits", 264, [None, None, None]),
        ("mint_bits", 265, [None, None, "policy"]),
        ("mint_bits", 130, [None, None, None]),
        ("min_bits", 265, [None, "policy", "policy"]),
        ("min_difficulty", 5, ["policy"] * 3),
        ("min_bits", 264, ["policy", None, None]),
        ("mint_bits", None, ["policy", None, "policy"]),
    ]:
        setattr(gate, name, value)
        assert (getattr(gate, name), verify(gate, items)) == (value, verdicts)


def test_what_is_issued_follows_the_floor():
    gate = Gate(SERVICE, primes=[0x04, 0x05, 0x07, 0x86])
    for gate.min_bits, level in [(0, 0x05), (2058, 0x05), (2059, 0x07)]:
        assert gate.issue(CLIENT, "msr")[1] == gate.issue_many([CLIENT], "msr")[0][1] == level
    assert gate.issue(CLIENT, "msr", family="proth")[1] == 0x86
    with pytest.raises(ValueError, match="at least min_bits, 2059"):
        gate.issue(CLIENT, "msr", bits=2058)


def test_a_price_that_nobody_could_pay_is_an_error():
    gate = Gate(SERVICE, mint_bits=130, kinds=[2, 3], primes=[1, 2])
    for name in ("min_bits", "mint_bits"):
        with pytest.raises(ValueError, match=f"at least {name}"):
            setattr(gate, name, 265)
    with pytest.raises(ValueError, match="need a price"):
        Gate(SERVICE, kinds=[3])


@pytest.mark.parametrize("kinds", [None, [2, 3], [2, 3, 0x13]], ids=str)
@pytest.mark.parametrize("primes", [None, [1, 2]], ids=str)
def test_minting_is_turned_off_and_on_whatever_the_kinds_and_primes(kinds, primes, clock):
    """With both listed, a gate that is made with no `mint_bits` takes its cheapest prime."""
    gate = Gate(SERVICE, mint_bits=264, kinds=kinds, primes=primes, clock=clock)
    cheap, dear = ((minted(gate, clock, bits), CLIENT) for bits in (130, 264))
    gate.mint_bits = None
    gate.min_difficulty = 1  # Another change leaves it off.
    items = [cheap, dear, (solved(gate, scheme="msr", bits=130), CLIENT)]
    assert gate.verify_many(items) == ["policy", "policy", None]
    gate.mint_bits = 264
    assert gate.verify_many(items) == ["policy", None, "replay"]


def test_no_thread_undoes_anothers_change(clock):
    gate = Gate(SERVICE, MASTER, NoReplayProtection(), 130, clock=clock)
    easy, _, cheap = paid(gate, clock)

    def change(name, item, low, high):
        for _ in range(300):
            setattr(gate, name, high)
            assert reason(gate.verify, *item) == "policy"
            setattr(gate, name, low)
            assert reason(gate.verify, *item) is None

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(3) as pool:
            jobs = [
                pool.submit(change, "min_difficulty", easy, 4, 5),
                pool.submit(change, "mint_bits", cheap, 264, 265),
                pool.submit(lambda: [gate.set_masters([bytes(32), MASTER]) for _ in range(900)]),
            ]
    finally:
        sys.setswitchinterval(interval)
    for job in jobs:
        job.result()


def test_the_literal_types_name_every_prime():
    assert list(IDS) == [(family, bits) for family in FAMILIES for bits in SIZES]
