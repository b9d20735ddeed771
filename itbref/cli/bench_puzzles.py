"""The puzzles' part of `bench`."""

from collections.abc import Collection

import click

from ..backend import selection
from ..bench import puzzle_agreement, puzzle_table
from ..reference.stages import REFERENCE, Backend
from .terminal import duration

COLUMNS = "  {:30}{:>9}  {:>7} {:>8}{:>8}{:>10}{:>6}  {}"


def check_and_time_puzzles(backend: Backend, schemes: Collection[str], runs: int) -> bool:
    """Print one backend's table and return True, or say how it disagrees and return False."""
    title = f"Puzzles on {backend.name}, tier {selection.tier(backend.name)}"
    if backend is REFERENCE:
        click.echo(f"\n{title}: one run")
        runs = 1
    elif stage := puzzle_agreement.disagreement(backend):
        click.echo(f"\n{title}: DISAGREES with the reference in the stage {stage}")
        return False
    else:
        click.echo(f"\n{title}: agrees with the reference; one thread, best of {runs} runs")

    line("operation", "time", "against", "time", "ratio", "required", "goal", "")
    for result in puzzle_table.measure(backend, schemes, runs):
        row, target = result.row, result.row.target
        figures = duration(result.seconds), row.baseline, duration(result.baseline_seconds)
        bars = ("", "", "")
        if target:
            verdict = "met" if result.ratio >= target.required else "MISSED"
            bars = (f"{target.required:g}x", f"{target.goal:g}x", verdict)
        line(row.operation, *figures, f"{result.ratio:.2f}x", *bars)
    return True


def line(*cells: str) -> None:
    """Print one line of the table."""
    click.echo(COLUMNS.format(*cells).rstrip())
