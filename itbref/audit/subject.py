"""A revision under examination: repeatable keys for it, and a receiver that is watched."""

from contextlib import suppress
from dataclasses import replace
from enum import Enum
from typing import Any, NamedTuple, TypeVar

from .._harness.keys import seeded_key, with_watched_mac
from .._harness.recorder import Recorder
from .._harness.running import Job
from .._keyfile.blob import MESSAGE_MODES, Blob
from .._keyfile.profiles import DEFAULT_SEGMENT
from ..errors import DecryptionError, Error
from ..reference.key import CoreKey
from ..reference.macs import TAG_SIZE
from ..reference.outer.parallax import Parallax
from ..reference.outer.wrapper import Wrapper
from ..reference.primitives import Adapter
from ..reference.randomness import RandomSource, SeededRandom
from ..reference.revisions import Revision
from ..reference.session import Session
from ..reference.settings import MAX_PLAINTEXT
from ..reference.stages import Backend

T = TypeVar("T")

CHUNK_SIZE = 64  # bytes of plaintext in each record of a stream
LONG = 2**14  # bytes of plaintext, which are more than the smallest container of any key needs


class Shown(NamedTuple):
    """What a demonstration found, and a line of the figures from which that follows."""

    present: bool
    evidence: str


class NotApplicable(Exception):
    """The subject lacks the part that a demonstration is about."""


def needs(part: T | None, name: str) -> T:
    """Return a part, or end the demonstration if the subject has none."""
    if not part:
        raise NotApplicable(f"has no {name}")
    return part


class Fate(Enum):
    """What the receiver does with a wire."""

    REFUSED_BY_MAC = "refused by the MAC"
    REFUSED_OTHERWISE = "refused by another check"
    UNCHANGED = "accepted unchanged"
    ALTERED = "accepted with other plaintext"


class Opened(NamedTuple):
    """The fate of a wire, and whether the last record that was read had the right tag."""

    fate: Fate
    tag_verified: bool


class Wire(NamedTuple):
    """Sealed bytes, with all that is needed to open them."""

    session: Session
    plaintext: bytes
    data: bytes
    is_message: bool  # and not a file

    @property
    def key(self) -> CoreKey:
        """The key of the core cipher."""
        return self.session.core

    def flipped(self, *bits: int) -> "Wire":
        """Return the wire with these bits inverted. Bit 8i + j is bit j of byte i."""
        data = bytearray(self.data)
        for bit in bits:
            data[bit // 8] ^= 1 << bit % 8
        return self._replace(data=bytes(data))

    def under(self, **changes: Any) -> "Wire":
        """Return the wire for a receiver whose key differs in these fields."""
        return self._replace(session=replace(self.session, core=replace(self.key, **changes)))


class Specimen:
    """What heads one column of a table, on one backend. Each new one draws the same bytes."""

    def __init__(self, name: str, backend: Backend) -> None:
        self.name, self.backend = name, backend
        self.random = SeededRandom(b"itbref audit")


class Subject(Specimen):
    """The wire of one revision. It has every part that a key of that revision can have."""

    def __init__(self, revision: Revision, backend: Backend) -> None:
        super().__init__(revision.name, backend)
        self.revision = revision
        self.adapters, self.outer_ciphers = revision.adapters, revision.outer_ciphers
        self.container_modes, self.chunk_size = revision.container_modes, MAX_PLAINTEXT

    def adapter(self, name: str) -> Adapter:
        """Return the function that this name means in the revision."""
        return needs(self.adapters.get(name), name)

    def key(
        self,
        primitive: str = "blake2b512",
        bits: int = 512,
        mac: bool | None = None,
        **settings: Any,
    ) -> CoreKey:
        """Draw a key. By default it has a standard hash, and is quick even on the reference.

        A demonstration that needs a MAC, or needs none, says so. The rest are only its preferences.
        """
        name, tagger = self.adapter(primitive).name, None if mac is False else "hmac-blake3"
        return seeded_key(
            self.random, self.revision, name, bits, tagger, nonce_bits=256, **settings
        )

    def wrapper(self) -> Wrapper:
        """Draw a wrapper."""
        return Wrapper(self.outer_ciphers["chacha20"], self.random.read(32))

    def parallax(self) -> Parallax:
        """Draw parallax, with the palette of upstream's profiles."""
        palette = tuple(self.outer_ciphers[name] for name in ("aescmac", "chacha20", "blake3"))
        return Parallax(palette, DEFAULT_SEGMENT, self.random.read(32))

    def blob(self, key: CoreKey) -> Blob:
        """Return a key file as upstream would write it, with no label to name the revision."""
        return Blob(Session(key), MESSAGE_MODES[1], "", 0, 0, "", lists_hashes=False)

    def seal(
        self,
        key: CoreKey | Session,
        plaintext: bytes,
        *,
        as_message: bool = False,
        chunk_size: int = CHUNK_SIZE,
        random: RandomSource | None = None,
    ) -> Wire:
        """Return the file that `encrypt` would write, or a bare message."""
        session = key if isinstance(key, Session) else Session(key)
        job = Job(session, None if as_message else chunk_size, plaintext, random or self.random)
        wire = Wire(session, plaintext, job.perform(self.backend), as_message)
        # A receiver that refused everything would otherwise seem to have no weakness.
        if self.open(wire).fate is not Fate.UNCHANGED:
            raise Error(f"an untouched {self.revision.name} wire fails on {self.backend.name}")
        return wire

    def open(self, wire: Wire) -> Opened:
        """Run the real receiver. It reports most refusals alike, so watch both of its tags."""
        computed, recorder, fate = list[bytes](), Recorder(self.backend), None
        key = with_watched_mac(wire.key, lambda _, tag: computed.append(tag))
        job = Job(
            replace(wire.session, core=key), None if wire.is_message else CHUNK_SIZE, wire.data
        )
        with suppress(DecryptionError):
            plaintext = job.perform(recorder)
            fate = Fate.UNCHANGED if plaintext == wire.plaintext else Fate.ALTERED
        steps = zip(recorder.calls, recorder.results, strict=True)
        last_payloads = (result[2] for call, result in steps if call.stage == "extract")
        wrong_tag = key.mac and computed != [
            p[-key.trailer_size :][:TAG_SIZE] for p in last_payloads
        ]
        refusal = Fate.REFUSED_BY_MAC if wrong_tag else Fate.REFUSED_OTHERWISE
        return Opened(fate or refusal, bool(computed) and not wrong_tag)
