"""`puzzle calibrate`."""

from collections.abc import Iterator

import click

from ..._text import duration, printable
from ...backend import cpu, selection
from ...bench import calibration
from ...bench.calibration import Calibration
from ...puzzles.client import DEADLINE, MAX_DIFFICULTY
from ...puzzles.primes import SIZES
from ..options import Seconds
from . import options


@click.command(epilog="\b\nExample:\n  itbref puzzle calibrate --seconds 0.5 --backend portable")
@click.option(
    "--seconds",
    type=Seconds(),
    default=0.5,
    show_default=True,
    help="The most that a client should spend.",
)
@click.option("--scheme", type=options.SCHEME, help="Default: both.")
@click.option(
    "--backend",
    metavar="NAME",
    help="The backend that must meet the budget. Default: the selected one.",
)
def calibrate(seconds: float, scheme: str | None, backend: str | None) -> None:
    """Turn a time budget into a difficulty or a prime, by measuring this machine."""
    client = selection.lasting_name(backend, selection.resolve(backend).name)
    click.echo(f"CPU: {printable(cpu.this_cpu().name)}")
    click.echo(f"Budget: {duration(seconds)} at worst, on one thread of {client}")

    if scheme != "msr":
        found = calibration.for_minimalt(seconds, client)
        report(f"minimaLT: --difficulty {found.setting}", found, seconds, client)
        if found.setting > MAX_DIFFICULTY:
            click.echo(f"  Clients refuse more than {MAX_DIFFICULTY} without --max-difficulty.")
    if scheme != "minimalt":
        found = calibration.for_msr(seconds, client)
        report(f"MSR: --scheme msr --bits {found.setting}", found, seconds, client)
        if found.setting == SIZES[-1]:
            click.echo("  This is the largest prime. Use minimaLT to ask for more.")


def report(title: str, found: Calibration, seconds: float, client: str) -> None:
    """Print what one setting costs each side."""
    click.echo(f"\n{title}\n  {'backend':12}{'mean':>10}{'worst':>10}{'mean / server':>16}")
    for name, (mean, worst) in found.costs.items():
        ratio = mean / found.server
        price = f"{ratio:,.{0 if ratio >= 10 else 2}f}x"
        click.echo(f"  {name:12}{duration(mean):>10}{duration(worst):>10}{price:>16}")
    click.echo(
        f"  {'server':12}{duration(found.server):>10}: {duration(found.gate)} to issue and verify,"
        f" and {duration(found.x25519)} for X25519"
    )
    for line in remarks(found, seconds, client):
        click.echo(f"  {line}")


def remarks(found: Calibration, seconds: float, client: str) -> Iterator[str]:
    """Yield what the figures mean."""
    means = [cost.mean for cost in found.costs.values()]
    fastest = min(found.costs, key=lambda name: found.costs[name].mean)
    rate = 1 / found.costs[fastest].mean
    shown = f"{rate:,.0f}" if rate >= 100 else f"{rate:.3g}"
    yield f"An attacker gets {shown} requests a second from each core, at the speed of {fastest}."
    yield (
        f"The slowest client here pays {max(means) / min(means):,.0f} times what the fastest does."
        " An attacker may be faster still."
    )
    if found.protects_nothing:
        yield "This setting protects nothing: an attacker can spend less than the server does."
    if found.costs[client].worst > seconds:
        yield "Even this, the easiest setting, is over the budget."
    if late := [name for name, cost in found.costs.items() if cost.worst > DEADLINE]:
        yield f"It can outlast a client's default deadline of {DEADLINE:g} s on: {', '.join(late)}."
