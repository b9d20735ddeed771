"""Finding vector files, and checking every case in one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ..._files import parse_json, read_up_to
from ...errors import Error
from ...reference.revisions import INTERLOCKED, REVISIONS, Revision
from ...reference.stages import Backend
from ..port import Port
from . import check_calls, check_hashes, check_outer, check_puzzles, check_stages, check_wires
from .cases import Case, Check, Mismatch
from .questions import Topic, examine

MAX_FILE_SIZE = 2**26

# The lists of cases that each schema has.
SCHEMAS: dict[str, dict[str, Check]] = {
    "itb-hash/1": {
        "cases": check_hashes.check_call,
        "permutations": check_hashes.check_permutation,
        "chains": check_hashes.check_chain,
    },
    "itb-chainhash/1": {"cases": check_hashes.check_chain},
    "itb-mac/1": {"cases": check_hashes.check_mac},
    "itb-interlock-lanes/1": {"cases": check_stages.check_lanes_digest},
    "itb-stages/1": {
        "masks": check_stages.check_masks,
        "interlock": check_stages.check_interlock,
        "cobs": check_stages.check_cobs,
        "sizes": check_stages.check_size,
        "pixels": check_stages.check_pixels,
    },
    "itb-triple/1": {"cases": check_wires.check_wire, "digests": check_wires.check_digest},
    "itb-frozen/1": {
        "cases": check_wires.check_wire,
        "digests": check_wires.check_digest,
        "encrypt_only": check_wires.check_encryption,
        "outer": check_outer.check_outer,
    },
    "itb-locksoup/1": {
        "cases": check_wires.check_wire_and_size,
        "digests": check_wires.check_digest,
    },
    "itb-session/1": {"cases": check_outer.check_outer},
    check_calls.SCHEMA: {"cases": check_calls.check_call},
    "minimalt/1": {"cases": check_puzzles.check_minimalt},
    "msr/1": {"primes": check_puzzles.check_prime, "cases": check_puzzles.check_msr},
}
WITHOUT_REVISION = ("itb-mac/1", check_calls.SCHEMA, "minimalt/1", "msr/1")


@dataclass
class Report:
    """The outcome for one file. Failures quote the file, so print them as untrusted text."""

    passed: int = 0
    reference_only: int = 0  # of those passed
    failures: list[str] = field(default_factory=list)


def own_folder() -> Path:
    """Return the project's vectors: inside the installed package, or beside it in a checkout."""
    package = Path(__file__).parents[2]
    return package / "vectors" if (package / "vectors").is_dir() else package.parent / "vectors"


def find_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Yield each path, or the JSON files below it. A folder with none is yielded, and fails."""
    for path in paths:
        yield from sorted(path.rglob("*.json")) or [path]


def check_file(path: Path, backend: Backend, port: Port | None = None) -> Report:
    """Check every case of every list, and go on after a failure.

    With a port, each case that has a question for it goes there instead.
    """
    report = Report()
    try:
        document = read_document(path)
        checks, revision = identify(document)
    except Mismatch as problem:
        return Report(failures=[str(problem)])

    for name, cases in document.items():
        if name not in checks:
            if isinstance(cases, list):
                report.failures.append(f"unknown list {name!r}")
        elif not isinstance(cases, list):
            report.failures.append(f"{name} must be a list")
        else:
            check = checks[name]
            if port:
                check = partial(check_on_port, port, document["schema"], name, check)
            for position, case in enumerate(cases):
                run_case(check, case, f"{name}[{position}]", revision, backend, report)
    if not report.passed and not report.failures:
        report.failures.append("the file holds no case")
    return report


def check_on_port(
    port: Port,
    schema: str,
    name: str,
    own_check: Check,
    case: Case,
    revision: Revision,
    backend: Backend,
) -> bool:
    """Check a case of the list `name` on a port, or else as "reference only"."""
    if examine(port, Topic(schema, name, None if schema in WITHOUT_REVISION else revision), case):
        return True
    own_check(case, revision, backend)
    return False


def read_document(path: Path) -> dict[str, Any]:
    """Return the file's JSON object."""
    if path.is_dir():
        raise Mismatch("the folder holds no .json file")
    try:
        document = parse_json(read_up_to(path, MAX_FILE_SIZE), MAX_FILE_SIZE)
    except OSError as error:
        raise Mismatch(error.strerror) from None
    except ValueError as error:
        raise Mismatch(str(error)) from None
    if not isinstance(document, dict):
        raise Mismatch("a vector file must hold a JSON object")
    return document


def identify(document: dict[str, Any]) -> tuple[dict[str, Check], Revision]:
    """Return the checks of the document's schema, and its revision."""
    schema, revision = document.get("schema"), document.get("revision")
    if schema not in list(SCHEMAS):
        raise Mismatch(f"unknown schema {schema!r}; known: {', '.join(SCHEMAS)}")
    if schema in WITHOUT_REVISION:
        return SCHEMAS[str(schema)], INTERLOCKED
    if revision not in list(REVISIONS):
        raise Mismatch(f"unknown revision {revision!r}; known: {', '.join(REVISIONS)}")
    return SCHEMAS[str(schema)], REVISIONS[str(revision)]


def run_case(
    check: Check, case: Any, position: str, revision: Revision, backend: Backend, report: Report
) -> None:
    """Add one case's outcome to the report."""
    if not isinstance(case, dict):
        report.failures.append(f"{position}: a case must be an object")
        return
    name = case.get("id", position)
    try:
        on_backend = check(case, revision, backend)
    except (Mismatch, Error) as problem:
        report.failures.append(f"{name}: {problem}")
    except KeyError as missing:
        report.failures.append(f"{name}: the field {missing} is missing")
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as problem:
        report.failures.append(f"{name}: the case is not well formed: {problem}")
    else:
        report.passed += 1
        report.reference_only += not on_backend
