"""No secret is left in a file by a killed command, or repeated in an error."""

import base64
import fcntl
import json
import os
import pickle
import random
import re
import resource
import signal
import subprocess
import sys
import termios
import time
import traceback
from pathlib import Path
from subprocess import PIPE

import click
import pytest
from breadth import case
from click.testing import CliRunner
from commands import DATA, snapshot
from machines import unavailable

from itbref import Cipher, Error, Key, puzzles
from itbref.cli import main

pytestmark = pytest.mark.usefixtures("folder")

# An old kernel sees only O_DIRECTORY in O_TMPFILE, and so refuses it.
NO_UNNAMED_FILES = "os.O_TMPFILE = os.O_DIRECTORY"
KILLED_AT_FSYNC = "os.fsync = lambda _: os.kill(os.getpid(), 9)"


def command(line, preamble):
    script = f"import os\n{preamble}\nfrom itbref.cli import main\nmain()"
    return [sys.executable, "-P", "-c", script, *line.split()]


@pytest.fixture
def _unnamed_files():
    try:
        os.close(os.open(".", os.O_WRONLY | os.O_TMPFILE))
    except (AttributeError, OSError):
        unavailable("the temporary folder has no O_TMPFILE")


def wait_until_starved(child):
    """Python runs no handler for a signal that comes just before a read, until that returns."""
    status, deadline = Path(f"/proc/{child.pid}/stat"), time.monotonic() + 60
    while (
        any(fcntl.ioctl(child.stdin, termios.FIONREAD, bytes(4)))
        or status.read_text().rpartition(") ")[2][0] != "S"
    ):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stopped(key, preamble, *stops):
    """Stop a `decrypt` that has written plaintext. Return how many drafts had a name."""

    def with_default_actions():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for number in set(stops) - {signal.SIGKILL}:
            signal.signal(number, signal.SIG_DFL)

    Path("out").write_bytes(b"precious")
    before, line = snapshot(), command("decrypt -k key -o out", preamble)
    with subprocess.Popen(line, stdin=PIPE, stderr=PIPE, preexec_fn=with_default_actions) as child:
        child.stdin.write(Cipher(key).encrypt(40 * DATA)[:-1])  # far more than a pipe holds
        child.stdin.flush()
        wait_until_starved(child)
        named = len(snapshot()) - len(before)
        for number in stops:
            child.send_signal(number)
        assert child.wait(timeout=60) != 0
    assert snapshot() == before
    return named


@pytest.mark.usefixtures("_unnamed_files")
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGSEGV])
def test_a_killed_command_leaves_no_plaintext(key, stop):
    assert stopped(key, "", stop) == 0


@pytest.mark.parametrize(
    "names", ["QUIT", "XCPU", "ALRM", "USR1", "ABRT", "VTALRM", "RTMIN", "HUP INT TERM USR2 PROF"]
)
def test_a_draft_with_a_name_is_removed_on_any_signal(key, names):
    stops = [getattr(signal, f"SIG{name}", signal.SIGSYS) for name in names.split()]
    assert stopped(key, NO_UNNAMED_FILES, *stops) == 1


def test_signals_that_end_nothing():
    line = command("decrypt -k key -o out", "import signal; signal.signal(1, signal.SIG_IGN)")
    data, cipher = 40 * DATA, Cipher(Key.load("key"))
    with subprocess.Popen(line, stdin=PIPE) as child:
        child.stdin.write(cipher.encrypt(data))
        child.stdin.flush()
        for number in (signal.SIGHUP, signal.SIGWINCH, signal.SIGCHLD, signal.SIGCONT):
            child.send_signal(number)
    assert (child.returncode, Path("out").read_bytes()) == (0, data)


@pytest.mark.usefixtures("_unnamed_files")
@pytest.mark.parametrize("line", ["keygen -o new", "puzzle keygen -o new", "trace -m x -o new"])
def test_a_file_has_no_name_until_it_is_on_the_disk(line):
    before = snapshot()
    assert subprocess.run(command(line, KILLED_AT_FSYNC)).returncode == -signal.SIGKILL
    assert snapshot() == before


@pytest.mark.parametrize("preamble", ["", NO_UNNAMED_FILES])
@pytest.mark.parametrize("output", ["new", "-"])
def test_a_full_disk_leaves_no_part_of_a_key(preamble, output):
    with Path("printed").open("wb") as printed:
        before = snapshot()
        result = subprocess.run(
            command(f"keygen -o {output}", preamble),
            stdout=printed,
            stderr=PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert (result.returncode, snapshot()) == (1, before)
    assert b"File too large" in result.stderr


def test_writing_where_files_must_have_names(monkeypatch, key):
    monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY, raising=False)
    before = snapshot()
    key.save("new")
    with pytest.raises(FileExistsError):
        Key.generate().save("new")
    for _ in ("made", "replaced"):
        assert CliRunner().invoke(main, ["decrypt", "-knew", "-oout", "wire"]).exit_code == 0
    assert snapshot() == before | {"new": before["key"], "out": DATA}


MASTER = random.Random(0).randbytes(32)
KEY = Key.generate(profile="streaming-aead-triple-mac-v1", key_bits=512).to_json()
INDENTED = json.dumps(json.loads(KEY), indent=2)
IN_KEY = re.findall(r"[0-9A-Za-z+/]{16,}", KEY)


def encoded(content):
    return base64.b64encode(content).decode()


# Each argument, and what no message may quote of it.
SECRETS = {
    "key": (KEY, IN_KEY),
    "indented key": (INDENTED, IN_KEY),
    "key that lost its quotes": (KEY.replace('"', ""), IN_KEY),
    "key in base64": (encoded(KEY.encode()), [encoded(KEY.encode())]),
    "master": (
        json.dumps({"schema": "itbref-puzzle-master/1", "master": MASTER.hex()}),
        [MASTER.hex()],
    ),
    "hexadecimal": (MASTER.hex(), [MASTER.hex()]),
    "base64": (encoded(MASTER), [encoded(MASTER)]),
    "url": ("redis://app:hunter2@127.0.0.1:port/0", ["hunter2"]),
    "url option": ("unix:///absent/socket?db=x&password=hunter2", ["hunter2"]),
}


def quotes(said, secrets):
    pieces = {secret[at : at + 7].lower() for secret in secrets for at in range(len(secret) - 6)}
    return not pieces.isdisjoint(said[at : at + 7].lower() for at in range(len(said)))


GATE = "--master master --service s"
# Each command, with options that make it end soon, whether or not it takes the secret.
LINES = {
    "": "",
    "keygen": "-o absent/new",
    "encrypt": "-k key -o absent/new",
    "decrypt": "-k key -o absent/new",
    "inspect": "",
    "rekey": "-o absent/new",
    "relabel": "-o absent/new",
    "backends": "",
    "vectors": "",
    "vectors check": "absent",
    "crosscheck": "--only absent",
    "audit": "absent",
    "probe": "--only absent",
    "trace": "--against absent",
    "bench": "--from absent",
    "puzzle": "",
    "puzzle issue": f"{GATE} --client c",
    "puzzle beacon": GATE,
    "puzzle solve": "--service s",
    "puzzle mint": "--service s",
    "puzzle verify": GATE,
    "puzzle inspect": "",
    "puzzle calibrate": "--backend absent",
}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        case(name, kind, quick=name == "decrypt" or kind in ("key", "hexadecimal", "url"))
        for name in LINES
        for kind in SECRETS
    ],
)
def test_no_command_repeats_a_secret_in_any_place(name, kind):
    puzzles.save_master(puzzles.generate_master(), "master")
    found, before = main, set(Path().iterdir())
    for word in name.split():
        found = found.commands[word]
    flags = [p.opts[-1] for p in found.params if isinstance(p, click.Option) and not p.is_flag]
    places = [["{}"], ["extra", "{}"], ["--{}"], *([f"{flag}={{}}"] for flag in flags)]
    argument, secrets = SECRETS[kind]
    for place in places:
        words = [*f"{name} {LINES[name]}".split(), *(word.format(argument) for word in place)]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert not quotes(result.output, secrets), (place, result.output)
        for made in set(Path().iterdir()) - before:  # `--output` may have taken the name.
            made.unlink()


def test_a_key_that_the_shell_has_split_into_words():
    result = CliRunner().invoke(main, ["encrypt", "-k", *INDENTED.split()])
    assert result.exit_code == 2
    assert not quotes(result.output, IN_KEY)


def test_a_secret_in_one_of_our_variables():
    result = CliRunner().invoke(main, ["backends"], env={"ITBREF_BACKEND": KEY})
    assert result.exit_code == 1
    assert not quotes(result.output, IN_KEY)


def test_the_error_says_what_to_give_instead():
    assert CliRunner().invoke(main, ["encrypt", "-k", KEY]).stderr == (
        "Error: [not shown: it may be a secret]: File name too long;"
        " give a file's name, and not its content\n"
    )


@pytest.mark.parametrize(
    "name",
    [
        "my.key",
        "keys/Quarterly-Report_2026-12-29T05:30:00.key",
        "/home/Ann/Documents/Projects/SomeLongFolderName/backups/2026/NotesOfJanuary.key",
        "123e4567-e89b-12d3-a456-426614174000.key",
        "ann@example.org.key",
        "{draft}/year=2026/ключ для резервных копий.key",
        f"{MASTER.hex()}/absent.key",
    ],
)
def test_an_ordinary_name_is_shown(name):
    Path(MASTER.hex()).mkdir()
    for words in (["inspect", name], ["encrypt", f"--key={name}"], ["trace", name]):
        assert f"Error: {name}: No such file" in CliRunner().invoke(main, words).stderr
    with pytest.raises(FileNotFoundError) as caught:
        Key.load(Path(name))
    assert caught.value.filename == name


@pytest.mark.parametrize("kind", SECRETS)
@pytest.mark.parametrize("form", [str, str.encode, Path])
@pytest.mark.parametrize("load", [Key.load, puzzles.load_master])
def test_nothing_in_an_exception_holds_a_secret(load, form, kind):
    argument, secrets = SECRETS[kind]
    with pytest.raises(OSError, match="not its content") as caught:
        load(form(argument))
    error = caught.value
    assert (error.__context__, error.__cause__) == (None, None)
    forms = error, error.args, error.filename, error.filename2, vars(error), pickle.dumps(error)
    assert not quotes(repr(forms) + "".join(traceback.format_exception(error)), secrets)


def test_random_masters_in_any_encoding_are_recognised():
    chance = random.Random(1)
    for master in (chance.randbytes(32).replace(b"\0", b"1") for _ in range(300)):
        unpadded = base64.urlsafe_b64encode(master).rstrip(b"=")
        for argument in (master, master.hex().upper(), encoded(master), unpadded):
            with pytest.raises(OSError, match="not shown") as caught:
                puzzles.load_master(argument)
            assert not quotes(caught.value.filename, [os.fsdecode(argument)])


@pytest.mark.parametrize(
    "call",
    [
        lambda key, text: Key.from_json("frozen", text),
        lambda key, text: Key.load("key", text),
        lambda key, text: Key.generate(primitive=text),
        lambda key, text: Cipher(key, text),
        lambda key, text: puzzles.SqliteStore(f"redis://:{IN_KEY[0]}@localhost/0").occupancy,
    ],
)
def test_nor_does_the_library_repeat_a_misplaced_argument(key, call):
    with pytest.raises((ValueError, Error)) as caught:
        call(key, INDENTED)
    assert not quotes("".join(traceback.format_exception(caught.value)), IN_KEY)


def test_a_report_repeats_its_arguments_whole():
    digest = "0123456789abcdef" * 2
    line = ["crosscheck", "--only", "cobs", "--exec", f"env IMAGE=port@sha256:{digest} false"]
    printed = CliRunner().invoke(main, [*line, "--seed", str(10**18)]).stdout
    assert f"{digest} false against the reference, with seed {10**18}" in printed
    assert digest in printed.split("To replay it: ")[1]
