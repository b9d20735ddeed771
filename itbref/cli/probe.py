"""`probe`."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .._atomic import write_public
from .._keyfile.profiles import CORE_SETTINGS
from .._lazy import pkgutil
from .._text import printable
from ..backend.selection import select
from .options import FOLDER
from .settings import flag_of, given_settings, setting_options, wrong_settings_as_usage
from .subjects import BACKEND_HELP, loading
from .terminal import progress_bar, warn
from .trace_inputs import DEFAULT_SEED, hex_bytes

if TYPE_CHECKING:
    from ..lab import Cipher, Report

RESULTS, PLOTS = "probes.json", ("probes.png", "avalanche.png")

EXAMPLE = """\b
Example:
  itbref probe --primitive blake3
  itbref probe --revision interlocked --primitive chacha20 -o old-chacha20
  itbref probe --only ties --budget 16
  PYTHONPATH=. itbref probe my_variant:cipher
"""


def users_object(name: str) -> object:
    """Return what MODULE:NAME names or, if that is a function, what it returns."""
    try:
        found = pkgutil.resolve_name(name)
        return found() if callable(found) else found
    except Exception as error:  # The module may do anything.
        problem = f"{name} cannot be loaded: {type(error).__name__}: {error}"
        if isinstance(error, ModuleNotFoundError):
            problem += "; a module must be in Python's path, as with PYTHONPATH=."
        raise click.UsageError(printable(problem)) from None


def cipher_of(
    name: str | None, seed: bytes, named: str | None, settings: dict[str, Any]
) -> "Cipher":
    """Return the user's cipher, or one that is drawn from the seed."""
    from ..lab import Cipher, Primitive

    own = None if name is None else users_object(name)
    if isinstance(own, Cipher):
        for setting in [*settings, *(["backend"] if named else [])]:
            raise click.UsageError(f"{flag_of(setting)} cannot change a lab.Cipher of your own")
        return own
    if name is not None:
        if not isinstance(own, Primitive):
            raise click.UsageError(printable(f"{name} is neither a lab.Cipher nor a lab.Primitive"))
        if "primitive" in settings:
            raise click.UsageError("--primitive and a lab.Primitive of your own exclude each other")
        settings, named = settings | {"primitive": own}, named or "reference"
    backend = select(named)
    with wrong_settings_as_usage():
        return Cipher(seed, backend=backend, **settings)


def prepare(folder: Path) -> None:
    """Show, before any probing, that the files can be written."""
    for name in (RESULTS, *PLOTS):
        if os.path.lexists(folder / name):
            raise click.ClickException(f"{folder / name} exists, and is never overwritten")
    folder.mkdir(parents=True, exist_ok=True)


def keep(report: "Report", folder: Path) -> None:
    """Write the report's files."""
    write_public(folder / RESULTS, report.to_json().encode(), replace=False)
    if not find_spec("matplotlib"):
        warn("there are no plots without matplotlib, which the extra `probe` installs")
        return
    for name, image in report.plots().items():
        write_public(folder / name, image, replace=False)


@click.command(epilog=EXAMPLE)
@click.argument("name", required=False, metavar="[MODULE:NAME]")
@setting_options({"revision", *CORE_SETTINGS})
@click.option("--backend", "named", metavar="NAME", help=BACKEND_HELP)
@click.option(
    "--seed",
    type=hex_bytes,
    metavar="HEX",
    help="Bytes that the key and the samples come from. Default: 00.",
)
@click.option(
    "--budget",
    type=float,
    metavar="N",
    help="Take N times the samples, up to 4096. Default: 1, or less for a slow primitive.",
)
@click.option("--only", multiple=True, metavar="PROBE", help="Only this probe. Repeatable.")
@click.option("--json", "in_json", is_flag=True, help="Print every measurement as JSON, not text.")
@click.option("-o", "--output", type=FOLDER, metavar="DIR", help="Write the JSON and plots here.")
def probe(
    name: str | None,
    named: str | None,
    seed: bytes | None,
    budget: float | None,
    only: tuple[str, ...],
    in_json: bool,
    output: Path | None,
    **options: Any,
) -> None:
    """Look for statistical weaknesses in a variant's hash, stages and wire.

    It studies the bare cipher, under a key with the settings that --revision to --interlock give.
    MODULE:NAME is a lab.Primitive or a whole lab.Cipher of your own, or a function that makes one.

    The exit status is 1 if a probe found something, or could not be run.
    """
    from ..lab import probing

    seed = DEFAULT_SEED if seed is None else seed
    with wrong_settings_as_usage():
        probing.checked(budget, seed, only or None)
    with loading(named):
        cipher = cipher_of(name, seed, named, given_settings(options))
    if output:
        prepare(output)

    def show(done: int, total: int) -> None:
        if bar is not None:
            bar.total = total
            bar.update(done - bar.n)

    with progress_bar(desc="Probes", total=1) as bar:
        report = probing.probe(cipher, budget=budget, seed=seed, only=only or None, progress=show)
    try:
        if output:
            keep(report, output)
    finally:
        click.echo(report.to_json() if in_json else f"{report}\n", nl=False)
    if report.flagged or report.not_examined:
        raise SystemExit(1)
