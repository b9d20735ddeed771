"""The names that a key's settings may have, as types. `itbref` exports them."""

from typing import Literal, TypeAlias

OuterCipherName: TypeAlias = Literal[
    "aescmac",
    "areion256",
    "areion512",
    "blake2b256",
    "blake2b512",
    "blake2s",
    "blake3",
    "chacha20",
    "siphash24",
]
PrimitiveName: TypeAlias = Literal["aesitb128", OuterCipherName]
DrbgName: TypeAlias = Literal["csprng", "aesitb128", OuterCipherName]

MacName: TypeAlias = Literal["hmac-blake3", "hmac-sha256", "kmac256"]

ModeName: TypeAlias = Literal[
    "singlemsg-nomac", "singlemsg-mac", "streaming-noaead", "streaming-aead", "blob-only"
]

ProfileName: TypeAlias = Literal[
    "singlemsg-triple-mac-v1",
    "singlemsg-triple-nomac-v1",
    "streaming-aead-triple-mac-v1",
    "streaming-noaead-triple-v1",
    "blob-triple-mac-v1",
    "singlemsg-aesitb-mac-v1",
    "singlemsg-aesitb-nomac-v1",
    "streaming-aead-aesitb-mac-v1",
    "streaming-noaead-aesitb-v1",
    "singlemsg-triple-mac-mixed-v1",
    "singlemsg-triple-nomac-mixed-v1",
    "streaming-aead-triple-mac-mixed-v1",
    "streaming-noaead-triple-mixed-v1",
]
