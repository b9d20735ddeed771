"""`bench`."""

import platform
from collections.abc import Mapping

import click

from ..backend import cpu, selection
from ..bench import agreement, measure
from ..reference.primitives import ADAPTERS
from ..reference.stages import REFERENCE, Backend
from .terminal import printable


@click.command(epilog="\b\nExample:\n  ITBREF_BACKEND=avx2 itbref bench --primitive blake3")
@click.option("--quick", is_flag=True, help="Shorter messages and fewer runs: under a minute.")
@click.option(
    "--primitive",
    "primitives",
    type=click.Choice(list(ADAPTERS), case_sensitive=False),
    metavar="NAME",
    multiple=True,
    help="Only this primitive; may be repeated.",
)
def bench(quick: bool, primitives: tuple[str, ...]) -> None:
    """Check each usable backend against the reference, then time it.

    A backend that disagrees is reported and never timed. ITBREF_BACKEND limits the run to one
    backend. It uses one thread, unless ITBREF_THREADS asks for more.
    """
    every = selection.requested_backend() == "auto"
    names = selection.available_backends() if every else [selection.default_backend()]
    threads = selection.requested_threads() or 1
    effort = measure.QUICK if quick else measure.THOROUGH

    click.echo(f"CPU: {printable(cpu.this_cpu().name)}; Python {platform.python_version()}")
    click.echo(f"Yardstick: {measure.yardstick():.0f} MB/s (the blake3 library on 1 MiB)")
    click.echo(
        f"interlocked, key {measure.KEY_BITS}, nonce {measure.NONCE_BITS}, no MAC, random data,"
        f" threads: {threads}, best of {effort.runs} runs"
    )
    click.echo("Running the reference, to check the backends against it...")
    samples = {primitive: agreement.make_sample(primitive) for primitive in primitives or ADAPTERS}

    agreed = [report(selection.select(name, threads), samples, effort) for name in reversed(names)]
    if not all(agreed):
        raise click.ClickException("a backend disagrees with the reference")


def report(
    backend: Backend, samples: Mapping[str, agreement.Sample], effort: measure.Effort
) -> bool:
    """Print one backend's table, and return True; or say how it disagrees, and return False."""
    title = f"\n{backend.name}, tier {selection.tier(backend.name)}"
    if backend is REFERENCE:
        click.echo("\nreference: one run on the message of the check")
    else:
        for primitive, sample in samples.items():
            if problem := agreement.disagreement(backend, sample):
                click.echo(f"{title}: DISAGREES with the reference on {primitive}: {problem}")
                return False
        click.echo(f"{title}: agrees with the reference")

    click.echo(f"  {'primitive':12}{'encrypt MB/s':>14}{'decrypt MB/s':>14}{'message KiB':>14}")
    for primitive, sample in samples.items():
        if backend is REFERENCE:
            size, encrypt, decrypt = agreement.reference_speed(sample)
        else:
            size, encrypt, decrypt = measure.measure(backend, primitive, effort)
        digits = 1 if encrypt >= 1 else 4
        click.echo(f"  {primitive:12}{encrypt:14.{digits}f}{decrypt:14.{digits}f}{size // 1024:14}")
    return True
