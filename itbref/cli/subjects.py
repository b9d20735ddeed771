"""The options that name what is checked: a backend, or a port."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
from click.core import ParameterSource

from .._conformance.ledger import FAILS, Ledger
from .._harness.guard import TIMEOUT
from .._harness.port import Port, PortError
from .._text import printable
from .._vectors.cases import Case
from .._vectors.failures import save
from ..errors import BackendError
from .options import FOLDER, Seconds
from .verdicts import Telling

DEFAULT = ParameterSource.DEFAULT

BACKEND_HELP = "A backend, a tier such as avx2+base, or MODULE:CLASS in Python's path."

exec_option = click.option(
    "--exec",
    "command",
    metavar="COMMAND",
    help="Check this program instead: it answers one line of JSON with another. No shell runs it.",
)

save_in_option = click.option(
    "--save-in", type=FOLDER, default=".", metavar="DIR", help="Where a failure is saved."
)


def fitting_timeout(ctx: click.Context, param: click.Parameter, seconds: float) -> float:
    """Give a backend a shorter default than a port. click reads what is given before defaults."""
    is_default = ctx.get_parameter_source("timeout") is DEFAULT
    programs = (ctx.params.get(name) for name in ("command", "encrypt", "decrypt"))
    return TIMEOUT if is_default and not any(isinstance(p, str) for p in programs) else seconds


timeout_option = click.option(
    "--timeout",
    type=Seconds(10**6),
    default=30,
    callback=fitting_timeout,
    metavar="SECONDS",
    help="How long a program may take over one answer or file (default: 30), or a backend over one"
    f" stage (default: {TIMEOUT}, and more for long inputs).",
)


def waiting(timeout: float) -> list[str]:
    """Return the option that repeats the timeout, if one was given."""
    is_default = click.get_current_context().get_parameter_source("timeout") is DEFAULT
    return [] if is_default else ["--timeout", f"{timeout:g}"]


def announce_saved(
    vector: Case, stage: str, folder: Path, options: Sequence[str], timeout: float, to: Telling
) -> None:
    """Save a failure, and print the line that replays it with these options."""
    replay = save(vector, stage, folder, [*options, *waiting(timeout)])
    to.say(f"The case is saved. To replay it: {replay}")


@contextmanager
def loading(name: str | None) -> Iterator[None]:
    """Make a MODULE:CLASS that cannot be loaded an error of usage, and leave no `__pycache__`."""
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    except BackendError as error:
        if name is None or ":" not in name:
            raise
        raise click.BadParameter(printable(str(error)), param_hint="--backend") from None
    finally:
        sys.dont_write_bytecode = before


def words_of(command: str, option: str) -> list[str]:
    """Split a command as a shell would."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint=option) from None
    if not words:
        raise click.BadParameter("the command is empty", param_hint=option)
    return words


@contextmanager
def running_port(command: str, timeout: float, ledger: Ledger, to: Telling) -> Iterator[Port]:
    """Start the program of `--exec`. If it has failed no case, it must also end well."""
    with Port(words_of(command, "--exec"), timeout) as port:
        yield port
        try:
            if to.keep_going or ledger.verdict != FAILS:
                port.finish()
        except PortError as error:
            ledger.problems.append(str(error))
            to.say(f"FAILED: {error}")
