"""The plots of a report. Only this module of the lab needs matplotlib."""

import re
from collections.abc import Mapping
from io import BytesIO
from math import ceil, sqrt
from textwrap import fill

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..._text import escaped
from ..results import Measurement, ProbeResult

COLOURS = {"flagged": "#b2182b", "nothing found": "#0072b2", "not examined": "#777777"}
COLUMNS = 3
MAP = re.compile(r"in (.*), a flip in the (.*) changes a bit")  # as flips.py names its counts


def panel(axes: Axes, m: Measurement, colour: str) -> None:
    """Draw the rate at each place, beside the ideal one."""
    if m.rates.ndim == 2:
        # Pale is chance: the colours end at six standard deviations, or at the worst place.
        deviation = sqrt(m.expected * (1 - m.expected) / m.samples)
        reach = max(6 * deviation, abs(m.statistic - m.expected))
        low, high = m.expected - reach, m.expected + reach
        image = axes.imshow(m.rates, "coolwarm", vmin=low, vmax=high, aspect="auto")
        axes.figure.colorbar(image, ax=axes, label="rate").ax.set_ylim(max(0, low), min(1, high))
        if m.flagged:
            row, column = np.unravel_index(abs(m.rates - m.statistic).argmin(), m.rates.shape)
            axes.plot(
                column, row, "o", color="black", fillstyle="none", markersize=10, clip_on=False
            )
        axes.set(ylabel=m.axes[0], xlabel=m.axes[1])
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    else:
        axes.plot(np.atleast_1d(m.rates), ".", color=colour, markersize=9 if m.places < 99 else 3)
        axes.axhline(m.expected, color="black", linewidth=0.8)
        if m.smallest_effect is not None:
            axes.axhline(m.expected + m.smallest_effect, color="0.5", linestyle=":")
        axes.set(ylabel="rate", xlabel=m.axes[0] if m.axes else m.where)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    if not m.axes:
        axes.set_xticks([])


def overview(results: Mapping[str, ProbeResult]) -> Figure:
    """Draw a leading measurement of each probe."""
    rows = ceil(len(results) / COLUMNS)
    figure = Figure((15, 0.5 + 2.9 * rows), layout="constrained")
    for i, (name, result) in enumerate(results.items(), 1):
        axes, colour = figure.add_subplot(rows, COLUMNS, i), COLOURS[result.verdict]
        if result.verdict == "not examined":
            text = escaped(result.reason or "")[:180]
            axes.set_axis_off()
        else:
            shown = next((m for m in result.leading if m.axes), result.leading[0])
            text = f"{shown.what} (n={shown.samples:,})"
            panel(axes, shown, colour)
        axes.set_title(f"{name}: {result.verdict}\n{fill(text, 54)}", fontsize=9, color=colour)
    figure.suptitle(
        "The solid line is the ideal rate. A true rate at the dotted line would be flagged."
    )
    return figure


def avalanche_maps(result: ProbeResult) -> Figure | None:
    """Draw how often each bit of input changes each bit of output, for each hash."""
    sheets: dict[str, dict[str, Measurement]] = {}
    for m in result.measurements:
        if named := MAP.fullmatch(m.what):
            sheets.setdefault(named[1], {})[named[2]] = m
    if not sheets:
        return None
    figure = Figure((17, 0.5 + 3 * len(sheets)), layout="constrained")
    for axes, (name, fields) in zip(
        figure.subplots(len(sheets), squeeze=False)[:, 0], sheets.items(), strict=True
    ):
        rates = np.concatenate([m.rates for m in fields.values()])
        image = axes.imshow(rates.T, "coolwarm", vmin=0, vmax=1, aspect="auto")
        edges = np.cumsum([0, *(len(m.rates) for m in fields.values())]) - 0.5
        for edge in edges[1:-1]:
            axes.axvline(edge, color="black", linewidth=0.6)
        # Narrow fields lie side by side, so every other name stands lower.
        labels = ["\n" * (i % 2) + field for i, field in enumerate(fields)]
        axes.set_xticks((edges[1:] + edges[:-1]) / 2, labels, fontsize=9)
        first = next(iter(fields.values()))
        title = (
            f"{name}: a column for each {first.axes[0]}, and {first.samples} trials in each cell"
        )
        axes.set_title(title[0].upper() + title[1:], fontsize=11)
        axes.set_ylabel("output bit")
    figure.colorbar(
        image,
        ax=figure.axes,
        aspect=60,
        pad=0.01,
        label="share of flips that change the output bit",
    )
    return figure


def draw(results: Mapping[str, ProbeResult]) -> dict[str, bytes]:
    """Return each plot that has figures to show as a PNG, by the name of its file."""
    drawn = {}
    with rc_context({"text.parse_math": False}):  # A reason may quote the user's error.
        maps = avalanche_maps(results.get("avalanche", ProbeResult([])))
        for name, figure in ("probes.png", overview(results)), ("avalanche.png", maps):
            if figure:
                figure.savefig(image := BytesIO(), format="png", dpi=110)
                drawn[name] = image.getvalue()
    return drawn
