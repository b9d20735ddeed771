"""The report, from results alone. Each part leaves out what has not been measured."""

from collections.abc import Iterator

from ..results import Results
from . import (
    comparison,
    default_key,
    growth,
    matrix,
    one_core,
    overview,
    powbench,
    puzzles,
    verdicts,
)
from .document import Block, Heading

PARTS = {
    "The run": overview.blocks,
    "Targets": verdicts.blocks,
    "The published matrix": matrix.published_matrix,
    "New against old": matrix.new_against_old,
    "One core": one_core.targets,
    "Backends and tiers": one_core.backends,
    "Beside standard AEADs": default_key.aead,
    "Sizes and contents": default_key.inputs,
    "With a MAC": default_key.mac,
    "Outer layers": default_key.layers,
    "Threads": default_key.threads,
    "Latency": default_key.latency,
    "Time per stage": default_key.stages,
    "Peak memory": default_key.memory,
    "Growth": growth.blocks,
    "Puzzles": puzzles.blocks,
    "POWBench": powbench.blocks,
}


def blocks(results: Results, old: Results | None = None) -> Iterator[Block]:
    """Yield the whole report, and then what has changed since `old`."""
    for title, part in PARTS.items():
        if content := list(part(results)):
            yield from (Heading(title), *content)
    if old:
        yield from (Heading("Changes"), *comparison.blocks(old, results))
