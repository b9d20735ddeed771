"""`trace`."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from .._keyfile.profiles import CORE_SETTINGS
from .._paths import descriptor_of
from .._text import escaped
from .._trace import cases, picture, text
from .._trace.compare import TraceFileError, is_full
from .._trace.puzzle_cases import is_puzzle
from .._trace.runs import Run, watch
from .._trace.verdict import verdict
from ..backend.selection import select
from ..reference.settings import MAX_PLAINTEXT
from . import files, trace_puzzles
from .claims import Input, Output, claim
from .options import PATH, REVISION_NAMES, naming
from .settings import given_settings, setting_options
from .streams import STDIN, STDOUT
from .subjects import BACKEND_HELP
from .terminal import warn
from .trace_inputs import (
    MAX_MESSAGE,
    MAX_RECORDS,
    MAX_WIRE,
    Inputs,
    check_size,
    hex_bytes,
    read_json,
)

EPILOG = f"""A trace takes a message of up to {MAX_MESSAGE} bytes, or a wire of up to {MAX_WIRE},
in up to {MAX_RECORDS} records.

\b
Example:
  itbref trace --seed 01 -m hello -o hello.itb
  itbref trace --seed 01 --open hello.itb --png container.png
  itbref trace --seed 01 -m hello --json > ours.json
  itbref trace --seed 01 -m hello --against ours.json
  itbref trace --puzzle minimalt
  itbref trace --puzzle msr --bits 264 --quotient --json
  itbref trace --case vectors/minimalt.json --id issue-w0
"""


def write(outputs: dict[Path, bytes]) -> None:
    """Write the outputs. No file changes until all of them have been written."""
    with ExitStack() as stack:
        for path, content in outputs.items():
            stack.enter_context(files.writing(path)).write(content)


def as_json(run: Run, record: int | None) -> str:
    """Return the trace of one record, or a list if there are more or none."""
    traces = [seen.trace for i, seen in enumerate(run.records) if record in (None, i)]
    return json.dumps(traces[0] if len(traces) == 1 else traces, indent=1) + "\n"


@click.command(epilog=EPILOG)
@click.argument("source", type=PATH, required=False, metavar="[IN]")
@click.option("-m", "--message", metavar="TEXT", help="The message, in place of IN.")
@click.option("--open", "opens", is_flag=True, help="IN is a wire: trace its decryption.")
@click.option(
    "--seed",
    type=hex_bytes,
    metavar="HEX",
    help="Bytes that all randomness comes from. Default: 00, but with -k fresh randomness.",
)
@click.option(
    "-k", "--key", type=Input("key"), metavar="KEY", help="Default: a bare key made from the seed."
)
@click.option(
    "--revision",
    type=REVISION_NAMES,
    help="For a key that names none. A lone case must be given one. Default: frozen.",
)
@setting_options(CORE_SETTINGS)
@click.option(
    "--chunk-size",
    type=click.IntRange(1, MAX_PLAINTEXT),
    metavar="N",
    help="A stream, with N bytes in each record. Default: as the key file says, or one message.",
)
@click.option("--no-desync", is_flag=True, help="Turn off Layers I and II of frozen.")
@click.option(
    "--case", type=Input("case"), metavar="FILE", help="Take all inputs from a vector case."
)
@click.option("--id", "case_id", metavar="ID", help="Which case, in a whole vector file.")
@click.option("--backend", "named", metavar="NAME", help=BACKEND_HELP)
@click.option("--record", type=click.IntRange(0), metavar="N", help="Only this record, from 0.")
@click.option("--full", is_flag=True, help="Shorten nothing, in text or in JSON.")
@click.option(
    "--show-keys", is_flag=True, help="Print the outer layers' keys, or a puzzle's secrets."
)
@click.option("--json", "in_json", is_flag=True, help="Print the vectors' `trace`, not text.")
@click.option(
    "--against",
    type=Input("trace to compare"),
    metavar="THEIRS.json",
    help="Name the first stage at which a port's trace, or a vector case, differs.",
)
@click.option("--png", type=Output("picture"), metavar="FILE", help="Draw the container.")
@click.option(
    "-o", "--output", type=Output("output"), metavar="OUT", help="Keep the wire or the plaintext."
)
@trace_puzzles.puzzle_options
def trace(
    opens: bool,
    revision: str | None,
    case: Path | None,
    case_id: str | None,
    named: str | None,
    record: int | None,
    full: bool,
    show_keys: bool,
    in_json: bool,
    against: Path | None,
    png: Path | None,
    output: Path | None,
    **options: Any,
) -> None:
    """Show every stage of encrypting the short file IN, or standard input, or of opening it.

    Without -k it studies the bare construction, which has neither the wrapper nor parallax, under
    a key with the settings that --primitive to --interlock give.

    With --puzzle, --solve, --verify or a puzzle's case, it shows each step of a client puzzle. With
    no other option, --puzzle gives the example in the puzzles' specification.

    A trace reveals the message, and secrets derived from the key. A seed repeats its nonces.
    Use a key that protects nothing.
    """
    options["no_desync"] = options["no_desync"] or None
    given = {name: options.pop(name) for name in Inputs.__annotations__ if name != "settings"}
    settings = {name: value for name, value in options.items() if name not in trace_puzzles.NAMES}
    inputs, puzzle = (
        Inputs(**given, settings=given_settings(settings)),
        trace_puzzles.is_asked_for(),
    )
    descriptors = [descriptor_of(path) for path in (png, output) if path]
    for wrong, problem in (
        (against and in_json, "--against and --json exclude each other"),
        (
            case and (inputs.given or puzzle),
            "--case gives the key, the message and the randomness itself",
        ),
        (case_id is not None and not (case or against), "--id needs --case or --against"),
        (
            against and inputs.key and inputs.seed is None and not opens,
            "--against with -k needs the --seed that the other trace was made with",
        ),
        (1 in descriptors, "--png and -o take a file, and not standard output"),
    ):
        if wrong:
            raise click.UsageError(problem)
    claim(STDOUT, "standard output", writes=True)
    if png:
        picture.new_figure()  # Without matplotlib, stop before any work.

    theirs: Any = read_json(against, None if case else case_id) if against else None
    if not (case or inputs.given or puzzle) and (cases.has_key(theirs) or is_puzzle(theirs)):
        case, described = against, theirs
    else:
        described = read_json(case, case_id) if case else None
    if puzzle or is_puzzle(described):
        trace_puzzles.trace_puzzle(case, described, theirs)
        return
    if not case and inputs.message is None and inputs.source is None:
        claim(STDIN, "input")
    backend = select(named)
    if case:
        with naming(case, TraceFileError):
            job = cases.job_of(described, revision, opens)
    else:
        job = inputs.job(revision, opens, backend)
    check_size(job)
    if against:
        with naming(against, TraceFileError):
            expected = cases.expectations(theirs, job.opens)

    every_pixel = any(map(is_full, expected[0])) if against else full and in_json
    try:
        run = watch(job, backend, MAX_RECORDS, every_pixel)
    except ValueError as error:  # A file gave a chunk size or randomness that no sender can use.
        raise click.ClickException(str(error)) from None
    if (record or 0) >= len(run.records) and not run.error:
        raise click.ClickException(f"--record: the last record is {len(run.records) - 1}")
    if inputs.key:
        warn(text.SECRETS)
    outputs = {}
    if png and (record or 0) < len(run.records):
        key = job.session.core
        title = f"{key.revision.name}, record {record or 0}"
        outputs[png] = picture.draw(key, run.records[record or 0], backend, title)
    if output and not run.error:
        outputs[output] = run.output
    write(outputs)

    agrees = True
    if against:
        agrees, lines = verdict(run, *expected, first=record or 0)
        click.echo("\n".join(map(escaped, lines)))
    elif in_json:
        click.echo(as_json(run, record), nl=False)
    else:
        with_key = full and not inputs.key
        click.echo(text.describe(run, backend, record, full, with_key, show_keys), nl=False)
    if run.error:
        raise click.ClickException(f"{run.error}; {text.last_stage(run)}")
    if not agrees:
        raise SystemExit(1)
