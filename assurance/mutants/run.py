"""Plants faults, one at a time, and requires each to be caught.

The tests must catch those of faults.toml, and the conformance checks those of port_faults.toml.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import click

from ..copies import ROOT, build_extension, build_neon, copy_project, inside
from . import port
from .planting import read_table, replace_once

NEON_TESTS = (
    "tests/backend/test_stages.py tests/backend/test_wires.py tests/backend/test_puzzle_stages.py"
)

# This one reads the faults' own lines, and so would catch any.
ALL_TESTS = "--ignore tests/assurance/test_faults.py"

# With no extension, `this_cpu` reports no feature at all.
ASK_THE_CPU = """
from itbref.backend import cpu, extension
if extension.problem:
    raise SystemExit(extension.problem)
print(*cpu.FEATURE_NAMES)
print(*cpu.this_cpu().features)
"""


class Fault(NamedTuple):
    name: str
    file: str
    old: str
    new: str
    first: str
    needs: str | None = None
    neon: bool = False
    short: bool = False

    def planted(self) -> str:
        """Return the file's text with the fault in it."""
        return replace_once(self.name, ROOT / self.file, self.old, self.new)


def faults() -> list[Fault]:
    return [Fault(name, **fields) for name, fields in read_table("faults.toml").items()]


def choose(names: tuple[str, ...], short: bool) -> list[Fault | port.Fault]:
    """Return the faults that are asked for. Each name must select some."""
    known: list[Fault | port.Fault] = [*faults(), *port.faults()]
    chosen = [f for f in known if f.name.startswith(names or "") and (f.short or not short)]
    for name in names or [""]:
        if not any(fault.name.startswith(name) for fault in chosen):
            raise click.UsageError(f"no {'short ' * short}fault has a name that begins {name!r}")
    return chosen


def out_of_reach(tree: Path, chosen: list[Fault]) -> list[Fault]:
    """Return the faults in code that this CPU never runs, by the extension built in `tree`."""
    command = [sys.executable, "-c", ASK_THE_CPU]
    asked = subprocess.run(command, cwd=tree, env=inside(tree), capture_output=True, text=True)
    if asked.returncode:
        raise SystemExit(f"The CPU's features are unknown: {asked.stderr.strip()}")
    known, usable = (line.split() for line in asked.stdout.splitlines())
    for fault in chosen:
        if fault.needs and fault.needs not in known:
            raise SystemExit(f"{fault.name}: `needs` must be one of {', '.join(known)}")
    return [fault for fault in chosen if fault.needs and fault.needs not in usable]


def first_failure(tree: Path, variables: dict[str, str], tests: list[str]) -> str | None:
    """Run the tests up to one that fails or crashes, and return its id."""
    command = [sys.executable, "-u", "-m", "pytest", "-xv", "--tb=no", *tests]
    environment = inside(tree, ITBREF_TEST_NO_SHRINKING="1", **variables)
    run = subprocess.run(command, cwd=tree, env=environment, capture_output=True)
    if run.returncode == 0:
        return None
    started = re.findall(
        r"(?m)^(tests/\S+::\w+(?:\[.*\])?) (?:FAILED|ERROR|$)", run.stdout.decode()
    )
    if not started or run.returncode > 1:
        raise SystemExit(f"pytest did not run:\n{run.stdout.decode()}{run.stderr.decode()}")
    return str(started[-1])


def trial(clean: Path, clean_neon: dict[str, str], fault: Fault) -> tuple[bool, str]:
    """Return whether the fault was caught, and what to say of it."""
    tree = Path(shutil.copytree(clean, clean.with_name(fault.name)))
    (tree / fault.file).write_text(fault.planted(), "utf-8")
    if fault.file.startswith("backends"):  # Even for neon: an outdated extension is not used.
        build_extension(tree)
    variables = build_neon(tree) if fault.neon else {}

    test = first_failure(tree, variables, shlex.split(fault.first))
    test = test or first_failure(tree, variables, (NEON_TESTS if fault.neon else ALL_TESTS).split())
    shutil.rmtree(tree)
    if not test:
        return False, "SURVIVED"
    if first_failure(clean, clean_neon if fault.neon else {}, [test]):
        return False, f"UNPROVEN: {test} fails without the fault too"
    return True, f"caught by {test}"


def trials(
    folder: Path, pool: ThreadPoolExecutor, chosen: list[Fault]
) -> Iterator[tuple[bool, str]]:
    """Yield the outcome of each fault that this CPU can run, and name the others."""
    if not chosen:
        return
    clean = copy_project(folder / "clean")
    build_extension(clean)
    left_out = out_of_reach(clean, chosen)
    for fault in left_out:
        click.echo(f"{fault.name}: NOT PLANTED, since this CPU has no usable {fault.needs}")
    planted = [fault for fault in chosen if fault not in left_out]
    neon = build_neon(clean) if any(fault.neon for fault in planted) else {}
    outcomes = pool.map(partial(trial, clean, neon), planted)
    for fault, (caught, verdict) in zip(planted, outcomes, strict=True):
        yield caught, f"{fault.name}: {verdict}"


@click.command()
@click.argument("names", nargs=-1)
@click.option("--short", is_flag=True, help="Plant only five in itbref, and seven in the Go port.")
@click.option("--jobs", type=click.IntRange(1), default=2, show_default=True)
def main(names: tuple[str, ...], short: bool, jobs: int) -> None:
    """Plant the faults whose names begin with one of NAMES, or all.

    Each must be caught. If CI is set, each must also be one that this CPU can run.
    """
    chosen, planted, caught = choose(names, short), 0, 0
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as pool:
        for was_caught, line in chain(
            trials(Path(folder), pool, [f for f in chosen if isinstance(f, Fault)]),
            port.trials(Path(folder), pool, [f for f in chosen if isinstance(f, port.Fault)]),
        ):
            click.echo(line)
            planted += 1
            caught += was_caught
    aside = f", and {len(chosen) - planted} not planted" if planted < len(chosen) else ""
    click.echo(f"{caught} of {len(chosen)} faults caught{aside}")
    if not planted or caught < (len(chosen) if os.environ.get("CI") else planted):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
