"""`vectors check` and `vectors write`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from .._conformance import suite
from .._conformance.ledger import Ledger
from .._harness.agreement import blamed
from .._harness.guard import Guarded
from .._harness.port import Port
from .._harness.shrinking import shortest
from .._harness.values import shorten
from .._text import escaped, printable
from .._vectors import check_file, own_folder, survey, write_files
from .._vectors.check_calls import call_file
from .._vectors.files import MAX_FAILURE_LENGTH, Report, Result
from .._vectors.questions import Status
from .._vectors.requirements import SUBJECTS, requirement_of, subjects_of
from ..backend.delegating import tier_under
from ..backend.selection import lasting_name, requested_backend, select, select_to_check
from ..backend.tiers import REFERENCE_TIER
from ..reference.stages import REFERENCE, Backend
from .options import FOLDER, PATH, REVISION_NAMES
from .subjects import (
    BACKEND_HELP,
    announce_saved,
    exec_option,
    loading,
    running_port,
    save_in_option,
    timeout_option,
)
from .verdicts import Telling, telling_options

MOST_LISTED = 20  # of a file's failures, and of the files that are not examined


@click.group(epilog="\b\nExample:\n  itbref vectors check")
def vectors() -> None:
    """Check or write test vectors."""


@vectors.command(epilog="\b\nExample:\n  itbref vectors check --backend portable")
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option("--backend", "name", metavar="NAME", help=BACKEND_HELP)
@exec_option
@click.option("--revision", type=REVISION_NAMES, help="Of itbref's own files, only its.")
@timeout_option
@save_in_option
@telling_options
def check(
    paths: tuple[Path, ...],
    name: str | None,
    command: str | None,
    revision: str | None,
    timeout: float,
    save_in: Path,
    telling: Telling,
) -> None:
    """Check vector files or folders, by default itbref's own, on the selected backend.

    A failure that `crosscheck` or `bench` has saved is replayed at the tier that it records.
    """
    if name is not None and command is not None:
        raise click.UsageError("give --backend or --exec, not both")
    if revision and paths:
        raise click.UsageError("--revision chooses among itbref's own files; give it no PATH")
    if command is not None:
        run = Run(paths, revision, Ledger(command, ()), telling)
        with running_port(command, timeout, run.ledger, telling) as port:
            telling.say(f"Port: {command}")
            run.check(select(), port)
        telling.conclude(run.ledger, nothing="no case was examined", files=run.counts)
        return

    with loading(name):
        backend = select_to_check(name)
    examined = f"{backend.name}, tier {(tier_under(backend) or REFERENCE_TIER).level}"
    run = Run(paths, revision, Ledger(examined, (), "what a vector file can hold"), telling)
    run.say(f"Backend: {examined}")
    asked = name or requested_backend()
    guarded = Guarded(backend, timeout, chosen=asked.lower() != "auto")
    reports = run.check(backend if backend is REFERENCE else guarded)
    if crash := next((report.crash for report in reports if report.crash), None):
        vector = call_file(backend, shortest(guarded, blamed(crash, guarded)))
        options = ["--backend", lasting_name(asked, backend.name)]
        announce_saved(vector, crash.note.stage, save_in, options, timeout, telling)
    telling.conclude(run.ledger, files=run.counts)


class Run:
    """Checks files, prints their counts, and enters their cases in the ledger."""

    def __init__(
        self, paths: Sequence[Path], revision: str | None, ledger: Ledger, telling: Telling
    ) -> None:
        self._paths, self._revision, self.ledger, self._telling = paths, revision, ledger, telling
        self.counts: dict[str, Counter[Status]] = {}
        ledger.subjects |= set() if paths else {revision} if revision else {*SUBJECTS}

    def say(self, line: str) -> None:
        """Print a line that may quote an argument."""
        self._telling.say(printable(line))

    def check(self, backend: Backend, port: Port | None = None) -> list[Report]:
        """Report on each file. With itbref's own, a port also gets the cases that none can hold."""
        reports, surveys = [], [survey(path) for path in self._paths or [own_folder()]]
        files = (path for chosen, _ in surveys for path in chosen if self._wanted(path))
        for path in files:
            reports.append(report := check_file(path, backend, port, self._telling.keep_going))
            failures = [line for each in report.results for line in self._enter(path, each)]
            self._list(f"FAILED {path}", failures)
            rest = "; stopped there, with the rest not examined" if report.stopped else ""
            self._count(str(path), (each.outcome.status for each in report.results), rest)
            if report.halted:
                self._list("Not examined (after a hang)", list(map(str, files)))
        if port and not self._paths and not reports[-1].halted:
            self._beyond_files(port)

        others = [str(path) for _, others in surveys for path in others]
        self._list("Not examined (not a .json file)", others)
        aside = f"; other files not examined: {len(others)}" if others else ""
        self.say(f"Total: {counted(sum(self.counts.values(), Counter()))}{aside}")
        if self.ledger.subjects:
            items = suite.everything() if port else suite.shipped()
            suite.plan(self.ledger, items, lambda _: not self._paths)
        return reports

    def _wanted(self, path: Path) -> bool:
        return not self._revision or any(
            self._revision in each.subjects and each.file == path for each in suite.shipped()
        )

    def _enter(self, path: Path, result: Result) -> list[str]:
        """Return the line of a failure, or none."""
        topic, case = result.topic, result.case
        subjects, requirement = tuple[str, ...](), None
        if topic and isinstance(case, dict):
            subjects, requirement = subjects_of(topic), requirement_of(topic, case)
            self.ledger.subjects |= {*subjects} if self._paths and requirement else set()
        key = topic and suite.fingerprint(topic, case)
        self.ledger.record(subjects, requirement, key, f"{path.name} {result.name}", result.outcome)
        failed = result.outcome.status is Status.FAILED
        return [result.failure + self.ledger.sections(subjects, requirement)] * failed

    def _beyond_files(self, port: Port) -> None:
        title, statuses = "The cases that no file can hold", []
        for item in suite.made_when_asked():
            if self.ledger.subjects.intersection(item.subjects):
                status, detail = item.examine(port, self.ledger)
                statuses.append(status)
                if status is Status.FAILED:
                    where = self.ledger.sections(item.subjects, item.requirement)
                    self.say(f"FAILED {item.set}: {item.name}: {detail}{where}")
        self._count(title, statuses)

    def _count(self, title: str, statuses: Iterable[Status], rest: str = "") -> None:
        counts = Counter(statuses)
        self.counts.setdefault(printable(title), Counter()).update(counts)
        self.say(f"{title}: {counted(counts)}{rest}")

    def _list(self, title: str, lines: Sequence[str]) -> None:
        """Print the first lines of a list and how many more it has, or all with --keep-going."""
        most = len(lines) if self._telling.keep_going else MOST_LISTED
        for line in lines[:most]:
            self.say(f"{title}: {shorten(printable(line), MAX_FAILURE_LENGTH + 100)}")
        if len(lines) > most:
            self.say(f"{title}: and {len(lines) - most} more")


def counted(counts: Counter[Status]) -> str:
    """Return how many cases passed and failed, and how many did neither."""
    always = Status.PASSED, Status.FAILED
    return ", ".join(f"{counts[s]} {s}" for s in Status if counts[s] or s in always)


@vectors.command(epilog="\b\nExample:\n  itbref vectors write fresh")
@click.argument("folder", type=FOLDER, metavar="DIR")
def write(folder: Path) -> None:
    """Regenerate itbref's own vector files in DIR, with the reference."""
    for path in write_files(folder):
        click.echo(escaped(str(path)))
