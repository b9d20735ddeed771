"""Checking a tool through whole files: running each trial, and judging what comes of it."""

import hashlib
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .._harness.pace import Pace
from .._harness.tool import INPUT, OUTPUT, Command, Run
from .._harness.values import Mismatch, expect
from .._vectors.questions import LARGE, PASSED, Outcome, Status
from .._vectors.requirements import APART
from ..reference.revisions import Revision
from ..reference.stages import REFERENCE, Backend
from . import inside, large
from .randomness import Pool
from .trials import ENCRYPT, Files, Trial

EXPECTED, WRITTEN = "expected", "written"  # in a saved failure


class Judged(NamedTuple):
    """A trial's outcome and, for a failure, the shell's line that runs the tool on its files."""

    outcome: Outcome
    line: str = ""


class Examiner:
    """Runs one revision's trials on a tool. `commands` has one for each direction that is given."""

    def __init__(
        self, commands: Mapping[str, Command], revision: Revision, timeout: float, save_in: Path
    ) -> None:
        self._commands, self._timeout, self._save_in = commands, timeout, save_in
        self._revision, self._pace, self.pool = revision, Pace(timeout), Pool()

    def run(self, trial: Trial) -> Judged:
        """Run a trial in a folder of its own, which is saved if it fails."""
        backend = large.checked_backend(self._revision)
        if (command := self._commands.get(trial.direction)) is None:
            return Judged(Outcome(Status.NOT_EXAMINED, f"no --{trial.direction} was given"))
        if trial.size > LARGE:
            why = self._pace.objection(trial.direction, trial.size)
            if why := large.NO_C if backend is REFERENCE else why:
                return Judged(Outcome(Status.NOT_EXAMINED, why))
        files = trial.files()
        with tempfile.TemporaryDirectory() as name:
            with self._pace.timing(trial.direction, trial.size):
                run = command.run(folder := Path(name), files.key, files.data, self._timeout)
            if trial.requirement in APART:
                return Judged(Outcome(Status.APART, "refused" if run.status else "accepted"))
            try:
                self._judge(trial, files, run, backend)
            except Mismatch as mismatch:
                line = self._save(folder, trial, files, command)
                return Judged(Outcome(Status.FAILED, str(mismatch)), line)
        return Judged(PASSED)

    def _judge(self, trial: Trial, files: Files, run: Run, backend: Backend) -> None:
        if files.plaintext is None:
            if run.status is None or run.status <= 0:  # A crash is no refusal.
                raise Mismatch(f"the input must be refused with a status other than 0, but {run.story}")
            if files.secret and files.secret in run.output:
                raise Mismatch("the command refused the input, but had written its plaintext")
        elif run.status != 0:
            raise Mismatch(f"the input must be accepted with the status 0, but {run.story}")
        elif files.session:
            chunk = files.chunk_size if self._revision.has_streams else None
            inside.examine(files.session, chunk, files.plaintext, run.output, backend, self.pool)
        else:
            expect("the plaintext", run.output, files.plaintext)

    def _save(self, folder: Path, trial: Trial, files: Files, command: Command) -> str:
        """Keep a failure's files, under a name that follows from them."""
        digest = hashlib.sha256(files.key.encode() + files.data).hexdigest()[:8]
        saved = self._save_in.absolute() / f"failure-{trial.requirement}-{digest}"
        if (folder / OUTPUT).is_file():  # A tool may refuse to replace it.
            (folder / OUTPUT).rename(folder / WRITTEN)
        if files.plaintext is not None and trial.direction != ENCRYPT:
            (folder / EXPECTED).write_bytes(files.plaintext)
        shutil.copytree(folder, saved, dirs_exist_ok=True)
        line = shlex.join(command.filled(saved))
        for placeholder, sign, name in (("in", "<", INPUT), ("out", ">", OUTPUT)):
            line += "" if command.names(placeholder) else f" {sign} {shlex.quote(str(saved / name))}"
        (saved / "repeat.sh").write_text(f"{line}\n", "utf-8", "surrogateescape")
        return line
