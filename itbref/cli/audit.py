"""`audit`."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import click

from .._keyfile.blob import Blob
from .._keyfile.generate import generate
from .._keyfile.profiles import DEFAULTS, Settings
from .._text import printable
from ..backend.selection import select
from ..key import insides
from ..reference.stages import REFERENCE
from .claims import Input
from .options import REVISION_NAMES, load_key
from .settings import OPTIONS, flag_of, given_settings, setting_options, wrong_settings_as_usage
from .terminal import progress_bar

T = TypeVar("T")

EXAMPLE = """\b
Examples:
  itbref audit
  itbref audit -k my.key
  itbref audit --primitive chacha20 --mac none --json
  itbref audit bearer-token cost-spread
  itbref audit --keyless
  itbref audit --revision interlocked unauthenticated-interlock-nonce
"""


def progress(steps: Sequence[T], label: str) -> Iterable[T]:
    """Count the steps on standard error, if that is a terminal."""
    with progress_bar(iterable=steps, desc=label) as bar:
        yield from steps if bar is None else bar


def configuration(key: Path | None, chosen: Sequence[str], given: dict[str, Any]) -> Blob | None:
    """Return a key with the settings to audit, or None if whole revisions are meant."""
    if not key and not given:
        return None
    if len(set(chosen)) > 1:
        raise click.UsageError("one configuration has one --revision")
    if key and given:
        raise click.UsageError(f"--key has its own settings, and excludes {flag_of(min(given))}")
    if key:
        return insides(load_key(key, chosen[0] if chosen else None))
    settings = given | {"revision": chosen[0]} if chosen else dict(given)
    with wrong_settings_as_usage():
        return generate(settings.pop("profile", None), cast(Settings, settings))


def weaknesses(_context: click.Context, _argument: click.Parameter, typed: str) -> list[str]:
    """Return what the shell offers for a name."""
    from ..audit.catalogue import FINDINGS

    return [name for name in FINDINGS if name.startswith(typed)]


@click.command(epilog=EXAMPLE)
@click.argument("names", nargs=-1, metavar="[WEAKNESS]...", shell_complete=weaknesses)
@click.option(
    "-k",
    "--key",
    type=Input("key"),
    metavar="KEY",
    help="Audit this key's settings. Its secrets are neither used nor printed.",
)
@click.option(
    "--revision",
    "chosen",
    type=REVISION_NAMES,
    multiple=True,
    help="Only this one. Repeatable. With --key or a setting, that configuration's revision.",
)
@click.option("--json", "in_json", is_flag=True, help="Print JSON, not text.")
@click.option("--every-bit", is_flag=True, help="Map every bit of each wire, not a sample.")
@click.option(
    "--keyless",
    is_flag=True,
    help="Instead, look for rotation-bias in the wires of new keys, with and without the wrapper,"
    " as someone with no key would. It takes minutes, for frozen unless --revision is given.",
)
@setting_options(OPTIONS.keys() - {"revision"})
def audit(
    names: tuple[str, ...],
    key: Path | None,
    chosen: tuple[str, ...],
    in_json: bool,
    every_bit: bool,
    keyless: bool,
    **options: Any,
) -> None:
    """Demonstrate the known weaknesses, and map what the MAC covers.

    By default it examines every revision, with keys that have no wrapper, and then the puzzles and
    derived keys. Given --key, or any of the settings of `keygen`, it reports what applies to the
    wires of that one configuration.

    It makes its own messages and secrets, and prints the same on every run and backend. That takes
    seconds on a C backend, and minutes on the reference. Name weaknesses, as the table spells them,
    to run only those.
    """
    from ..audit import report
    from ..audit.catalogue import FINDINGS
    from ..audit.coverage import SAMPLE
    from ..audit.keyless import experiment
    from ..audit.survey import Scope, survey

    for name in names:
        if name not in FINDINGS:
            problem = f"no weakness is named {name!r}; choose from {', '.join(FINDINGS)}"
            raise click.UsageError(printable(problem))
    if names and every_bit:
        raise click.UsageError("--every-bit is for the maps, which naming a weakness leaves out")
    if keyless and (every_bit or set(names) - {"rotation-bias"}):
        raise click.UsageError("--keyless is for rotation-bias alone")
    scope = Scope(chosen, configuration(key, chosen, given_settings(options)))
    for name in names:
        if not scope.columns(FINDINGS[name]):
            what = "a key's settings" if scope.blob else " or ".join(scope.wires)
            raise click.UsageError(f"{name} is not about {what}; `itbref audit {name}` shows it")
    backend = select()

    if keyless:
        if backend is REFERENCE:
            raise click.ClickException("--keyless needs a C backend: the reference would take days")
        trials = {}
        for name in scope.wires if chosen or scope.blob else [DEFAULTS["revision"]]:
            blob = scope.blob or generate(None, cast(Settings, {"revision": name}))
            trials[name] = list(experiment(blob, backend, progress))
        data, text = report.keyless_as_json(scope, trials), report.keyless_as_text(scope, trials)
    else:
        if backend is REFERENCE and not names:
            warning = f"On the reference this takes {'hours' if every_bit else 'minutes'}."
            click.echo(warning, err=True)
        found = survey(scope, names, None if every_bit else SAMPLE, backend, progress)
        data, text = report.as_json(found), report.as_text(found)
    click.echo(json.dumps(data, indent=1) if in_json else text)
