"""What to trace of a puzzle: a case from a file, or the cases of a whole exchange."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._harness.values import written
from .._vectors import shapes
from .._vectors.cases import Case, known
from ..puzzles.client import MAX_DIFFICULTY
from ..puzzles.gate import EPOCH_LENGTH, LIFETIME, MAX_LIFETIME
from ..reference.puzzles import minimalt, msr
from ..reference.puzzles.common import KEY_IDS
from ..reference.puzzles.primes import PRIMES
from ..reference.stages import Backend
from .cases import well_formed
from .compare import TraceFileError
from .puzzle_steps import Step, watch

SHAPES = {"minimalt": shapes.MINIMALT, "msr": shapes.MSR}


def is_puzzle(value: Any) -> bool:
    """Return whether this is a puzzle's case with its inputs, and not a trace."""
    has_op = isinstance(value, dict) and "op" in value
    return has_op and bool(value.keys() & {"schema", "service", "master"})


def checked(described: Case) -> tuple[str, Case]:
    """Return the scheme and the case, if every field is one that such a case has."""
    case = dict(described)
    is_msr = case["op"] in ("mint", "beacon") or case.keys() & {"request", "prime_id"}
    schema = case.pop("schema", "msr/1" if is_msr else "minimalt/1")
    with well_formed():
        scheme = known({"schema": schema}, "schema", {f"{name}/1": name for name in SHAPES})
        known(case, "op", SHAPES[scheme])
        shape = shapes.DESCRIPTION | (shapes.puzzle(SHAPES[scheme], case) or {})
        for problem in shapes.misfits(case, shape):
            raise TraceFileError(f"the case is not well formed: {problem}")
    return scheme, case


def inputs_of(scheme: str, case: Case) -> Case:
    """Return the fields that a case's operation reads."""
    return {name: value for name, value in case.items() if name in SHAPES[scheme][case["op"]][0]}


def watch_case(described: Case, backend: Backend) -> Step:
    """Trace a case from a file."""
    with well_formed():
        return watch(*checked(described), backend)


@dataclass
class Exchange:
    """A server and a client. The defaults are the inputs of the examples in Puzzles 5.4 and 6.5.

    Both take every kind and prime, and the server has seen no solution before.
    """

    service: bytes = b"example.org:443"
    client: bytes = bytes.fromhex("00000000000000000000ffffc0000201c350")
    request: bytes = b"hello"
    now: int = 1_800_000_000
    nonce: bytes = bytes.fromhex("a0a1a2a3a4a5a6a7")
    key_id: int = 7  # of the secret that issues
    secrets: Mapping[int, bytes] = field(default_factory=lambda: {7: bytes(range(32))}, repr=False)
    beacons: Mapping[int, bytes] = field(default_factory=dict, repr=False)

    def whole(self, kind: int, level: int, backend: Backend) -> Iterator[Step]:
        """Issue and solve a puzzle, or mint one, and then verify it. Stop after a refusal."""
        epoch, minted = self.now // EPOCH_LENGTH, kind in msr.MINTED_KINDS
        header = {"difficulty": level, "kind": kind, "prime_id": level}
        header |= {"expires": self.now + LIFETIME, "epoch": epoch}
        op = "beacon" if minted else "issue"
        yield (step := self._do(kind, op, backend, secret=self.secrets[self.key_id], **header))
        if step.error:
            return
        if minted:
            beacon, key_id = bytes.fromhex(step.trace["beacon"]), epoch % KEY_IDS
            self.beacons = {**self.beacons, key_id: beacon}
            step = self._do(kind, "mint", backend, beacon=beacon, key_id=key_id, **header)
        else:
            challenge = step.trace["puzzle" if kind == minimalt.KIND else "challenge"]
            step = self.solve(bytes.fromhex(challenge), backend)
        yield step
        if not step.error:
            yield self.verify(bytes.fromhex(step.trace["solution"]), backend)

    def solve(self, challenge: bytes, backend: Backend) -> Step:
        """Solve a challenge of either scheme."""
        given = {"puzzle": challenge, "challenge": challenge, "max_difficulty": MAX_DIFFICULTY}
        return self._do(int.from_bytes(challenge[:1]), "solve", backend, **given)

    def verify(self, solution: bytes, backend: Backend) -> Step:
        """Verify a solution of either scheme."""
        given: Case = {"solution": solution, "max_lifetime": MAX_LIFETIME, "seen": []}
        given |= {"min_difficulty": 0, "kinds": sorted(msr.KINDS)}
        return self._do(int.from_bytes(solution[:1]), "verify", backend, **given)

    def _do(self, of_kind: int, op: str, backend: Backend, **given: Any) -> Step:
        """Trace the case that takes its inputs from these fields, and from our own."""
        scheme = "minimalt" if of_kind == minimalt.KIND else "msr"
        fields: Case = vars(self) | {"op": op, "primes": list(PRIMES)} | given
        for table in ("secrets", "beacons"):
            fields[table] = {str(key_id): value for key_id, value in fields[table].items()}
        return watch(scheme, {"op": op, **written(inputs_of(scheme, fields))}, backend)
