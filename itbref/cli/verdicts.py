"""What `crosscheck` and `vectors check` share: the options for a verdict, and printing it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from .._atomic import write_public
from .._conformance import formats
from .._conformance.ledger import CONFORMS, FAILS, Ledger
from .._text import escaped, printable
from .options import PATH


@dataclass(frozen=True)
class Telling:
    """How the user wants to be told."""

    keep_going: bool = False
    in_json: bool = False
    junit: Path | None = None
    strict: bool = False

    def say(self, line: str) -> None:
        """Print a line of the run's progress, which JSON moves to standard error."""
        click.echo(escaped(line), err=self.in_json)

    def conclude(self, ledger: Ledger, *, nothing: str = "", **more: Any) -> None:
        """Print and write the verdict, and exit with 1 unless it is good enough.

        `nothing` is the error if no case has passed, and `more` has further fields for the JSON.
        """
        if self.in_json:
            click.echo(json.dumps(formats.as_json(ledger) | more, indent=1))
        else:
            click.echo("\n".join(map(printable, formats.table(ledger))))
        if self.junit:
            write_public(self.junit, formats.as_junit(ledger))
        if ledger.verdict == FAILS or (self.strict and ledger.verdict != CONFORMS):
            raise SystemExit(1)
        if nothing and not ledger.passed:
            raise click.ClickException(nothing)


def a_file(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    """Refuse, before the run, a name under which the report could not be written after it."""
    if path and (str(path) == "-" or path.is_dir() or not path.parent.is_dir()):
        raise click.BadParameter("it must name a file, in a folder that exists")
    return path


def telling_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these four options, as its one argument `telling`."""

    @click.option("--keep-going", is_flag=True, help="Report every failure.")
    @click.option("--json", "in_json", is_flag=True, help="Print the verdict as JSON.")
    @click.option("--junit", type=PATH, callback=a_file, metavar="FILE", help="Write JUnit XML.")
    @click.option("--strict", is_flag=True, help="Exit with 1 also if the verdict is incomplete.")
    @wraps(command)
    def told(
        keep_going: bool, in_json: bool, junit: Path | None, strict: bool, **rest: Any
    ) -> None:
        command(telling=Telling(keep_going, in_json, junit, strict), **rest)

    return told
