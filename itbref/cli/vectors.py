"""`vectors check` and `vectors write`."""

from collections.abc import Sequence
from pathlib import Path

import click

from ..audit.port import Port
from ..audit.vectors import check_file, find_files, own_folder, write_files
from ..backend.selection import select, tier
from ..reference.stages import Backend
from .options import PATH
from .subjects import BACKEND_HELP, exec_option, named_backend, running_port, timeout_option
from .terminal import printable


@click.group(epilog="\b\nExample:\n  itbref vectors check")
def vectors() -> None:
    """Check or write test vectors."""


@vectors.command(epilog="\b\nExample:\n  itbref vectors check --backend portable")
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option("--backend", "name", metavar="NAME", help=BACKEND_HELP)
@exec_option
@timeout_option
def check(paths: tuple[Path, ...], name: str | None, command: str | None, timeout: float) -> None:
    """Check vector files or folders, by default itbref's own, on the selected backend."""
    if command is None:
        backend = select() if name is None else named_backend(name)
        click.echo(printable(f"Backend: {backend.name}, tier {tier(backend.name)}"))
        check_all(paths, backend)
    elif name is None:
        with running_port(command, timeout) as port:
            click.echo(printable(f"Port: {command}"))
            if not check_all(paths, select(), port):
                raise click.ClickException("no case has a question for a port")
    else:
        raise click.UsageError("give --backend or --exec, not both")


def check_all(paths: Sequence[Path], backend: Backend, port: Port | None = None) -> int:
    """Report on each file, and exit if any fails. Returns how many were not reference only."""
    passed = failed = reference_only = 0
    for path in find_files(paths or [own_folder()]):
        report = check_file(path, backend, port)
        for failure in report.failures:
            click.echo(printable(f"FAILED {path}: {failure}"))
        aside = f" ({report.reference_only} reference only)" if report.reference_only else ""
        click.echo(
            printable(f"{path}: {report.passed} passed{aside}, {len(report.failures)} failed")
        )
        passed, failed = passed + report.passed, failed + len(report.failures)
        reference_only += report.reference_only
    click.echo(f"Total: {passed} passed, {failed} failed")
    if failed:
        raise SystemExit(1)
    return passed - reference_only


@vectors.command(epilog="\b\nExample:\n  itbref vectors write fresh")
@click.argument("folder", type=PATH, metavar="DIR")
def write(folder: Path) -> None:
    """Regenerate itbref's own vector files in DIR, with the reference."""
    for path in write_files(folder):
        click.echo(printable(str(path)))
