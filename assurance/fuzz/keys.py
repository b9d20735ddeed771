"""The keys of the targets. They are the same in every run, so that an input can be replayed."""

import warnings
from typing import Any
from unittest.mock import patch

from itbref import Key, MacName, SecurityWarning
from itbref.reference.randomness import SeededRandom

LAYERS = {"wrapper": "chacha20", "palette": ("blake2s", "aescmac", "blake3"), "segment": 5}

# Short seeds and hashes from hashlib keep the reference quick.
COMMON: dict[str, Any] = {
    "primitive": "blake2b512",
    "key_bits": 512,
    "nonce_bits": 128,
    "chunk_size": 64,
    "wrapper": None,  # so that a mutated header reaches the receiver as it is
}

SETTINGS: list[dict[str, Any]] = [
    {},
    {"container_mode": 2, "interlock": 168, "nonce_bits": 512},
    {"container_mode": 3, "primitive": "blake2s", "tag_stub": 16, "drbg": "csprng"},
    {"container_mode": 2, **LAYERS},
    {"revision": "interlocked", "primitive": ["blake2s", "blake2b256"] * 4},
    {"revision": "interlocked", **LAYERS},
    {"revision": "locksoup"},
    {"revision": "locksoup", "lock_seed": False, "nonce_bits": 256},
]
MACS: tuple[MacName, ...] = ("hmac-blake3", "hmac-sha256", "kmac256")

with patch("os.urandom", SeededRandom(b"keys").read), warnings.catch_warnings():
    warnings.simplefilter("ignore", SecurityWarning)
    KEYS = [
        Key.generate(mac=mac, **(COMMON | settings))
        for i, settings in enumerate(SETTINGS)
        for mac in (MACS[i % 3], None)
    ]
