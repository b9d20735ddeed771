"""The package's layers (docs/architecture.md): imports only go down, and never in a circle."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest
from machines import ROOT

# From the top down. A part may import those of lower layers, and of its own only if BESIDE says so.
LAYERS = [
    "__main__",
    "cli",
    "audit bench crosscheck lab",
    "_conformance _trace",
    "_vectors",
    "_harness",
    "__init__",
    "cipher key puzzles",
    "backend _keyfile",
    "_atomic _buffers _fields _files _paths _pyinstaller _reader _secrets _text _writer",
    "reference",
    "errors _lazy _pycryptodome",
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts.split()}

BESIDE = {("cipher", "key")}
PLUMBING = DEPTH["_files"], DEPTH["errors"]  # Their modules may import one another.

OLDER_REVISIONS = {
    f"itbref.reference.revisions.{name}" for name in ("interlocked", "locksoup", "old_hashes")
}


@pytest.fixture(scope="module")
def sources():
    """The text of each module, by its path from the project's folder."""
    return {path.relative_to(ROOT): path.read_text("utf-8") for path in ROOT.glob("itbref/**/*.py")}


def module_of(path):
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")


def imports(sources):
    """Return the modules that each one imports, also in a function or only for a type checker."""
    graph = {module_of(path): set() for path in sources}
    for path, text in sources.items():
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                named = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                source = "." * node.level + (node.module or "")
                source = resolve_name(source, ".".join(path.parent.parts))
                inner = (f"{source}.{alias.name}" for alias in node.names)
                named = [name if name in graph else source for name in inner]
            else:
                continue
            graph[module_of(path)].update(graph.keys() & named)
    return graph


def part_of(module):
    return [*module.split("."), "__init__"][1]


def may_import(part, other):
    if DEPTH[part] != DEPTH[other]:
        return DEPTH[part] < DEPTH[other]
    return part == other or (part, other) in BESIDE or DEPTH[part] in PLUMBING


def reachable(graph, module):
    return graph[module].union(*(reachable(graph, other) for other in graph[module]))


def faults(sources):
    graph = imports(sources)
    if strays := {part_of(module) for module in graph} - DEPTH.keys():
        return [f"{part} is in no layer" for part in strays]
    found = [
        f"{module} imports {other}"
        for module, others in graph.items()
        for other in others
        if not may_import(part_of(module), part_of(other))
    ]
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as cycle:
        found.append(f"a cycle: {', '.join(sorted(set(cycle.args[1])))}")
    return found


def test_the_layers_hold(sources):
    assert faults(sources) == []
    assert DEPTH.keys() == {part_of(module_of(path)) for path in sources}


@pytest.mark.parametrize(
    ("file", "line", "fault"),
    [
        ("bench/plan.py", "from ..cli.terminal import warn", "bench.plan imports itbref.cli"),
        ("lab/primitive.py", "from .. import audit", "lab.primitive imports itbref.audit"),
        ("_vectors/cases.py", "def f():\n import itbref._trace.runs", "cases imports itbref._tr"),
        ("reference/cobs.py", "from .._secrets import withhold", "cobs imports itbref._secrets"),
        ("reference/revisions/frozen.py", "if False:\n from ..key import CoreKey", "a cycle: "),
        ("new.py", "", "new is in no layer"),
    ],
)
def test_a_wrong_import_is_found(sources, file, line, fault):
    path = Path("itbref", file)
    changed = sources | {path: f"{sources.get(path, '')}\n{line}\n"}
    assert any(fault in found for found in faults(changed))


def test_the_default_wire_needs_nothing_of_the_older_ones(sources):
    graph = imports(sources)
    assert graph.keys() >= OLDER_REVISIONS
    for module in ("itbref.reference.revisions.frozen", "itbref.reference.session"):
        assert not reachable(graph, module) & OLDER_REVISIONS


def test_a_key_has_one_door(sources):
    inside = {
        str(path)
        for path, text in sources.items()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Attribute) and node.attr in ("_blob", "_core")
    }
    assert inside == {"itbref/key.py"}
