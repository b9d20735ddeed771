"""`bench`."""

import platform
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import click

from .._keyfile.profiles import LAYERS
from ..backend import cpu, selection
from ..bench import agreement, measure
from ..key import Key
from ..puzzles.gate import SCHEMES
from ..reference.primitives import ADAPTERS
from ..reference.revisions import REVISIONS, Revision
from ..reference.stages import REFERENCE, Backend
from .bench_puzzles import check_and_time_puzzles
from .options import REVISION_NAMES
from .terminal import printable

Samples: TypeAlias = Mapping[str, agreement.Sample]

LAYERS_TARGET = 0.75  # of the speed with them off, on the fastest backend


@click.command(epilog="\b\nExample:\n  ITBREF_BACKEND=avx2 itbref bench --primitive blake3")
@click.option("--quick", is_flag=True, help="Shorter messages and fewer runs: under a minute.")
@click.option(
    "--revision",
    type=REVISION_NAMES,
    default="interlocked",
    show_default=True,
    help="The revision in the table of primitives.",
)
@click.option(
    "--primitive",
    "primitives",
    type=click.Choice(list(ADAPTERS), case_sensitive=False),
    metavar="NAME",
    multiple=True,
    help="Only this primitive; may be repeated.",
)
@click.option(
    "--puzzle",
    "schemes",
    type=click.Choice(SCHEMES, case_sensitive=False),
    multiple=True,
    help="Only this puzzle; may be repeated.",
)
@click.option("--layers", is_flag=True, help="Only the default key, with and without outer layers.")
def bench(
    quick: bool, revision: str, primitives: tuple[str, ...], schemes: tuple[str, ...], layers: bool
) -> None:
    """Check each usable backend against the reference, then time it.

    A backend that disagrees is reported and never timed. ITBREF_BACKEND limits the run to one
    backend. It uses one thread, unless ITBREF_THREADS asks for more for the cipher.
    """
    every = selection.requested_backend() == "auto"
    names = selection.available_backends()[::-1] if every else [selection.default_backend()]
    effort = measure.QUICK if quick else measure.THOROUGH
    rules = REVISIONS[revision]
    for primitive in set(primitives) - rules.adapters.keys():
        raise click.UsageError(f"{revision} has no primitive {primitive}")
    if not (primitives or schemes or layers):
        primitives, schemes, layers = tuple(rules.adapters), SCHEMES, True

    click.echo(f"CPU: {printable(cpu.this_cpu().name)}; Python {platform.python_version()}")
    refused = time_cipher(names, rules, primitives, effort, quick) if primitives else []
    fastest = names[0]
    if layers and fastest not in (REFERENCE.name, *refused) and not time_layers(fastest, effort):
        refused.append(fastest)
    for name in names if schemes else ():
        backend = selection.select(name, threads=1)
        if name not in refused and not check_and_time_puzzles(backend, schemes, effort.puzzle_runs):
            refused.append(name)
    if refused:
        raise click.ClickException(f"disagreement with the reference: {', '.join(refused)}")


def time_cipher(
    names: Iterable[str],
    revision: Revision,
    primitives: Iterable[str],
    effort: measure.Effort,
    quick: bool,
) -> list[str]:
    """Print the cipher's tables, and return the backends that disagree with the reference."""
    threads = selection.requested_threads() or 1
    click.echo(
        f"{revision.name}, key {measure.KEY_BITS}, nonce {measure.NONCE_BITS}, no MAC, random data,"
        f" threads: {threads}, best of {effort.runs} runs"
    )
    click.echo("Running the reference, to check the backends against it...")
    samples = {primitive: agreement.make_sample(revision, primitive) for primitive in primitives}

    refused = []
    for name in names:
        if name == REFERENCE.name:
            time_reference(samples, both_ways=not quick)
        elif not check_and_time(selection.select(name, threads), samples, effort):
            refused.append(name)
    return refused


def check_and_time(backend: Backend, samples: Samples, effort: measure.Effort) -> bool:
    """Print one backend's table and return True, or say how it disagrees and return False."""
    title = f"{backend.name}, tier {selection.tier(backend.name)}"
    for primitive, sample in samples.items():
        if problem := agreement.disagreement(backend, sample):
            click.echo(f"\n{title}: DISAGREES with the reference on {primitive}: {problem}")
            return False

    heading(f"{title}: agrees with the reference")
    keys = {name: measure.table_key(s.key.revision.name, name) for name, s in samples.items()}
    print_table(measure.measure(backend, keys, effort))
    return True


def time_layers(name: str, effort: measure.Effort) -> bool:
    """Like `check_and_time`, for the default key with the default outer layers off and on."""
    threads = selection.requested_threads() or 1
    backend, plain, layered = (
        selection.select(name, threads),
        Key.generate(),
        Key.generate(**LAYERS),
    )
    revision, primitive = plain._core.revision, plain.primitives[0]
    title = f"The default key ({revision.name}, {primitive}, {plain.mac}) on {name}"
    ciphers = {str(layered.wrapper), *(layered.palette or ())}
    problem = agreement.outer_disagreement(backend, revision, ciphers)
    if problem := problem or agreement.disagreement(
        backend, agreement.make_sample(revision, primitive)
    ):
        click.echo(f"\n{title}: DISAGREES with the reference: {problem}")
        return False

    heading(f"{title}: agrees with the reference; threads: {threads}", "outer layers")
    table = measure.measure(backend, {"off": plain, "on": layered}, effort, alike=True)
    print_table(table)
    off, on = table.speeds.values()
    kept = on.encrypt / off.encrypt, on.decrypt / off.decrypt
    verdict = "met" if min(kept) >= LAYERS_TARGET else "MISSED"
    click.echo(
        f"  Speed kept: {kept[0]:.0%} and {kept[1]:.0%}; target {LAYERS_TARGET:.0%}: {verdict}"
    )
    return True


def print_table(table: measure.Table) -> None:
    """Print the rows under a heading."""
    for name, (size, encrypt, decrypt) in table.speeds.items():
        row(name, f"{encrypt:.1f}", f"{decrypt:.1f}", str(size // 1024))
    click.echo(f"  Yardstick: {table.yardstick:.0f} MB/s (the blake3 library on 1 MiB)")


def time_reference(samples: Samples, both_ways: bool) -> None:
    """Print the reference's table. Decrypting would take as long again as the check has."""
    heading("reference: one run, on the message of the check")
    for primitive, sample in samples.items():
        decrypt = f"{agreement.reference_decryption_speed(sample):.4f}" if both_ways else "-"
        row(primitive, f"{sample.speed:.4f}", decrypt, str(len(sample.plaintext) // 1024))


def heading(title: str, rows: str = "primitive") -> None:
    """Begin a table."""
    click.echo(f"\n{title}")
    row(rows, "encrypt MB/s", "decrypt MB/s", "message KiB")


def row(name: str, *cells: str) -> None:
    """Print one line of a table."""
    click.echo(f"  {name:12}" + "".join(f"{cell:>14}" for cell in cells))
