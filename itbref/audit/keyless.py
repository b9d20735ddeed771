"""Telling the wire of zeros from that of random plaintext, with no key (Frozen 17, note 11)."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from .._keyfile.blob import MESSAGE_MODES, Blob
from .._keyfile.generate import with_new_secrets
from ..cipher import Cipher
from ..key import Key
from ..reference.notation import integer, le
from ..reference.pixels import PIXEL_PAYLOAD, PIXEL_SIZE, decode_pixel
from ..reference.session import Session
from ..reference.stages import Backend
from .rotation import FAVOURED, GUESSES, deviations

# Each is one record. Together they are expected to show 7.9 standard deviations.
MESSAGES, MESSAGE_SIZE = 32, 2**22

# The interlock leaves zeros alone, and COBS writes each as 01.
PAYLOAD_OF_ZEROS = integer(b"\x01" * PIXEL_PAYLOAD)

UNFAVOURED = bytes(total for total in range(256) if total % 7 not in FAVOURED)


class Trial(NamedTuple):
    """One key and one kind of plaintext, and how far its count lies above chance."""

    wrapper: str | None  # its cipher, or `parallax` if that is the only outer layer
    plaintext: str
    deviations: float


@cache
def shares(pos: int, rotation: int) -> list[bytes]:
    """For each byte of a pixel, return what each of its values adds to rotation − mask, mod 7."""
    decoded = [integer(decode_pixel(bytes([b]) * PIXEL_SIZE, pos, rotation)) for b in range(256)]
    masks = [payload ^ PAYLOAD_OF_ZEROS for payload in decoded]
    return [
        bytes((rotation * (j == 0) - (mask & 0x7F << 7 * j)) % 7 for mask in masks)
        for j in range(PIXEL_SIZE)
    ]


def count_hits(container: bytes) -> int:
    """Guess each noise position and rotation of each pixel, and count the favoured residues."""
    columns, hits = [container[j::PIXEL_SIZE] for j in range(PIXEL_SIZE)], 0
    for guess in product(range(8), range(7)):
        # One long integer has a byte for each pixel. Eight shares of at most 6 never carry.
        totals = sum(map(integer, map(bytes.translate, columns, shares(*guess))))
        hits += len(le(totals, len(columns[0])).translate(None, UNFAVOURED))
    return hits


def measure(wires: Iterable[bytes]) -> float:
    """Return the standard deviations above chance. Each wire ends with its one container."""
    hits = pixels = 0
    for wire in wires:
        hits += count_hits(wire[len(wire) % PIXEL_SIZE :])
        pixels += len(wire) // PIXEL_SIZE
    return deviations(hits, GUESSES * pixels)


def experiment(
    blob: Blob, backend: Backend, progress: Callable[[Sequence[int], str], Iterable[int]]
) -> Iterator[Trial]:
    """Try a new key with the settings of `blob`: with no outer layers, and then with its own."""
    whole = with_new_secrets(blob.session)
    plaintexts: dict[str, Callable[[int], bytes]] = {"zeros": bytes, "random": os.urandom}
    for session, kind in product(dict.fromkeys([Session(whole.core), whole]), plaintexts):
        # Each message is to be one record, whatever parallax adds to it.
        usable = blob._replace(session=session, mode=MESSAGE_MODES[0], chunk=2 * MESSAGE_SIZE)
        key = Key(usable)
        cipher = Cipher(key, backend)
        layers = key.wrapper or ("parallax" if session.parallax else None)
        steps = progress(range(MESSAGES), f"Wrapper {layers or 'none'}, {kind}")
        wires = (cipher.encrypt(plaintexts[kind](MESSAGE_SIZE)) for _ in steps)
        yield Trial(layers, kind, measure(wires))
