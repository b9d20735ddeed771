"""One operation of a puzzle, as a case of its vector file gives it, and all that passes inside.

The reference does the work. We watch it through the secret and the backend that we give it.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from .._harness.values import written
from .._vectors import check_puzzles as ops
from .._vectors.cases import Case, known, unhex
from ..backend.delegating import DelegatingBackend
from ..errors import PuzzleError
from ..puzzles.messages import inspect
from ..reference.puzzles import minimalt, msr
from ..reference.puzzles.common import HEADER_SIZE, Pulse, Secret, Verifier
from ..reference.puzzles.primes import PRIMES, Proth
from ..reference.stages import Backend

# Each check, with the refusals that it gives. The reference stops at the first that fails.
CHECKS = {
    "check_arguments": ("argument",),
    "check_form": ("malformed",),
    "check_policy": ("policy",),
    "check_solvable": ("no-solution",),
    "check_expiry": ("expired", "future"),
    "check_key": ("unknown-key",),
    "check_tag": ("bad-tag",),
    "check_range": ("non-canonical",),
    "check_root": ("bad-root",),
    "check_replay": ("replay",),
}
NUMBERS = ("p", "digest", "exponent", "y", "a", "P", "V", "x", "q", "square", "g_digest")


class Step(NamedTuple):
    """What came of a case."""

    scheme: str
    case: Case
    trace: dict[str, Any]  # as JSON holds it, in the order of the specification
    error: PuzzleError | None


class Watcher(DelegatingBackend):
    """Notes what goes through the puzzles' stages, under its name in a trace."""

    def __init__(self, base: Backend) -> None:
        super().__init__(base)
        self.seen: Case = {}
        self._symbols: list[int] = []  # each number whose Jacobi symbol was asked for

    def search(self, start: bytes, target: bytes, count: int, pulse: Pulse) -> int | None:
        self.seen |= {"first_candidate": start, "candidates": count}
        return super().search(start, target, count, pulse)

    def expand(self, seed: bytes, size: int) -> bytes:
        expanded = super().expand(seed, size)
        self.seen |= {"seed": seed, "expanded": expanded}
        return expanded

    def power(self, base: int, exponent: int, modulus: int, pulse: Pulse) -> int:
        y = super().power(base, exponent, modulus, pulse)
        self.seen |= {"exponent": exponent, "y": y}
        return y

    def jacobi(self, a: int, n: int) -> int:
        self._symbols.append(a)
        return super().jacobi(a, n)

    def lucas(self, P: int, prime: Proth, pulse: Pulse) -> int:
        V = super().lucas(P, prime, pulse)
        _, *tried = self._symbols  # d, and then a·t² − 4 for each t from 1
        self.seen |= {"a": tried[0] + 4, "t": len(tried), "P": P, "V": V}
        return V

    def square(self, x: int, modulus: int, quotient: int | None) -> int:
        y = self.seen["square"] = super().square(x, modulus, quotient)
        return y


class WatchedSecret(Secret):
    """Notes the tag that it makes."""

    def __init__(self, secret: Secret, seen: Case) -> None:
        super().__init__(secret.key, secret.sid)
        self._seen = seen

    def tag(self, header: bytes, client: bytes) -> bytes:
        tag = self._seen["tag"] = super().tag(header, client)
        return tag


def watched_verifier(case: Case, watcher: Watcher) -> Verifier:
    """Return the server of a `verify` case."""
    verifier = ops.read_verifier(case)
    secrets = {i: WatchedSecret(secret, watcher.seen) for i, secret in verifier.secrets.items()}
    return replace(verifier, secrets=secrets)


def minimalt_issue(case: Case, watcher: Watcher) -> Case:
    secret = WatchedSecret(ops.read_secret(case), watcher.seen)
    header = ops.read_header(case, minimalt.KIND, case["difficulty"])
    puzzle = minimalt.issue(secret, header, unhex(case, "client"))
    return {"puzzle": puzzle, "r": watcher.seen["tag"]}


def minimalt_verify(case: Case, watcher: Watcher) -> Case:
    given = unhex(case, "solution"), unhex(case, "client"), watched_verifier(case, watcher)
    replay_id = watcher.seen["replay_id"] = minimalt.verify(*given)
    return ops.accept(case, replay_id)


def msr_issue(case: Case, watcher: Watcher) -> Case:
    secret = WatchedSecret(ops.read_secret(case), watcher.seen)
    header = ops.read_header(case, case["kind"], case["prime_id"])
    return {"challenge": msr.issue(secret, header, unhex(case, "client"))}


def msr_verify(case: Case, watcher: Watcher) -> Case:
    solution, client, request = (unhex(case, name) for name in ("solution", "client", "request"))
    verifier = watched_verifier(case, watcher)
    replay_id = watcher.seen["replay_id"] = msr.verify(solution, client, request, verifier, watcher)
    return ops.accept(case, replay_id)


class Operation(NamedTuple):
    """An `op` of a vector file."""

    section: str  # of the specification
    perform: Callable[[Case, Watcher], Case]
    steps: str  # its checks and values, in order. A value that its kind or prime lacks is left out.


ROOT = "p seed expanded digest check_solvable residue exponent y a t P V x q solution"
VERIFYING = "check_arguments sid check_form header check_policy check_expiry check_key"
VERIFYING += " tag sent_tag check_tag"

OPERATIONS = {
    "minimalt": {
        "secret": Operation("8.2", ops.minimalt_secret, "check_arguments secret"),
        "issue": Operation(
            "5.1", minimalt_issue, "check_arguments sid header r hint target puzzle"
        ),
        "solve": Operation(
            "5.2",
            ops.minimalt_solve,
            "check_arguments sid check_form header hint target check_policy"
            " first_candidate candidates check_solvable tries r solution",
        ),
        "verify": Operation("5.3", minimalt_verify, f"{VERIFYING} replay_id check_replay"),
    },
    "msr": {
        "beacon": Operation("6.4", ops.msr_beacon, "check_arguments sid beacon fingerprint"),
        "issue": Operation("6.2", msr_issue, "check_arguments sid header tag challenge"),
        "solve": Operation(
            "6.1 and 6.2",
            ops.msr_solve,
            f"check_arguments sid check_form header sent_tag check_policy {ROOT}",
        ),
        "mint": Operation("6.1 and 6.2", ops.msr_mint, f"check_arguments sid header {ROOT}"),
        "verify": Operation(
            "6.3",
            msr_verify,
            f"{VERIFYING} p x q check_range seed expanded digest g_digest square check_root"
            " replay_id check_replay",
        ),
    },
}


def parts(message: bytes, seen: Case, backend: Backend) -> Case:
    """Return the fields of a message that was read or written, by their names in a trace."""
    fields = inspect(message)
    found: Case = {"header": message[:HEADER_SIZE], "hint": fields.hint, "target": fields.target}
    found |= {"r": fields.tag, "sent_tag": fields.tag, "x": fields.root, "q": fields.quotient}
    if fields.prime_id is not None:
        prime = PRIMES[fields.prime_id]
        found["p"] = prime.p
        if "seed" in seen:
            d = found["digest"] = msr.digest(seen["seed"], prime, backend)
            found["g_digest"] = prime.g * d % prime.p
    return {name: value for name, value in found.items() if value is not None}


def reached(steps: str, seen: Case, error: PuzzleError | None) -> Iterator[tuple[str, Any]]:
    """Yield each check and value, up to the check that refused."""
    for name in steps.split():
        if error and error.reason in CHECKS.get(name, ()):
            yield name, "refused"
            return
        if name in CHECKS:
            if name != "check_tag" or "tag" in seen:  # A minted solution has none.
                yield name, "passed"
        elif name in NUMBERS and isinstance(seen.get(name), int):
            size = (seen["p"].bit_length() + 7) // 8
            yield name, f"{'-' * (seen[name] < 0)}{abs(seen[name]):0{2 * size}x}"
        elif name in seen:
            yield name, written(seen[name])


def watch(scheme: str, case: Case, backend: Backend) -> Step:
    """Do what a case says, on `backend`. A refusal gives a step with an `error`."""
    operation, watcher, error = known(case, "op", OPERATIONS[scheme]), Watcher(backend), None
    seen = watcher.seen
    try:
        if "service" in case:
            seen["sid"] = ops.read_sid(case)
        seen |= operation.perform(case, watcher)
    except PuzzleError as refusal:
        error = refusal
    if not (error and error.reason in ("argument", "malformed")):
        read = {"solve": ("puzzle", "challenge"), "verify": ("solution",)}.get(case["op"], ())
        messages = [unhex(case, name) for name in read if name in case]
        messages += [seen[name] for name in ("puzzle", "challenge", "solution") if name in seen]
        for message in messages:
            seen = parts(message, seen, backend) | seen
    outcome = {"result": "invalid", "reason": error.reason} if error else {"result": "valid"}
    trace = {"op": case["op"], **dict(reached(operation.steps, seen, error)), **outcome}
    return Step(scheme, case, trace, error)
