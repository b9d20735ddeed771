"""The key file: upstream's JSON "blob" (docs/spec/itb-session.md, section 2)."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._fields import Fields
from .errors import KeyFileError
from .reference.chainhash import Seed
from .reference.key import (
    BARRIER_FILLS,
    DEFAULT_CHUNK_SIZE,
    NONCE_BITS,
    TAG_STUBS,
    CoreKey,
    Seeds,
    seed_sizes,
)
from .reference.macs import MACS, TAG_SIZE, Mac
from .reference.notation import WORD, integers, le
from .reference.primitives import Adapter
from .reference.revisions import REVISIONS, Revision

MAX_SIZE = 2**20
MAX_LABEL = 16_384
MAX_CHUNK = 2**28
MAX_MAC_KEY = 128

MODES = ("singlemsg-mac", "singlemsg-nomac", "streaming-aead", "streaming-noaead", "blob-only")

# A blob does not say which revision it is for, so we write that in its free label.
LABEL_PREFIX = "itbref:"

# The fields of each seed, in the order of `Seeds`.
FIXED_KEY_FIELDS = ("key_n", "key_l", "key_d1", "key_d2", "key_d3", "key_s1", "key_s2", "key_s3")
COMPONENT_FIELDS = ("ns", "ls", "ds1", "ds2", "ds3", "ss1", "ss2", "ss3")


class Blob(NamedTuple):
    """What a key file holds."""

    core: CoreKey
    mode: str
    label: str
    chunk: int  # 0 if the file leaves it out

    @property
    def chunk_size(self) -> int:
        """C (Session 1)."""
        return self.chunk or DEFAULT_CHUNK_SIZE


def serialise(blob: Blob) -> str:
    """Return the blob with no whitespace and its fields in the specified order."""
    core, seeds = blob.core, blob.core.seeds
    names = [seed.adapter.name for seed in seeds]
    mixed = len(set(names)) > 1
    profile = {
        "name": blob.label or None,
        "mode": blob.mode,
        "width": 8 * seeds.noise.adapter.width,
        "hash": None if mixed else names[0],
        "hashes": names if mixed else None,
        "keybits": seeds.noise.bits,
        "mac": core.mac and core.mac.name,
        "tagstub": None if core.tag_stub == TAG_SIZE else core.tag_stub,
        "chunk": blob.chunk or None,
        "wrapper": False,
        "parallax": False,
    }

    keys: dict[str, Any] = {"v": 1, "mode": 3, "key_bits": seeds.noise.bits}
    for field, seed in zip(FIXED_KEY_FIELDS, seeds, strict=True):
        if seed.fixed_key or field == "key_n":
            keys[field] = seed.fixed_key.hex()
    for field, seed in zip(COMPONENT_FIELDS, seeds, strict=True):
        keys[field] = [str(word) for word in integers(seed.components, WORD)]
    if core.mac:
        keys |= {"mac_key": core.mac.key.hex(), "mac_name": core.mac.name}
    keys["globals"] = {"nonce_bits": core.nonce_bits, "barrier_fill": core.barrier_fill}

    present = {field: value for field, value in profile.items() if value is not None}
    return json.dumps({"v": 2, "p": present, "ib": keys}, separators=(",", ":"))


def parse(text: str | bytes, requested: Revision | None) -> Blob:
    """Return the blob in `text`, or raise a KeyFileError that names the field at fault."""
    if len(text) > MAX_SIZE:
        raise KeyFileError(f"not a key file: it is larger than {MAX_SIZE} bytes")
    outer = Fields.parse(text)
    outer.one_of("v", (2,))
    profile, keys = outer.child("p"), outer.child("ib")

    label = profile.optional("name", str)
    if len(label.encode(errors="replace")) > MAX_LABEL:
        profile.refuse("name", f"must be at most {MAX_LABEL} bytes")
    revision = read_revision(profile, label, requested)
    mode = profile.one_of("mode", MODES)
    refuse_outer_layers(outer, profile)

    chunk = profile.optional("chunk", int)
    if not 0 <= chunk <= MAX_CHUNK:
        profile.refuse("chunk", f"must be from 1 to {MAX_CHUNK}")
    tag_stub = profile.optional("tagstub", int) or TAG_SIZE
    if tag_stub not in TAG_STUBS:
        profile.refuse("tagstub", "must be from 16 to 64")

    if keys.optional("v", int) > 1:
        keys.refuse("v", "must be 1")
    keys.one_of("mode", (3,))
    seeds, mac = read_seeds(profile, keys, revision), read_mac(profile, keys)
    settings = keys.child("globals")
    nonce_bits = settings.one_of("nonce_bits", NONCE_BITS)
    barrier_fill = settings.one_of("barrier_fill", BARRIER_FILLS)

    for fields in (outer, profile, keys, settings):
        fields.finish()
    return Blob(
        CoreKey(revision, seeds, mac, nonce_bits, barrier_fill, tag_stub), mode, label, chunk
    )


def read_revision(profile: Fields, label: str, requested: Revision | None) -> Revision:
    """Return the revision that the label and the caller agree on."""
    if not label.startswith(LABEL_PREFIX):
        if requested is None:
            profile.refuse(
                "name",
                "a key that names no revision is taken for frozen, which is not implemented;"
                " if it is for interlocked, say so (--revision interlocked)",
            )
        return requested

    profile.check_one_of("name", label, [LABEL_PREFIX + name for name in REVISIONS])
    named = REVISIONS[label.removeprefix(LABEL_PREFIX)]
    if requested not in (None, named):
        profile.refuse("name", f"the key is for {named.name}, and not for the requested revision")
    return named


def refuse_outer_layers(outer: Fields, profile: Fields) -> None:
    """Check that the wrapper and parallax are off, and that none of their fields is set."""
    for layer in ("wrapper", "parallax"):
        if profile.required(layer, bool):
            profile.refuse(layer, "the outer layers are not implemented")
    for fields, name, kind in (
        (outer, "pm", str),
        (outer, "wm", str),
        (profile, "outer", str),
        (profile, "palette", list),
        (profile, "segment", int),
    ):
        if fields.optional(name, kind):
            fields.refuse(name, "is set, but its layer is off")


def read_adapters(profile: Fields, revision: Revision) -> Sequence[Adapter]:
    """Return the primitive of each seed."""
    width = profile.one_of("width", (128, 256, 512))
    single, several = profile.optional("hash", str), profile.optional("hashes", list)
    if bool(single) == bool(several):
        profile.refuse("hash", "exactly one of this and p.hashes must be set")
    field, names = ("hash", [single] * 8) if single else ("hashes", several)
    if len(names) != 8:
        profile.refuse(field, "must name eight primitives")
    for name in names:
        profile.check_one_of(field, name, revision.adapters)
        if 8 * revision.adapters[name].width != width:
            profile.refuse(field, f"{name} does not have the width in p.width")
    return [revision.adapters[name] for name in names]


def read_seeds(profile: Fields, keys: Fields, revision: Revision) -> Seeds:
    """Return the eight seeds."""
    adapters = read_adapters(profile, revision)
    bits = profile.one_of("keybits", seed_sizes(adapters[0].width))
    if keys.required("key_bits", int) != bits:
        keys.refuse("key_bits", "differs from p.keybits")

    seeds: dict[str, Seed] = {}
    for adapter, key_field, field in zip(adapters, FIXED_KEY_FIELDS, COMPONENT_FIELDS, strict=True):
        fixed_key = keys.hexadecimal(key_field)
        if len(fixed_key) != adapter.key_size:
            keys.refuse(key_field, f"must be {adapter.key_size} bytes for {adapter.name}")

        words = keys.required(field, list)
        if len(words) != bits // 64 or not all(map(is_decimal_word, words)):
            keys.refuse(field, f"must be {bits // 64} decimal strings, each below 2^64")
        components = b"".join(le(int(word), WORD) for word in words)
        for earlier, seed in seeds.items():
            if seed.components == components:
                keys.refuse(field, f"equals ib.{earlier}, but the eight seeds must differ")
        seeds[field] = Seed(adapter, fixed_key, components)
    return Seeds(*seeds.values())


def is_decimal_word(word: object) -> bool:
    """Return whether `word` spells a 64-bit integer."""
    return isinstance(word, str) and bool(re.fullmatch("[0-9]{1,20}", word)) and int(word) < 2**64


def read_mac(profile: Fields, keys: Fields) -> Mac | None:
    """Return the MAC, if there is one."""
    name, key = profile.optional("mac", str), keys.hexadecimal("mac_key")
    if name:
        profile.check_one_of("mac", name, MACS)
    if keys.optional("mac_name", str) != name:
        keys.refuse("mac_name", "differs from p.mac")
    if not name:
        if key:
            keys.refuse("mac_key", "is set, but no MAC is named")
        return None

    if len(key) > MAX_MAC_KEY:
        keys.refuse("mac_key", f"must be at most {MAX_MAC_KEY} bytes")
    try:
        return Mac(name, key)
    except ValueError as error:
        keys.refuse("mac_key", str(error))
