"""Solutions, challenges, beacons, the puzzle key's file and a store's URL.

An input is a byte that picks one of those, a client, a request and the message. A solution goes
to a gate with one master, and to gates with several and a price, both of which its bytes choose.
Each solution and challenge goes to `inspect` too.
"""

import json
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from oracles import Input, check_silent, field, outcome, spellings

from itbref import KeyFileError, puzzles
from itbref._harness.serving import SERVER_STAGES
from itbref.backend.selection import select
from itbref.puzzles.master import SCHEMA
from itbref.puzzles.redis_url import check_url
from itbref.reference.puzzles import minimalt, msr
from itbref.reference.puzzles.common import (
    HEADER_SIZE,
    MAX_CLIENT,
    MAX_REQUEST,
    H,
    Header,
    Secret,
    Verifier,
    epoch_secret,
    expiry,
    service_id,
    unwatched,
)
from itbref.reference.puzzles.primes import PRIMES as MODULI
from itbref.reference.puzzles.serving import STEM_SIZE, TAIL_SIZE
from itbref.reference.stages import REFERENCE, Backend

SERVICE, MASTER, NOW = b"example.org", H(b"master"), 1_800_000_100
SID, EPOCH = service_id(SERVICE), NOW // 300
PRIMES = (0x01, 0x02, 0x81)  # the small ones, which the reference solves in milliseconds
LEAST_DIFFICULTY, MOST_DIFFICULTY, LONGEST_LIFE = 2, 8, 120

KEYS = {e % 256: Secret(epoch_secret(MASTER, e), SID) for e in (EPOCH - 1, EPOCH, EPOCH + 1)}
BEACONS = {e % 256: KEYS[e % 256].beacon(e) for e in (EPOCH - 1, EPOCH)}
OTHERS = H(b"older"), H(b"newer")
SECRETS = spellings([MASTER, *OTHERS, *(secret.key for secret in KEYS.values()), *BEACONS.values()])

POLICY = dict.fromkeys(msr.KINDS, PRIMES)
VERIFIER = Verifier(SID, NOW, LONGEST_LIFE, KEYS, LEAST_DIFFICULTY, BEACONS, POLICY)
ISSUABLE = {bytes([minimalt.KIND, w]) for w in range(minimalt.MAX_DIFFICULTY + 1)}
ISSUABLE |= {bytes([kind, i]) for kind in msr.INTERACTIVE_KINDS for i in PRIMES}

EASY = Header(minimalt.KIND, LEAST_DIFFICULTY, EPOCH % 256, NOW + 1, bytes(8)).encode()
GENUINE = {"solution": EASY + KEYS[EPOCH % 256].tag(EASY, b"x"), "client": b"x", "request": b""}

FASTEST, PORTABLE = select("auto", threads=1), select("portable", threads=1)
REFUSALS = ["malformed", "policy", "expired", "future", "unknown-key", "bad-tag"]
REFUSALS += ["non-canonical", "bad-root", "replay"]

FILE = tempfile.TemporaryFile()  # noqa: SIM115 (It has no name, so even a crash leaves nothing.)


def new_gate(backend: Backend, masters: Sequence[bytes] = (MASTER,)) -> puzzles.Gate:
    return puzzles.Gate(
        SERVICE,
        masters,
        puzzles.MemoryStore(),
        min_difficulty=LEAST_DIFFICULTY,
        kinds=(0x02, 0x03, 0x12, 0x13),
        primes=PRIMES,
        max_lifetime=LONGEST_LIFE,
        clock=lambda: NOW,
        backend=backend,
    )


def honest_solution(header: Header, client: bytes, request: bytes) -> bytes:
    """Return the one solution that has this header."""
    if header.kind == minimalt.KIND:
        return header.encode() + KEYS[header.key_id].tag(header.encode(), client)
    if header.kind in msr.MINTED_KINDS:
        return msr.mint(header, BEACONS[header.key_id], SID, request, unwatched, REFERENCE)
    challenge = msr.issue(KEYS[header.key_id], header, client)
    return msr.solve(challenge, SID, request, PRIMES, unwatched, REFERENCE)


def compare_stages(solution: bytes, client: bytes, request: bytes) -> None:
    """A server's stages give the reference's bytes and errors, also between other items."""
    item = {"solution": solution, "client": client, "request": request}
    batch = {f"{name}s": [GENUINE[name], value, GENUINE[name]] for name, value in item.items()}
    made: list[tuple[str, dict[str, Any]]] = [("check_solution", item), ("check_solutions", batch)]
    if len(solution) >= HEADER_SIZE and solution[:2] in ISSUABLE and solution[2] in KEYS:
        header, clients = solution[:HEADER_SIZE], [client, request]
        stem, tails = header[:STEM_SIZE], header[-2 * TAIL_SIZE :]
        made += [("issue_puzzle", {"header": header, "client": client})]
        made += [("issue_puzzles", {"stem": stem, "tails": tails, "clients": clients})]
    for stage, arguments in made:
        run = partial(SERVER_STAGES[stage], **arguments, verifier=VERIFIER)
        assert run(REFERENCE) == run(PORTABLE) == run(FASTEST), f"{stage} differs"


def inspected(message: bytes) -> puzzles.Message | None:
    """Return what `inspect` finds, having seen that its fields spell the message and no more."""
    found = outcome(partial(puzzles.inspect, message), ["malformed"], SECRETS)
    if isinstance(found, str):
        return None
    level = found.prime_id if found.difficulty is None else found.difficulty
    assert level is not None, "it has no price"
    parts = [Header(found.kind, level, found.key_id, found.expires, found.nonce).encode()]
    parts += filter(None, (found.hint, found.target, found.tag))
    if found.scheme == "msr":
        prime = MODULI[level]
        assert (found.family, found.bits) == (prime.family, prime.bits), "another prime is named"
        parts += [n.to_bytes(prime.size) for n in (found.root, found.quotient) if n is not None]
    assert b"".join(parts) == message, f"{found} is another message"
    return found


def check_operated(solution: bytes, client: bytes, request: bytes, verdict: str | None) -> None:
    """More masters change no verdict. A price refuses only what is cheap, and spends nothing."""
    item, dice = (solution, client, request), H(solution + client)
    masters = [*OTHERS[: 1 + dice[0] % 2]]
    masters.insert(dice[1] % (len(masters) + 1), MASTER)
    w = (None, 0, 3, 4, 5, 32)[dice[2] % 6]
    bits = (None, 0, 130, 131, 264, 265)[dice[3] % 6]

    priced = verdict
    if verdict is None and (w, bits) != (None, None):
        is_minimalt = solution[0] == minimalt.KIND
        least, paid = (w, solution[1]) if is_minimalt else (bits, MODULI[solution[1]].bits)
        priced = None if least is not None and paid >= least else "policy"
    afterwards = verdict if priced else "replay"

    for backend in (REFERENCE, FASTEST):
        single, batch = new_gate(backend, masters), new_gate(backend, masters)
        verify = partial(single.verify, *item, min_difficulty=w, min_bits=bits)
        found = [outcome(verify, REFUSALS, SECRETS), *single.verify_many([item])]
        found += batch.verify_many([item], min_difficulty=w, min_bits=bits)
        found.append(outcome(partial(batch.verify, *item), REFUSALS, SECRETS))
        assert found == [priced, afterwards] * 2, f"{backend.name}: {found}, not {priced}"
    assert new_gate(FASTEST, OTHERS).verify_many([item]) != [None], "accepted under no master"


def check_solution(solution: bytes, client: bytes, request: bytes) -> None:
    gate = new_gate(REFERENCE)
    verdict = outcome(lambda: gate.verify(solution, client, request), REFUSALS, SECRETS)
    for backend in (PORTABLE, FASTEST):
        twice = new_gate(backend).verify_many([(solution, client, request)] * 2)
        assert twice == [verdict, verdict or "replay"], f"{backend.name}: {twice}, not {verdict}"
    found = inspected(solution)
    is_solution = found is not None and found.role == "solution"
    if len(request) <= MAX_REQUEST:
        assert is_solution == (verdict != "malformed"), f"{verdict}, but inspected as {found}"
    compare_stages(solution, client, request)
    check_operated(solution, client, request, verdict)
    if verdict is None:
        header = Header(solution[0], solution[1], solution[2], expiry(solution), solution[8:16])
        assert NOW < header.expires <= NOW + LONGEST_LIFE, "accepted outside its lifetime"
        easy = header.kind == minimalt.KIND and header.difficulty < LEAST_DIFFICULTY
        assert not easy, "accepted below the floor"
        assert header.kind != minimalt.KIND or not request, "accepted with an unbound request"
        assert solution == honest_solution(header, client, request), "no solver writes this"


def check_tagged_solution(solution: bytes, client: bytes, request: bytes) -> None:
    """Give the solution its right tag first, to reach the checks that follow that one."""
    secret = KEYS.get(int.from_bytes(solution[2:3]), KEYS[EPOCH % 256])
    tag = secret.tag(solution[:16], client)
    check_solution(solution[:16] + tag + solution[32:], client, request)


def check_challenge(challenge: bytes, _client: bytes, request: bytes) -> None:
    request = request[:MAX_REQUEST]
    solve = partial(puzzles.solve, max_difficulty=MOST_DIFFICULTY, primes=PRIMES, deadline=None)
    reasons = ("malformed", "policy", "no-solution")
    solution, native = (
        outcome(partial(solve, challenge, SERVICE, request, backend), reasons, SECRETS)
        for backend in (REFERENCE, FASTEST)
    )
    assert solution == native, "the reference disagrees"
    found = inspected(challenge)
    if found is None or found.role != "challenge":
        assert solution in ("malformed", "policy"), "a solver works on what is no challenge"
    else:
        assert solution != "malformed", f"malformed, but inspected as {found}"
    if isinstance(solution, str):
        return
    if challenge[0] == minimalt.KIND:
        assert not request, "solved with an unbound request"
        w = challenge[1]
        hint = (int.from_bytes(solution[16:]) >> w << w).to_bytes(16)
        assert challenge == solution[:16] + hint + H(SID + solution)[:16], "no gate writes this"
        assert w <= MOST_DIFFICULTY, "solved above the limit"
    else:
        assert solution[:32] == challenge, "the solution does not repeat its challenge"
        assert challenge[1] in PRIMES, "solved for a prime that is not allowed"


def check_beacon(beacon: bytes, client: bytes, request: bytes) -> None:
    request = request[:MAX_REQUEST]
    mint = partial(puzzles.mint, SERVICE, request, beacon, 130, backend=FASTEST, clock=lambda: NOW)
    solution = outcome(mint, ["argument"], SECRETS)
    fingerprint = outcome(partial(puzzles.fingerprint, SERVICE, beacon), ["argument"], SECRETS)
    assert isinstance(solution, bytes) == isinstance(fingerprint, bytes) == (len(beacon) == 24)
    if isinstance(solution, bytes):
        gate = new_gate(FASTEST)
        [verdict] = gate.verify_many([(solution, client, request)])
        assert (verdict is None) == (BEACONS.get(beacon[7]) == beacon[8:]), f"minted: {verdict}"
        assert ([fingerprint] == gate.fingerprints(1)) == (beacon == gate.beacon())


def check_master(content: bytes, _client: bytes, _request: bytes) -> None:
    path = Path(f"/dev/fd/{FILE.fileno()}")
    path.write_bytes(content)
    try:
        master = puzzles.load_master(path)
    except KeyFileError as error:
        check_silent(error, SECRETS)
        return
    given = json.loads(content)
    given["master"] = given["master"].lower()
    assert given == {"schema": SCHEMA, "master": master.hex()}, "`save_master` writes no such file"
    assert len(master) == 32


def check_store_url(content: bytes, _client: bytes, _request: bytes) -> None:
    """Each $ stands for a password, which no refusal may show."""
    url = content.decode(errors="surrogateescape").replace("$", MASTER.hex())
    if outcome(partial(check_url, url), ["argument"], SECRETS) is None:
        parts = urlsplit(url)
        assert parts.scheme in ("redis", "rediss", "unix"), "an unknown scheme is taken"
        assert parts.path if parts.scheme == "unix" else parts.hostname, "it names no server"
        assert parts.port != 0


CHECKS = [check_solution, check_tagged_solution, check_challenge, check_beacon, check_master]
CHECKS += [check_store_url]


def seeds() -> Iterator[bytes]:
    client, request, secret = b"client", b"request", KEYS[EPOCH % 256]
    messages = [
        (check_beacon, new_gate(REFERENCE).beacon()),
        (check_master, json.dumps({"schema": SCHEMA, "master": MASTER.hex()}).encode()),
        (check_store_url, b"redis://user:$@[::1]:6379/1?protocol=3"),
        (check_store_url, b"rediss://example.org?ssl_cert_reqs=required&ssl_password=$"),
        (check_store_url, b"unix:///redis.sock?db=1&password=$"),
    ]
    for kind, level in [(minimalt.KIND, 4), *((k, prime) for k in msr.KINDS for prime in PRIMES)]:
        header = Header(kind, level, EPOCH % 256, NOW + 30, bytes(8))
        solution = honest_solution(header, client, request)
        messages += [(check_solution, solution), (check_tagged_solution, solution)]
        if kind not in msr.MINTED_KINDS:
            issue = minimalt.issue if kind == minimalt.KIND else msr.issue
            messages.append((check_challenge, issue(secret, header, client)))
    for chosen, message in messages:
        start = bytes([CHECKS.index(chosen)]) + field(client)
        yield start + field(request) + message
        if message[0] == minimalt.KIND:  # It is refused with a request.
            yield start + field(b"") + message
    too_long = field(bytes(MAX_CLIENT)) + field(bytes(MAX_REQUEST + 1))
    yield bytes([CHECKS.index(check_solution)]) + too_long + solution


def check(data: bytes) -> None:
    fields = Input(data)
    chosen = CHECKS[fields.byte() % len(CHECKS)]
    client, request = fields.field()[:MAX_CLIENT], fields.field()
    chosen(fields.rest, client, request)
