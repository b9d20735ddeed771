"""The settings of a new key, and upstream's thirteen named sets of them (Session 8)."""

from collections.abc import Sequence
from typing import TypedDict, cast

from ..reference.names import DrbgName, MacName, ModeName, OuterCipherName, PrimitiveName
from ..reference.revisions.names import RevisionName


class Settings(TypedDict, total=False):
    """The arguments of `Key.generate` and `Key.derive`. docs/usage.md gives the values of each."""

    revision: RevisionName
    primitive: PrimitiveName | Sequence[PrimitiveName]
    key_bits: int
    nonce_bits: int
    mac: MacName | None
    chunk_size: int
    barrier_fill: int
    tag_stub: int | None
    mode: ModeName | None
    container_mode: int | None
    interlock: int | None
    drbg: DrbgName | None
    lock_seed: bool
    wrapper: OuterCipherName | None
    palette: Sequence[OuterCipherName] | None
    segment: int | None


DEFAULTS = Settings(
    revision="frozen",
    primitive="areion512",
    key_bits=1024,
    nonce_bits=512,
    mac="hmac-blake3",
    chunk_size=4 * 2**20,
    barrier_fill=1,
    tag_stub=None,
    mode=None,
    container_mode=None,
    interlock=None,
    drbg=None,
    lock_seed=True,
    wrapper="blake3",  # Its keystream outlasts any file, and its library is the default MAC's.
    palette=None,
    segment=None,
)
DEFAULT_SEGMENT = 4093

# Those of a key with no file and no outer layers, besides its revision.
CORE_SETTINGS = {
    "primitive",
    "key_bits",
    "nonce_bits",
    "mac",
    "barrier_fill",
    "container_mode",
    "interlock",
}

LAYERS = Settings(wrapper="chacha20", palette=("aescmac", "chacha20", "blake3"))


def profile(mode: ModeName, primitives: str, layers: bool = True) -> Settings:
    """Return a profile. Its primitives repeat until each of the eight seeds has one."""
    eight = cast(list[PrimitiveName], (8 * primitives.split())[:8])
    settings = Settings(mode=mode, primitive=eight, chunk_size=2**24)
    return settings | (LAYERS if layers else Settings(wrapper=None))


PROFILES = {
    "singlemsg-triple-mac-v1": profile("singlemsg-mac", "areion512"),
    "singlemsg-triple-nomac-v1": profile("singlemsg-nomac", "areion512"),
    "streaming-aead-triple-mac-v1": profile("streaming-aead", "areion512"),
    "streaming-noaead-triple-v1": profile("streaming-noaead", "areion512"),
    "blob-triple-mac-v1": profile("blob-only", "areion512"),
    "singlemsg-aesitb-mac-v1": profile("singlemsg-mac", "aesitb128", layers=False),
    "singlemsg-aesitb-nomac-v1": profile("singlemsg-nomac", "aesitb128", layers=False),
    "streaming-aead-aesitb-mac-v1": profile("streaming-aead", "aesitb128", layers=False),
    "streaming-noaead-aesitb-v1": profile("streaming-noaead", "aesitb128", layers=False),
    "singlemsg-triple-mac-mixed-v1": profile("singlemsg-mac", "aescmac siphash24"),
    "singlemsg-triple-nomac-mixed-v1": profile("singlemsg-nomac", "areion512 blake2b512"),
    "streaming-aead-triple-mac-mixed-v1": profile(
        "streaming-aead", "areion256 blake3 blake2b256 blake2s chacha20"
    ),
    "streaming-noaead-triple-mixed-v1": profile(
        "streaming-noaead", "blake3 chacha20 blake2s areion256 blake2b256"
    ),
}
