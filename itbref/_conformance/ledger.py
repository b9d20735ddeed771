"""What became of each case that applies. A case counts as not examined until it has been."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from .._vectors.cases import Case
from .._vectors.questions import Outcome, Status
from .._vectors.requirements import APART, REQUIREMENTS, SUBJECTS, Requirement

CONFORMS, FAILS, INCOMPLETE = "conforms", "fails", "incomplete"

WORST_FIRST = (Status.FAILED, Status.NOT_EXAMINED, Status.PASSED)

NOT_REACHED, LEFT_OUT = "the run ended before it", "it was not asked for"


class Failure(NamedTuple):
    """A failure, as it is told during the run."""

    line: str
    kind: str  # a requirement, or a stage
    vector: Case | None = None  # a file that holds the case
    set: str = ""  # or else, the `--only` that has it
    saved: str = ""  # and the shell's line that runs a tool on the saved files


class Entry(NamedTuple):
    """A case, by its name, and its outcome."""

    name: str
    outcome: Outcome


class Row(NamedTuple):
    """The cases of one requirement, for one revision or puzzle."""

    subject: str
    requirement: Requirement
    entries: list[Entry]

    def having(self, status: Status) -> list[Entry]:
        """Return the cases that ended so."""
        return [entry for entry in self.entries if entry.outcome.status is status]

    @property
    def status(self) -> Status:
        """It has passed only if every case has."""
        return next(status for status in WORST_FIRST if self.having(status))

    @property
    def section(self) -> str:
        """Where the specification defines it."""
        return self.requirement.section(self.subject)

    @property
    def reasons(self) -> list[str]:
        """Why cases were not examined."""
        return [*dict.fromkeys(each.outcome.detail for each in self.having(Status.NOT_EXAMINED))]


class Ledger:
    """The account of one run. `examined` names the backend, the port or the tool.

    Cases of other `subjects` are not entered. `scope` says what limits the verdict.
    """

    def __init__(self, examined: str, subjects: Iterable[str], scope: str = "") -> None:
        self.examined, self.subjects, self.scope = examined, set(subjects), scope
        self.problems: list[str] = []  # the failures that belong to no requirement
        self.passed = 0  # cases, whether or not they test a requirement
        self._entries: dict[tuple[str, str], dict[Hashable, Entry]] = {}

    def plan(
        self, subjects: Iterable[str], requirement: str, key: Hashable, name: str, why: str
    ) -> None:
        """Note that a case applies, and `why` it has not been examined if it never is."""
        entry = Entry(name, Outcome(Status.NOT_EXAMINED, why))
        for subject in () if requirement in APART else self.subjects.intersection(subjects):
            self._entries.setdefault((subject, requirement), {}).setdefault(key, entry)

    def record(
        self,
        subjects: Iterable[str],
        requirement: str | None,
        key: Hashable,
        name: str,
        outcome: Outcome,
    ) -> None:
        """Note a case's outcome. `key` is the one under which it was planned, if it was."""
        subjects = self.subjects.intersection(subjects)
        self.passed += outcome.status is Status.PASSED
        if outcome.status is Status.APART and requirement not in APART:
            requirement = "strict"
        if (
            subjects
            and requirement
            and (requirement not in APART or outcome.status is Status.APART)
        ):
            self._enter(subjects, requirement, key, Entry(name, outcome))
        elif outcome.status is Status.FAILED:
            self.problems.append(f"{name}: {outcome.detail}")

    def _enter(self, subjects: Iterable[str], requirement: str, key: Hashable, new: Entry) -> None:
        for subject in subjects:
            entries = self._entries.setdefault((subject, requirement), {})
            if key not in entries or entries[key].outcome.status is not Status.FAILED:
                entries[key] = new

    def sections(self, subjects: Iterable[str], requirement: str | None) -> str:
        """Return what ends a failure's line: where the specification defines the right value."""
        subject = min(self.subjects.intersection(subjects), default=None)
        found = REQUIREMENTS.get(str(requirement))
        return f" [{found.section(subject)}]" if found and subject else ""

    def rows(self) -> Iterator[Row]:
        """Yield each requirement that applies, for each subject."""
        for requirement in REQUIREMENTS.values():
            for subject in SUBJECTS:
                if entries := self._entries.get((subject, requirement.id)):
                    yield Row(subject, requirement, list(entries.values()))

    def apart(self) -> dict[str, Counter[str]]:
        """Count what was done with each kind of case that tests no requirement."""
        counts: dict[str, Counter[str]] = {}
        for (_, kind), entries in self._entries.items():
            if kind in APART:
                counts.setdefault(kind, Counter()).update(
                    e.outcome.detail for e in entries.values()
                )
        return counts

    def verdicts(self) -> dict[str, str]:
        """Return each subject's verdict. A failure of the run as a whole lets none conform."""
        rows, unsure = list(self.rows()), [Status.NOT_EXAMINED] * bool(self.problems)
        found = {name: [row.status for row in rows if row.subject == name] for name in SUBJECTS}
        return {name: verdict_of([*each, *unsure]) for name, each in found.items() if each}

    @property
    def verdict(self) -> str:
        """The verdict of the whole run."""
        return FAILS if self.problems else verdict_of([row.status for row in self.rows()])


def verdict_of(statuses: list[Status]) -> str:
    """Something conforms only if a requirement applies, and each that does has passed."""
    if Status.FAILED in statuses:
        return FAILS
    return CONFORMS if {*statuses} == {Status.PASSED} else INCOMPLETE
