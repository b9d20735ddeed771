"""The default key, less its wrapper, on the fastest backend: beside its variants and two AEADs."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from cryptography.hazmat.primitives.ciphers.aead import AESGCM, ChaCha20Poly1305

from ..._keyfile import profiles
from ...cipher import Cipher
from ...reference.macs import MACS
from ..agreement import Shape
from ..plan import MIB, SHORT_MESSAGE
from ..results import Case
from ..run import Need, Run
from ..timing import Timed, random_message, shrinkage, throwaway_key
from ..variants import (
    AES_GCM,
    CHACHA_POLY,
    DEFAULT,
    LAYERS_OFF,
    LAYERS_ON,
    NO_MAC,
    RANDOM,
    TEXT,
    USUAL_INTERLOCK,
    WIDE_INTERLOCK,
    ZEROS,
)

LINE = b"Three lanes share one container, and each pixel hides seven bytes among eight.\n"
SHORT_MESSAGES = 200  # in one sample
WIDE_BITS = 168


class Aead(NamedTuple):
    """One of OpenSSL's ciphers. Its key is thrown away, so one nonce serves for every message."""

    backend: str
    cipher: AESGCM | ChaCha20Poly1305

    def encrypt(self, data: bytes) -> bytes:
        """Return the ciphertext and its tag."""
        return self.cipher.encrypt(bytes(12), data, None)

    def decrypt(self, wire: bytes) -> bytes:
        """Return the plaintext."""
        return self.cipher.decrypt(bytes(12), wire, None)


def need(run: Run, interlock: int = 0) -> Need:
    """Return the check of the default key, or of that key with another interlock."""
    key = throwaway_key()
    shape = Shape(key.revision, key.primitives[0], key.nonce_bits, (key.key_bits,), interlock)
    return Need(run.fastest, shape)


def cipher(run: Run, threads: int = 1, **changes: Any) -> Cipher:
    """Return the cipher of a default key, with some changes."""
    return run.cipher(need(run), throwaway_key(**changes), threads)


def backend_name(run: Run) -> str:
    """Return the name by which another process selects the same backend."""
    run.backend(need(run))  # It raises unless the check has been passed.
    return run.fastest.spelling


def mebibyte(run: Run) -> int:
    """Return the bytes that stand for 1 MiB: fewer, if the backend is slow."""
    return MIB // shrinkage(cipher(run), run.effort)


def case_of(run: Run, variant: str, mib: int = 0) -> Case:
    """Label a figure with what the default key is, since that may change between runs."""
    key = throwaway_key()
    return Case(
        run.section, variant=variant, revision=key.revision, primitive=key.primitives[0], mib=mib
    )


def with_aeads(run: Run) -> dict[str, Timed]:
    """Return the default key's cipher and the standard ones."""
    key = os.urandom(32)
    standard = Aead(AES_GCM, AESGCM(key)), Aead(CHACHA_POLY, ChaCha20Poly1305(key))
    return {DEFAULT: cipher(run), **{aead.backend: aead for aead in standard}}


def contest(run: Run, ciphers: Mapping[str, Timed], threads: int = 0, mib: int = 16) -> None:
    """Time ciphers in turn on the same message, which is a short one if `mib` is 0."""
    size, count = (mib * mebibyte(run), 1) if mib else (SHORT_MESSAGE, short_messages(run))
    data, cases = random_message(size), (case_of(run, name, mib) for name in ciphers)
    steps = [
        run.round_trip_step(case._replace(threads=threads), ciphers[case.variant], data, count)
        for case in cases
    ]
    run.take_turns(steps, run.effort.close_runs if mib else run.effort.short_runs)


def aead(run: Run) -> None:
    """Time the default key and the standard AEADs."""
    contest(run, with_aeads(run))


def mac(run: Run) -> None:
    """Time no MAC and each MAC, the default one first."""
    names = dict.fromkeys([str(throwaway_key().mac), *MACS])
    contest(run, {NO_MAC: cipher(run, mac=None), **{name: cipher(run, mac=name) for name in names}})


def layers(run: Run) -> None:
    """Time upstream's default outer layers, off and on, on one thread and on all."""
    for threads in run.one_and_all:
        off, on = cipher(run, threads), cipher(run, threads, **profiles.LAYERS)
        contest(run, {LAYERS_OFF: off, LAYERS_ON: on}, threads)


def interlock_needs(run: Run) -> list[Need]:
    """Return the checks of the default key, and of that key with the wide interlock."""
    return [need(run), need(run, WIDE_BITS)]


def interlock(run: Run) -> None:
    """Time the usual interlock and the wide one."""
    wide = run.cipher(need(run, WIDE_BITS), throwaway_key(interlock=WIDE_BITS))
    contest(run, {USUAL_INTERLOCK: cipher(run), WIDE_INTERLOCK: wide})


def inputs(run: Run) -> None:
    """Time other sizes and other contents."""
    unit, shared = mebibyte(run), cipher(run)
    size = 16 * unit
    messages = {
        (RANDOM, 16): random_message(size),
        (RANDOM, 1): random_message(unit),
        (RANDOM, 64): random_message(64 * unit),
        (ZEROS, 16): b"\0" * size,
        (TEXT, 16): (LINE * (size // len(LINE) + 1))[:size],
    }
    # A short sample would find a quiet moment more easily, so each is at least 16 MiB in all.
    steps = [
        run.round_trip_step(case_of(run, content, mib), shared, data, count=max(1, 16 // mib))
        for (content, mib), data in messages.items()
    ]
    run.take_turns(steps, run.effort.close_runs)


def latency(run: Run) -> None:
    """Time 1 KiB."""
    contest(run, with_aeads(run), mib=0)


def short_messages(run: Run) -> int:
    """Return how many short messages make a sample."""
    return max(1, SHORT_MESSAGES * mebibyte(run) // MIB)
