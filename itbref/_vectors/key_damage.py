"""Key files that a reader must refuse (Session 2), each with a file that it would open."""

import json
from collections.abc import Iterator
from dataclasses import replace

from .._harness.forging import unchecked
from .._harness.running import seal_file
from .._keyfile.blob import MESSAGE_MODES, STREAM_MODES, Blob, serialise
from ..reference.key import CoreKey
from ..reference.outer.parallax import Parallax
from ..reference.outer.wrapper import Wrapper
from ..reference.randomness import RandomSource
from ..reference.session import Session
from ..reference.stages import Backend
from .cases import Case


def blob_of(session: Session, chunk_size: int | None, label: str = "") -> Blob:
    """Return the key file of a session: for streams, or with no chunk size for single messages."""
    core = session.core
    modes = MESSAGE_MODES if chunk_size is None else STREAM_MODES
    stub = 0 if core.tag_stub == CoreKey.tag_stub else core.tag_stub
    mixed = len({seed.adapter for seed in core.seeds}) > 1
    return Blob(session, modes[bool(core.mac)], label, chunk_size or 0, stub, "", mixed)


def broken_key_files(
    core: CoreKey, label: str, random: RandomSource, backend: Backend
) -> Iterator[tuple[str, str, bytes]]:
    """Yield the name of a fault, the key file that has it, and a file sealed under that key."""

    def both(session: Session) -> tuple[str, bytes]:
        blob = blob_of(session, None, label)
        return serialise(blob), seal_file(backend, session, b"plaintext", random, blob.chunk_size)

    text, wire = both(Session(core))
    good: Case = json.loads(text)
    changes: dict[str, Case] = {
        "version-3": {"v": 3},
        "unknown-field": {"x": 1},
        "unknown-field-in-profile": {"p": good["p"] | {"x": 1}},
        "unknown-field-in-core": {"ib": good["ib"] | {"x": 1}},
        "two-seed-sizes": {"p": good["p"] | {"keybits": 2 * good["p"]["keybits"]}},
        "two-macs": {"p": good["p"] | {"mac": "kmac256"}},
        "blob-only": {"p": good["p"] | {"mode": "blob-only"}},
    }
    for name, change in changes.items():
        yield name, json.dumps(good | change, separators=(",", ":")), wire
    yield "text-after-object", f"{text}{{}}", wire

    if not core.revision.seeds_may_repeat:
        twin = replace(core.seeds.start3, components=core.seeds.data2.components)
        yield "equal-seeds", *both(Session(unchecked(core, seeds=core.seeds._replace(start3=twin))))
    if ciphers := core.revision.outer_ciphers:
        cipher, master = ciphers["chacha20"], random.read(32)
        layers = Parallax((cipher, cipher, cipher), 11, master), Wrapper(cipher, master)
        yield "equal-masters", *both(Session(core, *layers))
