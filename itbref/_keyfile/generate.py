"""Making a key from settings. Each error begins with the name of the argument at fault."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import Any, TypeAlias, cast

from .._secrets import without_secrets
from ..reference.chainhash import Seed
from ..reference.derived import derive_session
from ..reference.key import CoreKey
from ..reference.macs import MACS, Mac
from ..reference.names import MacName
from ..reference.notation import Buffer
from ..reference.outer.parallax import SEGMENTS, Parallax
from ..reference.outer.wrapper import Wrapper
from ..reference.primitives import Adapter
from ..reference.revisions import REVISIONS, Revision
from ..reference.session import Session
from ..reference.settings import (
    MAX_PLAINTEXT,
    Seeds,
    common_width,
    one_of,
    seed_sizes,
)
from .blob import BLOB_ONLY, GENERATORS, MESSAGE_MODES, MODES, STREAM_MODES, Blob
from .profiles import DEFAULT_SEGMENT, DEFAULTS, PROFILES, Settings

Draw: TypeAlias = Callable[[int], bytes]  # returns so many random bytes

FRESH_KEY_SIZE = 32  # of a MAC key or a master


def listed_name(spelling: str, names: Collection[str]) -> str:
    """Return the name that is meant, such as `areion512` for `Areion-SoEM-512`; or the spelling."""

    def bare(name: str) -> str:
        return name.lower().replace("-soem", "").replace("-", "")

    return next((name for name in names if bare(name) == bare(spelling)), spelling)


def named(setting: str, spelling: str, names: Collection[str], revision: str = "") -> str:
    """Return the name that is spelt. Its error repeats no spelling that could be a secret."""
    if isinstance(spelling, str):
        name = listed_name(spelling, names)
        spelling = name if name in names else without_secrets(name)
    return one_of(setting, spelling, names, revision)


def optional(
    setting: str, spelling: str | None, names: Collection[str], revision: str = ""
) -> str | None:
    """Like `named`, but None is allowed too."""
    return None if spelling is None else named(setting, spelling, names, revision)


def revision_named(name: str) -> Revision:
    """Return the revision that an argument names."""
    return REVISIONS[named("revision", name, REVISIONS)]


def generate(profile: str | None, given: Settings, caller: str = "generate") -> Blob:
    """Return a new key. What is `given` overrides the profile, and that the defaults."""
    for name in sorted(given.keys() - DEFAULTS.keys()):
        raise TypeError(f"Key.{caller}() got an unexpected keyword argument {name!r}")
    chosen = PROFILES[named("profile", profile, PROFILES)] if profile is not None else Settings()
    settings = DEFAULTS | chosen | given

    revision = revision_named(settings["revision"])
    if not revision.outer_ciphers and "wrapper" not in chosen | given:
        settings["wrapper"] = None
    mode, mac = mode_and_mac(revision, settings, given)
    settings["mac"] = cast(MacName | None, mac)
    core = new_core(os.urandom, revision, settings)
    generators = GENERATORS if revision.has_added_fields else ()
    return Blob(
        Session(core, new_parallax(revision, settings), new_wrapper(revision, settings)),
        mode,
        label="",
        chunk=one_of("chunk_size", settings["chunk_size"], range(1, MAX_PLAINTEXT + 1)),
        tagstub=settings["tag_stub"] or 0,
        drbg=optional("drbg", settings["drbg"], generators, revision.name) or "",
        lists_hashes=len({seed.adapter for seed in core.seeds}) > 1,
    ).relabelled()


def derive(
    masters: Sequence[Buffer],
    pm: Buffer | None,
    wm: Buffer | None,
    profile: str | None,
    given: Settings,
) -> Blob:
    """Return the key that `generate` would, with each of its secrets derived from the masters."""
    if isinstance(masters, str | Buffer) or not isinstance(masters, Sequence):
        raise TypeError("masters must be a sequence of eight byte strings")
    blob = generate(profile, given, "derive")
    session = derive_session(
        blob.session,
        [secret_bytes("each of the masters", master) for master in masters],
        None if pm is None else secret_bytes("parallax_master", pm),
        None if wm is None else secret_bytes("wrapper_master", wm),
    )
    return blob._replace(session=session).relabelled()


def secret_bytes(argument: str, secret: Buffer) -> bytes:
    """Return a copy of any buffer's bytes."""
    try:
        return memoryview(secret).tobytes()
    except TypeError:
        raise TypeError(f"{argument} must be bytes, and not {type(secret).__name__}") from None


def mode_and_mac(revision: Revision, settings: Settings, given: Settings) -> tuple[str, str | None]:
    """Return a mode and a MAC that agree. If only one of them is given, the other follows it."""
    mac = optional("mac", settings["mac"], MACS)
    mode = optional("mode", settings["mode"], MODES if revision.has_streams else MESSAGE_MODES)
    if mode == BLOB_ONLY:
        return mode, mac
    pair = MESSAGE_MODES if mode in MESSAGE_MODES or not revision.has_streams else STREAM_MODES
    if mode and "mac" not in given:
        return mode, mac if mode == pair[1] else None
    fitting = pair[mac is not None]
    if given.get("mode") and mode != fitting:
        raise ValueError(f"mode {mode} {'takes no' if mac else 'needs a'} MAC")
    return fitting, mac


def new_core(draw: Draw, revision: Revision, settings: Settings) -> CoreKey:
    """Return the core cipher's key. It checks each setting that can be passed on as it is."""
    adapters = adapters_named(revision, settings["primitive"])
    bits = one_of("key_bits", settings["key_bits"], seed_sizes(common_width(adapters)))
    fields: dict[str, Any] = {name: settings.get(name) for name in ("nonce_bits", "barrier_fill")}
    if settings["tag_stub"] is not None:
        fields["tag_stub"] = settings["tag_stub"]
    # The key would take a 0 in these two for the default, which here only None stands for.
    if (interlock := settings["interlock"]) is not None:
        fields["interlock_bits"] = revision.check_interlock(interlock)
    if (mode := settings["container_mode"]) is not None:
        fields["container_mode"] = revision.check_container_mode(mode)
    key = draw_key(
        draw, revision, adapters, [bits], optional("mac", settings["mac"], MACS), **fields
    )

    if type(settings["lock_seed"]) is not bool:
        raise TypeError("lock_seed must be of type bool")
    if settings["lock_seed"]:
        return key
    if not revision.seeds_may_repeat:
        raise ValueError(f"lock_seed is required in {revision.name}")
    return replace(key, seeds=key.seeds._replace(lock=key.seeds.noise))


def adapters_named(revision: Revision, primitive: str | Sequence[str] | Adapter) -> list[Adapter]:
    """Return the primitive of each seed. The lab gives one of its own."""
    if isinstance(primitive, Adapter):
        return [primitive] * 8
    names = [primitive] * 8 if isinstance(primitive, str) else primitive
    if not isinstance(names, Sequence):
        raise TypeError("primitive must be a name or a sequence of names")
    if len(names) != 8:
        raise ValueError("primitive must be one name, or eight")
    table = revision.adapters
    return [table[named("primitive", name, table, revision.name)] for name in names]


def draw_key(
    draw: Draw,
    revision: Revision,
    adapters: Sequence[Adapter],
    sizes: Sequence[int],
    mac: str | None,
    **fields: Any,
) -> CoreKey:
    """Draw eight seeds and then the MAC's key (Frozen 18).

    The seeds take the adapters, and the sizes, in turn.
    """
    kinds = islice(zip(cycle(adapters), cycle(sizes)), 8)
    seeds = Seeds(*(draw_seed(draw, adapter, bits) for adapter, bits in kinds))
    return CoreKey(revision, seeds, Mac(mac, draw(FRESH_KEY_SIZE)) if mac else None, **fields)


def draw_seed(draw: Draw, adapter: Adapter, bits: int) -> Seed:
    """Draw the components and then the fixed key."""
    components = draw(bits // 8)
    return Seed(adapter, draw(adapter.key_size), components)


def new_wrapper(revision: Revision, settings: Settings) -> Wrapper | None:
    """Return the wrapper with a random master, if it is on."""
    name = optional("wrapper", settings["wrapper"], revision.outer_ciphers, revision.name)
    return Wrapper(revision.outer_ciphers[name], os.urandom(FRESH_KEY_SIZE)) if name else None


def new_parallax(revision: Revision, settings: Settings) -> Parallax | None:
    """Return parallax with a random master, if it is on."""
    names, ciphers = settings["palette"], revision.outer_ciphers
    if (segment := settings["segment"]) is not None:
        one_of("segment", segment, SEGMENTS)
    if names is None:
        if segment:
            raise ValueError("segment needs a palette")
        return None
    if isinstance(names, str) or not isinstance(names, Sequence):
        raise TypeError("palette must be a sequence of names")
    palette = tuple(ciphers[named("palette", name, ciphers, revision.name)] for name in names)
    return Parallax(palette, segment or DEFAULT_SEGMENT, os.urandom(FRESH_KEY_SIZE))


def with_new_masters(session: Session, draw: Draw = os.urandom) -> Session:
    """Return the session with a random master for each layer that is on (Session 2.1)."""
    parallax, wrapper = session.parallax, session.wrapper
    return Session(
        session.core,
        parallax and replace(parallax, master=draw(FRESH_KEY_SIZE)),
        wrapper and replace(wrapper, master=draw(FRESH_KEY_SIZE)),
    )


def with_new_secrets(session: Session, draw: Draw = os.urandom) -> Session:
    """Return a session with the same settings, and with every secret drawn anew."""
    core, mac = session.core, session.core.mac
    drawn = {seed: draw_seed(draw, seed.adapter, seed.bits) for seed in core.seeds}
    seeds = Seeds(*(drawn[seed] for seed in core.seeds))  # The lock seed may be the noise seed.
    core = replace(core, seeds=seeds, mac=mac and replace(mac, key=draw(len(mac.key))))
    return with_new_masters(replace(session, core=core), draw)


def weaknesses(session: Session) -> list[str]:
    """Return what is at stake, in one line for each weak choice."""
    core = session.core
    found = [core.revision.weakness] if core.revision.weakness else []
    if any(seed.adapter.name == "aesitb128" for seed in core.seeds):
        found.append("aesitb128 is not a PRF: one full output of a call gives away its seed")
    if core.mac is None:
        found.append("with no MAC, a file can be altered, reordered or cut short without any error")
    if core.revision.outer_ciphers and not session.wrapper:
        found.append(
            "with parallax and no wrapper, a wrong parallax master gives garbage and no error,"
            " so this key cannot be rekeyed"
            if session.parallax
            else "with no wrapper, someone with no key can tell zeros from random plaintext"
            " in about 50 MiB of files (itbref audit rotation-bias)"
        )
    return found
