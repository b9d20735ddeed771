"""The `puzzle` commands."""

import json
import os
import pty
import re
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from commands import COMMAND, fails, run, succeeds
from puzzle_tools import CLIENT, MASTER, SERVICE, solved

import itbref
from itbref import puzzles
from itbref.bench.calibration import Calibration, Cost
from itbref.cli.puzzle.calibrate import remarks

SERVER = "--master master --service example.org"
ISSUE = f"puzzle issue {SERVER} --client 192.0.2.1"
VERIFY = f"puzzle verify {SERVER} --client 192.0.2.1"
SOLVE = "puzzle solve --service example.org"

STORE_FILES = ["master.replays", "master.replays-latest"]


@pytest.fixture(autouse=True)
def gate(tmp_path, monkeypatch):
    """A gate that shares its master with the commands."""
    monkeypatch.chdir(tmp_path)
    puzzles.save_master(MASTER, "master")
    return puzzles.Gate(SERVICE, MASTER, puzzles.MemoryStore(), mint_bits=130, lifetime=120)


def verdict(flags, solution):
    """Return `accepted` or the reason."""
    result = run(f"{VERIFY} {flags}", solution)
    refusal = result.stderr.decode().splitlines()
    assert result.returncode == len(refusal)
    return refusal[0].rpartition("(")[2][:-1] if refusal else result.stdout.decode().strip()


def test_keygen_writes_a_private_file_and_never_overwrites_it():
    assert succeeds("puzzle keygen -o new") == b""
    master = puzzles.load_master("new")
    assert stat.S_IMODE(Path("new").stat().st_mode) == 0o600
    assert "never overwritten" in fails("puzzle keygen -o new")
    assert puzzles.load_master("new") == master != MASTER


def test_minimalt(gate):
    challenge = succeeds(f"{ISSUE} --difficulty 10")
    solution = succeeds(SOLVE, challenge)
    assert succeeds(f"{SOLVE} {challenge.decode()}") == solution
    assert verdict("--request GET", solution) == "policy"
    assert "cannot bind a request" in fails(f"{SOLVE} --request GET", challenge)
    assert verdict("", solution) == "accepted"
    assert verdict("--client another", solution) == "bad-tag"
    assert verdict("--min-difficulty 11", solution) == "policy"
    assert fails(f"{SOLVE} --max-difficulty 9", challenge).endswith("(policy)")
    gate.verify(bytes.fromhex(solution.decode()), CLIENT)


def test_msr_with_all_that_is_off_by_default():
    challenge = succeeds(f"{ISSUE} --scheme MSR --bits 264 --family proth --quotient")
    assert "the proth prime of 264 bits is not allowed" in fails(SOLVE, challenge)
    solution = succeeds(f"{SOLVE} --family proth --request héllo", challenge)
    assert verdict("--request héllo --family proth --quotient", solution) == "accepted"
    assert verdict("--request hello --family proth --quotient", solution) == "bad-root"
    assert verdict("--request héllo --family proth", solution) == "policy"
    assert verdict("--request héllo --quotient", solution) == "policy"


def test_minting():
    fingerprints = succeeds(f"puzzle beacon {SERVER} --fingerprints 2").decode().split()
    beacon = succeeds(f"puzzle beacon {SERVER}")
    assert puzzles.fingerprint(SERVICE, bytes.fromhex(beacon.decode())).hex() in fingerprints
    solution = succeeds("puzzle mint --service example.org --request hello", beacon)
    assert verdict("--request hello --mint-bits 2058", solution) == "accepted"
    assert verdict("--request hello --mint-bits 4106", solution) == "policy"
    assert verdict("--request hello", solution) == "policy"
    assert "48 digits" in fails("puzzle mint --service example.org --beacon 00")


def test_by_default_a_replay_is_refused_under_every_name_of_the_master(gate):
    solution = solved(gate).hex().encode()
    Path("elsewhere").mkdir()
    Path("elsewhere/link").symlink_to("../master")
    assert verdict("--master elsewhere/link", solution) == "accepted"
    assert verdict("", solution) == "replay"
    assert sorted(map(str, Path().rglob("*.replays*"))) == STORE_FILES
    assert {stat.S_IMODE(Path(name).stat().st_mode) for name in STORE_FILES} == {0o600}

    Path("master.replays").unlink()
    assert verdict("", solution) == "expired"
    assert verdict("", solved(gate).hex().encode()) == "accepted"


def test_a_rotation_refuses_no_client_and_lets_no_replay_in():
    puzzles.save_master(bytes(32), "new")
    stages = ["master", "master --master new", "new --master master", "new"]

    def at(stage, command, stdin=b""):
        return run(f"puzzle {command} --service example.org --master {stages[stage]}", stdin)

    def solution(stage):
        challenge = at(stage, "issue --client c --difficulty 0").stdout
        return challenge[:64]  # At difficulty 0, a challenge begins with its solution.

    for issuer, first, second in [(0, 0, 2), (1, 2, 0), (2, 1, 3), (3, 3, 1)]:
        paid = solution(issuer)
        assert at(first, "verify --client c", paid).stdout == b"accepted\n"
        assert at(second, "verify --client c", paid).stderr.endswith(b"(replay)\n")
    assert at(3, "verify --client c", solution(1)).stderr.endswith(b"(bad-tag)\n")

    minted = succeeds("puzzle mint --service example.org --bits 130", at(1, "beacon").stdout)
    assert at(2, "verify --mint-bits 130", minted).stdout == b"accepted\n"
    assert at(0, "verify --mint-bits 130", minted).stderr.endswith(b"(replay)\n")


def test_a_rotation_that_renames_the_files_lets_no_replay_in(gate):
    solution = solved(gate).hex().encode()
    assert verdict("", solution) == "accepted"
    Path("master").rename("old")
    puzzles.save_master(bytes(32), "master")
    assert verdict("--master old", solution) == "replay"


def test_a_second_store_that_cannot_be_used_spends_nothing(gate):
    puzzles.save_master(bytes(32), "new")
    Path("new.replays").mkdir()
    solution = solved(gate).hex().encode()
    assert verdict("--master new", solution) == "unavailable"
    assert verdict("", solution) == "accepted"


@pytest.mark.parametrize("masters", ["- --master -", "- --master master"])
def test_standard_input_gives_only_one_thing(masters):
    line = f"puzzle verify --service s --allow-replays --master {masters}"
    assert b"cannot both come from standard input" in run(line, Path("master").read_bytes()).stderr


def test_msr_has_a_floor(gate):
    solution = solved(gate, scheme="msr", bits=130).hex().encode()
    assert [verdict(f"--min-bits {n}", solution) for n in (131, 130)] == [
        "policy",
        "accepted",
    ]


def test_replays_are_accepted_only_on_request(gate):
    solution = solved(gate).hex().encode()
    assert [verdict("--allow-replays", solution) for _ in range(2)] == ["accepted"] * 2
    assert list(Path().iterdir()) == [Path("master")]


def test_a_piped_master_needs_a_store_to_be_named(gate):
    line, master = f"{VERIFY} --master /dev/stdin {solved(gate).hex()}", Path("master").read_bytes()
    result = run(line, master)
    assert (result.returncode, result.stdout) == (2, b"")
    assert b"--store-file" in result.stderr
    assert succeeds(f"{line} --store-file used", master) == b"accepted\n"
    assert fails(f"{line} --store-file used", master).endswith("(replay)")


def test_a_default_store_that_cannot_be_written_is_a_refusal(gate):
    Path("master.replays").mkdir()
    message = fails(f"{VERIFY} {solved(gate).hex()}")
    assert "master.replays: Is a directory; --store-file" in message
    assert message.endswith("(unavailable)")


def test_nobody_is_advised_to_leave_a_store_that_has_entries(gate):
    line = f"{VERIFY} {solved(gate).hex()}"
    succeeds(line)
    os.truncate("master.replays", 5000)
    message = fails(line)
    assert (message.endswith("(unavailable)"), "--store-file" in message) == (True, False)


def test_the_stores_file_is_neither_a_stream_nor_another_file(gate):
    line = f"{VERIFY} {solved(gate).hex()} --store-file"
    assert [run(f"{line} {name}").returncode for name in ("-", "/dev/stdout")] == [2, 2]
    Path("one").write_text("x")
    assert "not a database" in fails(f"{line} one")
    assert ({path.name for path in Path().iterdir()}, Path("one").read_text()) == (
        {"master", "one"},
        "x",
    )


def test_with_a_store_a_replay_is_refused(gate, redis_server):
    line = f"{VERIFY} --store {redis_server.url} {solved(gate).hex()}"
    assert succeeds(line) == b"accepted\n"
    assert fails(line).endswith("(replay)")
    redis_server.admin.config_set("maxmemory-policy", "allkeys-lru")
    assert "noeviction" in fails(line)


def test_a_message_as_editors_save_it(gate):
    challenge = gate.issue(CLIENT, difficulty=4)
    digits = challenge.hex().upper()
    saved = f" {digits[:41]}\r\n{digits[41:]}\r\n\r\n".encode("utf-8-sig")
    assert succeeds(SOLVE, saved).decode() == puzzles.solve(challenge, SERVICE).hex() + "\n"


@pytest.mark.parametrize(
    ("stdin", "message"),
    [
        (b"", "shorter than a header"),
        (b"\x1b[2J", "hexadecimal"),
        (b"012", "pairs"),
        ("01".encode("utf-16"), "UTF-8"),
        (b"0" * 70_000, "longer than"),
    ],
    ids=range(5),
)
def test_text_that_is_no_challenge(stdin, message):
    assert message in fails(SOLVE, stdin)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_master_as_editors_save_it(encoding):
    fields = json.loads(Path("master").read_bytes()) | {"master": MASTER.hex().upper()}
    text = json.dumps(fields, indent=2, sort_keys=True).replace("\n", "\r\n")
    Path("edited").write_bytes(text.encode(encoding))
    assert puzzles.load_master("edited") == MASTER


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"master": MASTER.hex()[2:]}, "master: must have 64"),
        ({"master": MASTER.hex()[:-1] + "g"}, "master: must be an even number"),
        ({"schema": "itbref-puzzle-master/2"}, "schema: must be"),
        ({"extra": 1}, "extra: unknown field"),
        ({"extra": " " * 5000}, "larger than 4096"),
    ],
)
def test_a_damaged_master(change, message):
    Path("edited").write_text(json.dumps(json.loads(Path("master").read_bytes()) | change))
    with pytest.raises(itbref.KeyFileError, match=message) as caught:
        puzzles.load_master("edited")
    assert MASTER.hex()[4:20] not in str(caught.value)


def test_a_master_that_is_missing_or_is_a_key_of_the_cipher(key):
    key.save("key")
    assert "key is no master of `itbref puzzle keygen`" in fails(f"{ISSUE} --master key")
    assert "nowhere: No such file" in fails(f"{VERIFY} --master nowhere")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{ISSUE} --bits 2058", "for the scheme 'msr'"),
        (f"{ISSUE} --scheme msr --bits 2048", "'2058'"),
        (f"{ISSUE} --service {'x' * 256}", "at most 255"),
        (f"{VERIFY} --store 127.0.0.1", "URL must be like"),
        (f"{VERIFY} --store-file used --allow-replays", "only one of"),
        ("puzzle calibrate --seconds nan", "not a number"),
    ],
    ids=range(6),
)
def test_wrong_usage_exits_with_2(line, message):
    result = run(line)
    assert result.returncode == 2
    assert message in result.stderr.decode()


def test_a_long_search_has_a_deadline_a_progress_bar_and_ctrl_c(gate):
    line = f"{SOLVE} --max-difficulty 32 {gate.issue(CLIENT, difficulty=32)[:32].hex()}{'0' * 32}"
    assert fails(f"{line} --deadline 0.3").endswith("(timeout)")

    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, *line.split()],
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        shown = b""
        while b"/4.29G" not in shown:
            shown += os.read(ours, 1000)
        process.send_signal(signal.SIGINT)
        while b"Aborted" not in shown:
            shown += os.read(ours, 1000)
    os.close(ours)
    assert process.returncode == 1
    assert b"Traceback" not in shown


def test_calibrate_measures_each_backend():
    output = succeeds("puzzle calibrate --seconds 0.002").decode()
    for name in (*itbref.available_backends(), "server"):
        assert output.count(f"\n  {name} ") == 2
    assert len(re.findall(r"An attacker gets [\d,.]+ requests a second", output)) == 2


@pytest.mark.parametrize(("mean", "rate"), [(0.0004, "2,500"), (0.08, "12.5"), (40, "0.025")])
def test_an_attacker_has_the_mean_time_of_the_fastest_backend(mean, rate):
    costs = {"slow": Cost(50, 100), "quick": Cost(mean, 2 * mean), "between": Cost(45, 45)}
    line = next(remarks(Calibration(18, costs, 1e-6, 1e-5, False), 200, "slow"))
    assert line.endswith(f" {rate} requests a second from each core, at the speed of quick.")
