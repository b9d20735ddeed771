"""What a key file holds, and how it is written."""

import json
from base64 import b64encode
from typing import Any, NamedTuple

from ..errors import KeyFileError
from ..reference.key import CoreKey
from ..reference.notation import WORD, integers
from ..reference.outer.ciphers import CIPHERS
from ..reference.session import Session
from ..reference.settings import DEFAULT_CHUNK_SIZE
from .label import CHECK_DIGITS, digest_of, read_label

# Each pair is a mode with no MAC, and its counterpart with one.
MESSAGE_MODES = ("singlemsg-nomac", "singlemsg-mac")
STREAM_MODES = ("streaming-noaead", "streaming-aead")
BLOB_ONLY = "blob-only"
MODES = (*MESSAGE_MODES, *STREAM_MODES, BLOB_ONLY)

# Upstream's sources of noise. We keep the name, and always use the backend's own.
GENERATORS = ("csprng", "aesitb128", *CIPHERS)

# `ib.mode` in a revision with no container modes, where it means "Triple".
TRIPLE = 3

# The fields of each seed, in the order of `Seeds`.
FIXED_KEY_FIELDS = ("key_n", "key_l", "key_d1", "key_d2", "key_d3", "key_s1", "key_s2", "key_s3")
COMPONENT_FIELDS = ("ns", "ls", "ds1", "ds2", "ds3", "ss1", "ss2", "ss3")


class Blob(NamedTuple):
    """The keys, and the fields that must be written back as they were read."""

    session: Session
    mode: str
    label: str
    # Each is empty or zero if the file leaves it out.
    chunk: int
    tagstub: int
    drbg: str
    lists_hashes: bool  # in `p.hashes`, even if all eight are the same

    def usable_session(self) -> Session:
        """Return the keys for encrypting or decrypting, if the mode allows that."""
        if self.mode == BLOB_ONLY:
            raise KeyFileError("p.mode: a blob-only key can neither encrypt nor decrypt")
        return self.session

    @property
    def chunk_size(self) -> int:
        """C (Session 1)."""
        return self.chunk or DEFAULT_CHUNK_SIZE

    @property
    def names_revision(self) -> bool:
        """Whether the file says which revision it is for."""
        return read_label(self.label).revision is not None

    @property
    def has_check(self) -> bool:
        """Whether loading the file verifies it."""
        return read_label(self.label).check is not None

    @property
    def digest(self) -> bytes:
        """The hash of this key's secrets and settings (Session 2.4)."""
        return digest_of(self.session, self.mode, self.chunk_size)

    @property
    def check(self) -> str:
        """The check of this key, whatever its label holds."""
        return self.digest.hex()[:CHECK_DIGITS]

    def relabelled(self) -> "Blob":
        """Return the blob with its revision and its check as its label."""
        return self._replace(label=f"itbref-{self.session.core.revision.name}-{self.check}")


def serialise(blob: Blob) -> str:
    """Return the blob with no whitespace and its fields in the specified order."""
    parallax, wrapper = blob.session.parallax, blob.session.wrapper
    outer = {
        "v": 2,
        "p": profile_fields(blob),
        "ib": core_fields(blob.session.core),
        "pm": parallax and b64encode(parallax.master).decode(),
        "wm": wrapper and b64encode(wrapper.master).decode(),
    }
    return json.dumps(present(outer), separators=(",", ":"))


def present(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


def interlock_field(core: CoreKey) -> str | None:
    """Return the interlock's width as a string, or None for the revision's default."""
    return None if core.interlock_bits == core.revision.interlocks[0] else str(core.interlock_bits)


def profile_fields(blob: Blob) -> dict[str, Any]:
    """Return `p` (Session 2.2)."""
    core, parallax, wrapper = blob.session.core, blob.session.parallax, blob.session.wrapper
    names = [seed.adapter.name for seed in core.seeds]
    fields = {
        "name": blob.label or None,
        "mode": blob.mode,
        "width": 8 * core.seeds.noise.adapter.width,
        "hash": None if blob.lists_hashes else names[0],
        "hashes": names if blob.lists_hashes else None,
        "keybits": core.seeds.noise.bits,
        "drbg": blob.drbg or None,
        "interlock": interlock_field(core),
        "mac": core.mac and core.mac.name,
        "tagstub": blob.tagstub or None,
        "chunk": blob.chunk or None,
        "wrapper": wrapper is not None,
        "outer": wrapper and wrapper.cipher.name,
        "parallax": parallax is not None,
        "palette": parallax and [cipher.name for cipher in parallax.palette],
        "segment": parallax and parallax.segment,
    }
    return present(fields)


def core_fields(core: CoreKey) -> dict[str, Any]:
    """Return `ib` (Session 2.3)."""
    seeds = core.seeds
    fields: dict[str, Any] = {
        "v": 1,
        "mode": core.container_mode or TRIPLE,
        "key_bits": seeds.noise.bits,
    }
    for name, seed in zip(FIXED_KEY_FIELDS, seeds, strict=True):
        if seed.fixed_key or name == "key_n":
            fields[name] = seed.fixed_key.hex()
    for name, seed in zip(COMPONENT_FIELDS, seeds, strict=True):
        fields[name] = [str(word) for word in integers(seed.components, WORD)]
    if not seeds.has_own_lock:
        fields |= {"key_l": None, "ls": None}
    if core.mac:
        fields |= {"mac_key": core.mac.key.hex(), "mac_name": core.mac.name}
    settings = {
        "nonce_bits": core.nonce_bits,
        "barrier_fill": core.barrier_fill,
        "interlock": interlock_field(core),
    }
    return present(fields | {"globals": present(settings)})
