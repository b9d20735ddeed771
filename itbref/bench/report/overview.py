"""The machine, the checks and what went wrong; and the list of every figure."""

from collections.abc import Iterator

from ..results import CORE_CLOCK, YARDSTICK, Machine, Results
from . import cells
from .document import Block, Heading, Table


def facts(machine: Machine) -> dict[str, str]:
    """Return what describes a machine."""
    return {
        "Date": machine.date,
        "CPU": machine.cpu,
        "Usable CPUs": str(machine.cpus),
        "Threads for all cores": str(machine.threads),
        "Backends": ", ".join(machine.backends),
        "Compiler": machine.compiler,
        "Versions": ", ".join(f"{name} {version}" for name, version in machine.versions.items()),
    }


def blocks(results: Results) -> Iterator[Block]:
    """Yield the head of the report."""
    yield from (f"Failure: {failure}" for failure in results.failures)
    if not results.complete:
        yield "The run did not finish. These are the figures that it had taken."

    rows = facts(results.machine)
    for name, case in (("Yardstick (blake3 on 1 MiB)", YARDSTICK), ("Core clock", CORE_CLOCK)):
        if figure := results.figures.get(case):
            best, median = (cells.quantity(v, figure.unit) for v in (figure.best, figure.median))
            rows[name] = f"{best} at best; median {median}, spread {cells.spread(figure)}"
    rows["Agreed with the reference"] = ", ".join(results.agreed) or cells.ABSENT
    rows["Duration"] = f"{sum(results.seconds.values()):,} s"
    yield Table(("Item", "Value"), list(rows.items()), labels=2)
    yield from (f"Note: {note}" for note in results.notes)


def every_figure(results: Results) -> Iterator[Block]:
    """Yield the statistics that the report's larger tables have no room for."""
    yield Heading("Every figure")
    rows = [
        (
            str(case),
            cells.quantity(figure.best, figure.unit),
            cells.quantity(figure.median, figure.unit),
            cells.spread(figure),
            str(len(figure.samples)),
            f"{figure.size:,}" if figure.size else cells.ABSENT,
        )
        for case, figure in results.figures.items()
    ]
    yield Table(("Case", "Best", "Median", "Spread", "Samples", "Message bytes"), rows)
