"""Writing the project's vector files. Every value in them comes from the reference."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ...reference.revisions import INTERLOCKED
from . import write_puzzles, write_stages, write_wires
from .cases import Case
from .files import WITHOUT_REVISION

SOURCE = (
    "Written by itbref's pure-Python reference with `itbref vectors write`, not by upstream ITB."
    " Inputs come from SHAKE-256 of each case's id. docs/vectors.md describes the fields."
)

PUZZLE_SOURCE = (
    "Written by itbref's pure-Python reference with `itbref vectors write`, not by the authors of"
    " either paper. Section 10 of docs/spec/puzzles.md describes the fields."
)

# Each file's schema, and what makes each of its lists.
FILES: dict[str, tuple[str, dict[str, Callable[[], Iterable[Case]]]]] = {
    "primitives.json": (
        "itb-hash/1",
        {"permutations": write_stages.permutations, "cases": write_stages.calls},
    ),
    "macs.json": ("itb-mac/1", {"cases": write_stages.macs}),
    "itb-chainhash.json": ("itb-chainhash/1", {"cases": write_stages.chains}),
    "itb-interlock-lanes.json": ("itb-interlock-lanes/1", {"cases": write_stages.lane_digests}),
    "itb-stages.json": (
        "itb-stages/1",
        {
            "masks": write_stages.masks,
            "interlock": write_stages.interlocks,
            "cobs": write_stages.encodings,
            "sizes": write_stages.sizes,
            "pixels": write_stages.containers,
        },
    ),
    "itb-triple.json": (
        "itb-triple/1",
        {"cases": write_wires.wires, "digests": write_wires.digests},
    ),
    "minimalt.json": ("minimalt/1", {"cases": write_puzzles.minimalt_cases}),
    "msr.json": ("msr/1", {"primes": write_puzzles.primes, "cases": write_puzzles.msr_cases}),
}


def render(name: str) -> bytes:
    """Return the content of one file."""
    schema, lists = FILES[name]
    document: Case = {"schema": schema, "revision": INTERLOCKED.name, "source": SOURCE}
    if schema in WITHOUT_REVISION:
        del document["revision"]
    if not schema.startswith("itb-"):
        document["source"] = PUZZLE_SOURCE
    document |= {list_name: list(make()) for list_name, make in lists.items()}
    return (json.dumps(document, indent=1) + "\n").encode()


def write_files(folder: Path) -> Iterator[Path]:
    """Write each file into `folder` and yield its path. Other files there are left alone."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        (folder / name).write_bytes(render(name))
        yield folder / name
