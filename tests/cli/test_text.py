"""What users type and what they read: names, files as editors save them, errors and help."""

import json
import re
import shlex
from pathlib import Path

import click
import pytest
from commands import DATA, run, succeeds
from machines import ROOT

from itbref import Cipher, Key, KeyFileError
from itbref.cli import main

pytestmark = pytest.mark.usefixtures("folder")

PUBLISHED_SPELLINGS = {
    "AES-ITB-128": "aesitb128",
    "Areion-SoEM-256": "areion256",
    "Areion-SoEM-512": "areion512",
    "BLAKE2b-256": "blake2b256",
    "BLAKE2b-512": "blake2b512",
    "BLAKE2s": "blake2s",
    "BLAKE3": "blake3",
    "AES-CMAC": "aescmac",
    "SipHash-2-4": "siphash24",
    "ChaCha20": "chacha20",
}


def parsed(*words):
    """Return the parameters of a command, without running it."""
    command, words = main, list(words)
    while isinstance(command, click.Group):
        command = command.commands[words.pop(0)]
    return command.make_context(command.name, words).params


@pytest.mark.parametrize(("spelling", "name"), PUBLISHED_SPELLINGS.items())
def test_primitives_as_the_benchmark_tables_spell_them(spelling, name):
    assert Key.generate(primitive=spelling).primitives == (name,) * 8
    assert parsed("bench", "--primitive", spelling)["primitives"] == (name,)
    line = "trace -m x --key-bits 512 --container-mode 2 --json --primitive"
    assert succeeds(f"{line} {spelling.upper()}") == succeeds(f"{line} {name}")


def test_names_in_any_letter_case():
    options = "--primitive SipHash-2-4 --mac HMAC-SHA256 --revision Frozen --wrapper AES-CMAC"
    succeeds(f"keygen {options} --palette BLAKE3,Areion-SoEM-256,ChaCha20 -o new")
    key = Key.load("new")
    assert (key.primitives[0], key.mac, key.wrapper) == ("siphash24", "hmac-sha256", "aescmac")
    assert key.palette == ("blake3", "areion256", "chacha20")
    assert Cipher(key, "PORTABLE").backend == "portable"
    assert succeeds("backends", ITBREF_BACKEND="Portable").endswith(b"Selected: portable\n")


@pytest.mark.parametrize(
    ("line", "choices"),
    [
        ("keygen -o new --primitive Areion-512x", "areion256, areion512"),
        ("keygen -o new --mac hmac", "'hmac-blake3'"),
        ("trace -m x --primitive blake", "blake2s, blake3"),
        ("vectors check --backend avx3", "reference, portable"),
    ],
)
def test_a_misspelt_name_gets_the_choices(line, choices):
    result = run(line)
    assert result.returncode != 0
    assert choices in result.stderr.decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_reordered_and_saved_on_windows(encoding):
    for source, name in (("key", "edited.key"), (ROOT / "vectors/macs.json", "edited.json")):
        text = json.dumps(json.loads(Path(source).read_bytes()), indent=4, sort_keys=True)
        Path(name).write_text(text + "\n", encoding, newline="\r\n")
    assert succeeds("decrypt -k edited.key wire") == DATA
    assert b"Total: 34 passed, 0 failed\n" in succeeds(
        "vectors check --backend reference edited.json"
    )


def test_no_damage_to_a_key_file_makes_an_error_echo_a_secret():
    text = Key.generate(profile="streaming-aead-triple-mac-v1", key_bits=512).to_json()
    secrets = re.findall(r"[0-9A-Za-z+/]{16,}", text)
    pieces = {secret[at : at + 8] for secret in secrets for at in range(len(secret) - 7)}
    marks = [found.start() for found in re.finditer(r'[":,{}\[\]]', text)]
    damaged = [text[:at] + put + text[at + 1 :] for at in marks for put in ("", ":", ",", "x")]
    damaged += [text.replace(secret, f'{secret}":"') for secret in secrets]
    damaged += [text.replace("{", f'{{"{secret}":1,', 1) for secret in secrets]
    refused = 0
    for each in damaged:
        try:
            Key.from_json(each)
        except KeyFileError as error:
            refused += 1
            said = str(error)
            assert pieces.isdisjoint(said[at : at + 8] for at in range(len(said))), said
    assert refused > 0.9 * len(damaged)


def commands(command=main, words=()):
    yield words
    for name, each in getattr(command, "commands", {}).items():
        yield from commands(each, (*words, name))


def example_of(words):
    _, example = re.split(r"\n  Examples?:\n", succeeds([*words, "--help"]).decode())
    assert "\n\n" not in example.strip()
    return example


@pytest.mark.parametrize("words", list(commands()), ids=" ".join)
def test_help_ends_with_an_example_whose_options_exist(words):
    example = example_of(words).replace("\\\n", "")
    calls = re.findall(r"\bitbref ([^|<>\n]*)", example)
    assert any(call.startswith(" ".join(words)) for call in calls)
    for call in calls:
        parsed(*shlex.split(call))


def test_the_first_example_works():
    Path("notes.txt").write_bytes(DATA)
    outputs = [succeeds(line.split()[1:]) for line in example_of(()).splitlines()]
    assert outputs == [b"", b"", DATA]
