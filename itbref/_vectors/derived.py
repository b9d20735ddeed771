"""Checking and writing the vectors of keys that are derived from eight masters (Derived 6)."""

from collections.abc import Iterator, Sequence

from .._keyfile.generate import generate
from .._keyfile.profiles import LAYERS, PROFILES, Settings
from ..reference.derived import MasterError, derive_session
from ..reference.randomness import SeededRandom
from ..reference.revisions import Revision
from ..reference.stages import Backend
from .cases import Case, known, seed_fields, unhex, unhex_each
from .shapes import Shape, numbers, texts

SCHEMA = "itb-derived/1"

INPUTS = {"primitives": [str], "masters": [str]} | texts("given_pm given_wm")
INPUTS |= numbers("key_bits refusal")
OUTPUTS = {"seeds": [texts("components hash_key")]} | texts("mac_key pm wm")

COUNTING = [bytes(range(32 * i, 32 * i + 32)) for i in range(8)]  # the masters of Derived 5


def shape(case: Case) -> Shape:
    """Return the fields that a case may have."""
    return INPUTS if case.get("refusal") else INPUTS | OUTPUTS


def secrets(case: Case, revision: Revision, backend: Backend) -> Case:
    """The secrets of a key with a MAC and both outer layers, or the number of its refusal."""
    for name in case["primitives"]:
        known({"primitive": name}, "primitive", revision.adapters)
    settings = Settings(
        revision=revision.name, primitive=case["primitives"], key_bits=case["key_bits"]
    )
    like = generate(None, LAYERS | settings).session
    given = (unhex(case, name) if name in case else None for name in ("given_pm", "given_wm"))
    try:
        session = derive_session(like, unhex_each(case, "masters"), *given)
    except MasterError as error:
        return {"refusal": error.refusal}
    return {
        "refusal": 0,
        "seeds": [seed_fields(seed) for seed in session.core.seeds],
        "mac_key": session.core.mac and session.core.mac.key,
        "pm": session.parallax and session.parallax.master,
        "wm": session.wrapper and session.wrapper.master,
    }


def inputs(name: str, primitive: str | Sequence[str], bits: int = 512, size: int = 32) -> Case:
    """Return the inputs of a case, with masters of `size` bytes."""
    random = SeededRandom(name.encode())
    return {
        "id": name,
        "primitives": 8 * [primitive] if isinstance(primitive, str) else primitive,
        "key_bits": bits,
        "masters": [random.read(size) for _ in range(8)],
    }


def cases(revision: Revision) -> Iterator[Case]:
    """Each primitive, the profiles' mixtures, the limits of each size, and the refusals."""
    for name in revision.adapters:
        yield inputs(name, name)
    for name, profile in PROFILES.items():
        if "mixed" in name or name in ("singlemsg-triple-mac-v1", "singlemsg-aesitb-mac-v1"):
            yield inputs(name, profile["primitive"], 1024) | {"masters": COUNTING}
    yield inputs("shortest-masters", "aescmac", 640, size=16)
    yield inputs("longest-masters", "blake3", 2048, size=128)
    yield inputs("given-pm", "blake2s") | {"given_pm": bytes(range(128))}
    yield inputs("given-wm", "blake2s") | {"given_wm": bytes(range(32))}

    yield inputs("refuse-short-128", "siphash24", size=15)
    yield inputs("refuse-short-512", "blake2b512", size=31)
    yield inputs("refuse-long", "blake3", size=129)
    yield inputs("refuse-empty", "blake3") | {"masters": [*COUNTING[:7], b""]}
    for name, size in ("aesitb128", 16), ("blake2b512", 32):
        masters = [*COUNTING[:7], COUNTING[2][:size] + bytes(16)]
        yield inputs(f"refuse-same-first-{size}", name) | {"masters": masters}
    yield inputs("refuse-pm-is-wm", "blake3") | {"given_pm": bytes(32), "given_wm": bytes(32)}
    yield inputs("refuse-long-wm", "blake3") | {"given_wm": bytes(129)}
