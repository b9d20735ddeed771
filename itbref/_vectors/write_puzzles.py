"""Our vectors for the puzzles. Each case is a set of inputs, and what the reference makes of it."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import count

from .._harness.values import written
from ..reference.notation import be
from ..reference.puzzles import minimalt, msr
from ..reference.puzzles.common import HEADER_SIZE, MAX_REQUEST, TAG_SIZE, H
from ..reference.puzzles.primes import PRIMES
from ..reference.randomness import SeededRandom
from ..reference.revisions import FROZEN, Revision
from .cases import Case, completed, unhex
from .check_puzzles import MINIMALT, MSR, Step, outcome, read_header, read_secret, read_sid
from .wire_cases import flip

NOW = 1_800_000_000
KEY_ID = 7

ISSUE = ("secret", "service", "client", "key_id", "expires", "nonce")


def step(steps: Mapping[str, Step], op: str, name: str, inputs: Case) -> Case:
    """Return a whole case. The puzzles are the same under every revision."""
    return completed(partial(outcome, steps), FROZEN, {"id": f"{op}-{name}", "op": op} | inputs)


def scene(name: str, client_size: int = 16) -> Case:
    """Return the inputs from which the cases of one exchange pick theirs."""
    random = SeededRandom(name.encode())
    sizes = {"secret": 32, "client": client_size, "nonce": 8, "request": 40, "beacon": TAG_SIZE}
    fixed = {"service": b"example.org:443", "key_id": KEY_ID, "expires": NOW + 30}
    return dict(written({field: random.read(size) for field, size in sizes.items()} | fixed))


def pick(given: Case, *fields: str) -> Case:
    """Return some of the fields."""
    return {field: given[field] for field in fields}


def server(given: Case) -> Case:
    """Return what every `verify` case has."""
    state = {"secrets": {str(given["key_id"]): given["secret"]}, "now": given["expires"] - 30}
    state |= {"max_lifetime": 120, "seen": []}
    return pick(given, "service", "client") | state


def changed(message: bytes, at: int, to: int | None = None) -> bytes:
    """Return a message with one byte replaced, or with its lowest bit flipped."""
    return flip(message, at % len(message), 1 if to is None else message[at] ^ to)


def server_changes(accepted: Case) -> dict[str, Case]:
    """Return changes to a `verify` case of any kind, on both sides of each limit."""
    solution = unhex(accepted, "solution")
    return {
        "empty": {"solution": b""},
        "short": {"solution": solution[:-1]},
        "long": {"solution": solution + b"\0"},
        "unknown-kind": {"solution": changed(solution, 0, 0x22)},
        "unknown-difficulty": {"solution": changed(solution, 1, 33)},
        "last-second": {"now": NOW + 29},
        "at-expiry": {"now": NOW + 30},
        "longest-lifetime": {"now": NOW - 90},
        "too-far-ahead": {"now": NOW - 91},
        "other-key-id": {"solution": changed(solution, 2)},
        "other-nonce": {"solution": changed(solution, 15)},
        "other-service": {"service": b"example.net:443"},
        "other-client": {"client": b"another"},
        "last-byte-changed": {"solution": changed(solution, -1)},
        "replayed": {"seen": [accepted["replay_id"]]},
    }


def variations(
    steps: Mapping[str, Step], base: Case, changes: Mapping[str, Case]
) -> Iterator[Case]:
    """Yield a case for each change to the inputs of `base`, which precede its result."""
    fields = list(base)
    inputs = pick(base, *fields[2 : fields.index("result")])
    for name, change in changes.items():
        case = step(steps, base["op"], name, inputs | change)
        yield case | {"id": f"{base['id']}-{name}"}


def hiding(given: Case, w: int, hidden: range) -> Case:
    """Return the inputs with the first nonce that puts the w hidden bits within a range."""
    secret, client = read_secret(given), unhex(given, "client")
    header = read_header(given, minimalt.KIND, w)
    for nonce in (be(i, 8) for i in count()):
        if (
            int.from_bytes(secret.tag(header._replace(nonce=nonce).encode(), client)) % 2**w
            in hidden
        ):
            break
    return given | {"nonce": nonce.hex()}


def minimalt_exchange(name: str, given: Case, w: int) -> list[Case]:
    """Return the cases `issue`, `solve` and `verify` of one puzzle."""
    issued = step(MINIMALT, "issue", name, pick(given, *ISSUE) | {"difficulty": w})
    inputs = pick(issued, "puzzle", "service") | {"max_difficulty": max(w, 24)}
    solved = step(MINIMALT, "solve", name, inputs)
    inputs = pick(solved, "solution") | server(given) | {"min_difficulty": 0}
    return [issued, solved, step(MINIMALT, "verify", name, inputs)]


def false_alarm(given: Case) -> Case:
    """Return a `solve` case in which an earlier candidate's digest has the target's word 3."""
    head = read_header(given, minimalt.KIND, 20).encode()
    start, words = read_sid(given) + head + bytes(TAG_SIZE), set()
    for c in count():
        digest = H(minimalt.candidate(start, c))
        if digest[12:16] in words:
            break
        words.add(digest[12:16])
    puzzle = head + bytes(TAG_SIZE) + digest[:TAG_SIZE]
    inputs = {"puzzle": puzzle, "service": given["service"], "max_difficulty": 24}
    return step(MINIMALT, "solve", "false-alarm", inputs)


def minimalt_cases() -> Iterator[Case]:
    """Yield exchanges of each difficulty and size, and a refusal for each reason."""
    for w in (0, 1, 2, 3, 4, 5, 8, 12, 16, 24, 32):
        yield from minimalt_exchange(f"w{w}", hiding(scene(f"w{w}"), w, range(2**16)), w)
    for size in (0, 23, 24, 87, 88, 255):  # at the edges of SHA-256's blocks
        yield from minimalt_exchange(f"client-{size}", scene(f"client-{size}", size), 4)
    for c in (*range(33), 63):  # in every lane of the widest kernel
        yield minimalt_exchange(f"hidden-{c}", hiding(scene("lanes"), 6, range(c, c + 1)), 6)[1]
    yield false_alarm(scene("false-alarm"))

    issued, solved, accepted = minimalt_exchange("w9", scene("w9"), 9)
    yield from (issued, solved, accepted)
    too_big: dict[str, Case] = {"w33": {"difficulty": 33}, "long-client": {"client": bytes(256)}}
    yield from variations(MINIMALT, issued, too_big)
    puzzle = unhex(solved, "puzzle")
    damage: dict[str, Case] = {
        **{f"target-word-{i}": {"puzzle": changed(puzzle, 32 + 4 * i)} for i in range(4)},
        "short": {"puzzle": puzzle[:-1]},
        "hidden-bit-set": {"puzzle": changed(puzzle, 30)},
        "over-limit": {"max_difficulty": 8},
        "other-service": {"service": b"example.net:443"},
    }
    yield from variations(MINIMALT, solved, damage)
    floors = {f"floor-{floor}": {"min_difficulty": floor} for floor in (9, 10)}
    yield from variations(MINIMALT, accepted, server_changes(accepted) | floors)

    for epoch in (0, NOW // 300, 2**32):
        inputs = {"master": scene("master")["secret"], "epoch": epoch}
        yield step(MINIMALT, "secret", f"epoch-{epoch}", inputs)


def msr_exchange(kind: int, prime_id: int, name: str = "", given: Case | None = None) -> list[Case]:
    """Return `issue` and `solve`, or `mint`, and then `verify`."""
    name = name or f"{PRIMES[prime_id].family}{PRIMES[prime_id].bits}-kind{kind:02x}"
    given = (given or scene(name)) | {"kind": kind, "prime_id": prime_id, "primes": [prime_id]}
    if kind in msr.INTERACTIVE_KINDS:
        issued = step(MSR, "issue", name, pick(given, *ISSUE, "kind", "prime_id"))
        inputs = pick(given | issued, "challenge", "service", "request", "primes")
        cases = [issued, step(MSR, "solve", name, inputs)]
    else:
        fields = ("service", "request", "kind", "prime_id", "key_id", "beacon", "expires", "nonce")
        cases = [step(MSR, "mint", name, pick(given, *fields))]
    policy = {"beacons": {str(given["key_id"]): given["beacon"]}, "kinds": [kind]}
    inputs = pick(given | cases[-1], "solution", "request", "primes") | server(given) | policy
    return [*cases, step(MSR, "verify", name, inputs)]


def wrong_answers(accepted: Case) -> dict[str, Case]:
    """Return changes to a `verify` case that has a quotient."""
    solution = unhex(accepted, "solution")
    prime = PRIMES[solution[1]]
    p, size = prime.p, prime.size
    head, answer = solution[: -2 * size], solution[-2 * size :]
    x, q = int.from_bytes(answer[:size]), int.from_bytes(answer[size:])
    other_x = x ^ 1  # with the quotient that makes the low half of x² − q·p right
    low_half_q = (q + (other_x**2 - x**2) * pow(p, -1, 256**size)) % 256**size
    answers = {
        "zero-root": (0, 0),
        "negated-root": (p - x, (p - x) ** 2 // p),
        "quotient-plus-1": (x, q + 1),
        "right-in-low-half-only": (other_x, low_half_q),
    }
    return {
        name: {"solution": head + be(root, size) + be(quotient, size)}
        for name, (root, quotient) in answers.items()
    } | {
        "other-request": {"request": b"another"},
        "long-request": {"request": bytes(MAX_REQUEST + 1)},
        "kind-not-accepted": {"kinds": [msr.INTERACTIVE]},
        "prime-not-accepted": {"primes": [7]},
    }


def msr_cases() -> Iterator[Case]:
    """Yield every kind at the small sizes, one at each of the rest, and refusals."""
    for prime_id, prime in PRIMES.items():
        for kind in msr.KINDS if prime.bits <= 1031 else [msr.KINDS[prime_id % 4]]:
            cases = msr_exchange(kind, prime_id)
            yield from cases
            if prime_id == 0x02 and kind & msr.QUOTIENT:
                yield from variations(MSR, cases[-1], wrong_answers(cases[-1]))
            elif prime_id == 0x02:
                yield from variations(MSR, cases[-1], server_changes(cases[-1]))

    solved = msr_exchange(msr.INTERACTIVE, 0x81)[1]
    challenge = unhex(solved, "challenge")
    refusals: dict[str, Case] = {
        "header-only": {"challenge": challenge[:HEADER_SIZE]},
        "minted-kind": {"challenge": changed(challenge, 0, msr.MINTED)},
        "unknown-prime": {"challenge": changed(challenge, 1, 0x88)},
        "not-enabled": {"primes": [1]},
        "long-request": {"request": bytes(MAX_REQUEST + 1)},
    }
    yield from variations(MSR, solved, refusals)

    for epoch in (0, NOW // 300, 2**32):
        inputs = pick(scene("beacon"), "secret", "service") | {"epoch": epoch}
        yield step(MSR, "beacon", f"epoch-{epoch}", inputs)


def primes(revision: Revision) -> Iterator[Case]:
    """Yield the fourteen primes."""
    return ({"prime_id": prime_id} for prime_id in PRIMES)
