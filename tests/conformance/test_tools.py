"""`crosscheck --encrypt --decrypt`, on tools that are right, faulty or rude."""

import io
import json
import shlex
import subprocess
import sys
from pathlib import Path

import breadth
import pytest
from commands import COMMAND, fails, run

import itbref
from itbref._conformance import tools
from itbref._conformance.ledger import Ledger
from itbref._harness import running
from itbref._harness.tool import INPUT, KEY, Command, Run
from itbref.backend.selection import select
from itbref.key import insides
from itbref.reference.randomness import SeededRandom
from itbref.reference.revisions import REVISIONS

OWN = shlex.join(COMMAND)
ENCRYPT, DECRYPT = (f"{OWN} {way} -k {{key}}" for way in ("encrypt", "decrypt"))


@pytest.fixture(autouse=True)
def _in_a_new_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


class InProcess(Command):
    """A tool that is a function of a key, an input and an output."""

    def run(self, folder, timeout):
        output = io.BytesIO()
        try:
            self.work(itbref.Key.load(folder / KEY), (folder / INPUT).read_bytes(), output)
        except itbref.Error as error:
            return Run(1, output.getvalue(), str(error))
        return Run(0, output.getvalue(), "")


def seal(key, data, output):
    output.write(itbref.Cipher(key).encrypt(data))


def unseal(key, data, output):
    itbref.Cipher(key).decrypt_stream(io.BytesIO(data), output)


def checked(revision="frozen", only=None, **works):
    """Return each requirement's status, and the failures."""
    commands = {way: InProcess(["tool", "{key}"]) for way in works}
    for way, work in works.items():
        commands[way].work = work
    trials = tools.trials_of([REVISIONS[revision]], ["siphash24"], 0)
    chosen = {each.set for each in trials if not only or each.requirement in only.split()}
    ledger = Ledger("tool", [revision])
    failures = tools.ToolRun(commands, ledger, 300, Path()).run(trials, chosen)
    lines = [each.line for each in failures if each]
    return {row.requirement.id: row.status for row in ledger.rows()}, lines


@pytest.mark.parametrize("revision", [breadth.case(n, quick=n == "frozen") for n in REVISIONS])
def test_the_library_conforms(revision):
    statuses, failures = checked(revision, encrypt=seal, decrypt=unseal)
    assert ({*statuses.values()}, failures) == ({"passed"}, [])


@pytest.mark.long
@pytest.mark.parametrize("revision", REVISIONS)
def test_our_own_command_conforms(revision):
    line = ["crosscheck", "--encrypt", ENCRYPT, "--decrypt", DECRYPT, "--revision", revision]
    result = subprocess.run([*COMMAND, *line, "--strict"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "Verdict: conforms." in result.stdout


def test_one_direction_leaves_the_other_unexamined():
    statuses, failures = checked(only="wire stream-cut", decrypt=unseal)
    assert (statuses["stream-cut"], statuses["wire"], failures) == ("passed", "not examined", [])


def test_a_tool_that_refuses_everything_passes_no_refusal():
    def refuse(key, data, output):
        raise itbref.Error("no")

    statuses, _ = checked(only="tag-bytes header key-file outer-refusals limits", decrypt=refuse)
    assert {*statuses.values()} == {"not examined"}


def test_a_receiver_that_accepts_a_cut_stream():
    def lenient(key, data, output):
        try:
            unseal(key, data, output)
        except itbref.DecryptionError as error:
            if error.reason != "truncated":
                raise

    statuses, failures = checked(only="stream-cut stream-extended", decrypt=lenient)
    assert (statuses["stream-cut"], statuses["stream-extended"]) == ("failed", "passed")
    assert (
        "must be refused with a status above 0, but the command exited with status 0" in failures[0]
    )


def test_a_receiver_that_writes_before_it_verifies(monkeypatch):
    def hasty(key, data, output):
        with monkeypatch.context() as patch:
            patch.setattr("itbref.reference.record.hmac.compare_digest", lambda *_: True)
            unseal(key, data, output)
        unseal(key, data, io.BytesIO())

    assert checked(only="unverified", decrypt=hasty)[0]["unverified"] == "failed"


def test_a_sender_whose_wires_open_and_are_not_random():
    def repeating(key, data, output):
        blob = insides(key)
        output.write(running.seal_file(select(), blob.session, data, SeededRandom(b""), 2**24))

    statuses, (failure,) = checked(only="random", encrypt=repeating)
    assert statuses["random"] == "failed"
    assert "has the bytes" in failure


def test_randomness_does_not_pass_on_a_part_of_the_wires():
    assert checked(only="random", encrypt=seal)[0]["random"] == "not examined"


def test_a_sender_whose_wires_open_and_are_too_large():
    def roomy(key, data, output):
        fields = json.loads(key.to_json())
        fields["p"]["name"] = "itbref:frozen"
        fields["ib"]["globals"]["barrier_fill"] = 32
        seal(itbref.Key.from_json(json.dumps(fields)), data, output)

    statuses, failures = checked(only="frame-edges", encrypt=roomy)
    assert statuses["frame-edges"] == "failed"
    assert "the side is" in failures[0]


def crosscheck(only, **commands):
    options = [word for way, command in commands.items() for word in (f"--{way}", command)]
    narrow = f"--revision frozen --primitive blake3 --timeout 3 --only {only}"
    result = run(["crosscheck", *options, *narrow.split()])
    assert result.stderr == b""
    return result.returncode, result.stdout.decode()


@pytest.mark.parametrize("files", ["", " {in}", " -o {out}", " -o{out} {in}"])
def test_the_placeholders_and_the_standard_streams(files):
    options = ["--encrypt", ENCRYPT + files, "--decrypt", DECRYPT + files, "--json"]
    result = run(
        ["crosscheck", *options, "--only", "*/frozen:frame-edges", "--primitive", "blake3"]
    )
    rows = json.loads(result.stdout)["requirements"]
    passed = [(row["subject"], row["id"]) for row in rows if row["status"] == "passed"]
    assert (result.returncode, passed) == (0, [("frozen", "frame-edges")])
    assert [*Path().iterdir()] == []


def test_a_failure_is_saved_with_the_lines_that_repeat_it():
    status, output = crosscheck("*:closing-record", decrypt="sh -c 'echo wrong' {key}")
    assert status == 1
    assert "the plaintext differs from byte 0: 77726f6e670a, where the case has" in output
    assert "[Frozen 14.3]" in output

    (folder,) = Path().glob("failure-closing-record-*")
    subprocess.run(["sh", folder / "repeat.sh"], check=True)
    assert (folder / "output").read_bytes() == (folder / "written").read_bytes() == b"wrong\n"
    opened = run(["decrypt", "-k", folder / "key.json", folder / "input"]).stdout
    assert opened == (folder / "expected").read_bytes()
    again = shlex.split(output.split("To check it again: ")[1].splitlines()[0])[1:]
    assert run(again).stdout.decode() == output


@pytest.mark.parametrize(
    ("source", "story"),
    [
        ("import os; os.abort()", "was ended by signal 6"),
        ("import time; time.sleep(600)", "did not end within --timeout"),
        ("import sys; print('\\x1b[2J', file=sys.stderr)", r"status 0, and said: \x1b[2J"),
    ],
)
def test_neither_a_crash_nor_a_hang_is_a_refusal(source, story):
    command = shlex.join([sys.executable, "-c", source, "{key}"])
    status, output = crosscheck("*:stream-repeated", decrypt=command)
    assert status == 1
    assert story in output


@pytest.mark.parametrize("command", ["true {key} {out}", "cat {key}", "sh -c 'cat' {key}"])
def test_a_sender_that_writes_no_wire(command):
    status, output = crosscheck("wire/frozen:wire", encrypt=command)
    assert (status, output.count("FAILED: wire, frozen, encrypt")) == (1, 1)


def test_a_command_that_cannot_start():
    assert "no-such-tool: No such file" in fails(
        ["crosscheck", "--encrypt", "./no-such-tool {key}"]
    )
