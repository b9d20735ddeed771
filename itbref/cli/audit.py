"""`audit`."""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TypeVar

import click

from ..backend.selection import select
from ..reference.revisions import REVISIONS
from ..reference.stages import REFERENCE
from .options import REVISION_NAMES
from .terminal import bar_settings, printable

T = TypeVar("T")

CAUTION = (
    "A model found these. 'absent' means that one demonstration failed: it proves no security."
)

EXAMPLE = """\b
Example:
  itbref audit
  itbref audit --revision interlocked unauthenticated-interlock-nonce
"""


def progress(steps: Sequence[T], label: str) -> Iterable[T]:
    """Count the steps on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        return steps
    from tqdm import tqdm

    return tqdm(steps, label, **bar_settings())


def paragraph(lines: Iterable[str]) -> None:
    """Print lines after an empty one."""
    click.echo("\n" + "\n".join(lines))


@click.command(epilog=EXAMPLE)
@click.argument("names", nargs=-1, metavar="[WEAKNESS]...")
@click.option(
    "--revision", "chosen", type=REVISION_NAMES, multiple=True, help="Only this one. Repeatable."
)
@click.option("--every-bit", is_flag=True, help="Map every bit of each wire, not a sample.")
def audit(names: tuple[str, ...], chosen: tuple[str, ...], every_bit: bool) -> None:
    """Demonstrate the known weaknesses of each revision, and map what its MAC covers.

    It makes its own keys and messages, and prints the same on every run and backend. That takes
    seconds on a C backend, and minutes on the reference. Name weaknesses, as the table spells
    them, to run only those.
    """
    from ..audit.findings import report
    from ..audit.findings.catalogue import FINDINGS
    from ..audit.findings.coverage import SAMPLE, coverage, forms
    from ..audit.findings.subject import Subject

    for name in names:
        if name not in FINDINGS:
            problem = f"no weakness is named {name!r}; choose from {', '.join(FINDINGS)}"
            raise click.UsageError(printable(problem))
    if names and every_bit:
        raise click.UsageError("--every-bit is for the maps, which naming a weakness leaves out")
    backend = select()
    revisions = [revision for name, revision in REVISIONS.items() if name in (chosen or REVISIONS)]
    if backend is REFERENCE and not names:
        click.echo(f"On the reference this takes {'hours' if every_bit else 'minutes'}.", err=True)

    results = {
        name: {r.name: FINDINGS[name].run(Subject(r, backend)) for r in revisions}
        for name in progress(names or list(FINDINGS), "Weaknesses")
    }
    click.echo("\n".join(report.table(results)))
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
    paragraph([CAUTION])
