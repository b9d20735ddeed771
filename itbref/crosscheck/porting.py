"""Checking a port: the drawn cases of each group, then its fixed ones, all entered in a ledger."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic

from .._conformance import suite
from .._conformance.ledger import LEFT_OUT, NOT_REACHED, Failure, Ledger
from .._harness.port import Port
from .._vectors.cases import Case, Topic
from .._vectors.failures import failure_file
from .._vectors.questions import Outcome, Status, Unexamined, examine
from .._vectors.requirements import GROUPS, REQUIREMENTS, requirement_of, subjects_of
from ..reference.stages import REFERENCE
from . import ports, runner
from .properties import Property


class Halt(Exception):
    """The first failure ends a run that is not to keep going."""


def properties(revision: str | None) -> list[Property]:
    """Return those of one revision, or all, in the order of the pipeline."""
    fixed = [Property(name, lambda: None, subjects=s) for name, s in suite.sets(revision).items()]
    places = {each.name: GROUPS.index(each.group) for each in fixed}
    for each in (drawn := [*ports.properties(revision)]):
        # The reference is slow to draw whole wires, and the fixed cases find most faults sooner.
        places[each.name] = GROUPS.index("large" if each.group == "wire" else each.group)
    return sorted([*drawn, *fixed], key=lambda each: places[each.name])


@dataclass
class PortRun:
    """Puts cases to a port, and calls `report` for each failure. It is a property's subject."""

    port: Port
    ledger: Ledger
    report: Callable[[Failure], object]
    keep_going: bool
    _finished: set[str] = field(default_factory=set)  # the properties that are not run again
    _begun: list[str] = field(default_factory=list)

    def run(
        self,
        chosen: Sequence[Property],
        examples: int | None,
        seconds: float | None,
        seed: int,
        after_each: Callable[[Property], object],
    ) -> dict[str, int] | None:
        """Return how many cases of each property held, or None if a failure has ended the run."""
        try:
            return runner.run(chosen, self, examples, seconds, seed, after_each, self._run_one)
        except Halt:
            return None

    def enter_the_rest(self, revision: str | None, chosen: Sequence[Property]) -> None:
        """Enter as not examined the fixed cases, and each stage's drawn ones, that were not put."""
        names = {each.name for each in chosen}
        suite.plan(self.ledger, suite.everything(), names.__contains__)
        for each in ports.properties(revision):
            if each.group in REQUIREMENTS and each.name not in self._begun:
                name, why = f"drawn by {each.name}", NOT_REACHED if each.name in names else LEFT_OUT
                self.ledger.plan(each.subjects, each.group, name, name, why)

    def examine(self, topic: Topic, case: Case) -> None:
        """Put a drawn case. Raises Mismatch, PortError or Unexamined unless it passes."""
        self._record(topic, case, outcome := examine(self.port, topic, case, REFERENCE))
        if outcome.status is Status.NOT_EXAMINED:
            raise Unexamined(outcome.detail)

    def _record(self, topic: Topic, case: Case, outcome: Outcome) -> str | None:
        """Enter all the drawn cases of a property that end alike as one."""
        name, requirement = f"drawn by {self._begun[-1]}", requirement_of(topic, case)
        self.ledger.record(subjects_of(topic), requirement, (name, outcome.status), name, outcome)
        return requirement

    def _run_one(self, each: Property, _: object, examples: int, seed: int, deadline: float) -> int:
        if each.name in self._finished:
            return 0
        self._begun.append(each.name)
        if items := [item for item in suite.everything() if item.set == each.name]:
            self._finished.add(each.name)
            return sum(self._put(item) for item in items if monotonic() < deadline)
        try:
            return runner.run_property(each, self, examples, seed, deadline)
        except ports.Failed as failure:
            self._finished.add(each.name)
            topic, case = failure.source
            requirement = self._record(topic, case, Outcome(Status.FAILED, failure.problem))
            where = self.ledger.sections(subjects_of(topic), requirement)
            self._fail(Failure(f"{failure}{where}", failure.stage, failure.vector))
            return 0

    def _put(self, item: suite.Item) -> bool:
        outcome = item.examine(self.port, self.ledger)
        if outcome.status is Status.FAILED:
            topic, case = item.source or (None, {})
            vector = topic and failure_file(topic.heading(), topic.name, case)
            where = self.ledger.sections(item.subjects, item.requirement)
            line = (
                f"{item.requirement}, {item.name}: {outcome.detail}{where} {case.get('note', '')}"
            )
            self._fail(Failure(line.rstrip(), item.requirement, vector, item.set))
        return outcome.status is Status.PASSED

    def _fail(self, failure: Failure) -> None:
        self.report(failure)
        if not self.keep_going:
            raise Halt
