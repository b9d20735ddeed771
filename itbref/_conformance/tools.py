"""Checking a tool through whole files: running each trial, and judging what comes of it."""

import hashlib
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from .._harness.pace import ALLOWED, Pace
from .._harness.tool import Command, Run, lay_out
from .._harness.values import Mismatch, expect
from .._vectors.questions import LARGE, PASSED, Outcome, Status
from .._vectors.requirements import APART
from ..reference.revisions import REVISIONS, Revision
from ..reference.stages import REFERENCE
from . import inside, large
from .ledger import LEFT_OUT, NOT_REACHED, Failure, Ledger
from .randomness import Pool
from .trials import DECRYPT, ENCRYPT, Files, Maker, Trial

EXPECTED, WRITTEN = "expected", "written"  # in a saved failure

ALL_WIRES = "the random parts of all the wires"


def trials_of(revisions: Iterable[Revision], primitives: Sequence[str], seed: int) -> list[Trial]:
    """Return the trials of each revision that has the primitives. None stands for all."""
    trials = []
    for revision in revisions:
        if all(name in revision.adapters for name in primitives):
            backend = large.checked_backend(revision)
            maker = Maker(revision, primitives or [*revision.adapters], seed, backend)
            made = [*maker.trials(), *([] if primitives else maker.long_stream())]
            trials += [each._replace(subject=revision.name) for each in made]
    if not trials:
        raise ValueError(f"no revision that is asked for has {' and '.join(primitives)}")
    return trials


class ToolRun:
    """Runs trials on a tool. `commands` has one for each direction that is given."""

    def __init__(
        self, commands: Mapping[str, Command], ledger: Ledger, timeout: float, save_in: Path
    ) -> None:
        self._commands, self._ledger = commands, ledger
        self._timeout, self._save_in = timeout, save_in
        self._opens: Callable[[Files], bool] = cache(self._control)

    def run(self, trials: Sequence[Trial], chosen: Collection[str]) -> Iterator[Failure | None]:
        """Run the trials of the chosen sets, and yield the failure of each, or None."""
        for each in trials:
            why = NOT_REACHED if each.set in chosen else LEFT_OUT
            if each.direction not in self._commands:
                why = f"no --{each.direction} was given"
            self._ledger.plan([each.subject], each.requirement, each.title, each.title, why)
            if each.requirement == "random":
                self._ledger.plan([each.subject], "random", ALL_WIRES, ALL_WIRES, why)
        for _, group in groupby(trials, attrgetter("subject")):
            own = [each for each in group if each.direction in self._commands]
            whole = all(each.set in chosen for each in own if each.direction == ENCRYPT)
            yield from self._revision([each for each in own if each.set in chosen], whole)

    def _revision(self, trials: list[Trial], whole: bool) -> Iterator[Failure | None]:
        """Run one revision's trials. Unless they are `whole`, the randomness cannot pass."""
        pace, pool = Pace(self._timeout), Pool()
        last_random = [each for each in trials if each.requirement == "random"][-1:]
        for trial in trials:
            if trial.size > LARGE and (why := self._objection(trial, pace)):
                self._record(trial, Outcome(Status.NOT_EXAMINED, why))
                continue
            files = trial.files()
            with pace.timing(trial.direction, trial.size):
                run = self._run(trial.direction, files, ALLOWED if trial.size > LARGE else 1)
            try:
                self._record(trial, self._judge(trial, files, run, pool))
            except Mismatch as mismatch:
                yield self._fail(trial, trial.title, files, run, str(mismatch))
            else:
                yield None
            if trial in last_random and pool.runs:
                if fault := next(pool.faults(), None):
                    yield self._fail(trial, ALL_WIRES, files, run, fault)._replace(set="")
                elif whole:
                    self._record(trial, PASSED, ALL_WIRES)

    def _objection(self, trial: Trial, pace: Pace) -> str | None:
        if large.checked_backend(REVISIONS[trial.subject]) is REFERENCE:
            return large.NO_C
        return pace.objection(trial.direction, trial.size)

    def _run(self, direction: str, files: Files, timeouts: int = 1) -> Run:
        with tempfile.TemporaryDirectory() as folder:
            lay_out(Path(folder), files.key, files.data)
            return self._commands[direction].run(Path(folder), timeouts * self._timeout)

    def _control(self, files: Files) -> bool:
        run = self._run(DECRYPT, files)
        return (run.status, run.output) == (0, files.plaintext)

    def _judge(self, trial: Trial, files: Files, run: Run, pool: Pool) -> Outcome:
        """Raise Mismatch if the tool has failed."""
        if trial.requirement in APART:
            return Outcome(Status.APART, "accepted" if run.status == 0 else "refused")
        if files.plaintext is None:
            if run.status is None or run.status <= 0:  # A crash is no refusal.
                raise Mismatch(f"the input must be refused with a status above 0, but {run.story}")
            if files.secret and files.secret in run.output:
                raise Mismatch("the command refused the input, but had written its plaintext")
            if files.control and not self._opens(files.control):
                return Outcome(Status.NOT_EXAMINED, "the tool does not open the undamaged file")
        elif run.status != 0:
            raise Mismatch(f"the input must be accepted with the status 0, but {run.story}")
        elif files.session:
            revision = files.session.core.revision
            chunk, backend = files.chunk_size, large.checked_backend(revision)
            chunk = chunk if revision.has_streams else None
            inside.examine(files.session, chunk, files.plaintext, run.output, backend, pool)
        else:
            expect("the plaintext", run.output, files.plaintext)
        return PASSED

    def _record(self, trial: Trial, outcome: Outcome, title: str = "") -> None:
        title = title or trial.title
        self._ledger.record([trial.subject], trial.requirement, title, title, outcome)

    def _fail(self, trial: Trial, title: str, files: Files, run: Run, problem: str) -> Failure:
        """Enter a failure, and keep its files under a name that follows from them."""
        self._record(trial, Outcome(Status.FAILED, problem), title)
        digest = hashlib.sha256(files.key.encode() + files.data).hexdigest()[:8]
        folder = self._save_in.absolute() / f"failure-{trial.requirement}-{digest}"
        folder.mkdir(parents=True, exist_ok=True)
        lay_out(folder, files.key, files.data)
        (folder / WRITTEN).write_bytes(run.output)
        if files.plaintext is not None and trial.direction == DECRYPT:
            (folder / EXPECTED).write_bytes(files.plaintext)
        line = self._commands[trial.direction].line(folder)
        (folder / "repeat.sh").write_text(f"{line}\n", "utf-8", "surrogateescape")
        where = self._ledger.sections([trial.subject], trial.requirement)
        told = f"{trial.requirement}, {trial.subject}, {title}: {problem}{where}"
        return Failure(told, trial.requirement, set=trial.set, saved=line)
