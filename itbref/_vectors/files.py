"""Checking every case in a vector file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from .._files import parse_json, read_up_to
from .._harness.guard import Crash, Worker, needs_a_worker
from .._harness.port import Port
from .._harness.values import Mismatch, shorten
from ..errors import Error
from ..reference.revisions import FROZEN, REVISIONS, Revision
from ..reference.stages import Backend
from . import check_calls, check_hashes, check_outer, check_puzzles, check_wires, derived, shapes
from . import check_stages as stages
from .cases import Case, Check, Operation, compare, known
from .questions import Topic, examine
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


@dataclass
class Report:
    """The outcome for one file. Failures quote the file, so print them as untrusted text."""

    passed: int = 0
    reference_only: int = 0  # of those passed
    failures: list[str] = field(default_factory=list)
    hung: bool = False
    crash: Crash | None = None  # the first in a call that is not saved already

    @property
    def stopped(self) -> bool:
        """Whether the check went no further, after a hang or after very many failures."""
        return self.hung or len(self.failures) == MAX_FAILURES


def check_file(path: Path, backend: Backend, port: Port | None = None) -> Report:
    """Check every case of every list, and go on after a failure.

    With a port, each case that has a question for it goes there too.
    """
    report = Report()
    found = islice(failures(path, backend, port, report), MAX_FAILURES)
    report.failures = [shorten(failure, MAX_FAILURE_LENGTH) for failure in found]
    if not report.passed and not report.failures:
        report.failures.append("the file holds no case")
    return report


def failures(path: Path, backend: Backend, port: Port | None, report: Report) -> Iterator[str]:
    """Yield each failure, and count in the report the cases that pass."""
    try:
        document = read_document(path)
        schema, revision = identify(document)
    except Mismatch as problem:
        yield str(problem)
        return

    for name, cases in document.items():
        if name not in SCHEMAS[schema]:
            if isinstance(cases, list):
                yield f"unknown list {name!r}"
            elif name not in HEADING:
                yield f"unknown field {name!r}"
        elif not isinstance(cases, list):
            yield f"{name} must be a list"
        else:
            kind = SCHEMAS[schema][name]
            if port:
                topic = Topic(schema, name, None if schema in WITHOUT_REVISION else revision)
                kind = kind._replace(own_check=partial(check_on_port, port, topic, kind.check))
            with Worker(partial(kind.check, revision=revision, backend=backend)) as worker:
                check = worker if needs_a_worker(backend) else worker.work
                for position, case in enumerate(cases):
                    yield from run_case(kind, case, f"{name}[{position}]", check, report)
                    if report.hung:  # So may each of the rest, for as long.
                        return


def check_on_port(
    port: Port, topic: Topic, own_check: Check, case: Case, revision: Revision, backend: Backend
) -> bool:
    """Return whether the port was asked anything. Our own check reads the fields that it is not."""
    asked = examine(port, topic, case)
    own_check(case, revision, backend)
    return asked > 0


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


def run_case(
    kind: Kind, case: Any, position: str, check: Callable[[Case], bool], report: Report
) -> Iterator[str]:
    """Yield the case's failure, or count it as passed."""
    if not isinstance(case, dict):
        yield f"{position}: a case must be an object"
        return
    problems = []
    try:
        on_backend = check(case)
    except Crash as crash:
        problems.append(f"at stage {crash.note.stage}, {crash}" if crash.note.stage else str(crash))
        report.hung = crash.hung
        if crash.note.call and "stage" not in case:
            report.crash = report.crash or crash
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
        name = shorten(str(case.get("id", position)), 100)
        yield f"{name}: {'; '.join(shorten(problem, 200) for problem in problems)}"
    else:
        report.passed += 1
        report.reference_only += not on_backend
