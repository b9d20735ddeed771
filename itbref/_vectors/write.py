"""Writing the project's vector files. Every value in them comes from the reference."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from .._atomic import write_public
from ..reference.revisions import FROZEN, INTERLOCKED, LOCKSOUP, Revision
from . import (
    derived,
    write_conformance,
    write_frozen,
    write_locksoup,
    write_outer,
    write_puzzle_faults,
    write_puzzles,
    write_triple,
)
from . import write_stages as stages
from .cases import WIRE_SCHEMAS, Case, completed
from .files import SCHEMAS

SOURCE = (
    "Written by itbref's pure-Python reference with `itbref vectors write`, not by upstream ITB."
    " Inputs come from SHAKE-256 of each case's id. docs/vectors.md describes the fields."
)

PUZZLE_SOURCE = (
    "Written by itbref's pure-Python reference with `itbref vectors write`, not by the authors of"
    " either paper. Section 10 of docs/spec/puzzles.md describes the fields."
)


class File(NamedTuple):
    """A file's schema and revision, and what makes each of its lists."""

    schema: str
    revision: Revision | None
    lists: Mapping[str, Callable[[Revision], Iterable[Case]]]


STAGES = "itb-stages/1"
EVERY_STAGE = {"masks": stages.masks, "interlock": stages.interlocks, "cobs": stages.encodings}
EVERY_STAGE |= {"sizes": stages.sizes, "steps": stages.steps}
EVERY_STAGE |= {"pixels": stages.containers, "paths": stages.paths}

FILES = {
    "primitives.json": File(
        "itb-hash/1", INTERLOCKED, {"permutations": stages.permutations, "cases": stages.calls}
    ),
    "primitives-frozen.json": File(
        "itb-hash/1", FROZEN, {"cases": stages.calls, "chains": stages.chains}
    ),
    "macs.json": File("itb-mac/1", None, {"cases": stages.macs}),
    "itb-chainhash.json": File("itb-chainhash/1", INTERLOCKED, {"cases": stages.chains}),
    "itb-interlock-lanes.json": File(
        "itb-interlock-lanes/1", INTERLOCKED, {"cases": stages.lane_digests}
    ),
    "itb-stages.json": File(STAGES, INTERLOCKED, EVERY_STAGE | {"tags": stages.tags}),
    "itb-stages-frozen.json": File(
        STAGES, FROZEN, EVERY_STAGE | {"tags": stages.tags, "chords": stages.chords}
    ),
    "itb-stages-locksoup.json": File(STAGES, LOCKSOUP, EVERY_STAGE),
    "itb-triple.json": File(
        "itb-triple/1", INTERLOCKED, {"cases": write_triple.wires, "digests": write_triple.digests}
    ),
    "itb-frozen.json": File(
        "itb-frozen/1",
        FROZEN,
        {"cases": write_frozen.wires, "digests": write_frozen.digests, "outer": write_outer.cases},
    ),
    "itb-locksoup.json": File(
        "itb-locksoup/1",
        LOCKSOUP,
        {"cases": write_locksoup.wires, "digests": write_locksoup.digests},
    ),
    **{
        f"conformance-{revision.name}.json": File(
            WIRE_SCHEMAS[revision.name],
            revision,
            {"cases": write_conformance.wires, "digests": write_conformance.digests},
        )
        for revision in (FROZEN, INTERLOCKED, LOCKSOUP)
    },
    "itb-session.json": File("itb-session/1", INTERLOCKED, {"cases": write_outer.cases}),
    "minimalt.json": File("minimalt/1", None, {"cases": write_puzzle_faults.minimalt_cases}),
    "itb-derived-frozen.json": File(derived.SCHEMA, FROZEN, {"cases": derived.cases}),
    "msr.json": File(
        "msr/1", None, {"primes": write_puzzles.primes, "cases": write_puzzle_faults.msr_cases}
    ),
}


def cases_of(name: str, list_name: str) -> Iterator[Case]:
    """Yield the cases of one list. If it has no check of its own, they get their outputs here."""
    schema, revision, lists = FILES[name]
    kind, revision = SCHEMAS[schema][list_name], revision or FROZEN
    for case in lists[list_name](revision):
        yield case if kind.own_check else completed(kind.operations[0], revision, case)


def render(name: str) -> bytes:
    """Return the content of one file."""
    schema, revision, lists = FILES[name]
    document: Case = {"schema": schema} | ({"revision": revision.name} if revision else {})
    document["source"] = SOURCE if schema.startswith("itb-") else PUZZLE_SOURCE
    document |= {list_name: list(cases_of(name, list_name)) for list_name in lists}
    return (json.dumps(document, indent=1) + "\n").encode()


def write_files(folder: Path) -> Iterator[Path]:
    """Write each file into `folder` and yield its path. Other files there are left alone."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        write_public(folder / name, render(name))
        yield folder / name
