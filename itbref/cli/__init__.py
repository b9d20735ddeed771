"""The command line. Exit status 0, 1 for a failure, and 2 for wrong usage."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
from click.exceptions import NoArgsIsHelpError

from .._text import escaped, printable
from ..backend import extension
from ..errors import Error, PuzzleArgumentError
from .audit import audit
from .backends import backends
from .bench import bench
from .crosscheck import crosscheck
from .crypt import decrypt, encrypt
from .keys import inspect, keygen, rekey, relabel
from .probe import probe
from .puzzle import puzzle
from .signals import unwinding_on_signals
from .streams import dependable_streams
from .terminal import explained, note_secrets, warn
from .trace import trace
from .vectors import vectors


@contextmanager
def plain_failures() -> Iterator[None]:
    """Give each expected failure one line of plain text, and no traceback."""
    try:
        yield
    except PuzzleArgumentError as error:
        raise click.UsageError(printable(error.args[1])) from None
    except (BrokenPipeError, NoArgsIsHelpError):
        raise  # click ends quietly, or prints the help
    except click.UsageError as error:
        raise click.UsageError(printable(error.format_message()), error.ctx) from None
    except (click.ClickException, Error, OSError, MemoryError) as error:
        raise click.ClickException(explained(error)) from None


class Commands(click.Group):
    """Runs a command with plain failures and warnings."""

    def main(self, *args: Any, **options: Any) -> Any:
        with dependable_streams():
            return super().main(*args, **options)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        note_secrets(ctx, args)
        with plain_failures():  # `--help` prints from here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with unwinding_on_signals(), plain_failures(), warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_, **__: warn(str(message))
            return super().invoke(ctx)


def show_version(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    """Say what produces this program's results, and exit."""
    if not wanted or ctx.resilient_parsing:
        return
    from ..backend.provenance import provenance  # It is slow to import.

    made = provenance()
    lines = [f"{ctx.info_name}, version {made.version}", f"Commit: {made.commit or 'unknown'}"]
    if extension.problem:
        lines += [f"C sources: none in use, because {extension.problem}"]
    else:
        lines += [f"C sources: {made.sources}", f"Compiler: {made.compiler}"]
        lines += [f"Flags: {made.flags}"]
    click.echo("\n".join(map(escaped, lines)))
    ctx.exit()


EXAMPLE = """\b
Example:
  itbref keygen -o my.key
  itbref encrypt -k my.key -o notes.itb notes.txt
  itbref decrypt -k my.key notes.itb
"""


@click.group(
    cls=Commands,
    commands=[
        keygen,
        encrypt,
        decrypt,
        inspect,
        rekey,
        relabel,
        backends,
        vectors,
        crosscheck,
        audit,
        probe,
        trace,
        bench,
        puzzle,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=EXAMPLE,
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=show_version,
    help="Show the version, the commit and how the C was built, and exit.",
)
def main() -> None:
    """A reference of the ITB Triple Ouroboros cipher, which is experimental and unreviewed, and of
    two client puzzles.

    ITBREF_BACKEND chooses the backend, and ITBREF_THREADS the number of threads.
    """
