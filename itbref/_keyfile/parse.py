"""Reading a key file. Each error names the field at fault, and never its value."""

import re
from collections.abc import Sequence
from typing import Any

from ..errors import SettingError
from ..reference.chainhash import Seed
from ..reference.key import CoreKey
from ..reference.macs import MACS, TAG_SIZE, Mac
from ..reference.notation import WORD, le
from ..reference.outer.ciphers import MASTER_SIZES
from ..reference.outer.parallax import Parallax
from ..reference.outer.wrapper import Wrapper
from ..reference.primitives import Adapter
from ..reference.revisions import FROZEN, REVISIONS, Revision
from ..reference.session import Session
from ..reference.settings import Seeds, seed_sizes
from .blob import (
    COMPONENT_FIELDS,
    FIXED_KEY_FIELDS,
    GENERATORS,
    MESSAGE_MODES,
    MODES,
    TRIPLE,
    Blob,
)
from .label import Label, read_label
from .spelling import BlobFields

MAX_SIZE = 2**20
MAX_LABEL = 16_384
MAX_CHUNK = 2**28
MAX_MAC_KEY = 128

# What upstream's tools write today, and so what a key is taken for if nothing says otherwise.
ASSUMED_REVISION = FROZEN

# Each outer layer's master, and its fields in the profile.
LAYER_FIELDS: dict[str, tuple[str, dict[str, type[Any]]]] = {
    "parallax": ("pm", {"palette": list, "segment": int}),
    "wrapper": ("wm", {"outer": str}),
}

# The field that holds each setting whose rule is the reference's.
FIELD_OF = {
    "nonce_bits": "ib.globals.nonce_bits",
    "barrier_fill": "ib.globals.barrier_fill",
    "tag_stub": "p.tagstub",
    "interlock": "p.interlock",
    "palette": "p.palette",
    "segment": "p.segment",
} | {
    f"the seed {seed}": f"ib.{field}"
    for seed, field in zip(Seeds._fields, COMPONENT_FIELDS, strict=True)
}

REMEDY = (
    "restore the key from a copy or, if you changed it on purpose, run"
    " `itbref relabel --changed KEY -o NEW` (in Python, load it with changed=True)"
)


def parse(text: str | bytes, requested: Revision | None, changed: bool = False) -> Blob:
    """Return the blob in `text`, or raise KeyFileError. One that is `changed` gets a new label."""
    outer = BlobFields.parse(text, MAX_SIZE)
    outer.one_of("v", (2,))
    profile, keys = outer.child("p"), outer.child("ib")

    name = profile.text("name")
    if len(name.encode()) > MAX_LABEL:
        profile.refuse("name", f"must be at most {MAX_LABEL} bytes")
    label = read_label(name)
    if changed and (requested or label.revision):
        label = Label(requested.name if requested else label.revision)
    revision = read_revision(profile, label, requested)
    mode = profile.one_of("mode", MODES if revision.has_streams else MESSAGE_MODES)
    drbg = read_added_fields(profile) if revision.has_added_fields else ""

    chunk, tagstub = profile.optional("chunk", int), profile.optional("tagstub", int)
    if not 0 <= chunk <= MAX_CHUNK:
        profile.refuse("chunk", f"must be from 1 to {MAX_CHUNK}")

    adapters, lists_hashes = read_adapters(profile, revision)
    try:
        core = read_core(profile, keys, revision, adapters, tagstub or TAG_SIZE)
        parallax, wrapper = read_layers(outer, profile, revision, label)
    except SettingError as error:
        rule = re.sub(r"the seed \w+", lambda seed: FIELD_OF[seed[0]], error.rule)
        outer.refuse(FIELD_OF[error.setting], rule)
    if parallax and wrapper and parallax.master == wrapper.master:
        outer.refuse("wm", "equals pm, but the two masters must differ")

    for fields in (outer, profile, keys):
        fields.finish()
    blob = Blob(Session(core, parallax, wrapper), mode, name, chunk, tagstub, drbg, lists_hashes)
    if label.check and label.check != blob.check:
        profile.refuse("name", f"the key does not match the check in this label; {REMEDY}")
    return blob.relabelled() if changed else blob


def read_revision(profile: BlobFields, label: Label, requested: Revision | None) -> Revision:
    """Return the revision that the label and the caller agree on."""
    if label.is_damaged:
        remedy = REMEDY if label.revision else f"{REMEDY}, and give its revision"
        profile.refuse("name", f"the label is damaged, or is for an unknown revision; {remedy}")
    if label.revision is None:
        return requested or ASSUMED_REVISION

    named = REVISIONS[label.revision]
    if requested not in (None, named):
        profile.refuse("name", f"the key is for {named.name}, and not for the requested revision")
    return named


def read_added_fields(profile: BlobFields) -> str:
    """Check the fields that must be zero, and return `p.drbg` (Session 2.2)."""
    for name in ("nonce_bits", "barrier_fill", "container_mode"):
        if profile.optional(name, int):
            profile.refuse(name, "must be 0 or absent: this setting belongs in ib")
    if drbg := profile.optional("drbg", str):
        profile.check_one_of("drbg", drbg, GENERATORS)
    return drbg


def read_core(
    profile: BlobFields,
    keys: BlobFields,
    revision: Revision,
    adapters: Sequence[Adapter],
    tag_stub: int,
) -> CoreKey:
    """Return the core cipher's key."""
    if keys.optional("v", int) > 1:
        keys.refuse("v", "must be 1")
    mode = keys.one_of("mode", revision.container_modes or (TRIPLE,))
    settings = keys.child("globals")
    core = CoreKey(
        revision,
        read_seeds(profile, keys, revision, adapters),
        read_mac(profile, keys),
        settings.required("nonce_bits", int),
        settings.required("barrier_fill", int),
        tag_stub,
        read_interlock(profile, settings, revision),
        mode if revision.container_modes else 0,
    )
    settings.finish()
    return core


def read_interlock(profile: BlobFields, settings: BlobFields, revision: Revision) -> int:
    """Return the interlock's width, which a blob gives twice (Session 2)."""
    names = [str(bits) for bits in revision.interlocks]
    if not revision.has_added_fields:
        return revision.interlocks[0]
    name = profile.optional("interlock", str) or names[0]
    profile.check_one_of("interlock", name, names)
    if (settings.optional("interlock", str) or names[0]) != name:
        settings.refuse("interlock", "differs from p.interlock")
    return int(name)


def read_adapters(profile: BlobFields, revision: Revision) -> tuple[list[Adapter], bool]:
    """Return the primitive of each seed, and whether the file lists all eight."""
    width = profile.one_of("width", (128, 256, 512))
    single, several = profile.optional("hash", str), profile.names("hashes")
    if bool(single) == bool(several):
        profile.refuse("hash", "exactly one of this and p.hashes must be set")
    field, names = ("hash", [single] * 8) if single else ("hashes", several)
    if len(names) != 8:
        profile.refuse(field, "must name eight primitives")
    for name in names:
        profile.check_one_of(field, name, revision.adapters)
        if 8 * revision.adapters[name].width != width:
            profile.refuse(field, f"{name} does not have the width in p.width")
    return [revision.adapters[name] for name in names], bool(several)


def read_seeds(
    profile: BlobFields, keys: BlobFields, revision: Revision, adapters: Sequence[Adapter]
) -> Seeds:
    """Return the eight seeds."""
    bits = profile.one_of("keybits", seed_sizes(adapters[0].width))
    if keys.required("key_bits", int) != bits:
        keys.refuse("key_bits", "differs from p.keybits")

    seeds: dict[str, Seed] = {}
    for adapter, key_field, field in zip(adapters, FIXED_KEY_FIELDS, COMPONENT_FIELDS, strict=True):
        fixed_key, words = keys.hexadecimal(key_field), keys.optional(field, list)
        if field == "ls" and revision.seeds_may_repeat and not (fixed_key or words):
            if adapter != adapters[0]:
                profile.refuse("hashes", "with no ib.ls, the first two must be the same")
            seeds[field] = seeds["ns"]
            continue

        if len(fixed_key) != adapter.key_size:
            keys.refuse(key_field, f"must be {adapter.key_size} bytes for {adapter.name}")
        components = b"".join(map(read_word, words))
        if not 64 * len(words) == 8 * len(components) == bits:
            keys.refuse(field, f"must be {bits // 64} decimal strings, each below 2^64")
        seeds[field] = Seed(adapter, fixed_key, components)
    return Seeds(*seeds.values())


def read_word(word: object) -> bytes:
    """Return the bytes of the 64-bit integer that `word` spells, or none if it spells none."""
    digits = isinstance(word, str) and re.fullmatch("0*([0-9]{1,20})", word)
    return le(int(digits[1]), WORD) if digits and int(digits[1]) < 2**64 else b""


def read_mac(profile: BlobFields, keys: BlobFields) -> Mac | None:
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


def is_on(outer: BlobFields, profile: BlobFields, revision: Revision, layer: str) -> bool:
    """Return whether an outer layer is on. If it is off, its fields must be empty or absent."""
    if profile.optional(layer, bool):
        if not revision.outer_ciphers:
            profile.refuse(layer, f"{revision.name} has no outer layers")
        return True
    # Taking the layer for off would silently drop one that the rest of the file describes.
    (master, settings), problem = LAYER_FIELDS[layer], f"is set, but p.{layer} is false or absent"
    if outer.binary(master):
        outer.refuse(master, problem)
    for name, kind in settings.items():
        if profile.optional(name, kind):
            profile.refuse(name, problem)
    return False


def read_master(outer: BlobFields, name: str, label: Label) -> bytes:
    """Return the master of a layer that is on."""
    master = outer.binary(name, exact=label.check is not None)
    if len(master) not in MASTER_SIZES:
        outer.refuse(name, "must be 32 to 128 bytes")
    return master


def read_layers(
    outer: BlobFields, profile: BlobFields, revision: Revision, label: Label
) -> tuple[Parallax | None, Wrapper | None]:
    """Return each outer layer, if it is on."""
    ciphers, parallax, wrapper = revision.outer_ciphers, None, None
    if is_on(outer, profile, revision, "parallax"):
        names, segment = profile.required("palette", list), profile.required("segment", int)
        for name in names:
            profile.check_one_of("palette", name, ciphers)
        palette = tuple(ciphers[name] for name in names)
        parallax = Parallax(palette, segment, read_master(outer, "pm", label))
    if is_on(outer, profile, revision, "wrapper"):
        cipher = ciphers[profile.one_of("outer", ciphers)]
        wrapper = Wrapper(cipher, read_master(outer, "wm", label))
    return parallax, wrapper
