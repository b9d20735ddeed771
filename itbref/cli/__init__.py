"""The command line. Exit status 0, 1 for a failure, and 2 for wrong usage."""

import os
import signal
import sys
import warnings
from typing import Any

import click

from ..errors import Error, PuzzleArgumentError
from .audit import audit
from .backends import backends
from .bench import bench
from .crosscheck import crosscheck
from .crypt import decrypt, encrypt
from .keys import inspect, keygen, rekey
from .puzzle import puzzle
from .terminal import explained, printable, warn
from .trace import trace
from .vectors import vectors

# These unwind like Ctrl-C, so that no partial output is left behind; unless they are ignored.
STOPS = (signal.SIGTERM, signal.SIGHUP)


class Commands(click.Group):
    """Gives each expected failure and each warning one line, and no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: PTH123, SIM115
        fatal = [each for each in STOPS if signal.getsignal(each) == signal.SIG_DFL]
        for each in fatal:
            signal.signal(each, signal.default_int_handler)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", UserWarning)
                warnings.showwarning = lambda message, *_, **__: warn(str(message))
                return super().invoke(ctx)
        except PuzzleArgumentError as error:
            raise click.UsageError(printable(error.args[1])) from None
        except BrokenPipeError:
            raise  # click ends quietly
        except (Error, OSError, MemoryError) as error:
            raise click.ClickException(explained(error)) from None
        finally:
            for each in fatal:
                signal.signal(each, signal.SIG_DFL)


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
        backends,
        vectors,
        crosscheck,
        audit,
        trace,
        bench,
        puzzle,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=EXAMPLE,
)
@click.version_option(package_name="itbref")
def main() -> None:
    """A reference of the ITB Triple Ouroboros cipher, which is experimental and unreviewed, and of
    two client puzzles.

    ITBREF_BACKEND chooses the backend, and ITBREF_THREADS the number of threads.
    """
