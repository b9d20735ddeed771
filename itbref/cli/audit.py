"""`audit`."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TypeVar

import click

from .._keyfile.profiles import DEFAULTS
from .._text import printable
from ..backend.selection import select
from ..reference.revisions import REVISIONS
from ..reference.stages import REFERENCE, Backend
from .options import REVISION_NAMES
from .terminal import progress_bar

T = TypeVar("T")

BARE = "The keys have no wrapper, unlike a new key, except where a weakness is about that layer."
CAUTION = (
    "A model found these. 'absent' means that one demonstration failed: it proves no security."
)

EXAMPLE = """\b
Example:
  itbref audit
  itbref audit --keyless
  itbref audit --revision interlocked unauthenticated-interlock-nonce
"""


def progress(steps: Sequence[T], label: str) -> Iterable[T]:
    """Count the steps on standard error, if that is a terminal."""
    with progress_bar(iterable=steps, desc=label) as bar:
        yield from steps if bar is None else bar


def paragraph(lines: Iterable[str]) -> None:
    """Print lines after an empty one."""
    click.echo("\n" + "\n".join(lines))


def run_keyless(revisions: Sequence[str], backend: Backend) -> None:
    """Run the keyless experiment on each revision, and print its table."""
    from ..audit import keyless, report

    if backend is REFERENCE:
        raise click.ClickException("--keyless needs a C backend: the reference would take days")
    for name in dict.fromkeys(revisions):
        trials = list(keyless.experiment(REVISIONS[name], backend, progress))
        click.echo("\n".join(report.keyless_trials(REVISIONS[name], trials)) + "\n")
    click.echo("The keys are new, so the figures differ between runs. 'no' proves no security.")


@click.command(epilog=EXAMPLE)
@click.argument("names", nargs=-1, metavar="[WEAKNESS]...")
@click.option(
    "--revision", "chosen", type=REVISION_NAMES, multiple=True, help="Only this one. Repeatable."
)
@click.option("--every-bit", is_flag=True, help="Map every bit of each wire, not a sample.")
@click.option(
    "--keyless",
    is_flag=True,
    help="Instead, look for rotation-bias in the wires of new keys, with and without the wrapper,"
    " as someone with no key would. It takes minutes, for frozen unless --revision is given.",
)
def audit(names: tuple[str, ...], chosen: tuple[str, ...], every_bit: bool, keyless: bool) -> None:
    """Demonstrate the known weaknesses of each revision, and map what its MAC covers.

    It makes its own messages and keys, which have no wrapper, and prints the same on every run and
    backend. That takes seconds on a C backend, and minutes on the reference. Name weaknesses, as
    the table spells them, to run only those.
    """
    from ..audit import report
    from ..audit.catalogue import FINDINGS
    from ..audit.coverage import SAMPLE, coverage, forms
    from ..audit.subject import Subject

    for name in names:
        if name not in FINDINGS:
            problem = f"no weakness is named {name!r}; choose from {', '.join(FINDINGS)}"
            raise click.UsageError(printable(problem))
    if names and every_bit:
        raise click.UsageError("--every-bit is for the maps, which naming a weakness leaves out")
    if keyless and (every_bit or set(names) - {"rotation-bias"}):
        raise click.UsageError("--keyless is for rotation-bias alone")
    backend = select()
    if keyless:
        run_keyless(chosen or [DEFAULTS["revision"]], backend)
        return
    revisions = [revision for name, revision in REVISIONS.items() if name in (chosen or REVISIONS)]
    if backend is REFERENCE and not names:
        click.echo(f"On the reference this takes {'hours' if every_bit else 'minutes'}.", err=True)

    results = {}
    for name in progress(names or list(FINDINGS), "Weaknesses"):
        finding, topic = FINDINGS[name], FINDINGS[name].topic
        if columns := [each for each in topic.columns if not chosen or each in chosen]:
            results[name] = {each: finding.run(topic.specimen(each, backend)) for each in columns}
        elif names:
            raise click.UsageError(f"{name} is not about {' or '.join(chosen)}")
    click.echo(report.tables(results))
    paragraph(report.evidence(results))

    if not names:
        paragraph(report.legend())
        sample = None if every_bit else SAMPLE
        for revision in revisions:
            for form in forms(revision):
                title = f"{revision.name}: a {form}"
                subject, counted = Subject(revision, backend), partial(progress, label=title)
                paragraph(report.coverage_map(title, coverage(subject, form, sample, counted)))
        paragraph(report.mask_spaces(revisions))
    paragraph([BARE, CAUTION])
