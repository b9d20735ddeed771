"""Checks for the schema `itb-triple/1`: whole messages and streams (Triple 14.1)."""

import hashlib
import json

from ...errors import DecryptionError
from ...reference.key import DEFAULT_CHUNK_SIZE, MAX_PLAINTEXT, CoreKey
from ...reference.macs import Mac
from ...reference.randomness import SeededRandom
from ...reference.revisions import Revision
from ...reference.stages import Backend
from ..running import open_wire, seal
from ..trace import Tracer
from .cases import Case, Mismatch, expect, read_key, read_seeds, seeded_key, unhex

# The specification's errors (Triple 12) that have another name as a DecryptionError's reason.
REASONS = {"mac": "failed", "empty": "malformed"}
KEY_ERRORS = ("bad_key", "bad_config")

MAX_RECORDS = 1000  # in one case: each takes kilobytes, however little it holds


def chunk_size(case: Case) -> int | None:
    """Return the chunk size of a stream, or None for a message."""
    if case["form"] not in ("message", "stream"):
        raise Mismatch("form must be message or stream")
    return case.get("chunk_size", DEFAULT_CHUNK_SIZE) if case["form"] == "stream" else None


def seal_case(
    case: Case, backend: Backend, key: CoreKey, plaintext: bytes, random: SeededRandom
) -> bytes:
    """Return the wire in the case's form."""
    size = chunk_size(case)
    if size is not None and len(plaintext) > MAX_RECORDS * size:
        raise Mismatch(f"chunk_size must give at most {MAX_RECORDS} records")
    return seal(backend, key, plaintext, random, size)


def check_wire(case: Case, revision: Revision, backend: Backend) -> bool:
    """Decrypt a wire, and encrypt to it if the case gives the randomness."""
    if case["result"] not in ("valid", "invalid"):
        raise Mismatch("result must be valid or invalid")
    error = case["error"] if case["result"] == "invalid" else None
    mac = case["mac"] and Mac(case["mac"]["name"], unhex(case["mac"], "key"))
    seeds = read_seeds(case, revision)
    try:
        key = read_key(case, revision, seeds, mac)
    except ValueError:
        if error in KEY_ERRORS:
            return False
        raise
    if error in KEY_ERRORS:
        raise Mismatch(f"the key is accepted, but should give {error}")

    if "random_seed" in case or "trace" in case:
        check_sealing(case, key, backend)
    try:
        plaintext = open_wire(backend, key, unhex(case, "wire"), chunk_size(case) is not None)
    except DecryptionError as refusal:
        if error is None and not case.get("lenient"):
            raise Mismatch(f"a valid wire is refused ({refusal.reason})") from None
        if error is not None and refusal.reason != REASONS.get(error, error):
            raise Mismatch(f"the error is {refusal.reason}, but should be {error}") from None
        return True
    if case["result"] == "invalid":
        raise Mismatch(f"the wire opens, but should give {error}")
    expect("plaintext", plaintext, unhex(case, "plaintext"))
    return True


def check_sealing(case: Case, key: CoreKey, backend: Backend) -> None:
    """Compare the first record's trace, stage by stage, and then the wire."""
    tracer = Tracer(backend)
    random = SeededRandom(unhex(case, "random_seed"))
    plaintext = unhex(case, "plaintext")
    wire = seal_case(case, tracer if "trace" in case else backend, key, plaintext, random)

    if "trace" in case:
        theirs = json.loads(json.dumps(case["trace"]).lower())  # hex digits of either case
        for field, value in tracer.traces[0].items():
            expect(f"trace.{field}", value, theirs.pop(field, value))
        if theirs:
            raise Mismatch(f"unknown trace field {next(iter(theirs))!r}")
    expect("wire", wire, unhex(case, "wire"))


def seal_from_seed(
    case: Case, revision: Revision, backend: Backend
) -> tuple[CoreKey, bytes, bytes]:
    """Return the key, plaintext and wire that a `digests` entry describes."""
    if case["length"] not in range(MAX_PLAINTEXT + 1):
        raise Mismatch(f"length must be from 0 to {MAX_PLAINTEXT}")
    random = SeededRandom(unhex(case, "seed"))
    key = seeded_key(random, case, revision)
    if case["content"] == "random":
        plaintext = random.read(case["length"])
    else:
        expect("the content's size", len(unhex(case, "content")), 1)
        plaintext = unhex(case, "content") * case["length"]
    return key, plaintext, seal_case(case, backend, key, plaintext, random)


def check_digest(case: Case, revision: Revision, backend: Backend) -> bool:
    """Encrypt to a wire of which the case gives the digest, and decrypt it again."""
    key, plaintext, wire = seal_from_seed(case, revision, backend)
    expect("wire_length", len(wire), case["wire_length"])
    expect("wire_sha256", hashlib.sha256(wire).digest(), unhex(case, "wire_sha256"))
    expect("plaintext", open_wire(backend, key, wire, chunk_size(case) is not None), plaintext)
    return True
