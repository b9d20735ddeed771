"""The replay store in a file, when the file or its process fails."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from puzzle_tools import CLIENT, MASTER, SERVICE, START, forgetting, minted, reason, solved

from itbref import PuzzleError
from itbref.puzzles import Gate, SqliteStore

FILE = Path("replays")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new_gate(clock, path=FILE, timeout=60):
    return Gate(SERVICE, MASTER, SqliteStore(path, timeout=timeout), 130, clock=clock)


def test_a_new_store_serves_at_once_and_junk_makes_no_file(clock):
    gate = new_gate(clock)
    assert reason(gate.verify, solved(gate), b"another") == "bad-tag"
    assert not FILE.exists()
    items = [(solved(gate), CLIENT), (minted(gate, clock), CLIENT)]
    assert new_gate(clock).verify_many(items) == [None, None]
    assert new_gate(clock).verify_many(items) == ["replay", "replay"]


@pytest.mark.parametrize(
    "name", [":memory:", "file:a?mode=memory", "a#b%41 é", "\udcff"], ids=ascii
)
def test_any_name_is_a_file_that_stays_where_it_was(clock, name, monkeypatch):
    gate = new_gate(clock, name)
    Path("other").mkdir()
    monkeypatch.chdir("other")
    assert gate.verify_many([(solved(gate), CLIENT)] * 2) == [None, "replay"]
    assert Path("..", name).stat().st_size > 0


@pytest.mark.parametrize("lose", [Path.unlink, lambda file: file.write_bytes(b"")], ids=range(2))
def test_a_lost_database_lets_only_newer_puzzles_in(clock, lose):
    gate = new_gate(clock)
    items = [(solved(gate), CLIENT), (minted(gate, clock), CLIENT)]
    assert gate.verify_many(items) == [None, None]
    lose(FILE)
    clock.now += 0.001
    assert new_gate(clock).verify_many(items) == ["expired"] * 2
    assert new_gate(clock).verify_many([(solved(gate), CLIENT), *items]) == [None] + ["expired"] * 2


def test_a_running_store_notices_that_both_files_are_gone(clock):
    gate = new_gate(clock)
    solution = solved(gate)
    gate.verify(solution, CLIENT)
    for file in list(Path().iterdir()):
        file.unlink()
    assert reason(forgetting(gate).verify, solution, CLIENT) == "expired"


def test_a_new_process_whose_clock_is_behind_refuses_what_was_dropped(clock):
    solution = solved(new_gate(clock))
    new_gate(clock).verify(solution, CLIENT)
    clock.now += 3600
    new_gate(clock).verify(solved(new_gate(clock)), CLIENT)
    clock.now = START
    assert reason(new_gate(clock).verify, solution, CLIENT) == "expired"


def another_database(_):
    FILE.unlink()
    with closing(sqlite3.connect(FILE)) as database:
        database.execute("CREATE TABLE notes (text)")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda whole: FILE.write_bytes(b"notes\n" * 100), "not a database"),
        (lambda whole: FILE.write_bytes(whole[:5000]), "malformed"),
        (lambda whole: FILE.write_bytes(whole[:4096].ljust(len(whole), b"\0")), "malformed"),
        (lambda whole: Path("replays-latest").write_bytes(b"notes"), "-latest is damaged"),
        (another_database, "another program's"),
    ],
    ids=range(5),
)
def test_a_damaged_or_foreign_file_is_refused_and_left_alone(clock, damage, message):
    gate = new_gate(clock)
    gate.verify(solved(gate), CLIENT)
    damage(FILE.read_bytes())
    before = {file: file.read_bytes() for file in Path().iterdir()}
    with pytest.raises(PuzzleError, match=rf"{message}.*\(unavailable\)"):
        gate.verify(solved(gate), CLIENT)
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("path", "message"),
    [("missing/file", "No such file"), (".", "Is a directory"), ("pipe", "not a regular file")],
)
def test_a_path_that_can_hold_no_database(clock, path, message):
    os.mkfifo("pipe")
    gate = new_gate(clock, path)
    with pytest.raises(PuzzleError, match=rf"{message}.*\(unavailable\)"):
        gate.verify(solved(gate), CLIENT)


@pytest.mark.parametrize("lock", ["BEGIN IMMEDIATE", "BEGIN; SELECT * FROM ids"])
def test_a_locked_database_uses_no_solution_up(clock, lock):
    """A writer stops the transaction from starting, and a reader stops it from ending."""
    gate = new_gate(clock, timeout=0.05)
    gate.verify(solved(gate), CLIENT)
    solution = solved(gate)
    with closing(sqlite3.connect(FILE)) as database:
        database.executescript(lock)
        assert reason(gate.verify, solution, CLIENT) == "unavailable"
    gate.verify(solution, CLIENT)


RECORDER = """
import itertools, resource, sys
from itbref.puzzles import SqliteStore
store = SqliteStore("replays")
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
for i in itertools.count():
    assert store.record(i.to_bytes(200), 2, 1, 1)
    print(i, flush=True)
"""


@pytest.mark.parametrize("end", ["killed", "disk full"])
def test_what_was_accepted_outlives_its_process(end):
    limit = 2**30 if end == "killed" else 20_000
    command = [sys.executable, "-P", "-c", RECORDER, str(limit)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        count = 0
        for count, _ in enumerate(process.stdout, 1):
            if count == 20 and end == "killed":
                process.kill()
        complaint = process.stderr.read()
    store = SqliteStore(FILE)
    assert count > 0
    assert not any(store.record(i.to_bytes(200), 2, 1, 1) for i in range(count))
    if end == "killed":
        assert process.returncode == -signal.SIGKILL
    else:
        assert complaint.endswith(b"(unavailable)\n")
        assert store.record(count.to_bytes(200), 2, 1, 1)
