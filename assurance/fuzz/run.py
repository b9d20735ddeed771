"""Fuzz the parsers: wires, key files, puzzle messages and the C COBS decoder."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from subprocess import PIPE, STDOUT

from fuzzers import FUZZERS

from itbref.backend.selection import obstacle
from itbref.reference import cobs

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
KEPT = ROOT / "build" / "fuzz"  # logs and failing inputs

CHATTER = re.compile(r"#\d|INFO|WARNING: Failed to find")  # libFuzzer's lines of no interest
HANG = 25  # seconds on one input
CLANG = ["clang", "-std=c11", "-g", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'backends'}"]
SANITIZED = ["-O2", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
# A sanitizer adds edges that only a fault reaches, so coverage is measured on another build.
PLAIN = ["-O0", "-fsanitize=fuzzer", "-fsanitize-coverage=no-prune", "-DITB_QUICK_BUILD"]


class Failure(Exception):
    """A fuzzer found something, or could not look."""


def output_of(*command: str | Path) -> str:
    """Run a step that must succeed."""
    done = subprocess.run(command, stdout=PIPE, stderr=STDOUT, text=True, errors="replace")
    if done.returncode:
        raise Failure(f"{shlex.join(map(str, command))}\n{done.stdout[-3000:]}")
    return done.stdout


def harness(name: str, action: str) -> list[str | Path]:
    return [sys.executable, HERE / "harness.py", name, action]


def program(name: str, scratch: Path, flags: list[str] = SANITIZED) -> list[str | Path]:
    """Return the command that takes libFuzzer's arguments."""
    if FUZZERS[name].parsers:
        return harness(name, "fuzz")
    if not shutil.which("clang"):
        raise Failure("it needs clang, with libFuzzer")
    if "-DAVX2" in FUZZERS[name].c_flags and (why := obstacle("avx2")):
        raise Failure(f"it needs the avx2 backend: {why}")
    output_of(*CLANG, *flags, *FUZZERS[name].c_flags, HERE / "cobs.c", "-o", scratch / name)
    return [scratch / name]


def write_seeds(name: str, corpus: Path) -> None:
    if FUZZERS[name].parsers:
        output_of(*harness(name, "seed"), corpus)
        return
    lanes = [unit * size for unit in (b"\0", b"a", b"ab\0") for size in (0, 9, 64, 254, 300)]
    for number, lane in enumerate(lanes):
        (corpus / f"seed-{number}").write_bytes(cobs.encode(lane) + b"\0" + bytes(number))


def coverage(name: str, corpus: Path) -> tuple[int, int, str]:
    """Return how much of its code a fuzzer reached, how much there is, and the unit."""
    if FUZZERS[name].parsers:
        report, unit = output_of(*harness(name, "measure"), corpus), "lines"
        counts = re.findall(r"(\d+) of (\d+) lines", report)
    else:
        plain = program(name, corpus.parent, PLAIN)
        report, unit = output_of(*plain, "-runs=0", "-print_coverage=1", corpus), "edges"
        counts = re.findall(r"edges: (\d+)/(\d+) cobs_", report)
    (KEPT / f"{name}.coverage").write_text(report)
    return sum(int(n) for n, _ in counts), sum(int(n) for _, n in counts), unit


def fuzz(name: str, seconds: int, scratch: Path) -> str:
    """Return a fuzzer's figures, or raise Failure."""
    fuzzer, corpus, log_file = FUZZERS[name], scratch / "corpus", KEPT / f"{name}.log"
    corpus.mkdir()
    write_seeds(name, corpus)
    seeds = len(list(corpus.iterdir()))
    command = [*program(name, scratch), corpus, f"-artifact_prefix={KEPT / name}-"]
    command += [f"-max_total_time={seconds}", f"-max_len={fuzzer.longest}", f"-timeout={HANG}"]
    command += ["-print_final_stats=1"]
    with log_file.open("wb") as file:
        status = subprocess.run(command, stdout=file, stderr=file).returncode

    log = log_file.read_text(errors="replace")
    if status:
        lines = [line for line in log.splitlines() if not CHATTER.match(line)]
        lines[40:] = [f"The whole log is {log_file}"]
        if kept := re.search(r"Test unit written to (.*)", log):
            again = [sys.executable, __file__, name, "--replay", kept[1]]
            lines.append(f"Replay it with: {shlex.join(again)}")
        raise Failure("\n".join([f"exit status {status}", *lines]))

    stats = {stat: int(n) for stat, n in re.findall(r"stat::(\w+): +(\d+)", log)}
    runs, new = stats.get("number_of_executed_units", 0), stats.get("new_units_added", 0)
    reached, total, unit = coverage(name, corpus)
    figures = f"{runs:>10,} executions, {seeds:2} seeds,{new:4} finds, {reached} of {total} {unit}"
    if not (seeds and new and reached):
        raise Failure(f"it did nothing: {figures}")
    if 100 * reached < fuzzer.floor * total:
        raise Failure(f"it reached less than {fuzzer.floor}% of its code: {figures}")
    return figures


def passes(name: str, seconds: int, replay: Path | None) -> bool:
    """Run one fuzzer and print its result."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            if replay:
                command = [*program(name, Path(folder)), f"-timeout={HANG}", replay]
                return subprocess.run(command).returncode == 0
            print(f"{name:14}{fuzz(name, seconds, Path(folder))}", flush=True)
        except Failure as failure:
            print(f"{name:14}FAILED: {failure}", flush=True)
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(FUZZERS)} (default: all)")
    parser.add_argument("--seconds", type=int, default=60, help="for each fuzzer (default: 60)")
    parser.add_argument("--jobs", type=int, help="fuzzers at a time (default: one for each CPU)")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run one fuzzer on one input")
    options = parser.parse_args()
    if unknown := sorted(set(options.names) - FUZZERS.keys()):
        parser.error(f"there is no fuzzer {unknown[0]}")
    if options.seconds < 1 or (options.jobs is not None and options.jobs < 1):
        parser.error("--seconds and --jobs must be at least 1")
    if options.replay and (len(options.names) != 1 or not options.replay.is_file()):
        parser.error("--replay takes one fuzzer's name and a file")

    KEPT.mkdir(parents=True, exist_ok=True)
    job = partial(passes, seconds=options.seconds, replay=options.replay)
    with ThreadPoolExecutor(options.jobs or len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(job, dict.fromkeys(options.names or FUZZERS)))) else 1


if __name__ == "__main__":
    sys.exit(main())
