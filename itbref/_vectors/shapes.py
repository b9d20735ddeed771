"""The fields that each kind of case may have, so that none passes without being read.

A shape is a type; a dict of the fields that an object may have; a list of the one shape that all
its entries have; or a tuple of one shape and None. The checks find the fields that are missing.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

from .._fields import KINDS
from .._harness.values import shorten
from ..reference.puzzles.common import KEY_IDS
from ..reference.settings import Seeds
from .cases import Case
from .check_wires import KEY_ERRORS

Shape: TypeAlias = dict[str, Any]


def texts(names: str) -> Shape:
    """Return the shape of some fields that are strings."""
    return dict.fromkeys(names.split(), str)


def numbers(names: str) -> Shape:
    """Return the shape of some fields that are integers."""
    return dict.fromkeys(names.split(), int)


# Any case may have these. They claim nothing that could be checked.
DESCRIPTION: Shape = dict.fromkeys(("id", "note", "requirement", "made_by", "slow"), object)

SEED = texts("primitive components hash_key")
SETTINGS = numbers("barrier_fill tag_stub container_mode interlock") | {"desync": bool}
PARAMETERS = SETTINGS | texts("primitive") | numbers("key_bits nonce_bits")
KEY = PARAMETERS | {"seeds": dict.fromkeys(Seeds._fields, SEED), "mac": (texts("name key"), None)}
DRAWN_KEY = PARAMETERS | {"mac": (str, None)}
FORM = {"form": str, "chunk_size": int}
PATH = [[int]]

CALL = texts("primitive hash_key seed data output")
PERMUTATION = texts("permutation input output")
CHAIN = SEED | texts("data fold") | {"key_bits": int, "words": [str]}
MAC = texts("mac key data tag")

LANES_DIGEST = SETTINGS | texts("components interlock_nonce input lanes_sha256") | {"width": int}
MASKS = {"interlock": int, "rank": str, "masks": [str]}
INTERLOCK = SEED | SETTINGS | texts("interlock_nonce frame") | {"lanes": [str]}
COBS = {"lane": (str, None), "encoded": str}
SIZE = DRAWN_KEY | {"encoded_lengths": [int], "side": int, "region_pixels": [int]}
STEPS = numbers("key_bits tag_stub barrier_fill lane count first_side") | {"longest": [int]}
TAG = texts("stream_id prefix record_tag") | numbers("offset flag")
TAG |= {"mac": texts("name key"), "payloads": [str]}
PIXELS = KEY | texts("main_nonce random container") | {"payloads": [str]}
PATHS = KEY | texts("main_nonce interlock_nonce") | numbers("length side blocks")
PATHS |= {"lane_paths": [PATH], "region_paths": [PATH]}
CHORDS = numbers("n k es") | texts("pi rho digest")
CHORDS |= {"words": [str], "lengths": [int], "cuts": [int], "x": [str]}

DIGEST = DRAWN_KEY | FORM | texts("seed content wire_sha256") | numbers("length wire_length")


def encryption(case: Case) -> Shape:
    """Return the shape of an `encrypt_only` case. Its check compares every field of a trace."""
    random = texts("random_bytes random_fill" if "random_bytes" in case else "random_seed")
    summaries = {"wire_length": int, "upstream_digest": texts("algorithm value")}
    return KEY | FORM | random | summaries | texts("plaintext result") | {"trace": dict}


def wire(case: Case) -> Shape:
    """Return the shape of a whole wire's case. Nothing is sealed under a key that is refused."""
    if case.get("result") != "invalid":
        return encryption(case) | {"wire": str, "lenient": bool}
    inputs = KEY | FORM if case.get("error") in KEY_ERRORS else encryption(case)
    return inputs | texts("plaintext wire result error")


LAYER = {"palette": [str], "segment": int, "master": str}

# By `kind`, and then by `op`: the inputs, and the outputs of a case that is not refused.
OUTER: dict[str, tuple[Shape, Shape]] = {
    "kdf": (texts("cipher master label") | {"length": int}, texts("output")),
    "keystream": (texts("cipher key nonce") | {"offset": int}, {"output": str, "length": int}),
    "wrapper": (texts("cipher master nonce inner"), texts("key wire")),
    "parallax": (LAYER | {"chunk": int, "nonces": [str], "plaintext": str}, texts("wire")),
    "parallax-decode": (LAYER | texts("wire"), texts("plaintext")),
    "session": (texts("blob wire"), texts("plaintext")),
}

BY_ID = dict.fromkeys(map(str, range(KEY_IDS)), str)
HEADER = texts("service nonce") | numbers("key_id expires")
VERIFIER = numbers("now max_lifetime") | {"secrets": BY_ID}
VERIFYING = VERIFIER | texts("solution service client") | {"seen": [str]}
ROOT = texts("seed digest solution") | {"residue": bool}

MINIMALT: dict[str, tuple[Shape, Shape]] = {
    "issue": (HEADER | texts("secret client") | {"difficulty": int}, texts("puzzle")),
    "solve": (texts("puzzle service") | {"max_difficulty": int}, {"solution": str, "tries": int}),
    "verify": (VERIFYING | {"min_difficulty": int}, texts("replay_id")),
    "secret": ({"master": str, "epoch": int}, texts("secret")),
}
MSR: dict[str, tuple[Shape, Shape]] = {
    "issue": (HEADER | texts("secret client") | numbers("kind prime_id"), texts("challenge")),
    "solve": (texts("challenge service request") | {"primes": [int]}, ROOT),
    "mint": (HEADER | texts("request beacon") | numbers("kind prime_id"), ROOT),
    "verify": (
        VERIFYING | {"request": str, "beacons": BY_ID, "kinds": [int], "primes": [int]},
        texts("replay_id"),
    ),
    "beacon": (texts("secret service") | {"epoch": int}, texts("beacon fingerprint")),
}


def outer(case: Case) -> Shape | None:
    """Return the shape of a case of the outer layers, or None if its kind is unknown."""
    if case.get("kind") not in list(OUTER):
        return None
    inputs, outputs = OUTER[case["kind"]]
    return {"kind": str, "refused": bool} | inputs | ({} if case.get("refused") else outputs)


def puzzle(operations: dict[str, tuple[Shape, Shape]], case: Case) -> Shape | None:
    """Return the shape of a puzzle's case, or None if its operation is unknown."""
    if case.get("op") not in list(operations):
        return None
    inputs, outputs = operations[case["op"]]
    outcome = texts("reason") if case.get("result") == "invalid" else outputs
    return texts("op result") | inputs | outcome


def prime(case: Case) -> Shape:
    """Return the shape of an entry of `primes`."""
    form = "j" if case.get("family") == "plain" else "k s"
    return texts("family p sha256") | numbers(f"prime_id bits g {form}")


def misfits(value: Any, shape: Any, where: str = "") -> Iterator[str]:
    """Yield what is wrong with each field that the shape lacks, or gives another type."""
    if isinstance(shape, tuple):
        if value is not None:
            yield from misfits(value, shape[0], where)
        return
    kind = shape if isinstance(shape, type) else type(shape)
    if kind is not object and type(value) is not kind:
        yield f"{where} must be {KINDS[kind]}"
    elif isinstance(shape, list):
        for i, entry in enumerate(value):
            yield from misfits(entry, shape[0], f"{where}[{i}]")
    elif isinstance(shape, dict):
        for name, entry in value.items():
            field = f"{where}.{name}" if where else name
            if name in shape:
                yield from misfits(entry, shape[name], field)
            else:
                yield f"unknown field {shorten(field, 70)!r} for such a case"
