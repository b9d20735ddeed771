"""Our vectors for the puzzles that each catch one fault of a client or a server."""

from collections.abc import Iterator, Mapping
from itertools import count

from ..reference.notation import be
from ..reference.puzzles import msr
from ..reference.puzzles.common import HEADER_SIZE, MAX_REQUEST, TAG_SIZE, H, Header
from ..reference.puzzles.primes import PRIMES
from ..reference.revisions import Revision
from . import write_puzzles
from .cases import Case, unhex
from .check_puzzles import MINIMALT, MSR, Step, read_secret, read_sid
from .wire_cases import flip
from .write_puzzles import KEY_ID, NOW, changed, hiding, msr_exchange, scene, variations

# A change to a case's inputs, and what completes the words "Catches a port that".
Changes = dict[str, tuple[Case, str]]

# The faults that the other refusals of our files catch, by their `op` and `reason`.
USUAL_FAULTS = {
    "argument": "cuts an argument to fit, or uses it as it is",
    "malformed": "does not check a length, a kind, a difficulty or a hint",
    "policy": "does not apply this limit, or applies it one step late",
    "no-solution": "does not compare this part of the target, or that hashes no service",
    "expired": "accepts a solution in its second of expiry",
    "future": "accepts a solution that expires one second too far ahead",
    "unknown-key": "ignores the key id",
    "bad-tag": "leaves this input out of the tag, or does not compare the tag's last byte",
    "non-canonical": "accepts a root outside the range from 1 to (p - 1)/2",
    "bad-root": "does not compare the whole square with this puzzle's digest",
    "replay": "keeps no record of solutions",
}


def noted(cases: Iterator[Case]) -> Iterator[Case]:
    """Give each refusal a note."""
    for case in cases:
        fault = USUAL_FAULTS.get(case.get("reason", ""))
        yield case | ({"note": f"Catches a port that {fault}."} if fault else {})


def catching(steps: Mapping[str, Step], base: Case, changes: Changes) -> Iterator[Case]:
    """Yield a case for each change, with its note."""
    cases = variations(steps, base, {name: change for name, (change, _) in changes.items()})
    for case, (_, fault) in zip(cases, changes.values(), strict=True):
        yield case | {"note": f"Catches a port that {fault}."}


def tagged(accepted: Case, header: Header) -> bytes:
    """Return a header and its right tag, under the secret of a `verify` case."""
    secret = read_secret(accepted | {"secret": accepted["secrets"][str(KEY_ID)]})
    return (head := header.encode()) + secret.tag(head, unhex(accepted, "client"))


def header_of(message: bytes) -> Header:
    """Return a message's header."""
    return Header(
        message[0], message[1], message[2], int.from_bytes(message[3:8]), message[8:HEADER_SIZE]
    )


def wrong_tags(accepted: Case) -> Changes:
    """Return the changes to a `verify` case's header and tag."""
    solution = unhex(accepted, "solution")
    header, changes = header_of(solution), Changes()
    for i in range(TAG_SIZE):
        wrong = flip(solution, HEADER_SIZE + i, 1 << i % 8)
        changes[f"tag-byte-{i}"] = {"solution": wrong}, f"does not compare byte {i} of the tag"
    twice = flip(flip(solution, HEADER_SIZE + 3, 0x80), HEADER_SIZE + 11, 0x80)
    changes["tag-two-bytes"] = {"solution": twice}, "joins the differences by XOR or by a sum"
    heads = (tagged(accepted, header._replace(nonce=be(i, 8))) for i in count())
    wrong = flip(next(head for head in heads if not head[HEADER_SIZE]), HEADER_SIZE + 1, 1)
    changes["tag-after-zero"] = {"solution": wrong}, "compares up to the first zero byte"
    for i in range(7, HEADER_SIZE):
        wrong = changed(solution, i)
        changes[f"header-byte-{i}"] = {"solution": wrong}, f"leaves byte {i} out of the tag"
    return changes


def server_edges(accepted: Case) -> Changes:
    """Return changes to a `verify` case: the widths of its numbers, and the order of its checks."""
    solution, seen = unhex(accepted, "solution"), unhex(accepted, "replay_id")
    late = {"now": NOW + 30}
    unkeyed: Case = {field: {} for field in ("secrets", "beacons") if field in accepted}
    order = "makes its checks in another order"
    return {
        "expired-2^32-ago": ({"now": NOW + 2**32}, "keeps the time in 32 bits"),
        "ahead-2^32": ({"solution": changed(solution, 3)}, "reads four bytes of `expires`"),
        "long-expired": ({"now": NOW + 10**6}, "subtracts the times with no sign"),
        "short-lifetime": ({"max_lifetime": 29}, "has a fixed `max_lifetime`"),
        "expired-and-unknown": (late | unkeyed, order),
        "replayed-and-expired": (late | {"seen": [seen]}, order),
        "replayed-and-wrong": ({"seen": [seen], "service": b"other"}, order),
        "seen-among-others": ({"seen": [bytes(16), seen, H(seen)[:16]]}, "looks at one entry"),
        "seen-almost": ({"seen": [changed(seen, 0), changed(seen, -1)]}, "keeps part of an id"),
        "header-only": ({"solution": solution[:HEADER_SIZE]}, "reads past the end"),
        "one-byte": ({"solution": solution[:1]}, "reads past the end"),
    }


def wide_scenes() -> Iterator[tuple[str, Case, str]]:
    """Yield inputs at the ends of their ranges, with a name and the fault that each catches."""
    for name, change, fault in (
        ("key-0", {"key_id": 0}, "takes the key id 0 for none"),
        ("key-255", {"key_id": 255}, "reads the key id with a sign"),
        ("expires-2^31", {"expires": 2**31 + 9}, "keeps the time in 31 bits"),
        ("expires-2^32", {"expires": 2**32 + 9}, "keeps the time in 32 bits"),
        ("expires-2^40", {"expires": 2**40 - 1}, "reads `expires` with a sign"),
        ("no-names", {"service": "", "client": "", "request": ""}, "refuses an empty input"),
        ("zeros", dict.fromkeys(("service", "client", "request"), "0041"), "uses C's strings"),
        (
            "longest",
            {"service": "fe" * 255, "client": "80" * 255, "request": "ff" * MAX_REQUEST},
            "refuses or cuts an input of the greatest length",
        ),
    ):
        yield name, scene(name) | change, fault


def explained(cases: list[Case], fault: str) -> Iterator[Case]:
    """Give an exchange's cases their note."""
    return (case | {"note": f"Catches a port that {fault}."} for case in cases)


def minimalt_cases(revision: Revision) -> Iterator[Case]:
    """Yield the cases of minimalt.json."""
    yield from noted(write_puzzles.minimalt_cases())
    exchange = write_puzzles.minimalt_exchange
    for name, given, fault in wide_scenes():
        yield from explained(exchange(name, given, 3), fault)
    for w, c in ((9, 2**8), (10, 2**10 - 1), (17, 2**16)):
        given = hiding(scene(f"past-{c}"), w, range(c, c + 1 + c // 64))
        yield from explained(exchange(f"past-{c}", given, w)[1:2], f"cannot count to {c}")

    issued, solved, accepted = exchange("w10", scene("w10"), 10)
    yield from (issued, solved, accepted)
    too_long: Changes = {"long-service": ({"service": bytes(256)}, "cuts a service to fit")}
    yield from catching(MINIMALT, issued, too_long)

    puzzle, sid = unhex(solved, "puzzle"), read_sid(solved)
    head, hint = puzzle[:HEADER_SIZE], puzzle[HEADER_SIZE:-TAG_SIZE]
    beyond = head + hint + H(sid + head + be(int.from_bytes(hint) + 2**10, TAG_SIZE))[:TAG_SIZE]
    w33 = changed(head, 1, 33) + bytes(TAG_SIZE)
    changes: Changes = {
        f"target-byte-{i}": ({"puzzle": changed(puzzle, 32 + i)}, f"skips byte {i} of the target")
        for i in range(TAG_SIZE)
    }
    changes |= {
        "one-beyond": ({"puzzle": beyond}, "tries 2^w + 1 values"),
        "at-limit": ({"max_difficulty": 10}, "refuses a puzzle at its limit"),
        "above-limit": ({"max_difficulty": 9}, "solves a puzzle above its limit"),
        "limit-0": ({"max_difficulty": 0}, "takes the limit 0 for none"),
        "lowest-bit-set": ({"puzzle": flip(puzzle, 31, 0x01)}, "does not check the hint"),
        "highest-bit-set": ({"puzzle": flip(puzzle, 30, 0x02)}, "checks one bit too few"),
        "long": ({"puzzle": puzzle + b"\0"}, "ignores what follows a puzzle"),
        "kind-02": ({"puzzle": changed(puzzle, 0, 2)}, "does not check the kind"),
        "w33": (
            {"puzzle": w33 + H(sid + w33)[:TAG_SIZE], "max_difficulty": 32},
            "checks its limit before the form",
        ),
    }
    yield from catching(MINIMALT, solved, changes)

    header = header_of(solution := unhex(accepted, "solution"))
    challenge = tagged(accepted, header._replace(kind=msr.INTERACTIVE, difficulty=1))
    changes = wrong_tags(accepted) | server_edges(accepted)
    changes |= {
        "unsolved": ({"solution": head + hint}, "does not compare the hidden bits"),
        "harder": ({"solution": changed(solution, 1, 11)}, "leaves w out of the tag"),
        "msr-challenge": ({"solution": challenge}, "takes an MSR challenge for a solution"),
        "w33": ({"solution": tagged(accepted, header._replace(difficulty=33))}, "accepts w > 32"),
        "easy-and-expired": (
            {"min_difficulty": 11, "now": NOW + 30},
            "makes its checks in another order",
        ),
    }
    yield from catching(MINIMALT, accepted, changes)


def wrong_roots(accepted: Case) -> Changes:
    """Return changes to the answer of a `verify` case."""
    solution = unhex(accepted, "solution")
    prime, numbers = PRIMES[solution[1]], 2 if solution[0] & msr.QUOTIENT else 1
    start = len(solution) - numbers * prime.size
    x, quotient = int.from_bytes(solution[start:][: prime.size]), solution[start + prime.size :]

    def root(value: int) -> Case:
        return {"solution": solution[:start] + be(value, prime.size) + quotient}

    changes: Changes = {
        "root-0": (root(0), "accepts the root 0"),
        "root-1": (root(1), "refuses the root 1 as out of range"),
        "root-half": (root(prime.p // 2), "refuses the root (p - 1)/2 as out of range"),
        "root-over-half": (root(prime.p // 2 + 1), "accepts the root (p + 1)/2 as in range"),
        "root-negated": (root(prime.p - x), "accepts either root"),
        "root-plus-p": (root(x + prime.p), "reduces the root"),
    }
    if quotient:  # The square then differs in one end only.
        for name, at in (("first", -prime.size), ("last", -1)):
            wrong = {"solution": changed(solution, at)}
            changes[f"quotient-{name}-byte"] = wrong, "reduces the square, or compares a part of it"
    return changes


def with_root(accepted: Case, change: Case) -> Case:
    """Return a change to the header or the tag, with the root that the changed challenge has."""
    solution = bytes(change["solution"])
    challenge = {"challenge": solution[: msr.CHALLENGE_SIZE].hex()}
    solved = write_puzzles.step(MSR, "solve", "", accepted | challenge)
    return {"solution": solved["solution"]}


def msr_cases(revision: Revision) -> Iterator[Case]:
    """Yield the cases of msr.json."""
    yield from noted(write_puzzles.msr_cases())
    for name, given, fault in wide_scenes():
        for kind in (msr.INTERACTIVE, msr.MINTED):
            yield from explained(msr_exchange(kind, 0x01, f"{name}-kind{kind:02x}", given), fault)

    for kind, prime_id in zip(msr.KINDS, (0x01, 0x81, 0x81, 0x01), strict=True):
        *_, solved, accepted = cases = msr_exchange(kind, prime_id, f"faults-kind{kind:02x}")
        yield from cases
        changes = wrong_roots(accepted) | server_edges(accepted)
        if kind in msr.INTERACTIVE_KINDS:  # A port that skips a byte must find nothing else wrong.
            for name, (change, fault) in wrong_tags(accepted).items():
                changes[name] = with_root(accepted, change), fault
        used, other = ("secrets", "beacons")[:: 1 if kind in msr.INTERACTIVE_KINDS else -1]
        changes["one-table"] = {used: {}, other: accepted[other]}, "confuses secrets with beacons"
        changes["other-kinds"] = (
            {"kinds": [each for each in msr.KINDS if each != kind]},
            "accepts a kind that is like one of its own",
        )
        changes["other-primes"] = (
            {"primes": [each for each in PRIMES if each != prime_id]},
            "accepts a prime that is like one of its own",
        )
        yield from catching(MSR, accepted, changes)

        if kind in msr.MINTED_KINDS:
            changes = {"long-request": ({"request": bytes(MAX_REQUEST + 1)}, "cuts a request")}
        else:
            challenge, others = unhex(solved, "challenge"), changes["other-primes"]
            changes = {"other-primes": others, "no-primes": ({"primes": []}, "takes none for all")}
            changes["long"] = {"challenge": challenge + b"\0"}, "ignores what follows a challenge"
            changes["prime-0"] = {"challenge": changed(challenge, 1, 0)}, "takes 0 for a prime"
        yield from catching(MSR, solved, changes)
