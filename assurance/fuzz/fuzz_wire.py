"""Whole files, as someone without the key could alter them.

An input is the number of a key, a byte that asks for the wrapper to be applied, and the file.
"""

import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import get_args

from forgery import BACKEND, Forged, core_parts, framed, nonces_of, stuffed, wrapped
from keys import KEYS
from oracles import Input, outcome, secrets_of, spellings

from itbref import Cipher, DecryptionError
from itbref.errors import Reason
from itbref.key import insides
from itbref.reference.layout import FINAL, NOT_FINAL
from itbref.reference.pixels import Region
from itbref.reference.randomness import SeededRandom
from itbref.reference.reading import reader
from itbref.reference.stages import REFERENCE, ReferenceBackend
from itbref.reference.workspace import Stages

SECRET_TEXT = b"a plaintext that no message may show, and that is too long for one record"
PLAINTEXTS = (b"", bytes(9), SECRET_TEXT)

SECRETS = [spellings([*secrets_of(key), SECRET_TEXT]) for key in KEYS]
CIPHERS = [(Cipher(key, BACKEND), Cipher(key, "portable", threads=1)) for key in KEYS]


def seeds() -> Iterator[bytes]:
    for number, key in enumerate(KEYS):
        session, core = insides(key).session, insides(key).session.core
        random = SeededRandom(b"wires")
        parts = session.seal(reader(SECRET_TEXT), key.chunk_size, random, Stages(REFERENCE))
        yield bytes([number, 0]) + b"".join(map(bytes, parts))

        # In a small container, more of the mutations fall on a header or a lane.
        empty, zeros = (stuffed(core, framed(core, p), nonces_of(core)) for p in PLAINTEXTS[:2])
        for records in (
            [Forged(empty, FINAL, 0)],
            [Forged(empty, NOT_FINAL, 0), Forged(zeros, FINAL, 0)],
        ):
            yield bytes([number, 1]) + b"".join(core_parts(core, records))


def through_files(cipher: Cipher, wire: bytes) -> bytes:
    sink = io.BytesIO()
    cipher.decrypt_stream(io.BytesIO(wire), sink)
    return sink.getvalue()


def through_a_file_object(cipher: Cipher, wire: bytes) -> bytes:
    """Read and seek in ways that the wire chooses. An error must come again on the next read."""
    choose, plaintext = Random(zlib.crc32(wire)), bytearray()
    with cipher.open(io.BytesIO(wire)) as file:
        try:
            while part := choose.choice([file.read, file.read1, file.readline, file.peek])(9):
                plaintext += part
                file.seek(len(plaintext))  # `peek` has not moved.
            assert file.seek(0, io.SEEK_END) == len(plaintext), "the end has moved"
            start = file.seek(choose.randint(0, len(plaintext)))
            assert file.read() == plaintext[start:], "a second reading differs"
        except DecryptionError:
            file.read()
            raise AssertionError("an end was reported after an error") from None
    return bytes(plaintext)


def file_of(data: bytes) -> tuple[int, bytes]:
    """Return an input's key number and its file."""
    fields = Input(data)
    number, wraps = fields.byte() % len(KEYS), fields.byte() % 2
    return number, wrapped(insides(KEYS[number]).session, fields.rest) if wraps else fields.rest


class Watching(ReferenceBackend):
    """The reference, which keeps the payloads of each record that it opens."""

    def __init__(self) -> None:
        self.seen: set[bytes] = set()

    def extract(
        self, container: memoryview, regions: Sequence[Region], payloads: Sequence[memoryview]
    ) -> None:
        super().extract(container, regions, payloads)
        self.seen.add(b"".join(payloads))


GENUINE = Watching()
for number, wire in map(file_of, seeds()):
    with suppress(DecryptionError):
        Cipher(KEYS[number], GENUINE).decrypt(wire)


def check(data: bytes) -> None:
    number, wire = file_of(data)
    key, (fastest, portable) = KEYS[number], CIPHERS[number]
    judge = partial(outcome, reasons=get_args(Reason), secrets=SECRETS[number])

    result = judge(lambda: fastest.decrypt(wire))
    assert result == judge(lambda: through_files(portable, wire)), "buffers and files disagree"
    assert result == judge(lambda: through_a_file_object(fastest, wire)), "`open` disagrees"
    if isinstance(result, str):
        return
    reference = Watching()
    assert result == Cipher(key, reference).decrypt(wire), "the reference disagrees"
    if key.mac:
        assert reference.seen <= GENUINE.seen, "an altered payload passed the MAC"
        if key.revision != "interlocked":  # Its MAC leaves out a nonce.
            assert result in PLAINTEXTS, "an altered file passed the MAC and opened to other data"
