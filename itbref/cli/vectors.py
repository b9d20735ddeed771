"""`vectors check` and `vectors write`."""

from pathlib import Path

import click

from ..audit.vectors import check_file, find_files, own_folder, write_files
from ..backend.selection import select, tier
from .options import PATH
from .terminal import printable


@click.group()
def vectors() -> None:
    """Check or write test vectors."""


@vectors.command(epilog="\b\nExample:\n  ITBREF_BACKEND=portable itbref vectors check vectors/")
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
def check(paths: tuple[Path, ...]) -> None:
    """Check vector files or folders, by default itbref's own, on the selected backend."""
    backend = select()
    click.echo(f"Backend: {backend.name}, tier {tier(backend.name)}")
    passed = failed = 0
    for path in find_files(paths or [own_folder()]):
        report = check_file(path, backend)
        for failure in report.failures:
            click.echo(printable(f"FAILED {path}: {failure}"))
        aside = f" ({report.reference_only} reference only)" if report.reference_only else ""
        click.echo(
            printable(f"{path}: {report.passed} passed{aside}, {len(report.failures)} failed")
        )
        passed, failed = passed + report.passed, failed + len(report.failures)
    click.echo(f"Total: {passed} passed, {failed} failed")
    if failed:
        raise SystemExit(1)


@vectors.command()
@click.argument("folder", type=PATH, metavar="DIR")
def write(folder: Path) -> None:
    """Regenerate itbref's own vector files in DIR, with the reference."""
    for path in write_files(folder):
        click.echo(printable(str(path)))
