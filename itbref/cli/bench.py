"""`bench`: its options, and the plan that they select."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from .._keyfile.profiles import DEFAULTS
from ..bench import plan
from ..puzzles.primes import SCHEMES
from ..reference.primitives import ADAPTERS
from ..reference.revisions import REVISIONS
from .bench_keys import SETTINGS, Size, with_keys
from .claims import Input
from .options import FOLDER, REVISION_NAMES, Command, Names, Seconds
from .settings import flag_of, setting_options
from .subjects import BACKEND_HELP

EXAMPLES = """\b
Examples:
  itbref bench --quick
  itbref bench -k my.key --size 1500 --size 4MiB
  itbref bench --section key --primitive blake3 --mac kmac256
  itbref bench --section matrix --primitive blake3 -o before
  itbref bench --section matrix --primitive blake3 --compare before/results.json
  itbref bench --stage chain --primitive blake3 --backend avx2 --against before.so
"""

# Each of the options that narrow a plan, by its field, with the sections that it bears on.
NARROWING = {
    "primitives": ("--primitive", plan.PRIMITIVE_SECTIONS),
    "key_bits": ("--key-bits", ("matrix",)),
    "mib": ("--mib", ("matrix",)),
    "revision": ("--revision", ("backends", "matrix")),
    "schemes": ("--puzzle", plan.PUZZLE_SECTIONS),
}
# What those sections have. Any other value of these options can only be for the section `key`.
TABULATED: dict[str, Sequence[str | int]] = {
    "primitives": tuple(ADAPTERS),
    "key_bits": plan.MATRIX_KEY_BITS,
    "mib": plan.MATRIX_MIB,
}
KEY_FIELDS = {"key": "--key", "sizes": "--size", **{name: flag_of(name) for name in SETTINGS}}
ALONE_FIELDS = {"stages", "against", "seconds"}


def some_of(
    *names: str, choices: Sequence[str | int], **settings: Any
) -> Callable[[Command], Command]:
    """Return an option that may be repeated. Its values come once each, in the choices' order."""
    return click.option(
        *names,
        type=Names(choices),
        multiple=True,
        callback=lambda _, __, given: tuple(choice for choice in choices if choice in given),
        **settings,
    )


def primitives_named(_: click.Context, __: click.Parameter, given: Sequence[str]) -> Sequence[str]:
    """Return the names that are meant. A list of eight is left for `Key.generate` to check."""
    return tuple(name if "," in name else Names(ADAPTERS)(name) for name in given)


@click.command(epilog=EXAMPLES)
@click.option("--quick", is_flag=True, help="Fewer sections and samples, no plots: under a minute.")
@some_of(
    "--section",
    "sections",
    choices=plan.SECTIONS,
    metavar="NAME",
    help=f"Only this section: {', '.join(plan.SECTIONS)}.",
)
@click.option(
    "--primitive",
    "primitives",
    multiple=True,
    metavar="NAME",
    callback=primitives_named,
    help="Only this primitive.",
)
@click.option("--key-bits", type=int, multiple=True, help="Only this size of seed.")
@click.option(
    "--mib",
    type=click.IntRange(1, plan.LONGEST_MESSAGE // plan.MIB),
    multiple=True,
    metavar="N",
    help="Only this size of message, in the matrix or for a key.",
)
@some_of("--puzzle", "schemes", choices=SCHEMES, help="Only this puzzle.")
@click.option(
    "--revision",
    type=REVISION_NAMES,
    help="The revision in the sections backends and matrix, or that of a stage or a key.",
)
@click.option(
    "--backend", "backends", multiple=True, metavar="NAME", help=f"Only this one. {BACKEND_HELP}"
)
@some_of(
    "--stage",
    "stages",
    choices=plan.STAGES,
    metavar="NAME",
    help=f"Only this stage, alone: {', '.join(plan.STAGES)}. The hash is chain.",
)
@click.option(
    "--against",
    metavar="RIVAL",
    help="Take turns with a backend, or with the build at this path, and say which is faster.",
)
@click.option(
    "--seconds",
    type=Seconds(10**6),
    metavar="S",
    help="How long --stage or --against takes samples, instead of 10 s.",
)
@click.option(
    "-k",
    "--key",
    type=Input("key"),
    metavar="KEY",
    help="Time a key with this one's settings. Its secrets are not used.",
)
@click.option(
    "--size",
    "sizes",
    type=Size(),
    multiple=True,
    help="Time the key on messages of this size, such as 1500 or 4MiB. It may be repeated.",
)
@setting_options(SETTINGS)
@click.option(
    "-o", "--output", type=FOLDER, metavar="DIR", help="The folder, instead of bench-results/DATE."
)
@click.option(
    "--compare", type=Input("old run"), metavar="OLD.json", help="Show what changed beyond noise."
)
@click.option(
    "--from",
    "saved",
    type=Input("saved run"),
    metavar="RUN.json",
    help="Report on this run; measure nothing.",
)
def bench(
    quick: bool,
    sections: tuple[str, ...],
    output: Path | None,
    compare: Path | None,
    saved: Path | None,
    **narrowing: Any,
) -> None:
    """Check each usable backend against the reference, then measure it.

    It prints a report, and writes it to a folder as JSON, Markdown and plots. A backend that
    disagrees is reported and never timed. The options that begin with "Only" may be repeated.
    Without --section, an option that narrows some sections also selects them.

    The section key times one key as it is used: by default the default key, and otherwise --key, or
    a key with the settings of keygen. --key, --size and those settings select that section. There,
    --revision, --primitive and --key-bits are settings too.

    --stage and --against take the place of the sections. By default they time the fastest backend
    with the default key's revision and primitive, and --against times encrypt and decrypt.

    ITBREF_BACKEND limits the run to one backend, and ITBREF_THREADS sets what "all cores" means.
    """
    # The other commands start sooner, and in less memory, without these.
    from ..bench import storage
    from .bench_output import Folder, measure

    given = {field: value for field, value in narrowing.items() if value not in (None, ())}
    if saved and (quick or sections or given):
        raise click.UsageError("--from measures nothing, so it takes only --output and --compare")
    chosen = choose(quick, sections, given)
    old = storage.load(compare) if compare else None
    if saved:
        results = storage.load(saved)
        Folder(output, old, plots=True).publish(results)
    else:
        results = measure(chosen, output, old, plots=not quick)
    if results.failures:
        raise click.ClickException("the run has failures, which its report begins with")


def choose(quick: bool, sections: tuple[str, ...], given: dict[str, Any]) -> plan.Plan:
    """Return the plan, or refuse options that do not go together."""
    narrowed = {name: value for name, value in given.items() if name not in KEY_FIELDS}
    strays = {}  # For each option that has a value which no table has, the complaint.
    for name in sorted(TABULATED.keys() & given.keys()):
        narrowed[name] = tuple(value for value in TABULATED[name] if value in given[name])
        if not {*given[name]} <= {*TABULATED[name]}:
            strays[name] = f"takes only {', '.join(map(str, TABULATED[name]))}"
    asked = plan.Plan(plan.QUICK if quick else plan.FULL, sections, **narrowed)
    fields = given.keys() - {"backends"}
    if not sections and (strays or fields & KEY_FIELDS.keys()) and not fields & ALONE_FIELDS:
        asked = asked._replace(sections=("key",))
    chosen = alone(asked, fields) if fields & ALONE_FIELDS else tables(asked, fields, quick)

    for name, complaint in strays.items():
        if {*NARROWING[name][1], plan.ALONE}.intersection(chosen.sections):
            raise click.UsageError(f"outside the section key, {NARROWING[name][0]} {complaint}")
    for primitive in {*narrowed.get("primitives", ())} - REVISIONS[chosen.revision].adapters.keys():
        raise click.UsageError(f"{chosen.revision} has no primitive {primitive}")
    return with_keys(chosen, given) if "key" in asked.sections else chosen


def alone(asked: plan.Plan, given: set[str]) -> plan.Plan:
    """Return the plan that times single stages."""
    if given.isdisjoint({"stages", "against"}):
        raise click.UsageError("--seconds goes with --stage or --against")
    if asked.sections or given - ALONE_FIELDS - {"primitives", "revision"}:
        raise click.UsageError(
            "--stage and --against do not go with --section, --key-bits, --mib or --puzzle,"
            " nor with a key, its sizes or its other settings"
        )
    revision = asked.revision if "revision" in given else str(DEFAULTS["revision"])
    primitives = asked.primitives if "primitives" in given else (str(DEFAULTS["primitive"]),)
    for primitive in primitives if "xor_keystream" in asked.stages else ():
        if primitive not in REVISIONS[revision].outer_ciphers:
            raise click.UsageError(f"{revision} has no keystream {primitive} for xor_keystream")
    return asked._replace(sections=(plan.ALONE,), revision=revision, primitives=primitives)


def tables(asked: plan.Plan, given: set[str], quick: bool) -> plan.Plan:
    """Return the plan that runs sections."""
    if not (sections := asked.sections):
        usual = plan.QUICK_SECTIONS if quick else plan.SECTIONS
        wanted = set() if given else set(usual)
        for field in given:  # A revision alone does not select the matrix, which takes minutes.
            bears_on = {"backends"} if field == "revision" else set(NARROWING[field][1])
            wanted |= bears_on.intersection(usual) or bears_on
        sections = tuple(name for name in plan.SECTIONS if name in wanted)
    for field in sorted(given):
        flag, narrowed = NARROWING.get(field) or (KEY_FIELDS[field], ())
        narrowed += ("key",) * (field != "schemes")
        if not set(narrowed).intersection(sections):
            named = f"section{'s' * (len(narrowed) > 1)} {', '.join(narrowed)}"
            raise click.UsageError(f"{flag} applies only to the {named}")
    usual_revision = quick and "revision" not in given
    backends_revision = str(DEFAULTS["revision"]) if usual_revision else asked.revision
    return asked._replace(sections=sections, backends_revision=backends_revision)
