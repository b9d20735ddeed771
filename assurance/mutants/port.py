"""Plants faults in the Go port, and requires each way of checking a port to catch them."""

import json
import os
import secrets
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from ..copies import ROOT
from .planting import read_table, replace_once

SOURCE = ROOT / "assurance/port"


class Way(NamedTuple):
    """A command that checks a port, at its default settings."""

    name: str
    arguments: str
    subjects: tuple[str, ...]  # in which the unchanged port must conform


SERVE = "--exec './port serve'"
TOOLS = "--encrypt './port encrypt {key}' --decrypt './port decrypt {key}'"
PUZZLES = ("minimalt", "msr")
PUZZLE_FILES = shlex.join(str(ROOT / f"vectors/{name}.json") for name in PUZZLES)

# The unchanged port passes with this seed, so a failure with it comes from the fault.
CROSSCHECK = f"crosscheck --seed {secrets.randbelow(2**32)}"

ASK_CIPHER = Way("questions", f"{CROSSCHECK} {SERVE} --revision frozen", ("frozen",))
ASK_PUZZLES = Way("questions", f"{CROSSCHECK} {SERVE} --only minimalt --only msr", PUZZLES)
CIPHER_VECTORS = Way("vectors", f"vectors check {SERVE} --revision frozen", ("frozen",))
PUZZLE_VECTORS = Way("vectors", f"vectors check {SERVE} {PUZZLE_FILES}", ("msr",))
FILES = Way("files", f"{CROSSCHECK} {TOOLS} --revision frozen", ("frozen",))


class Fault(NamedTuple):
    name: str
    file: str
    old: str
    new: str
    files: bool | str
    imports: Sequence[str] = ()
    short: bool = False

    def planted(self) -> str:
        """Return the file's text with the fault in it."""
        text = replace_once(self.name, SOURCE / self.file, self.old, self.new)
        imports = "".join(f"; import {package}" for package in self.imports)
        return text.replace("package main", f"package main{imports}", 1)

    def ways(self) -> list[Way]:
        """Return the checks that must fail. `crosscheck` puts the vector files' cases too."""
        is_puzzle = Path(self.file).stem in PUZZLES
        ask, vectors = (ASK_PUZZLES, PUZZLE_VECTORS) if is_puzzle else (ASK_CIPHER, CIPHER_VECTORS)
        return [ask, *[vectors] * self.short, *[FILES] * (self.files is True)]


def faults() -> list[Fault]:
    return [Fault(name, **fields) for name, fields in read_table("port_faults.toml").items()]


def build(folder: Path, fault: Fault | None) -> Path:
    """Build the port offline, in a new folder inside `folder`, which is returned."""
    if not shutil.which("go"):
        raise SystemExit("The port needs Go 1.19 or later, such as Debian's golang-go.")
    tree = Path(shutil.copytree(SOURCE, folder / (fault.name if fault else "go")))
    if fault:
        (tree / fault.file).write_text(fault.planted(), "utf-8")
    offline = {"GOCACHE": str(folder / "cache"), "GOPROXY": "off", "GOFLAGS": "-buildvcs=false"}
    command = ["go", "build", "-o", "port"]
    go = subprocess.run(command, cwd=tree, env=os.environ | offline, capture_output=True, text=True)
    if go.returncode:
        raise SystemExit(f"{tree.name} did not build:\n{go.stderr}")
    return tree


class Outcome(NamedTuple):
    status: int
    result: dict[str, Any]
    """The JSON result, which is empty if the check wrote none or ended in a traceback."""
    output: str

    def failed(self) -> list[str]:
        """Return the requirements that the check has failed the port on."""
        requirements = self.result.get("requirements", []) if self.status == 1 else []
        return [each["id"] for each in requirements if each["status"] == "failed"]

    def conforms(self, subjects: Sequence[str]) -> bool:
        verdicts = self.result.get("subjects", {})
        return self.status == 0 and all(verdicts.get(each) == "conforms" for each in subjects)


def check(tree: Path, way: Way) -> Outcome:
    command = [sys.executable, "-m", "itbref", *shlex.split(way.arguments), "--json"]
    run = subprocess.run(command, cwd=tree, capture_output=True, text=True, errors="replace")
    sound = run.stdout and "Traceback (most recent call last)" not in run.stderr
    fields = json.loads(run.stdout) if sound else {}
    return Outcome(run.returncode, fields, run.stderr)


def trial(folder: Path, fault: Fault) -> tuple[bool, str]:
    """Return whether every way caught the fault, and what to say of it."""
    tree = build(folder, fault)
    outcomes = {way.name: check(tree, way) for way in fault.ways()}
    shutil.rmtree(tree)
    verdicts = []
    for way, outcome in outcomes.items():
        if outcome.failed():
            verdicts.append(f"caught by {way} ({outcome.failed()[0]})")
        elif outcome.status == 0:
            verdicts.append(f"SURVIVED {way}")
        else:
            verdicts.append(f"UNPROVEN by {way}, which failed no requirement:\n{outcome.output}")
    return all(each.failed() for each in outcomes.values()), f"{fault.name}: {', '.join(verdicts)}"


def trials(folder: Path, pool: Executor, chosen: list[Fault]) -> Iterator[tuple[bool, str]]:
    """Require the unchanged port to conform in each way that is needed, and then try the faults."""
    ways = list(dict.fromkeys(way for fault in chosen for way in fault.ways()))
    if not ways:
        return
    clean = build(folder, None)
    for way in ways:
        outcome = check(clean, way)
        if not outcome.conforms(way.subjects):
            raise SystemExit(f"The unchanged port does not conform:\n{outcome.output}")
        click.echo(f"The unchanged port conforms by {way.name}: {', '.join(way.subjects)}")
    yield from pool.map(partial(trial, folder), chosen)
