"""Checking every case in a vector file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from .._files import parse_json, read_up_to
from .._harness.guard import Crash, Worker, needs_a_worker
from .._harness.port import Port, PortError
from .._harness.values import Mismatch, shorten
from ..errors import Error
from ..reference.revisions import FROZEN, REVISIONS, Revision
from ..reference.stages import REFERENCE, Backend
from . import check_calls, check_hashes, check_outer, check_puzzles, check_wires, derived, shapes
from . import check_stages as stages
from .cases import Case, Check, Operation, Topic, compare, known
from .questions import PASSED, Outcome, Status, examine
from .shapes import Shape

MAX_FILE_SIZE = 2**26
MAX_FAILURES = 1000  # after which the rest of a file is not examined
MAX_FAILURE_LENGTH = 500  # characters


class Kind(NamedTuple):
    """The cases of one list: the fields that they may have, and how they are checked."""

    shape: Shape | Callable[[Case], Shape | None]  # None only if the check fails the case
    operations: Sequence[Operation] = ()  # The first gives a case's outputs from its inputs.
    on_backend: Callable[[Case, Revision], bool] | bool = True  # or on the reference only
    own_check: Check | None = None  # where there is more to a case than its outputs

    def check(self, case: Case, revision: Revision, backend: Backend) -> bool:
        """Raise Mismatch if the case fails. Return whether it went through the backend."""
        if self.own_check:
            return self.own_check(case, revision, backend)
        for operation in self.operations:
            compare(operation(case, revision, backend), case)
        return self.on_backend(case, revision) if callable(self.on_backend) else self.on_backend


CHAIN = Kind(shapes.CHAIN, [check_hashes.chained], check_hashes.reaches_a_kernel)
WIRE = Kind(shapes.wire, [check_wires.sealed, check_wires.opened], own_check=check_wires.check_wire)
DIGEST = Kind(shapes.DIGEST, [check_wires.digested])
OUTER = Kind(shapes.outer, [check_outer.outer], own_check=check_outer.check_outer)


def puzzle(fields: dict[str, tuple[Shape, Shape]], steps: Mapping[str, check_puzzles.Step]) -> Kind:
    """Return the kind of a puzzle's cases."""
    outcome, check = partial(check_puzzles.outcome, steps), partial(check_puzzles.check_step, steps)
    return Kind(partial(shapes.puzzle, fields), [outcome], own_check=check)


# The lists of cases that each schema has.
SCHEMAS: dict[str, dict[str, Kind]] = {
    "itb-hash/1": {
        "cases": Kind(shapes.CALL, [check_hashes.one_call], check_hashes.reaches_a_kernel),
        "permutations": Kind(shapes.PERMUTATION, [check_hashes.permuted], on_backend=False),
        "chains": CHAIN,
    },
    "itb-chainhash/1": {"cases": CHAIN},
    "itb-mac/1": {"cases": Kind(shapes.MAC, [check_hashes.tagged], on_backend=False)},
    "itb-interlock-lanes/1": {
        "cases": Kind(shapes.LANES_DIGEST, [stages.lanes_digest], stages.has_real_primitive)
    },
    "itb-stages/1": {
        "masks": Kind(shapes.MASKS, [stages.masks]),
        "interlock": Kind(shapes.INTERLOCK, [stages.split, stages.merge]),
        "cobs": Kind(shapes.COBS, [stages.encode, stages.decode]),
        "sizes": Kind(shapes.SIZE, [stages.size], on_backend=False),
        "steps": Kind(shapes.STEPS, [stages.steps], on_backend=False),
        "tags": Kind(shapes.TAG, [stages.record_tag], on_backend=False),
        "pixels": Kind(shapes.PIXELS, [stages.embed, stages.extract]),
        "paths": Kind(shapes.PATHS, [stages.paths]),
        "chords": Kind(shapes.CHORDS, [stages.chords], on_backend=False),
    },
    "itb-triple/1": {"cases": WIRE, "digests": DIGEST},
    "itb-frozen/1": {
        "cases": WIRE,
        "digests": DIGEST,
        "encrypt_only": Kind(shapes.encryption, own_check=check_wires.check_encryption),
        "outer": OUTER,
    },
    "itb-locksoup/1": {
        "cases": WIRE._replace(own_check=check_wires.check_wire_and_size),
        "digests": DIGEST,
    },
    "itb-session/1": {"cases": OUTER},
    derived.SCHEMA: {"cases": Kind(derived.shape, [derived.secrets], on_backend=False)},
    check_calls.SCHEMA: {"cases": Kind(check_calls.call_shape, own_check=check_calls.check_call)},
    "minimalt/1": {"cases": puzzle(shapes.MINIMALT, check_puzzles.MINIMALT)},
    "msr/1": {
        "primes": Kind(shapes.prime, [check_puzzles.described_prime], on_backend=False),
        "cases": puzzle(shapes.MSR, check_puzzles.MSR),
    },
}
WITHOUT_REVISION = ("itb-mac/1", check_calls.SCHEMA, "minimalt/1", "msr/1")

HEADING = ("schema", "revision", "source", "description", "note")

# What a check raises when a field has a value that it cannot use.
MALFORMED = ValueError, TypeError, LookupError, ArithmeticError, AttributeError, RecursionError


REFERENCE_ONLY = Outcome(Status.NOT_EXAMINED, "only the reference has a part in such a case")


class Result(NamedTuple):
    """What became of a case. A fault of the file itself has no topic."""

    outcome: Outcome
    name: str = ""
    topic: Topic | None = None
    case: Any = None

    @property
    def failure(self) -> str:
        """The line for a failure. It quotes the file, so print it as untrusted text."""
        named = f"{self.name}: " if self.name else ""
        return shorten(named + self.outcome.detail, MAX_FAILURE_LENGTH)


@dataclass
class Report:
    """The outcome for one file."""

    results: list[Result] = field(default_factory=list)
    halted: bool = False  # after a backend's hang or a port's silence, which may come again
    crash: Crash | None = None  # the first in a call that is not saved already

    def count(self, status: Status) -> int:
        """Return how many cases ended so."""
        return sum(result.outcome.status is status for result in self.results)

    @property
    def failures(self) -> list[str]:
        """A line for each failure."""
        return [each.failure for each in self.results if each.outcome.status is Status.FAILED]

    @property
    def stopped(self) -> bool:
        """Whether the check went no further, after a halt or after very many failures."""
        return self.halted or self.count(Status.FAILED) == MAX_FAILURES


def fault(problem: str) -> Result:
    """Return the result for a fault of the file itself."""
    return Result(Outcome(Status.FAILED, problem))


def check_file(
    path: Path, backend: Backend, port: Port | None = None, keep_going: bool = False
) -> Report:
    """Check every case of every list, and go on after a failure.

    With a port, the cases are put to it. Unless it is to keep going, its silence ends the check.
    """
    report, failed = Report(), 0
    for result in results(path, backend, port, report):
        report.results.append(result)
        failed += result.outcome.status is Status.FAILED
        report.halted &= not (port and keep_going)
        if failed == MAX_FAILURES or report.halted:
            break
    report.results = report.results or [fault("the file holds no case")]
    return report


def lists_in(document: dict[str, Any]) -> Iterator[tuple[Topic, Any] | Result]:
    """Yield each list of cases with its topic, and a result for each other field that is wrong."""
    schema, revision = identify(document)
    for name, cases in document.items():
        if name not in SCHEMAS[schema]:
            if isinstance(cases, list):
                yield fault(f"unknown list {name!r}")
            elif name not in HEADING:
                yield fault(f"unknown field {name!r}")
        elif not isinstance(cases, list):
            yield fault(f"{name} must be a list")
        else:
            yield Topic(schema, name, None if schema in WITHOUT_REVISION else revision), cases


def results(path: Path, backend: Backend, port: Port | None, report: Report) -> Iterator[Result]:
    """Yield the result of each case, and note in the report a crash or a halt."""
    try:
        identify(document := read_document(path))
    except Mismatch as problem:
        yield fault(str(problem))
        return

    for found in lists_in(document):
        if isinstance(found, Result):
            yield found
            continue
        topic, cases = found
        kind = SCHEMAS[topic.schema][topic.name]
        with Worker(partial(check_case, kind, topic, backend, port)) as worker:
            check = worker if needs_a_worker(backend) else worker.work
            for position, case in enumerate(cases):
                name = case.get("id") if isinstance(case, dict) else None
                name = shorten(f"{topic.name}[{position}]" if name is None else str(name), 100)
                yield Result(run_case(kind, case, check, report), name, topic, case)


def check_case(
    kind: Kind, topic: Topic, backend: Backend, port: Port | None, case: Case
) -> Outcome:
    """Raise Mismatch if the case fails. Our own check reads the fields that no port gives."""
    on_backend = kind.check(case, topic.revision or FROZEN, backend)
    if port:
        return examine(port, topic, case, backend)
    return PASSED if on_backend or backend is REFERENCE else REFERENCE_ONLY


def repeated(name: str, fields: Case) -> Mismatch:
    """Return the failure for a field that would hide another."""
    where = f" in the case {shorten(str(fields['id']), 100)}" if "id" in fields else ""
    return Mismatch(f"the field {shorten(name, 70)!r} appears twice{where}")


def read_document(path: Path) -> dict[str, Any]:
    """Return the file's JSON object."""
    try:
        if path.is_dir():
            list(path.iterdir())  # One that cannot be read says so.
            raise Mismatch("the folder holds no .json file")
        content = read_up_to(path, MAX_FILE_SIZE)
        document = parse_json(content, MAX_FILE_SIZE, repeated)
    except OSError as error:
        raise Mismatch(error.strerror) from None
    except ValueError as error:
        raise Mismatch(str(error)) from None
    if not isinstance(document, dict):
        raise Mismatch("a vector file must hold a JSON object")
    return document


def identify(document: dict[str, Any]) -> tuple[str, Revision]:
    """Return the document's schema and revision."""
    heading = {"schema": None, "revision": None} | document
    known(heading, "schema", SCHEMAS)
    unneeded = {"revision": FROZEN.name} if document["schema"] in WITHOUT_REVISION else {}
    return document["schema"], known(heading | unneeded | document, "revision", REVISIONS)


def run_case(kind: Kind, case: Any, check: Callable[[Case], Outcome], report: Report) -> Outcome:
    """Return the case's outcome, whatever is wrong with it."""
    if not isinstance(case, dict):
        return Outcome(Status.FAILED, "a case must be an object")
    problems = []
    try:
        outcome = check(case)
    except Crash as crash:
        problems.append(f"at stage {crash.note.stage}, {crash}" if crash.note.stage else str(crash))
        report.halted = crash.hung
        if crash.note.call and "stage" not in case:
            report.crash = report.crash or crash
    except PortError as silence:
        problems.append(str(silence))
        report.halted = True
    except (Mismatch, Error) as problem:
        problems.append(str(problem))
    except KeyError as missing:
        problems.append(f"the field {missing} is missing")
    except MALFORMED as problem:
        problems.append(f"the case is not well formed: {problem}")

    # A misspelt field may be why the check failed, so both are told.
    if shape := kind.shape(case) if callable(kind.shape) else kind.shape:
        problems += islice(shapes.misfits(case, shapes.DESCRIPTION | shape), 1)
    if problems:
        return Outcome(Status.FAILED, "; ".join(shorten(problem, 200) for problem in problems))
    return outcome
