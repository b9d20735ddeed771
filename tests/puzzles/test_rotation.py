"""Gates with several masters (Puzzles 8.6)."""

import itertools
from collections import deque

import pytest
from puzzle_tools import CLIENT, MASTER, SERVICE, START, minted, reason, solved

import itbref
from itbref import puzzles
from itbref.puzzles import Gate, MemoryStore, NoReplayProtection

OLD, NEW = MASTER, bytes(32)
STAGES = [[OLD], [OLD, NEW], [NEW, OLD], [NEW]]

each_backend = pytest.mark.parametrize("backend", itbref.available_backends())


def gate_of(masters, clock, store=None, **settings):
    return Gate(SERVICE, masters, store or NoReplayProtection(), 130, clock=clock, **settings)


def of_each_kind(gate, clock):
    solutions = solved(gate), solved(gate, scheme="msr", bits=130), minted(gate, clock)
    return [(solution, CLIENT) for solution in solutions]


@each_backend
def test_a_fleet_accepts_each_solution_once_under_any_master_that_it_has(backend, clock):
    store = MemoryStore()
    fleet = [gate_of(masters, clock, store, backend=backend) for masters in STAGES]
    for issuer, first in itertools.product(range(4), repeat=2):
        items = of_each_kind(fleet[issuer], clock)
        knowing = [STAGES[issuer][0] in masters for masters in STAGES]
        assert knowing[first] or abs(issuer - first) > 1
        strange = ["bad-tag", "bad-tag", "bad-root"]
        verdicts = [reason(fleet[first].verify, *item) for item in items]
        assert verdicts == ([None] * 3 if knowing[first] else strange)
        if knowing[first]:
            for gate, knows in zip(fleet, knowing, strict=True):
                assert gate.verify_many(items) == (["replay"] * 3 if knows else strange)


@each_backend
@pytest.mark.parametrize("masters", [[OLD, NEW], [NEW, OLD], [NEW, OLD, b"x" * 32]], ids=range(3))
def test_a_refusal_has_the_reason_that_its_own_master_gives(backend, masters, clock):
    items, expected = [], []
    for master in masters:
        alone = gate_of(master, clock, backend="reference")
        its = [
            each
            for solution, _ in of_each_kind(alone, clock)
            for each in [
                (solution, CLIENT, b""),
                (solution, b"another", b""),
                (solution, CLIENT, b"a request"),
                (solution[:-17] + b"\xff" * 17, CLIENT, b""),
                (solution[:-1], CLIENT, b""),
            ]
        ]
        items, expected = items + its, expected + alone.verify_many(its)
    assert {None, "bad-tag", "bad-root", "policy", "non-canonical", "malformed"} <= set(expected)
    gate = gate_of(masters, clock, backend=backend)
    assert gate.verify_many(items) == [reason(gate.verify, *item) for item in items] == expected


def test_the_first_master_gives_the_challenges_and_the_beacons(clock):
    gate = gate_of(OLD, clock)
    for masters in STAGES:
        gate.set_masters(masters)
        first = gate_of(masters[0], clock)
        assert (gate.beacon(), gate.fingerprints(3)) == (first.beacon(), first.fingerprints(3))
        challenges = [gate.issue(CLIENT, difficulty=0), *gate.issue_many([CLIENT], difficulty=0)]
        assert first.verify_many((each[:32], CLIENT) for each in challenges) == [None, None]


def test_the_old_masters_last_beacon_lasts_two_epochs(clock):
    gate = gate_of([OLD, NEW], clock)
    beacon, verdicts = gate.beacon(), []
    gate.set_masters([NEW, OLD])
    for clock.now in (START + 599, START + 600):
        solution = puzzles.mint(SERVICE, b"", beacon, 130, clock=clock)
        verdicts.append(reason(gate.verify, solution, b""))
    assert verdicts == [None, "unknown-key"]


def test_a_master_that_is_dropped_is_refused_within_the_second(clock):
    gate = gate_of([OLD, NEW], clock)
    items = of_each_kind(gate, clock)
    assert gate.verify_many(items) == [None] * 3
    gate.set_masters(NEW)
    assert [reason(gate.verify, *item) for item in items] == ["bad-tag", "bad-tag", "bad-root"]


def test_beacons_from_outside_outlast_a_rotation(clock):
    gate = gate_of([OLD, NEW], clock, beacons={7: b"b" * 16})
    solution = minted(gate, clock)
    gate.set_masters([NEW])
    assert gate.verify_many([(solution, b""), (solution, b"", b"x")]) == [None, "bad-root"]


@pytest.mark.parametrize(
    ("masters", "error"),
    [
        ([], ValueError),
        ([NEW, bytes(31)], ValueError),
        ([bytes([i]) * 32 for i in range(9)], ValueError),
        ([NEW, None], TypeError),
        (list(NEW[:4]), TypeError),
        ({NEW, OLD}, TypeError),  # A set has no first.
        (NEW.hex(), TypeError),
    ],
    ids=range(7),
)
def test_wrong_masters_change_nothing(masters, error, clock):
    gate = gate_of(deque([bytearray(OLD), memoryview(OLD)]), clock)
    with pytest.raises(error, match="master"):
        gate_of(masters, clock)
    with pytest.raises(error, match="master"):
        gate.set_masters(masters)
    assert gate.beacon() == gate_of(OLD, clock).beacon()


def test_masters_need_a_store_to_be_named():
    with pytest.raises(ValueError, match="must name its store"):
        Gate(SERVICE, [NEW, OLD])
    with pytest.raises(ValueError, match="its own master"):
        Gate(SERVICE).set_masters([NEW])
