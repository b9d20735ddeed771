"""`crosscheck`."""

from __future__ import annotations

import secrets
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .._conformance.ledger import Failure
from .._text import escaped
from ..backend import extension, selection
from ..backend.delegating import DelegatingBackend, has_own, tier_under
from ..backend.tiers import NATIVE, losses
from ..backend.users import is_users
from ..reference.revisions import REVISIONS
from ..reference.stages import REFERENCE, Backend
from .conformance import Check, agreements, choosing, counting
from .options import REVISION_NAMES, Names, Seconds
from .subjects import (
    BACKEND_HELP,
    exec_option,
    loading,
    save_in_option,
    timeout_option,
)
from .verdicts import Telling, telling_options

if TYPE_CHECKING:
    from ..crosscheck.properties import Property

EXAMPLE = """\b
Example:
  itbref crosscheck --backend portable --seconds 60
  itbref crosscheck --exec './my-port --serve' --revision frozen
  itbref crosscheck --encrypt './tool seal {key}' --decrypt './tool open {key} {in} {out}'
"""

PRIMITIVES = Names({name: 0 for revision in REVISIONS.values() for name in revision.adapters})


@click.command(epilog=EXAMPLE)
@click.option("--backend", "names", multiple=True, metavar="NAME", help=BACKEND_HELP)
@exec_option
@click.option(
    "--encrypt",
    metavar="COMMAND",
    help="Check a tool through whole files instead. {key} stands for a key file's path, and so do"
    " {in} and {out}, if it does not use the standard streams.",
)
@click.option("--decrypt", metavar="COMMAND", help="Likewise. Either may be given alone.")
@click.option("--revision", type=REVISION_NAMES, help="The one revision that the program has.")
@click.option("--primitive", type=PRIMITIVES, multiple=True, help="Give a tool only such keys.")
@timeout_option
@click.option("--only", multiple=True, metavar="PATTERN", help="A group or a name of --list.")
@click.option("--list", "listing", is_flag=True, help="Name the properties, and run none.")
@click.option("--examples", type=click.IntRange(1), metavar="N", help="Of each. [default: 20]")
@click.option("--seconds", type=Seconds(), metavar="S", help="Run so long.")
@click.option("--seed", type=int, help="Repeat the run that printed this seed.")
@save_in_option
@telling_options
def crosscheck(
    names: tuple[str, ...],
    command: str | None,
    encrypt: str | None,
    decrypt: str | None,
    revision: str | None,
    primitive: tuple[str, ...],
    timeout: float,
    only: tuple[str, ...],
    listing: bool,
    examples: int | None,
    seconds: float | None,
    seed: int | None,
    save_in: Path,
    telling: Telling,
) -> None:
    """Compare backends, or a port or a tool in any language, with the reference.

    By default it checks the backend in ITBREF_BACKEND, or else all that are usable, each at every
    tier that this CPU can run. It stops at the first stage that differs, crashes or hangs, shrinks
    the case and saves it for `vectors check`. The check of a port or a tool ends with a verdict on
    each requirement of the specification.
    """
    given = {"encrypt": encrypt, "decrypt": decrypt}
    tool = {way: text for way, text in given.items() if text is not None}
    if names and command is not None:
        raise click.UsageError("give --backend or --exec, not both")
    if tool and (names or command is not None):
        raise click.UsageError("--encrypt and --decrypt go with neither --backend nor --exec")
    if primitive and not tool:
        raise click.UsageError("--primitive is for --encrypt and --decrypt; otherwise use --only")
    if tool and (examples or seconds):
        raise click.UsageError("--examples and --seconds are not for --encrypt and --decrypt")

    seed = secrets.randbelow(2**32) if seed is None else seed
    check = Check(revision, only, listing, seed, timeout, save_in, telling)
    if tool:
        check.tool(tool, [*dict.fromkeys(primitive)])
    elif command is not None:
        with hypothesis_at_hand():
            check.port(command, examples, seconds)
    elif revision:
        raise click.UsageError(f"--revision is for --exec; for a backend, --only '*{revision}*'")
    elif telling != Telling():
        raise click.UsageError(
            "--keep-going, --json, --junit and --strict are for a port or a tool"
        )
    else:
        with hypothesis_at_hand():
            check_backends(names, check, examples, seconds)


def check_backends(
    names: Sequence[str], check: Check, examples: int | None, seconds: float | None
) -> None:
    """Run the properties on each tier of the backends."""
    from ..crosscheck import properties_of, run
    from ..crosscheck.properties import Disagreement

    backends, given_as = subjects(names)
    with choosing():
        chosen = properties_of(backends, check.only)
    if check.listing:
        click.echo("\n".join(each.name for each in chosen))
        return

    check.begin(", ".join(with_tiers(backends)))
    try:
        with counting(len(chosen) if examples or not seconds else None, "properties") as count:
            held = run(chosen, backends, examples, seconds, check.seed, check.timeout, count)
    except Disagreement as failure:
        options = ["--backend", given_as[failure.subject]]
        check.tell(Failure(str(failure), failure.stage, failure.vector), options)
        raise SystemExit(1) from None
    summarise(chosen, held, backends)


@contextmanager
def hypothesis_at_hand() -> Iterator[None]:
    """Refuse to go on without Hypothesis, and keep its caches out of the user's folder."""
    if not find_spec("hypothesis"):
        raise click.ClickException("crosscheck needs Hypothesis: install itbref's `check` extra")
    from hypothesis.configuration import set_hypothesis_home_dir

    with tempfile.TemporaryDirectory() as folder:
        set_hypothesis_home_dir(folder)
        yield


def subjects(names: Sequence[str]) -> tuple[list[Backend], dict[str, str]]:
    """Return each tier to check, and for each one's name what `--backend` calls it."""
    from ..crosscheck import each_tier

    backends, given_as = list[Backend](), dict[str, str]()
    for name in dict.fromkeys(names or usual_backends()):
        with loading(name if names else None):
            found = each_tier(name)
        if is_users(name) and found[0].name in (*NATIVE, *given_as):  # Two must not be confused.
            found = [DelegatingBackend(found[0])]
            found[0].name = name
        backends += found
        given_as[found[0].name] = name if is_users(name) else found[0].name
    return backends, given_as


def usual_backends() -> list[str]:
    """Return the backend that the environment names, or all those in C that are usable."""
    requested = selection.requested_backend()
    tiers = selection.tiers_to_check(every=requested == REFERENCE.name)
    if requested not in ("auto", REFERENCE.name):
        return [requested]
    if not (names := [name for name, _ in tiers if name in NATIVE]):
        why = extension.problem or "the compiler rejected each"
        raise click.ClickException(f"there is no C backend to check: {why}")
    return names


def with_tiers(backends: Iterable[Backend]) -> Iterator[str]:
    """Name each backend once, with its tiers."""
    for name, group in groupby(backends, lambda backend: backend.name):
        levels = [tier.level for backend in group if (tier := tier_under(backend))]
        yield f"{name} (tier{'s' * (len(levels) > 1)} {', '.join(levels)})" if levels else name


def coverage(backends: Sequence[Backend], stages: set[str]) -> Iterator[str]:
    """Say which tiers were examined in these stages, and why each other backend or tier was not."""
    examined = [each for each in backends if any(has_own(each, stage) for stage in stages)]
    yield from (f"Examined: {described}" for described in with_tiers(examined))
    names = {backend.name for backend in examined}
    for name in dict.fromkeys(each.name for each in backends if each.name not in names):
        yield f"Not examined: {name}, since these stages are the reference's own"
    for name, native in NATIVE.items():
        if why := selection.obstacle(name) or (name not in names and "it was not asked for"):
            yield f"Not examined: {name}, since {why}"
            continue
        yield from (f"Not examined: {loss}" for loss in losses(name, selection.usable_features()))
        for feature, _ in native.upgrades:
            if feature not in selection.usable_features():
                yield f"Not examined: {name} with {feature}, which is absent or turned off"


def summarise(
    chosen: Sequence[Property], held: dict[str, int], backends: Sequence[Backend]
) -> None:
    """Say what held in each group, and what the time did not reach."""
    for line in agreements([each.name for each in chosen], held, "not reached"):
        click.echo(line)
    if not held:
        raise click.ClickException("the time ran out before the first example")
    stages = {stage for each in chosen if each.name in held for stage in each.stages}
    for line in coverage(backends, stages) if backends else ():
        click.echo(escaped(line))
    click.echo(f"Passed: {sum(held.values())} examples, in {len(held)} of {len(chosen)} properties")
