"""Checks for `itb-triple/1`, `itb-frozen/1` and `itb-locksoup/1`: whole messages and streams."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace

from .._harness.running import open_wire, seal
from .._harness.tracer import Tracer
from .._harness.values import Mismatch, expect, expect_written
from ..errors import DecryptionError
from ..reference.key import CoreKey
from ..reference.primitives.siphash import siphash24
from ..reference.randomness import RandomSource, ScriptedRandom, SeededRandom
from ..reference.revisions import Revision
from ..reference.settings import DEFAULT_CHUNK_SIZE, MAX_PLAINTEXT
from ..reference.stages import Backend
from .cases import Case, described_key, known, read_key, read_secrets, unhex, within

# The specification's errors (Frozen 15.1) that have another name as a DecryptionError's reason.
REASONS = {"mac": "failed", "empty": "malformed"}
KEY_ERRORS = ("bad_key", "bad_config")

MAX_RECORDS = 1000  # in one case: each takes kilobytes, however little it holds

# The digests that upstream publishes of its wires (Frozen 18).
DIGESTS: dict[str, Callable[[bytes], bytes]] = {
    "blake2b-512": lambda wire: hashlib.blake2b(wire).digest()[:16],
    "blake2b-256": lambda wire: hashlib.blake2b(wire, digest_size=32).digest(),
    "siphash-128": lambda wire: siphash24(b"", bytes(range(16)), wire),
}


def chunk_size(case: Case, revision: Revision) -> int | None:
    """Return the chunk size of a stream, or None for a message."""
    if case["form"] not in ("message", "stream"):
        raise Mismatch("form must be message or stream")
    if case["form"] == "stream" and not revision.has_streams:
        raise Mismatch(f"{revision.name} has no streams")
    return case.get("chunk_size", DEFAULT_CHUNK_SIZE) if case["form"] == "stream" else None


def randomness_of(case: Case) -> RandomSource:
    """Return the source that reproduces the case's wire."""
    if "random_bytes" not in case:
        return SeededRandom(unhex(case, "random_seed"))
    if len(then := unhex(case, "random_fill")) != 1:
        raise ValueError("random_fill must be one byte")
    return ScriptedRandom(unhex(case, "random_bytes"), then)


def seal_case(
    case: Case, backend: Backend, key: CoreKey, plaintext: bytes, random: RandomSource
) -> bytes:
    """Return the wire in the case's form."""
    size = chunk_size(case, key.revision)
    if size is not None and len(plaintext) > MAX_RECORDS * size:
        raise Mismatch(f"chunk_size must give at most {MAX_RECORDS} records")
    return seal(backend, key, plaintext, random, size)


def open_case(
    case: Case, backend: Backend, key: CoreKey, wire: bytes, strict: bool = True
) -> bytes:
    """Return the plaintext of a wire in the case's form."""
    return open_wire(backend, key, wire, chunk_size(case, key.revision) is not None, strict)


def sealed(case: Case, revision: Revision, backend: Backend, traced: bool = True) -> Case:
    """The wire of a plaintext, and the trace of its first record."""
    key, plaintext, random = read_key(case, revision), unhex(case, "plaintext"), randomness_of(case)
    tracer = Tracer(backend, key)
    wire = seal_case(case, tracer if traced else backend, key, plaintext, random)
    return {"wire": wire} | ({"trace": tracer.traces[0]} if traced else {})


def opened(case: Case, revision: Revision, backend: Backend) -> Case:
    """Whether a wire opens, and to what."""
    try:
        plaintext = open_case(case, backend, read_key(case, revision), unhex(case, "wire"))
    except DecryptionError:
        return {"result": "invalid"}
    return {"result": "valid", "plaintext": plaintext}


def check_wire(case: Case, revision: Revision, backend: Backend) -> bool:
    """Decrypt a wire, and encrypt to it if the case gives the randomness."""
    if case["result"] not in ("valid", "invalid"):
        raise Mismatch("result must be valid or invalid")
    invalid = case["result"] == "invalid"
    error = case.get("error") if invalid else None  # An invalid case that names none takes any.
    seeds, mac = read_secrets(case, revision)
    chunk_size(case, revision)  # A refused key would leave the form unread.
    wire = unhex(case, "wire")
    plaintext = unhex({"plaintext": ""} | case if invalid else case, "plaintext")
    fault = "bad_key"
    try:
        CoreKey(revision, seeds, mac)
        fault = "bad_config"
        key = read_key(case, revision)
    except ValueError:
        if error not in KEY_ERRORS:
            raise
        if error != fault:
            raise Mismatch(f"the error is {fault}, but should be {error}") from None
        expect("an invalid case's plaintext", plaintext, b"")
        return False
    if error in KEY_ERRORS:
        raise Mismatch(f"the key is accepted, but should give {error}")

    if resealed := case.keys() & {"random_seed", "random_bytes", "trace"}:
        expect("wire", seal_again(case, revision, backend), wire)
    check_summaries(case, wire)
    try:
        found = open_case(case, backend, key, wire)
    except DecryptionError as refusal:
        if not invalid and not case.get("lenient"):
            raise Mismatch(f"a valid wire is refused ({refusal.reason})") from None
        if invalid and "error" in case and refusal.reason != REASONS.get(case["error"], error):
            raise Mismatch(f"the error is {refusal.reason}, but should be {error}") from None
        if invalid:
            expect("an invalid case's plaintext", plaintext, plaintext if resealed else b"")
            return True
        found = open_case(case, backend, key, wire, strict=False)
    if invalid:
        raise Mismatch(f"the wire opens, but should give {error or 'an error'}")
    expect("plaintext", found, plaintext)
    return True


def seal_again(case: Case, revision: Revision, backend: Backend) -> bytes:
    """Return the wire from the case's randomness, and compare the first record's trace."""
    ours = sealed(case, revision, backend, traced="trace" in case)
    for field, value in ours.get("trace", {}).items():
        expect_written(f"trace.{field}", value, case["trace"].get(field, value))
    if unknown := [field for field in case.get("trace", {}) if field not in ours["trace"]]:
        raise Mismatch(f"unknown trace field {unknown[0]!r}")
    return bytes(ours["wire"])


def check_summaries(case: Case, wire: bytes) -> None:
    """Compare the wire's length and upstream's digest of it, if the case has them."""
    expect("wire_length", len(wire), case.get("wire_length", len(wire)))
    if "upstream_digest" in case:
        digest = case["upstream_digest"]
        expect("upstream_digest", known(digest, "algorithm", DIGESTS)(wire), unhex(digest, "value"))


def check_encryption(case: Case, revision: Revision, backend: Backend) -> bool:
    """Encrypt to a wire of which upstream publishes a digest, and decrypt it again."""
    if "upstream_digest" not in case:
        raise KeyError("upstream_digest")
    expect("result", "valid", case.get("result", "valid"))
    key = read_key(case, revision)
    wire = seal_again(case, revision, backend)
    check_summaries(case, wire)
    expect("plaintext", open_case(case, backend, key, wire), unhex(case, "plaintext"))
    return True


def check_wire_and_size(case: Case, revision: Revision, backend: Backend) -> bool:
    """Like `check_wire`. With no randomness, seal under the wire's nonce and compare the size.

    Upstream's cases give a barrier fill other than 1 only at the end of their id (Locksoup 9).
    """
    on_backend = check_wire(case, revision, backend)
    if case["result"] == "valid" and not (case.get("lenient") or "random_seed" in case):
        key, wire = read_key(case, revision), unhex(case, "wire")
        if fill := re.search(r"fill(\d+)$", str(case.get("id"))):
            key = replace(key, barrier_fill=int(fill[1]))
        random = ScriptedRandom(wire[: key.nonce_size])
        ours = seal_case(case, backend, key, unhex(case, "plaintext"), random)
        expect("the wire's size", len(ours), len(wire))
    return on_backend


def described(case: Case, revision: Revision) -> tuple[CoreKey, bytes, RandomSource]:
    """Return the key, the plaintext and the sender's randomness of a `digests` entry."""
    length = within("length", case["length"], range(MAX_PLAINTEXT + 1))
    random = SeededRandom(unhex(case, "seed"))
    key = described_key(random, case, revision)
    if case["content"] == "random":
        return key, random.read(length), random
    expect("the content's size", len(unhex(case, "content")), 1)
    return key, unhex(case, "content") * length, random


def digested(case: Case, revision: Revision, backend: Backend) -> Case:
    """The length and the digest of the wire that a `digests` entry describes, which must open."""
    key, plaintext, random = described(case, revision)
    wire = seal_case(case, backend, key, plaintext, random)
    if case["wire_sha256"] is not None:  # An entry that is being written has none yet.
        expect("plaintext", open_case(case, backend, key, wire), plaintext)
    return {"wire_length": len(wire), "wire_sha256": hashlib.sha256(wire).digest()}
