"""A gate and the stores of users: blocking and `async`, wrapped, slow and failing."""

import asyncio
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from puzzle_tools import CLIENT, MASTER, SERVICE, in_children, reason, solved

from itbref import PuzzleError
from itbref.puzzles import (
    AsyncRedisStore,
    Gate,
    NoReplayProtection,
    RedisStore,
    SqliteStore,
    recording,
)


class Counting:
    """A store as the first release described it."""

    def __init__(self):
        self.ids, self.calls = set(), 0

    def record(self, replay_id, expires, now, lifetime):
        self.calls += 1
        is_new = replay_id not in self.ids
        self.ids.add(replay_id)
        return is_new


class Awaited(Counting):
    async def record(self, *arguments):
        await asyncio.sleep(0)
        return super().record(*arguments)


class Decorated(Awaited):
    def record(self, *arguments):
        return super().record(*arguments)


def fresh(gate, count):
    return [(solved(gate), CLIENT) for _ in range(count)]


@pytest.mark.parametrize("kind", [Counting, Awaited, Decorated])
def test_the_async_forms_take_any_store(kind):
    gate = Gate(SERVICE, MASTER, kind())
    first, second = fresh(gate, 2)
    assert asyncio.run(gate.verify_async(*first)) is None
    items = [first, second, (b"junk", CLIENT), second]
    assert asyncio.run(gate.verify_many_async(items)) == ["replay", None, "malformed", "replay"]
    assert gate.store.calls == 2


def test_a_blocking_store_leaves_the_loop_running_and_a_cancelled_call_counts_as_a_use():
    entered, released, done = (threading.Event() for _ in range(3))

    class Blocking(Counting):
        def record(self, *arguments):
            entered.set()
            assert released.wait(60)
            try:
                return super().record(*arguments)
            finally:
                done.set()

    async def run(gate):
        (item,) = fresh(gate, 1)
        call = asyncio.create_task(gate.verify_async(*item))
        assert await asyncio.to_thread(entered.wait, 60)
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
        released.set()
        assert await asyncio.to_thread(done.wait, 60)
        return await gate.verify_many_async([item]), gate.store.calls

    assert asyncio.run(run(Gate(SERVICE, MASTER, Blocking()))) == (["replay"], 2)


def test_a_call_that_is_cancelled_before_the_store_writes_spends_nothing():
    async def run(gate):
        (item,) = fresh(gate, 1)
        call = asyncio.create_task(gate.verify_async(*item))
        await asyncio.sleep(0)
        call.cancel()
        await asyncio.wait([call])
        return call.cancelled(), await gate.verify_many_async([item])

    assert asyncio.run(run(Gate(SERVICE, MASTER, Awaited()))) == (True, [None])


class Held(Counting):
    """Its first call waits to be told how to end."""

    async def record(self, *arguments):
        if not hasattr(self, "ending"):
            self.ending = asyncio.get_running_loop().create_future()
            await self.ending
        await asyncio.sleep(0)
        return super().record(*arguments)


@pytest.mark.parametrize("ending", ["accepted", "failed", "cancelled"])
def test_a_copy_that_arrives_meanwhile_is_a_replay_only_if_the_first_is_recorded(ending):
    async def run(gate):
        items = fresh(gate, 1)
        calls = [asyncio.create_task(gate.verify_many_async(items)) for _ in range(5)]
        await asyncio.sleep(0)
        first, impatient, *others = calls
        impatient.cancel()
        await asyncio.wait([impatient])
        assert not any(call.done() for call in (first, *others))
        if ending == "accepted":
            gate.store.ending.set_result(None)
        elif ending == "failed":
            gate.store.ending.set_exception(OSError())
        else:
            first.cancel()
        await asyncio.wait(calls)
        return [call.result()[0] for call in calls if not call.cancelled()]

    gate = Gate(SERVICE, MASTER, Held())
    start = {"accepted": [None, "replay"], "failed": ["unavailable", None], "cancelled": [None]}
    assert asyncio.run(run(gate)) == [*start[ending], "replay", "replay"]
    assert ending != "accepted" or gate.store.calls == 1
    assert not gate._recorder._turns._ends


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("elsewhere", ["thread", "child"])
def test_a_call_that_is_failing_keeps_no_other_thread_or_child_from_a_solution(elsewhere):
    entered, released = threading.Event(), threading.Event()

    class Failing(Counting):
        def record(self, *arguments):
            if entered.is_set():
                return super().record(*arguments)
            entered.set()
            released.wait(60)
            raise OSError

    gate = Gate(SERVICE, MASTER, Failing())
    verify = partial(gate.verify_many, fresh(gate, 1))
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(verify)
        assert entered.wait(60)
        second = verify() if elsewhere == "thread" else in_children(verify, 1)[0]
        released.set()
    assert (first.result(), second) == (["unavailable"], [None])


def test_batches_in_opposite_orders_do_not_wait_for_each_other(tmp_path):
    async def run(gate):
        a, b, c = fresh(gate, 3)
        batches = [a], [b], [a, b, c], [c, b, a]
        async with asyncio.timeout(60):
            return await asyncio.gather(*map(gate.verify_many_async, batches))

    verdicts = asyncio.run(run(Gate(SERVICE, MASTER, SqliteStore(tmp_path / "replays"))))
    assert Counter(why for batch in verdicts for why in batch) == {None: 3, "replay": 5}


@pytest.mark.parametrize("error", [OSError, StopIteration, TimeoutError])
def test_after_a_store_has_raised_the_solution_can_be_sent_again(error):
    class Failing(Counting):
        failures = 2

        def record(self, *arguments):
            self.failures -= 1
            if self.failures >= 0:
                raise error
            return super().record(*arguments)

    gate = Gate(SERVICE, MASTER, Failing())
    items = fresh(gate, 1)
    assert gate.verify_many(items) == asyncio.run(gate.verify_many_async(items)) == ["unavailable"]
    assert gate.verify_many(items * 2) == [None, "replay"]


def test_a_solution_that_expires_while_it_is_awaited_is_refused(clock):
    class Stalling:
        async def record(self, replay_id, expires, now, lifetime):
            clock.now = expires
            return True

    gate = Gate(SERVICE, MASTER, Stalling(), clock=clock)
    assert reason(asyncio.run, gate.verify_async(solved(gate), CLIENT)) == "expired"


def test_the_memory_of_spent_ids_is_bounded_and_what_it_forgets_goes_to_the_store(monkeypatch):
    monkeypatch.setattr(recording, "REMEMBERED", 8)
    gate = Gate(SERVICE, MASTER, Counting())
    items = fresh(gate, 40)
    assert gate.verify_many(items) == [None] * 40
    assert (gate.verify_many(items[-4:]), gate.store.calls) == (["replay"] * 4, 40)
    assert (gate.verify_many(items[:-8]), gate.store.calls) == (["replay"] * 32, 72)


def test_no_replay_protection_stays_none():
    for store in (NoReplayProtection(), type("Mine", (NoReplayProtection,), {})()):
        gate = Gate(SERVICE, MASTER, store)
        assert gate.verify_many(fresh(gate, 1) * 3) == [None] * 3


def test_a_batch_does_not_pass_by_the_record_of_a_subclass_or_a_wrapper(tmp_path):
    class Subclass(SqliteStore):
        def record(self, *arguments):
            raise PuzzleError("busy", "over its quota")

    class Wrapper:
        record = Subclass.record

        def __getattr__(self, name):
            return getattr(SqliteStore(tmp_path / "replays"), name)

    for store in (Subclass(tmp_path / "replays"), Wrapper()):
        gate = Gate(SERVICE, MASTER, store)
        assert gate.verify_many(fresh(gate, 2)) == ["busy"] * 2


def test_a_batch_is_one_transaction_of_a_file(tmp_path):
    class Watched(SqliteStore):
        transactions = 0

        def _transaction(self):
            self.transactions += 1
            return super()._transaction()

    gate = Gate(SERVICE, MASTER, Watched(tmp_path / "replays"))
    items = fresh(gate, 50)
    assert (gate.verify_many(items), gate.store.transactions) == ([None] * 50, 1)
    (tmp_path / "replays").unlink()
    later = Gate(SERVICE, MASTER, SqliteStore(tmp_path / "replays"))
    assert later.verify_many(items) == ["expired"] * 50


def test_a_store_that_wraps_an_async_redis_store_is_as_safe(redis_server):
    class Wrapper:
        store = AsyncRedisStore(redis_server.url, timeout=30)

        async def record(self, *arguments):
            return await self.store.record(*arguments)

    with closing(RedisStore(redis_server.url, timeout=30)) as store:
        first = Gate(SERVICE, MASTER, store)
        items = fresh(first, 2)
        assert first.verify_many(items) == [None, None]
    redis_server.restart()
    gate = Gate(SERVICE, MASTER, Wrapper())
    assert asyncio.run(gate.verify_many_async(items + fresh(gate, 1))) == ["expired"] * 2 + [None]


def test_a_blocking_gate_imports_neither_asyncio_nor_redis(tmp_path):
    program = """if True:
        import sys
        from itbref import puzzles
        gate = puzzles.Gate(b"", store=puzzles.SqliteStore("replays"))
        gate.verify(gate.issue(b"", difficulty=0)[:32], b"")
        assert not {"asyncio", "redis"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
