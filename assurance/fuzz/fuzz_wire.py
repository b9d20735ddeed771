"""Whole files, as someone without the key could alter them.

An input is the number of a key, a byte that asks for the wrapper to be applied, and the file.
"""

import io
from collections.abc import Iterator
from functools import partial
from typing import get_args

from forgery import BACKEND, Forged, core_parts, framed, nonces_of, stuffed, wrapped
from keys import KEYS
from oracles import Input, outcome, secrets_of, spellings

from itbref import Cipher
from itbref.errors import Reason
from itbref.reference.randomness import SeededRandom
from itbref.reference.reading import reader
from itbref.reference.record import FINAL, NOT_FINAL
from itbref.reference.stages import REFERENCE
from itbref.reference.workspace import Workspace

SECRET_TEXT = b"a plaintext that no message may show, and that is too long for one record"
PLAINTEXTS = (b"", bytes(9), SECRET_TEXT)

SECRETS = [spellings([*secrets_of(key), SECRET_TEXT]) for key in KEYS]
CIPHERS = [
    (Cipher(key, BACKEND), Cipher(key, "portable", threads=1), Cipher(key, REFERENCE))
    for key in KEYS
]


def seeds() -> Iterator[bytes]:
    for number, key in enumerate(KEYS):
        session, core = key._blob.session, key._core
        random = SeededRandom(b"wires")
        parts = session.seal(
            reader(SECRET_TEXT), key.chunk_size, random=random, backend=REFERENCE, space=Workspace()
        )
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


def check(data: bytes) -> None:
    fields = Input(data)
    number, wraps = fields.byte() % len(KEYS), fields.byte() % 2
    key, (fastest, portable, reference) = KEYS[number], CIPHERS[number]
    wire = wrapped(key._blob.session, fields.rest) if wraps else fields.rest
    judge = partial(outcome, reasons=get_args(Reason), secrets=SECRETS[number])

    result = judge(lambda: fastest.decrypt(wire))
    assert result == judge(lambda: through_files(portable, wire)), "buffers and files disagree"
    if isinstance(result, bytes):
        assert result == reference.decrypt(wire), "the reference disagrees"
        if key.mac and key.revision != "interlocked":  # Its MAC leaves out a nonce.
            assert result in PLAINTEXTS, "an altered file passed the MAC and opened to other data"
