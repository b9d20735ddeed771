"""`puzzles.inspect`, and `itbref puzzle inspect`."""

import json
import re

import pytest
from commands import fails, succeeds
from machines import ROOT

from itbref import PuzzleError, puzzles
from itbref.reference.puzzles import minimalt, msr, serving
from itbref.reference.puzzles.common import Header, Verifier, unwatched
from itbref.reference.puzzles.primes import PRIMES
from itbref.reference.stages import REFERENCE

CASES = [
    case
    for name in ("minimalt", "msr")
    for case in json.loads((ROOT / f"vectors/{name}.json").read_bytes())["cases"]
    if case["result"] == "valid"
]
EXAMPLE = "010c07006b49d21ea0a1a2a3a4a5a6a7120fa2ad8e934329e59ade754f3ec19a"


def joined(fields):
    """Return the message that has these fields."""
    level = fields.difficulty if fields.scheme == "minimalt" else fields.prime_id
    header = Header(fields.kind, level, fields.key_id, fields.expires, fields.nonce)
    parts = [header.encode(), fields.hint, fields.target, fields.tag]
    numbers = [number for number in (fields.root, fields.quotient) if number is not None]
    return b"".join([*filter(None, parts), *(n.to_bytes((fields.bits + 7) // 8) for n in numbers)])


def test_every_message_of_the_vectors():
    kinds = set()
    for case in CASES:
        for name in case.keys() & {"puzzle", "challenge", "solution"}:
            message = bytes.fromhex(case[name])
            fields = puzzles.inspect(message)
            assert joined(fields) == message
            assert fields.role == ("solution" if name == "solution" else "challenge")
            for field in case.keys() & {"kind", "difficulty", "prime_id", "key_id", "expires"}:
                assert getattr(fields, field) == case[field]
            if fields.quotient is not None:
                assert fields.quotient == fields.root**2 // PRIMES[fields.prime_id].p
            if fields.scheme == "msr":
                prime = PRIMES[message[1]]
                assert (fields.family, fields.bits) == (prime.family, prime.bits)
            kinds.add((fields.kind, fields.role))
    assert len(kinds) == 8


def is_malformed(call, *arguments):
    try:
        call(*arguments)
    except PuzzleError as error:
        return error.reason == "malformed"
    return False


@pytest.mark.parametrize("kind", [0, 1, 2, 3, 4, 0x11, 0x12, 0x13, 0xFF])
def test_it_refuses_just_what_both_sides_call_malformed(kind):
    verifier = Verifier(bytes(16), 0, 1, {})
    for level in (0, 1, 2, 8, 32, 33, 0x80, 0x81, 0x88):
        for message in (bytes([kind, level, *[b] * 99])[:n] for n in range(101) for b in (0, 1)):
            refusals = (
                is_malformed(minimalt.solve, message, bytes(16), -1, unwatched),
                is_malformed(msr.solve, message, bytes(16), b"", (), unwatched, REFERENCE),
                is_malformed(serving.check_solution, REFERENCE, message, b"", b"", verifier),
            )
            assert is_malformed(puzzles.inspect, message) == all(refusals), message


def test_buffers_and_other_types():
    message = bytes.fromhex(EXAMPLE)
    assert puzzles.inspect(bytearray(message)) == puzzles.inspect(memoryview(message))
    assert type(puzzles.inspect(bytearray(message)).nonce) is bytes
    with pytest.raises(TypeError, match="must be bytes"):
        puzzles.inspect(EXAMPLE)
    assert is_malformed(puzzles.inspect, bytearray(message) + bytes(10**6))


def test_the_commands_text():
    expected = [
        "scheme:     minimalt",
        "role:       solution",
        "kind:       01 (interactive)",
        "key id:     7",
        "expires:    1800000030 (2027-01-15 08:00:30 UTC)",
        "nonce:      a0a1a2a3a4a5a6a7",
        "difficulty: 12",
        "tag:        120fa2ad8e934329e59ade754f3ec19a",
    ]
    assert succeeds(f"puzzle inspect {EXAMPLE}").decode().splitlines() == expected
    saved = f"\ufeff{EXAMPLE[:32].upper()}\r\n{EXAMPLE[32:]}\r\n".encode()
    assert succeeds("puzzle inspect", saved).decode().splitlines() == expected


def test_the_largest_fields():
    message = f"1387ff{'ff' * 13}{'00' * 1018}{'ff' * 1018}"
    text = succeeds(f"puzzle inspect {message}").decode()
    assert "13 (minted, with a quotient)" in text
    assert "1099511627775 (after the year 9999)" in text
    fields = json.loads(succeeds(f"puzzle inspect --json {message}"))
    assert (fields["root"], fields["quotient"]) == ("00" * 1018, "ff" * 1018)
    assert (fields["family"], fields["bits"], fields["tag"]) == ("proth", 8137, None)
    page = (ROOT / "docs/trace.md").read_text("utf-8").split("## Inspecting")[1]
    listed = re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^\|(.*?)\|", page)))
    assert sorted(listed) == sorted(fields) == sorted(puzzles.Message._fields)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "shorter than a header"),
        ("hello", "pairs of hexadecimal digits"),
        (EXAMPLE[:-2], "a solution has 32 bytes, and a challenge 48"),
        (f"0305{EXAMPLE[4:]}", "the plain prime of 2058 bits, a solution has 274 bytes ("),
        (f"0121{EXAMPLE[4:]}", "difficulty 33 is above 32"),
        (f"0208{EXAMPLE[4:]}", "no prime has the id 08"),
        (EXAMPLE + "00" * 16, "hidden bits are not zero"),
        ("00" * 24, "begins with one of 01, 02, 03, 12, 13"),
    ],
)
def test_the_command_names_the_cause(text, cause):
    assert cause in fails("puzzle inspect --json", text.encode())
