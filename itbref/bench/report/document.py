"""Blocks of plain text, and their Markdown and terminal forms.

No block holds markup. Any text may have come from a file, so all of it is escaped here.
"""

import re
import textwrap
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from ...cli.terminal import printable

WIDTH = 100

# Inline markup, table borders, and what makes a bare address a link. An underscore within a word
# is not markup. A paragraph always begins with our own words, so it cannot open a list.
MARKUP = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)


class Heading(NamedTuple):
    """The title of a part."""

    title: str


class Table(NamedTuple):
    """Rows under a header. The first `labels` columns are words, and the rest are figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1


class Plot(NamedTuple):
    """The place of a picture that `plots` draws."""

    file: str
    description: str


Block: TypeAlias = Heading | Table | Plot | str


def escaped(text: str) -> str:
    """Return Markdown that shows `text` as it is, on one line."""
    return MARKUP.sub(r"\\\g<0>", printable(text))


def markdown(blocks: Iterable[Block], plots: Collection[str] = ()) -> str:
    """Return Markdown that goes under a page's title. It shows the plots that have been drawn."""
    parts = []
    for block in blocks:
        match block:
            case Heading(title):
                parts.append(f"## {escaped(title)}")
            case Table(header, rows, labels):
                rule = ["---" if i < labels else "---:" for i in range(len(header))]
                lines = [map(escaped, header), rule, *(map(escaped, row) for row in rows)]
                parts.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
            case Plot(file, description) if file in plots:
                parts.append(f"![{escaped(description)}]({file})")
            case str():
                parts.append(escaped(block))
    return "\n\n".join(parts) + "\n"


def text(blocks: Iterable[Block]) -> str:
    """Return the same for a terminal."""
    parts = []
    for block in blocks:
        match block:
            case Heading(title):
                parts.append(f"{printable(title)}\n{'=' * len(title)}")
            case Table():
                parts.append(aligned(block))
            case str():
                parts.append(textwrap.fill(printable(block), WIDTH, break_on_hyphens=False))
    return "\n\n".join(parts) + "\n"


def aligned(table: Table) -> str:
    """Return a table in columns of spaces."""
    lines = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    form = "   ".join(f"{{:{'<' if i < table.labels else '>'}{w}}}" for i, w in enumerate(widths))
    return "\n".join(f"  {form.format(*line)}".rstrip() for line in lines)
