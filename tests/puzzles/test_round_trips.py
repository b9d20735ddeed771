"""What a gate asks of a real Redis, seen from a relay that can also hold back or lose a reply."""

import asyncio
import gc
import multiprocessing
import os
import signal
import socket
import threading
from collections import Counter
from contextlib import closing, suppress

import pytest
from puzzle_tools import CLIENT, MASTER, SERVICE, in_children, reason, solved
from servers import HOST

from itbref import PuzzleError
from itbref.puzzles import AsyncRedisStore, Gate, RedisStore
from itbref.puzzles.recording import TOGETHER
from itbref.puzzles.redis_store import CONNECTIONS


class Relay:
    """Counts the times that a client sends and then gets a reply."""

    def __init__(self, port):
        self._port, self._listener = port, socket.create_server((HOST, 0))
        self.url = f"redis://{HOST}:{self._listener.getsockname()[1]}"
        self.trips = self.losses = 0
        self.flowing, self.replied = threading.Event(), threading.Event()
        self.flowing.set()
        self._sockets, self._threads = [self._listener], []
        self._start(self._accept)

    def close(self):
        self.flowing.set()
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        for thread in self._threads:
            thread.join()
        for each in self._sockets:
            each.close()

    def _start(self, *call):
        thread = threading.Thread(target=call[0], args=call[1:], daemon=True)
        thread.start()
        self._threads.append(thread)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server, asked = socket.create_connection((HOST, self._port)), threading.Event()
                self._sockets += [client, server]
                self._start(self._forward, client, server, asked)
                self._start(self._answer, server, client, asked)

    def _forward(self, client, server, asked):
        with suppress(OSError):
            while data := client.recv(2**20):
                asked.set()
                server.sendall(data)

    def _answer(self, server, client, asked):
        with suppress(OSError):
            while data := server.recv(2**20):
                if self.losses:
                    self.losses -= 1
                    break
                self.trips += asked.is_set()
                asked.clear()
                self.replied.set()
                self.flowing.wait()
                client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relay(redis_server):
    with closing(Relay(redis_server.port)) as relay:
        yield relay


def easy(gate, count):
    return [(each[:32], CLIENT) for each in gate.issue_many([CLIENT] * count, difficulty=0)]


def async_gate(url, timeout=30):
    return Gate(SERVICE, MASTER, AsyncRedisStore(url, timeout=timeout), lifetime=120)


async def verdict(gate, item):
    try:
        await gate.verify_async(*item)
    except PuzzleError as error:
        return error.reason
    return None


class Front:
    """A gate behind one of the three ways to reach Redis."""

    def __init__(self, way, url, runner):
        store = (AsyncRedisStore if way == "async" else RedisStore)(url, timeout=30)
        self.gate = Gate(SERVICE, MASTER, store, lifetime=120)
        self._run = None if way == "blocking" else runner.run

    def one(self, item):
        return self._run(verdict(self.gate, item)) if self._run else reason(self.gate.verify, *item)

    def many(self, items):
        gate = self.gate
        return self._run(gate.verify_many_async(items)) if self._run else gate.verify_many(items)


@pytest.fixture(params=["blocking", "threaded", "async"])
def front(request, relay):
    """It is connected, and Redis has its ledger."""
    with asyncio.Runner() as runner:
        front = Front(request.param, relay.url, runner)
        assert front.many(easy(front.gate, 1)) == [None]
        relay.trips = 0
        yield front
        getattr(front.gate.store, "close", list)()


def elsewhere(redis_server, items):
    """Return the verdicts of another process's gate."""
    with closing(RedisStore(redis_server.url, timeout=30)) as store:
        return Gate(SERVICE, MASTER, store).verify_many(items)


def test_a_known_replay_costs_no_round_trip(front, relay, redis_server):
    ours, theirs = easy(front.gate, 2)
    assert [front.one(ours) for _ in range(201)] == [None] + ["replay"] * 200
    assert relay.trips == 1
    assert elsewhere(redis_server, [ours, theirs]) == ["replay", None]
    assert [front.one(theirs) for _ in range(200)] == ["replay"] * 200
    assert front.many([ours, theirs] * 100) == ["replay"] * 200
    assert relay.trips == 2


def test_what_redis_finds_too_old_is_asked_once(front, relay, redis_server):
    (item,) = easy(front.gate, 1)
    assert elsewhere(redis_server, [item]) == [None]
    redis_server.admin.flushall()
    assert front.one(item) == "expired"
    relay.trips = 0
    assert ({front.one(item) for _ in range(20)}, relay.trips) == ({"expired"}, 0)


@pytest.mark.parametrize(("count", "trips"), [(0, 0), (50, 1), (TOGETHER, 1), (TOGETHER + 1, 2)])
def test_a_batch_costs_one_round_trip(front, relay, redis_server, count, trips):
    items = easy(front.gate, count)
    assert (front.many(items), relay.trips) == ([None] * count, trips)
    assert elsewhere(redis_server, items) == ["replay"] * count


def test_each_item_of_a_mixed_batch_gets_its_own_verdict(front, relay, redis_server):
    first, used, last = easy(front.gate, 3)
    root = solved(front.gate, scheme="msr", bits=130), CLIENT
    assert elsewhere(redis_server, [used]) == [None]
    items = [first, (b"", CLIENT), used, root, first, (last[0], b"thief"), last, used]
    verdicts = [None, "malformed", "replay", None, "replay", "bad-tag", None, "replay"]
    assert (front.many(items), relay.trips) == (verdicts, 1)


def test_a_failure_is_not_remembered_as_a_use(front, redis_server):
    items = easy(front.gate, 2) * 2
    redis_server.admin.config_set("maxmemory", 1)
    assert front.many(items) == ["busy"] * 4
    redis_server.admin.config_set("maxmemory", 0)
    redis_server.admin.config_set("maxmemory-policy", "allkeys-lru")
    assert front.many(items) == ["unavailable"] * 4
    redis_server.admin.config_set("maxmemory-policy", "noeviction")
    assert front.many(items) == [None, None, "replay", "replay"]


def test_a_lost_reply_accepts_nothing(front, relay):
    items = easy(front.gate, 4)
    relay.losses = 1
    assert front.many(items[:3]) == ["unavailable"] * 3
    assert front.many(items) == ["replay"] * 3 + [None]


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_of_processes_with_overlapping_batches_exactly_one_is_accepted(redis_server):
    """They use all three ways, and are at different stages of a rotation."""
    context = multiprocessing.get_context("fork")
    barrier, numbers = context.Barrier(4), context.SimpleQueue()
    items = easy(async_gate(redis_server.url), 200)
    for number in range(4):
        numbers.put(number)

    def work():
        number, accepted = numbers.get(), []
        with asyncio.Runner() as runner:
            way = ("blocking", "threaded", "async", "async")[number]
            front = Front(way, redis_server.url, runner)
            front.gate.set_masters([MASTER, bytes(32)][:: 1 if number % 2 else -1])
            for at in range(0, len(items), 20):
                part = items[at : at + 30][:: 1 if number < 2 else -1]
                barrier.wait()
                accepted += zip(part, front.many(part), strict=True)
        return accepted

    verdicts = [each for some in in_children(work, 4) for each in some]
    assert {why for _, why in verdicts} == {None, "replay"}
    assert sorted(item for item, why in verdicts if why is None) == sorted(items)


def test_copies_that_arrive_together_cost_one_round_trip(relay):
    async def run(gate):
        warming, item = easy(gate, 2)
        await gate.verify_async(*warming)
        relay.trips = 0
        return await asyncio.gather(*(verdict(gate, item) for _ in range(200)))

    assert Counter(asyncio.run(run(async_gate(relay.url)))) == {None: 1, "replay": 199}
    assert relay.trips == 1


def test_the_reply_to_a_cancelled_call_reaches_no_other(relay, redis_server):
    """If it did, its `added` would let the next solution in, which is a replay."""

    async def run(gate):
        warming, cancelled, used, fresh = easy(gate, 4)
        await gate.verify_async(*warming)
        assert elsewhere(redis_server, [used]) == [None]
        relay.flowing.clear()
        relay.replied.clear()
        call = asyncio.create_task(gate.verify_async(*cancelled))
        assert await asyncio.to_thread(relay.replied.wait, 60)
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
        following = asyncio.create_task(verdict(gate, used))
        await asyncio.sleep(0.05)
        relay.flowing.set()
        return [await following, *await gate.verify_many_async([cancelled, fresh])]

    assert asyncio.run(run(async_gate(relay.url))) == ["replay", "replay", None]


def test_cancelling_at_any_step_lets_nothing_in_twice(redis_server):
    async def run(gate, other):
        for steps, item in enumerate(easy(gate, 60)):
            call = asyncio.create_task(verdict(gate, item))
            for _ in range(steps):
                await asyncio.sleep(0)
            was_running = call.cancel()
            verdicts = await asyncio.gather(call, return_exceptions=True)
            assert call.cancelled() == was_running
            verdicts += [await verdict(gate, item), await verdict(other, item)]
            assert verdicts[1] in (None, "replay")
            assert (verdicts.count(None) <= 1, verdicts[2]) == (True, "replay")

    asyncio.run(run(async_gate(redis_server.url), async_gate(redis_server.url)))


def test_a_crowd_of_tasks_shares_a_few_connections(redis_server):
    async def run(gate):
        verdicts = await asyncio.gather(*(verdict(gate, item) for item in easy(gate, 300)))
        return verdicts, await gate.store.occupancy()

    assert asyncio.run(run(async_gate(redis_server.url))) == ([None] * 300, 300)
    assert redis_server.admin.info()["total_connections_received"] <= CONNECTIONS + 1


def test_while_redis_hangs_the_tasks_in_line_give_up_together(redis_server):
    async def run(gate):
        calls = [gate.verify_async(*item) for item in easy(gate, 10 * CONNECTIONS)]
        return await asyncio.gather(*calls, return_exceptions=True)

    os.kill(redis_server.process.pid, signal.SIGSTOP)
    errors = asyncio.run(run(async_gate(redis_server.url, timeout=0.1)))
    assert {error.reason for error in errors} == {"unavailable"}
    assert sum("an earlier call" in str(error) for error in errors) == 9 * CONNECTIONS


def test_an_async_store_serves_one_loop_after_another_and_leaves_nothing_open(redis_server):
    async def run(item):
        first = await verdict(gate, item)
        await gate.store.aclose()
        return first, await gate.store.occupancy()

    gate = async_gate(redis_server.url)
    assert [asyncio.run(run(item)) for item in easy(gate, 2)] == [(None, 1), (None, 2)]
    assert gate.verify_many(easy(gate, 2)) == ["unavailable"] * 2  # It cannot block.
    asyncio.run(async_gate(redis_server.url).store.occupancy())
    gc.collect()  # A connection that an earlier loop left open would now warn, which is an error.
