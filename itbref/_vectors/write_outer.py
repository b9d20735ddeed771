"""Our vectors for the outer layers, and for whole files with their keys (Session 12)."""

from collections.abc import Iterator

from .._harness import running
from .._keyfile.blob import STREAM_MODES, Blob, serialise
from ..reference.notation import ceil_div
from ..reference.outer.ciphers import OuterCipher
from ..reference.outer.parallax import NONCE_SIZE, Parallax
from ..reference.outer.wrapper import Wrapper
from ..reference.randomness import SeededRandom
from ..reference.revisions import Revision
from ..reference.session import Session
from ..reference.stages import REFERENCE
from .boundaries import smallest
from .cases import Case, completed, unhex
from .check_outer import outer
from .key_damage import broken_key_files
from .wire_cases import key_for


def of_kind(revision: Revision, kind: str, name: str, inputs: Case) -> Case:
    """Return a whole case."""
    return completed(outer, revision, {"id": f"{kind}-{name}", "kind": kind} | inputs)


def cases(revision: Revision) -> Iterator[Case]:
    """Each cipher in each of its four roles, then refusals, then whole files."""
    names = list(revision.outer_ciphers)
    for number, cipher in enumerate(revision.outer_ciphers.values()):
        random = SeededRandom(cipher.name.encode())
        keyed = {"cipher": cipher.name, "master": random.read(32 + number).hex()}
        for label, length in (("", 1), ("schedule:0", 64), ("x" * 24, 100)):
            inputs = keyed | {"label": label, "length": length}
            yield of_kind(revision, "kdf", f"{cipher.name}-{length}", inputs)
        yield from keystreams(revision, cipher, random)

        inputs = {"nonce": random.read(cipher.nonce_size).hex(), "inner": random.read(150).hex()}
        yield of_kind(revision, "wrapper", cipher.name, keyed | inputs)
        palette = (2 * names)[number : 2 * number + 3][:9]
        yield frames(revision, f"anchor-{cipher.name}", palette, (1, 5, 65)[number % 3], 300, 200)

    yield frames(revision, "palette-255", 85 * ["blake3", "siphash24", "aescmac"], 1, 300, 300)
    yield from refusals(frames(revision, "exact-frames", names[:3], 17, 60, 30))
    yield from files(revision)
    yield from bad_key_files(revision)


def keystreams(revision: Revision, cipher: OuterCipher, random: SeededRandom) -> Iterator[Case]:
    """The first bytes, then those around each carry out of the counter's low bytes, or its end."""
    # This nonce makes AES's 128-bit counter wrap there too.
    wrapping = (2**128 - 2**32).to_bytes(16, "big") if cipher.name == "aescmac" else None
    key, nonce = random.read(cipher.key_size), wrapping or random.read(cipher.nonce_size)
    edge = 2**32 * cipher.block_size
    carries = {2**bits * cipher.block_size - 70: bits for bits in (8, 16, 24, 31)}
    carries[edge - (150 if cipher.max_blocks == 2**32 else 70)] = 32
    for offset in (0, *carries):
        inputs: Case = {"cipher": cipher.name, "key": key, "nonce": nonce, "offset": offset}
        if offset:
            inputs["note"] = f"Catches a counter or a position of {carries[offset]} bits."
        yield of_kind(
            revision, "keystream", f"{cipher.name}-{offset}", inputs | {"output": bytes(150)}
        )


def frames(
    revision: Revision, name: str, palette: list[str], segment: int, length: int, chunk: int
) -> Case:
    """Return a `parallax` case."""
    random = SeededRandom(name.encode())
    nonces = [random.read(NONCE_SIZE) for _ in range(ceil_div(length, chunk))]
    inputs: Case = {"palette": palette, "segment": segment, "chunk": chunk}
    inputs |= {"master": random.read(32).hex(), "nonces": nonces}
    return of_kind(revision, "parallax", name, inputs | {"plaintext": random.read(length).hex()})


def refusals(base: Case) -> Iterator[Case]:
    """Good frames, then the same with a spare empty one, then damage and forbidden parameters."""
    yield base
    wire = unhex(base, "wire")
    reading = {"kind": "parallax-decode"}
    reading |= {field: base[field] for field in ("palette", "segment", "master", "wire")}
    spare = {"wire": (bytes(20) + wire).hex(), "plaintext": base["plaintext"]}
    yield {"id": "parallax-empty-frame"} | reading | spare

    changes: dict[str, Case] = {
        "cut-body": {"wire": wire[:-1].hex()},
        "cut-header": {"wire": wire[:19].hex()},
        "huge-frame": {"wire": "01000010" + wire[4:].hex()},
        "segment-14": {"segment": 14},
        "palette-2": {"palette": base["palette"][:2]},
        "short-master": {"master": base["master"][:62]},
    }
    for name, change in changes.items():
        refused = {"refused": True, "note": f"Catches a reader that accepts this: {name}."}
        yield {"id": f"parallax-refuse-{name}"} | reading | change | refused


def files(revision: Revision) -> Iterator[Case]:
    """Files of two records, under keys that name no revision, with each set of layers."""
    ciphers = revision.outer_ciphers
    for name, wrapper, palette, mac in (
        ("both-layers", "chacha20", ("aescmac", "chacha20", "blake3"), "hmac-blake3"),
        ("wrapper", "areion512", (), None),
        ("parallax", None, ("areion256", "siphash24", "blake2s"), "kmac256"),
        ("no-layers", None, (), "hmac-sha256"),
    ):
        random = SeededRandom(name.encode())
        layered = tuple(ciphers[cipher] for cipher in palette)
        session = Session(
            key_for(revision, name, mac=mac),
            Parallax(layered, 11, random.read(32)) if palette else None,
            Wrapper(ciphers[wrapper], random.read(32)) if wrapper else None,
        )
        blob = Blob(session, STREAM_MODES[bool(mac)], name, 70, 0, "", lists_hashes=False)
        plaintext = random.read(100)
        wire = running.seal_file(REFERENCE, session, plaintext, random, blob.chunk_size)
        case = {"id": f"session-{name}", "kind": "session", "blob": serialise(blob)}
        yield case | {"plaintext": plaintext.hex(), "wire": wire.hex()}


def bad_key_files(revision: Revision) -> Iterator[Case]:
    """Files that would open, if their key files were not refused."""
    core = key_for(revision, "bad key files", mac="hmac-blake3", **smallest(revision, "blake2b512"))
    random = SeededRandom(b"bad key files")
    for name, blob, wire in broken_key_files(core, "", random, REFERENCE):
        case = {"id": f"session-refuse-{name}", "kind": "session", "requirement": "key-file"}
        case["note"] = f"Catches a reader that accepts a key file with this: {name}."
        yield case | {"blob": blob, "wire": wire.hex(), "refused": True}
