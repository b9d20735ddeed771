"""A run of `crosscheck` on a port, or on a tool that takes whole files."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import click

from .._conformance import tools
from .._conformance.ledger import Failure, Ledger
from .._harness.naming import group_of, named
from .._harness.tool import Command
from .._text import printable
from ..reference.revisions import REVISIONS
from .subjects import announce_saved, running_port, waiting, words_of
from .terminal import progress_bar
from .verdicts import Telling


@contextmanager
def choosing() -> Iterator[None]:
    """Make a choice that leaves nothing to check an error of usage."""
    try:
        yield
    except ValueError as error:
        raise click.UsageError(printable(str(error))) from None


@contextmanager
def counting(total: int | None, unit: str) -> Iterator[Callable[[object], object]]:
    """Yield what advances a progress bar by one."""
    with progress_bar(total=total, unit=f" {unit}") as bar:
        yield lambda _: bar is None or bar.update()


@dataclass
class Check:
    """The options of one run."""

    revision: str | None
    only: Sequence[str]
    listing: bool
    seed: int
    timeout: float
    save_in: Path
    telling: Telling
    _saved: set[str] = field(default_factory=set)

    def port(self, command: str, examples: int | None, seconds: float | None) -> None:
        """Check a program that answers questions."""
        from ..crosscheck import porting
        from ..crosscheck.properties import matching

        with choosing():
            chosen = matching(porting.properties(self.revision), self.only)
        if self.listing:
            click.echo("\n".join(each.name for each in chosen))
            return
        subjects = [self.revision] if self.revision else [s for p in chosen for s in p.subjects]
        ledger, options = Ledger(command, subjects), ["--exec", command]

        with running_port(command, self.timeout, ledger, self.telling) as port:
            self.begin(command)
            run = porting.PortRun(
                port, ledger, lambda each: self.tell(each, options), self.telling.keep_going
            )
            with counting(len(chosen) if examples or not seconds else None, "properties") as count:
                held = run.run(chosen, examples, seconds, self.seed, count)
        run.enter_the_rest(self.revision, chosen)
        for line in agreements([p.name for p in chosen], held, "not examined") if held else ():
            self.telling.say(line)
        self.telling.conclude(ledger, nothing="no case was examined", seed=self.seed)

    def tool(self, given: Mapping[str, str], primitives: Sequence[str]) -> None:
        """Check the commands that are given for each direction."""
        commands = {way: Command(words_of(text, f"--{way}")) for way, text in given.items()}
        for way, command in commands.items():
            if not command.names("key"):
                raise click.BadParameter(
                    "it must have {key}, for the key file", param_hint=f"--{way}"
                )
        revisions = [REVISIONS[self.revision]] if self.revision else REVISIONS.values()
        with choosing():
            trials = tools.trials_of(revisions, primitives, self.seed)
            chosen = named((each.set for each in trials), self.only)
        if self.listing:
            click.echo("\n".join(chosen))
            return
        scope = "whole files, which show each stage only through its wires"
        if primitives:
            scope += f"; seeds of {' and '.join(primitives)} only; no stream past 2^24 pixels"
        ledger = Ledger(" and ".join(given.values()), [t.subject for t in trials], scope)
        options = [word for way, text in given.items() for word in (f"--{way}", text)]
        options += [word for name in primitives for word in ("--primitive", name)]

        self.begin(ledger.examined)
        run = tools.ToolRun(commands, ledger, self.timeout, self.save_in)
        with counting(
            sum(t.set in chosen and t.direction in given for t in trials), "files"
        ) as count:
            for failure in run.run(trials, chosen):
                if failure:
                    self.tell(failure, options)
                    if not self.telling.keep_going:
                        break
                count(failure)
        self.telling.conclude(ledger, nothing="no case was examined", seed=self.seed)

    def begin(self, examined: str) -> None:
        """Print the first line."""
        self.telling.say(f"Checking {examined} against the reference, with seed {self.seed}")

    def tell(self, failure: Failure, options: Sequence[str]) -> None:
        """Print a failure and, for the first of its kind, how to repeat it."""
        self.telling.say(f"FAILED: {failure.line}")
        if failure.saved:
            self.telling.say(f"The key and the files are saved. To repeat it: {failure.saved}")
        if failure.kind in self._saved:
            return
        self._saved.add(failure.kind)
        if failure.vector:
            announce_saved(
                failure.vector, failure.kind, self.save_in, options, self.timeout, self.telling
            )
            return
        words = ["itbref", "crosscheck", *options, *waiting(self.timeout), "--seed", str(self.seed)]
        words += ["--revision", self.revision] if self.revision else []
        words += ["--only", failure.set] if failure.set else []
        self.telling.say(f"To check it again: {shlex.join(words)}")


def agreements(names: Sequence[str], held: Mapping[str, int], otherwise: str) -> Iterator[str]:
    """Say how many examples held in each group."""
    groups = Counter[str]()
    for name in names:
        groups[group_of(name)] += held.get(name, 0)
    for group, examples in groups.items():
        yield f"{group}: {examples} examples agree" if examples else f"{group}: {otherwise}"
