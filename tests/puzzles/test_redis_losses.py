"""A Redis that loses entries (Puzzles 8.5), and the connection to one."""

import asyncio
import os
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from machines import unavailable
from puzzle_tools import CLIENT, MASTER, SERVICE, START, Clock, forgetting, minted, reason, solved
from servers import HOST, RedisServer

from itbref import PuzzleError, puzzles
from itbref.puzzles import AsyncRedisStore, Gate, NoReplayProtection, RedisStore


class Asking(Gate):
    """A gate that asks its store every time, through `verify_async` if it has a runner."""

    runner = None

    def verify(self, *item):
        if self.runner is None:
            return Gate.verify(forgetting(self), *item)
        return self.runner.run(forgetting(self).verify_async(*item))

    def verify_many(self, items):
        if self.runner is None:
            return Gate.verify_many(forgetting(self), items)
        return self.runner.run(forgetting(self).verify_many_async(items))


both_stores = pytest.mark.parametrize("new_gate", ["blocking", "async"], indirect=True)


@pytest.fixture
def new_gate(request):
    """Makes a gate with a store object of its own, as another process would have."""
    with ExitStack() as stack:
        runner = stack.enter_context(asyncio.Runner())

        def make(url, **settings):
            if getattr(request, "param", "blocking") == "blocking":
                store = stack.enter_context(closing(RedisStore(url, timeout=30)))
                return Asking(SERVICE, MASTER, store, 130, **settings)
            gate = Asking(SERVICE, MASTER, AsyncRedisStore(url, timeout=30), 130, **settings)
            gate.runner = runner
            return gate

        yield make


def used(gate, count=3):
    items = [(solved(gate), CLIENT) for _ in range(count)]
    items.append((solved(gate, scheme="msr", bits=130), CLIENT))
    assert gate.verify_many(items) == [None] * len(items)
    return items


def serves_at_once(gate):
    return gate.verify_many([(solved(gate), CLIENT)] * 2) == [None, "replay"]


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def evict(server, policy="allkeys-lru"):
    server.admin.config_set("maxmemory-policy", policy)
    server.admin.config_set("maxmemory", 1)
    wait_until(lambda: server.admin.dbsize() <= policy.startswith("volatile"))
    server.admin.config_set("maxmemory", 0)
    server.admin.config_set("maxmemory-policy", "noeviction")


LOSSES = {
    "restart": lambda server: server.restart(),
    "allkeys-lru": evict,
    "volatile-ttl": lambda server: evict(server, "volatile-ttl"),
    "flushall": lambda server: server.admin.flushall(),
    "flushdb": lambda server: server.admin.flushdb(),
    "swapdb": lambda server: server.admin.swapdb(0, 1),
    "del": lambda server: server.admin.delete(*server.admin.keys()),
    "expire": lambda server: [server.admin.pexpireat(key, 1) for key in server.admin.keys("*")],
    "move": lambda server: [server.admin.move(key, 1) for key in server.admin.keys("*")],
    "rename": lambda server: [server.admin.rename(key, "other") for key in server.admin.keys("*")],
}


@pytest.mark.parametrize("loss", LOSSES)
def test_after_a_loss_only_new_puzzles_are_accepted(redis_server, new_gate, loss):
    gate = new_gate(redis_server.url)
    items = used(gate)
    LOSSES[loss](redis_server)
    assert serves_at_once(gate)
    for verifier in (gate, new_gate(redis_server.url)):
        assert verifier.verify_many(items) == ["expired"] * len(items)


@pytest.mark.parametrize("reset", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_store_that_is_made_after_the_loss_sees_it(redis_server, new_gate, loss, reset):
    items = used(new_gate(redis_server.url))
    LOSSES[loss](redis_server)
    if reset:
        redis_server.admin.config_resetstat()
    gate = new_gate(redis_server.url)
    assert gate.verify_many(items) == ["expired"] * len(items)
    assert serves_at_once(gate)


@pytest.mark.parametrize("loss", ["restart", "flushall"])
@both_stores
def test_a_store_allows_for_what_others_recorded_after_it(redis_server, new_gate, loss):
    gate = new_gate(redis_server.url)
    items = used(gate) + used(new_gate(redis_server.url))
    LOSSES[loss](redis_server)
    assert gate.verify_many(items) == ["expired"] * len(items)


@both_stores
def test_a_restart_from_an_old_snapshot(redis_server, new_gate):
    items = used(new_gate(redis_server.url))
    redis_server.admin.save()
    items += used(new_gate(redis_server.url))
    redis_server.restart()
    gate = new_gate(redis_server.url)
    assert serves_at_once(gate)
    assert gate.verify_many(items) == ["replay"] * 4 + ["expired"] * 4


@pytest.mark.parametrize(
    ("issuer", "verifier"), [(1, 120), (120, 1), (120, 120), (86400, 30)], ids=str
)
def test_the_lifetime_does_not_matter(redis_server, new_gate, issuer, verifier):
    limits = {"max_lifetime": 86400, "epoch_length": 86400}
    first = new_gate(redis_server.url, lifetime=max(issuer, 10), **limits)
    items = used(first)
    redis_server.restart()
    gate = new_gate(redis_server.url, lifetime=verifier, **limits)
    assert gate.verify_many(items) == ["expired"] * len(items)

    limits["clock"] = Clock(time.time())
    solution = solved(new_gate(redis_server.url, lifetime=issuer, **limits))
    new_gate(redis_server.url, lifetime=verifier, **limits).verify(solution, CLIENT)


def test_a_used_puzzle_from_a_gate_that_is_ahead_stays_used(redis_server, new_gate):
    gate = new_gate(redis_server.url)
    used(gate)
    items = used(new_gate(redis_server.url, clock=lambda: time.time() + 50))
    used(gate)
    redis_server.restart()
    assert new_gate(redis_server.url).verify_many([(solved(gate), CLIENT)]) == [None]
    assert gate.verify_many(items) == ["expired"] * len(items)


@both_stores
def test_a_minted_solution_waits_until_it_cannot_have_been_used(redis_server, new_gate, clock):
    gate = new_gate(redis_server.url, clock=clock)
    assert reason(gate.verify, minted(gate, clock), b"") == "expired"
    clock.now += 61
    solution = minted(gate, clock)
    gate.verify(solution, b"")
    redis_server.admin.flushall()
    assert reason(gate.verify, solution, b"") == "expired"


def test_a_store_that_wraps_a_redis_store_is_as_safe(redis_server):
    class Wrapper:
        def record(self, replay_id, expires, now, lifetime):
            with closing(RedisStore(redis_server.url, timeout=30)) as store:
                return store.record(replay_id, expires, now, lifetime)

    gate = Asking(SERVICE, MASTER, Wrapper())
    items = used(gate)
    redis_server.restart()
    assert serves_at_once(gate)
    assert gate.verify_many(items) == ["expired"] * len(items)


@both_stores
def test_what_loses_nothing_refuses_nothing(redis_server, new_gate):
    gate = new_gate(redis_server.url)
    waiting = solved(gate), CLIENT
    items = used(gate)
    redis_server.admin.config_resetstat()
    redis_server.admin.script_flush()
    redis_server.admin.client_kill_filter(_type="normal", skipme=True)
    assert [reason(gate.verify, *item) for item in (waiting, items[0])] == [None, "replay"]


def test_a_server_that_other_programs_use_serves_at_once(redis_server, new_gate):
    redis_server.admin.zadd("scores", {"a": 1})
    redis_server.admin.delete("other")
    assert serves_at_once(new_gate(redis_server.url))


@both_stores
def test_a_failover_that_loses_writes(tmp_path, new_gate):
    with (
        RedisServer(tmp_path, "--repl-diskless-sync-delay", "0") as master,
        RedisServer(tmp_path, "--replicaof", HOST, str(master.port)) as replica,
    ):
        replica.admin.config_set("replica-read-only", "no")
        gate = new_gate(master.url)
        items = used(gate)
        wait_until(lambda: replica.admin.dbsize() == master.admin.dbsize())
        with pytest.raises(PuzzleError, match=r"replica.*\(unavailable\)"):
            new_gate(replica.url).verify(solved(gate), CLIENT)

        replica.admin.replicaof("NO", "ONE")
        items += used(gate)
        promoted = new_gate(replica.url)
        assert promoted.verify_many(items) == ["replay"] * 4 + ["expired"] * 4
        assert serves_at_once(promoted)


SHIFTED_CLOCK = r"""
#include <sys/syscall.h>
#include <unistd.h>
int gettimeofday(long *time, void *zone) {
    long result = syscall(SYS_gettimeofday, time, zone);
    time[0] += 3600 * (!access("ahead", F_OK) - !access("behind", F_OK));
    return result;
}
"""


@pytest.mark.parametrize("shift", ["ahead", "behind"])
def test_redis_s_clock_does_not_matter(tmp_path, new_gate, shift):
    if not shutil.which("cc"):
        unavailable("needs a C compiler")
    library, flag = tmp_path / "clock.so", tmp_path / shift
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=SHIFTED_CLOCK.encode(), check=True)
    with RedisServer(tmp_path, environment=os.environ | {"LD_PRELOAD": str(library)}) as server:
        gate = new_gate(server.url)
        if shift == "behind":
            flag.touch()
        items = used(gate)
        flag.touch() if shift == "ahead" else flag.unlink()
        wait_until(lambda: server.admin.info()["expired_keys"] == len(items))
        flag.unlink(missing_ok=True)
        assert new_gate(server.url).verify_many(items) == ["expired"] * len(items)
        assert serves_at_once(gate)


@both_stores
def test_the_ledger_drops_old_ids_even_if_redis_is_full(redis_server, new_gate, clock):
    gate = new_gate(redis_server.url, clock=clock)
    items = used(gate, 150)
    clock.now += 90
    redis_server.admin.config_set("maxmemory", 1)
    assert reason(gate.verify, solved(gate), CLIENT) == "busy"
    assert redis_server.admin.zcard("itbref:puzzle:ledger") == 1  # its state

    redis_server.admin.config_set("maxmemory", 0)
    redis_server.admin.delete(*redis_server.admin.keys("*:[0-9a-f]*"))  # as time would
    behind = new_gate(redis_server.url, clock=Clock())
    assert behind.verify_many(items) == ["expired"] * len(items)


def test_an_id_that_has_only_its_key_is_a_replay(redis_server, new_gate):
    gate = new_gate(redis_server.url)
    solution = solved(gate)
    redis_server.admin.set("itbref:puzzle:" + solution[16:].hex(), 0, ex=90)
    assert reason(gate.verify, solution, CLIENT) == "replay"


NEEDED = ["eval", "info", "time", "exists", "set", "zadd", "zscore", "zrangebyscore"]
NEEDED += ["zremrangebyscore"]


def allow(server, *rules):
    server.admin.execute_command("ACL", "SETUSER", "gate", "on", ">pw", "~itbref:puzzle:*", *rules)
    return server.url.replace("//", "//gate:pw@")


@pytest.mark.parametrize("denied", ["@dangerous", *(c for c in NEEDED if c != "time")])
def test_a_denied_command_uses_no_solution_up(redis_server, new_gate, denied):
    gate = new_gate(allow(redis_server, "+@all"))
    items = used(gate)
    solution = solved(gate)
    allow(redis_server, f"-{denied}")
    assert reason(gate.verify, solution, CLIENT) == "unavailable"
    allow(redis_server, "+@all")
    assert gate.verify_many([(solution, CLIENT), items[0]]) == [None, "replay"]


@both_stores
def test_the_commands_in_the_manual_are_enough(redis_server, new_gate):
    """Without MEMORY, the store knows only the second in which the server started."""
    rules = [f"+{command}" for command in NEEDED]
    items = used(new_gate(allow(redis_server, *rules)))
    time.sleep(1 - time.time() % 1)
    redis_server.restart()
    gate = new_gate(allow(redis_server, *rules))
    assert serves_at_once(gate)
    assert gate.verify_many(items) == ["expired"] * len(items)


def test_a_policy_that_evicts_uses_no_solution_up(redis_server, new_gate):
    gate = new_gate(redis_server.url)
    solution = solved(gate)
    redis_server.admin.config_set("maxmemory-policy", "allkeys-lru")
    assert reason(gate.verify, solution, CLIENT) == "unavailable"
    redis_server.admin.config_set("maxmemory-policy", "noeviction")
    gate.verify(solution, CLIENT)


def test_more_than_a_hundred_threads_are_served(redis_server, new_gate):
    gate, admin = new_gate(redis_server.url), redis_server.admin
    solutions = [solved(gate) for _ in range(120)]
    admin.execute_command("CLIENT", "PAUSE", 30_000, "WRITE")
    refused = threading.Event()
    with ThreadPoolExecutor(len(solutions)) as pool:
        verdicts = [pool.submit(reason, gate.verify, s, CLIENT) for s in solutions]
        for verdict in verdicts:
            verdict.add_done_callback(lambda _: refused.set())
        wait_until(lambda: refused.is_set() or admin.info()["blocked_clients"] == len(solutions))
        admin.execute_command("CLIENT", "UNPAUSE")
    assert [verdict.result() for verdict in verdicts] == [None] * len(solutions)


def test_close_disconnects(redis_server, new_gate):
    gate = new_gate(redis_server.url)
    for _ in range(2):
        assert serves_at_once(gate)
        gate.store.close()
        wait_until(lambda: redis_server.admin.info()["connected_clients"] == 1)


@pytest.mark.parametrize(("address", "verdict"), [(HOST, None), ("127.0.0.2", "unavailable")])
@both_stores
def test_a_certificate_must_be_for_the_host(tmp_path, new_gate, address, verdict):
    if not shutil.which("openssl"):
        unavailable("needs openssl")
    request = "openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=test"
    name = ["-addext", f"subjectAltName=IP:{address}"]
    subprocess.run(request.split() + name, cwd=tmp_path, check=True, capture_output=True)
    files = ["--tls-cert-file", "cert", "--tls-key-file", "key", "--tls-auth-clients", "no"]
    with RedisServer(tmp_path, *files) as server:
        with socket.create_server((HOST, 0)) as probe:
            port = probe.getsockname()[1]
        server.admin.config_set("tls-port", port)
        gate = new_gate(f"rediss://{HOST}:{port}?ssl_ca_certs={tmp_path}/cert")
        assert reason(gate.verify, solved(gate), CLIENT) == verdict


@both_stores
def test_a_socket_and_a_database(tmp_path, new_gate):
    with RedisServer(tmp_path, "--unixsocket", "socket") as server:
        items = used(new_gate(f"unix://{tmp_path}/socket?db=3&protocol=3&client_name=gate"))
        assert new_gate(f"redis://{HOST}:{server.port}/3").verify_many(items[:1]) == ["replay"]


@pytest.mark.parametrize(
    "url",
    [
        *("", "sesame", "http://127.0.0.1", "redis:127.0.0.1", " redis://127.0.0.1", "redis://"),
        *("redis://:sesame@", "redis://a..b", "redis://a b", "redis://a,b", "redis://[::1"),
        *("unix://", "unix://sesame/socket", "redis://user:12/sesame@127.0.0.1"),
        *(
            f"redis://127.0.0.1{end}"
            for end in (
                *(":0", ":65536", ":sesame", "/sesame", "/-1", "/1/2", "/1_0", "/1\n", "#sesame"),
                *("?db=sesame", "?db=", "/1?db=2", "?db=1&db=2", "?sesame", "?sesame=1"),
                *("?socket_timeout=99", "?retry_on_timeout=yes", "?max_connections=1"),
                *("?decode_responses=1", "?protocol=4", "?ssl_ca_certs=sesame"),
            )
        ),
        *("rediss://127.0.0.1?ssl_cert_reqs=none", "rediss://127.0.0.1?ssl_check_hostname=false"),
    ],
)
def test_a_bad_url_is_refused_at_once_and_not_quoted(url):
    with pytest.raises(ValueError, match="the store's URL") as caught:
        RedisStore(url)
    assert "sesame" not in str(caught.value)
    assert caught.value.__context__ is None


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), float("inf"), 1e300])
def test_a_bad_timeout(timeout):
    with pytest.raises(ValueError, match="timeout must be"):
        RedisStore("redis://127.0.0.1", timeout=timeout)


@pytest.mark.parametrize("lifetime", [1, 30, 2**18 - 1])
@pytest.mark.parametrize("now", [START, START + 0.25, START + 0.9999])
def test_a_nonce_starts_with_the_time_left(now, lifetime):
    settings = dict.fromkeys(["lifetime", "max_lifetime", "epoch_length"], lifetime)
    gate = Gate(SERVICE, MASTER, NoReplayProtection(), clock=Clock(now), **settings)
    challenges = [gate.issue(CLIENT, difficulty=0) for _ in range(2)]
    issued = START + lifetime - int.from_bytes(challenges[0][8:12]) / 2**14
    assert now - 2**-14 < issued <= now
    assert puzzles.solve(challenges[0], SERVICE) != puzzles.solve(challenges[1], SERVICE)
