"""Replay protection (Puzzles 8.3), in memory and on a real Redis."""

import copy
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from puzzle_tools import (
    CLIENT,
    MASTER,
    SERVICE,
    START,
    Clock,
    forgetting,
    in_children,
    minted,
    reason,
    solved,
)

from itbref import PuzzleError
from itbref.puzzles import Gate, MemoryStore, NoReplayProtection, RedisStore, SqliteStore

may_fork = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture
def redis_store(redis_server):
    with closing(RedisStore(redis_server.url, timeout=30)) as store:
        yield store


@pytest.fixture(params=["memory", "sqlite", "redis"])
def store(request, tmp_path):
    if request.param == "sqlite":
        return SqliteStore(tmp_path / "replays", timeout=60)
    return MemoryStore() if request.param == "memory" else request.getfixturevalue("redis_store")


def gate_on(store, clock=time.time, **settings):
    return Gate(SERVICE, MASTER, store, 130, clock=clock, **settings)


def one_of_each_kind(gate, clock):
    """The minted one has the longest life, so that it cannot have been used on an earlier store."""
    fresh = minted(gate, clock, lifetime=120)
    return [solved(gate), solved(gate, scheme="msr", bits=130), fresh]


def test_gates_that_share_a_store_accept_a_solution_once(store, clock):
    first, second = gate_on(store, clock), gate_on(store, clock)
    items = [(solution, CLIENT) for solution in one_of_each_kind(first, clock)]
    assert second.verify_many(items * 2) == [None] * 3 + ["replay"] * 3
    assert first.verify_many(items) == ["replay"] * 3
    assert store.occupancy == 3


def test_of_many_threads_exactly_one_is_accepted(store, clock):
    """Two threads race in each gate, and the gates race in the store."""
    gates, barrier = [gate_on(store, clock) for _ in range(4)] * 2, threading.Barrier(8)
    solutions = [s for _ in range(40) for s in one_of_each_kind(gates[0], clock)]

    def verify(gate, solution):
        barrier.wait()
        return reason(gate.verify, solution, CLIENT)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            for solution in solutions:
                assert Counter(pool.map(verify, gates, [solution] * 8)) == {None: 1, "replay": 7}
    finally:
        sys.setswitchinterval(interval)


def test_the_memory_store_checks_and_inserts_in_one_step():
    class Slow(bytes):
        def __hash__(self):
            time.sleep(0.01)  # Another thread now runs, if the lock lets it.
            return 0

    store = MemoryStore()
    with ThreadPoolExecutor(4) as pool:
        added = pool.map(lambda _: store.record(Slow(16), START + 1, START, 1), range(4))
        assert sorted(added) == [False, False, False, True]


@may_fork
@pytest.mark.parametrize(
    ("store", "warm"), [("redis", True), ("sqlite", True), ("sqlite", False)], indirect=["store"]
)
def test_of_many_processes_exactly_one_is_accepted(store, warm, clock):
    gate, barrier = gate_on(store, clock), multiprocessing.get_context("fork").Barrier(4)
    if warm:  # The children inherit an open connection. If not, they race to make the database.
        gate.verify(solved(gate), CLIENT)
    solutions = [s for _ in range(10) for s in one_of_each_kind(gate, clock)]

    def verify(solution):
        barrier.wait()
        return reason(gate.verify, solution, CLIENT)

    for verdicts in zip(*in_children(lambda: [*map(verify, solutions)], 4), strict=True):
        assert Counter(verdicts) == {None: 1, "replay": 3}
    assert reason(gate.verify, solved(gate), CLIENT) is None


@may_fork
def test_the_memory_store_refuses_after_a_fork_even_if_locked():
    gate = Gate(SERVICE)
    solution = solved(gate)
    with gate.store._lock:
        assert (
            in_children(lambda: gate.verify_many([(solution, CLIENT)]), 2) == [["unavailable"]] * 2
        )
    assert reason(gate.verify, solution, CLIENT) is None


@may_fork
def test_a_fork_waits_for_a_thread_that_has_the_database_open(tmp_path):
    gate, inside = gate_on(SqliteStore(tmp_path / "replays")), threading.Event()

    def hold():
        with gate.store._transaction():
            inside.set()
            time.sleep(0.2)

    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(hold)
        assert inside.wait(60)
        assert in_children(lambda: reason(gate.verify, solved(gate), CLIENT), 1) == [None]
        held.result()


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.deepcopy])
def test_the_memory_store_cannot_be_copied(duplicate):
    for holder in (MemoryStore(), Gate(SERVICE)):
        with pytest.raises(TypeError, match="accept each solution again"):
            duplicate(holder)


def test_a_full_memory_store_refuses_and_evicts_nothing(clock):
    gate = gate_on(MemoryStore(capacity=2), clock)
    items = [(solved(gate), CLIENT) for _ in range(3)]
    assert gate.verify_many(items * 2) == [None, None, "busy", "replay", "replay", "busy"]
    clock.now = START + 30 + 59
    assert reason(gate.verify, solved(gate), CLIENT) == "busy"
    clock.now += 1
    assert reason(gate.verify, solved(gate), CLIENT) is None
    assert (gate.store.occupancy, gate.store.capacity) == (1, 2)


local_stores = pytest.mark.parametrize("store", ["memory", "sqlite"], indirect=True)


@local_stores
def test_a_verifier_that_is_behind_still_finds_the_entry(store, clock):
    ahead, behind = gate_on(store, clock), gate_on(store, lambda: clock() - 60)
    solution = solved(ahead)
    ahead.verify(solution, CLIENT)
    clock.now = START + 30 + 59
    ahead.verify(solved(ahead), CLIENT)  # This drops what it may.
    assert reason(behind.verify, solution, CLIENT) == "replay"


@local_stores
def test_a_clock_that_goes_back_does_not_revive_a_dropped_solution(store, clock):
    gate = gate_on(store, clock)
    solution = solved(gate)
    gate.verify(solution, CLIENT)
    clock.now = START + 90
    gate.verify(solved(gate), CLIENT)
    assert store.occupancy == 1
    clock.now = START + 1
    assert reason(forgetting(gate).verify, solution, CLIENT) == "expired"
    assert reason(gate.verify, solved(gate), CLIENT) is None


def test_a_solution_that_expires_inside_the_store_is_refused(clock):
    class Stalling:
        def record(self, replay_id, expires, now, lifetime):
            clock.now = expires
            return True

    gate = gate_on(Stalling(), clock)
    assert reason(gate.verify, solved(gate), CLIENT) == "expired"


def test_a_store_that_raises_means_a_refusal():
    class Broken:
        def record(self, replay_id, expires, now, lifetime):
            raise OSError("disk on fire")

    gate = gate_on(Broken())
    with pytest.raises(PuzzleError, match="unavailable") as caught:
        gate.verify(solved(gate), CLIENT)
    assert isinstance(caught.value.__cause__, OSError)


@pytest.mark.parametrize("answer", [None, 0, 1, "OK", b"", [True], iter([True])], ids=range(7))
def test_only_true_is_a_yes(answer):
    class Vague:
        def record(self, replay_id, expires, now, lifetime):
            return answer

    gate = gate_on(Vague())
    with pytest.raises(PuzzleError, match=r"not True or False \(unavailable\)"):
        gate.verify(solved(gate), CLIENT)


def test_an_async_store_is_refused_with_no_warning(recwarn):
    class Async:
        async def record(self, replay_id, expires, now, lifetime):
            return True

    gate = gate_on(Async())
    with pytest.raises(PuzzleError, match="needs verify_async"):
        gate.verify(solved(gate), CLIENT)
    assert gate.verify_many([(solved(gate), CLIENT)]) == ["unavailable"]
    gc.collect()
    assert not recwarn


SETTINGS = "service master store masters kinds primes beacons lifetime max_lifetime max_skew"
SETTINGS += (
    " epoch_length clock backend min_dificulty capacity occupancy url path prefix timeout record"
)


def test_an_assignment_that_would_do_nothing_raises(store):
    for target in (gate_on(store), store, NoReplayProtection()):
        for name in SETTINGS.split():
            with pytest.raises(AttributeError):
                setattr(target, name, 4106)


@pytest.mark.parametrize("now", [1000, START, 2**39])
def test_redis_gets_a_relative_lifetime_that_covers_the_skew(redis_server, redis_store, now):
    """The gates' clocks are far from Redis's, and a minute apart."""
    ahead, behind = gate_on(redis_store, Clock(now)), gate_on(redis_store, Clock(now - 60))
    solution = solved(ahead)
    ahead.verify(solution, CLIENT)
    assert reason(behind.verify, solution, CLIENT) == "replay"
    key = b"itbref:puzzle:" + solution[16:].hex().encode()
    assert sorted(redis_server.admin.keys()) == [key, b"itbref:puzzle:ledger"]
    assert 60 < redis_server.admin.ttl(key) <= 30 + 60


def test_redis_drops_an_entry_and_a_stopped_clock_does_not_revive_it(redis_store, clock):
    gate = gate_on(redis_store, clock, lifetime=1, max_skew=0)
    solution = solved(gate)
    gate.verify(solution, CLIENT)
    time.sleep(1.1)
    assert redis_store.occupancy == 0
    assert reason(forgetting(gate).verify, solution, CLIENT) == "expired"


def test_a_full_redis_refuses_and_evicts_nothing(redis_server, redis_store, clock):
    gate = gate_on(redis_store, clock)
    items = [(solved(gate), CLIENT) for _ in range(2)]
    gate.verify(*items[0])
    redis_server.admin.config_set("maxmemory", 1)
    assert forgetting(gate).verify_many(items) == ["busy", "busy"]
    redis_server.admin.config_set("maxmemory", 0)
    assert gate.verify_many(items) == ["replay", None]


@pytest.mark.parametrize("policy", ["allkeys-lru", "volatile-ttl"])
def test_a_redis_that_would_evict_is_refused(redis_server, redis_store, policy):
    gate = gate_on(redis_store)
    gate.verify(solved(gate), CLIENT)
    redis_server.admin.config_set("maxmemory-policy", policy)
    with pytest.raises(PuzzleError, match=r"noeviction \(unavailable\)"):
        gate.verify(solved(gate), CLIENT)
    redis_server.admin.config_set("maxmemory-policy", "noeviction")
    assert reason(gate.verify, solved(gate), CLIENT) is None


def test_stores_with_other_prefixes_are_apart(redis_server):
    for prefix in ("ab", "a?", "[a]*", "a\\"):
        with closing(RedisStore(redis_server.url, prefix=prefix)) as store:
            assert store.record(bytes(16), START + 60, START, 60)
            assert store.occupancy == 1


def test_junk_costs_no_round_trip(redis_server, redis_store, clock):
    gate = gate_on(redis_store, clock)
    junk = [(s[:-1] + bytes([s[-1] ^ 1]), CLIENT) for s in one_of_each_kind(gate, clock)]
    assert gate.verify_many(junk) == ["bad-tag", "bad-root", "bad-root"]
    assert redis_server.admin.info("stats")["total_connections_received"] == 1  # its own


def test_the_gate_refuses_while_redis_is_down_and_recovers(redis_server, redis_store):
    gate = gate_on(redis_store)
    gate.verify(solved(gate), CLIENT)
    solution = solved(gate)
    redis_server.stop()
    assert reason(gate.verify, solution, CLIENT) == "unavailable"
    assert redis_server.start()
    items = [(solution, CLIENT)] + [(solved(gate), CLIENT)] * 2
    assert gate.verify_many(items) == ["expired", None, "replay"]


def test_the_gate_refuses_while_redis_hangs(redis_server):
    with closing(RedisStore(redis_server.url, timeout=0.1)) as store:
        gate = gate_on(store)
        os.kill(redis_server.process.pid, signal.SIGSTOP)
        assert reason(gate.verify, solved(gate), CLIENT) == "unavailable"


def test_a_password_is_used_and_never_shown(redis_server):
    redis_server.admin.config_set("requirepass", "sesame")
    with closing(RedisStore(redis_server.url.replace("//", "//:sesame@"))) as store:
        assert store.record(bytes(16), START + 1, START, 1)
        assert "sesame" not in repr(store)
    with (
        closing(RedisStore(redis_server.url.replace("//", "//:barley@"))) as store,
        pytest.raises(PuzzleError, match="unavailable") as caught,
    ):
        store.record(bytes(16), START + 1, START, 1)
    assert "barley" not in str(caught.value)
    with pytest.raises(ValueError, match="URL must be like") as caught:
        RedisStore("redis://user:bar/ley@127.0.0.1")
    assert "bar" not in str(caught.value)


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(ModuleNotFoundError, match="`redis` extra"):
        RedisStore("redis://127.0.0.1")
