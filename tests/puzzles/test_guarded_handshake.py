"""The worked example, under a bounded flood on its own loopback port."""

import asyncio
import os
import runpy
import sys
from types import SimpleNamespace

import pytest
from machines import ROOT

from itbref import puzzles

example = SimpleNamespace(**runpy.run_path(ROOT / "docs/examples/guarded_handshake.py"))

EACH = 100
AT_ONCE = 16


@pytest.fixture(params=["memory", "redis"])
def url(request, monkeypatch):
    if request.param == "redis":
        return request.getfixturevalue("redis_server").url
    monkeypatch.setitem(sys.modules, "redis", None)  # as if it were not installed
    return None


def test_the_example_runs(capsys, url):
    asyncio.run(example.main(url))
    lines = capsys.readouterr().out.splitlines()
    assert lines == ["refused: {'bad-tag': 1}; handshakes: 1", "both sides have the same key: True"]


class WatchedServer(example.Server):
    def __init__(self):
        super().__init__(difficulty=12)
        self.reached = []

    def handshake(self, public_key):
        self.reached.append(public_key)
        return super().handshake(public_key)


async def flood(server, port):
    payer = os.urandom(32)
    challenge = await example.ask(port, payer)
    solution = puzzles.solve(challenge, service=server.public_key)
    assert await example.ask(port, payer + solution)

    limit = asyncio.Semaphore(AT_ONCE)

    async def send(message):
        async with limit:
            return await example.ask(port, message)

    hostile = [
        message
        for _ in range(EACH)
        for message in (
            payer + solution,  # replayed
            os.urandom(32) + solution,  # stolen
            payer + challenge[:16] + os.urandom(16),  # guessed
            payer + b"\x01\x00" + solution[2:],  # made easier
            payer + b"\xff" + os.urandom(3000),
        )
    ]
    *answers, session_key = await asyncio.gather(
        *map(send, hostile), example.connect(port, server.public_key)
    )
    assert set(answers) == {b""}
    return payer, session_key


def test_no_forged_or_replayed_solution_reaches_the_handshake_and_an_honest_client_does():
    server = WatchedServer()

    async def run():
        async with await asyncio.start_server(server.serve, example.HOST, 0) as listener:
            return await flood(server, listener.sockets[0].getsockname()[1])

    payer, session_key = asyncio.run(run())
    assert server.refusals == {
        "replay": EACH,
        "bad-tag": 2 * EACH,
        "policy": EACH,
        "malformed": EACH,
    }
    assert (len(server.reached), server.reached.count(payer)) == (2, 1)
    assert server.session_keys[1] == session_key


def test_the_master_is_rotated_under_traffic_with_no_refusal(url):
    """Clients hold a challenge across each change of masters, and others come and go."""
    server, new = example.Server(difficulty=4, redis_url=url), puzzles.generate_master()
    before, keys, paid = server.gate.beacon(), [], []

    async def begin(port):
        key = os.urandom(32)
        return key + puzzles.solve(await example.ask(port, key), server.public_key)

    async def pay(port, messages):
        assert all(await asyncio.gather(*(example.ask(port, each) for each in messages)))
        paid.extend(messages)

    async def visit(port, times):
        keys.extend([await example.connect(port, server.public_key) for _ in range(times)])

    async def run(port):
        stale, *held = [await begin(port) for _ in range(9)]
        await pay(port, held[:4])
        visitors = asyncio.gather(*(visit(port, 10) for _ in range(4)))
        while len(server.session_keys) < 8 and not visitors.done():
            await asyncio.sleep(0.001)

        async def wait(seconds):
            """Stands for the lifetime of a challenge: whoever began earlier is served."""
            nonlocal held, visitors
            await pay(port, held[4:])
            await visitors
            assert not server.refusals
            assert not any([await example.ask(port, each) for each in paid])
            assert server.refusals.pop("replay") == 8
            visitors = asyncio.gather(*(visit(port, 10) for _ in range(4)))
            held = [await begin(port) for _ in range(4)]

        await server.rotate(new, wait)
        await pay(port, held)
        await visitors
        assert not server.refusals
        assert not any([await example.ask(port, each) for each in (stale, *paid)])

    async def serve():
        async with await asyncio.start_server(server.serve, example.HOST, 0) as listener:
            await run(listener.sockets[0].getsockname()[1])

    asyncio.run(serve())
    assert server.refusals == {"bad-tag": 1 + 8, "replay": 4}
    assert (len(keys), len(server.session_keys)) == (80, 80 + 12)
    assert set(keys) <= set(server.session_keys)
    assert server.gate.beacon() != before
