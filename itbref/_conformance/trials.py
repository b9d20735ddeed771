"""The files that a tool must seal, open or refuse. They are the vectors' cases, with new keys."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, cycle, islice
from math import isqrt
from typing import Any, NamedTuple

from .._harness import running
from .._harness.keys import seeded_key
from .._keyfile.blob import serialise
from .._vectors import boundaries
from .._vectors.boundaries import MAC, smallest
from .._vectors.cases import Case, read_settings
from .._vectors.check_wires import chunk_size, described
from .._vectors.damage import Forger, damages
from .._vectors.key_damage import blob_of, broken_key_files
from .._vectors.requirements import set_name
from ..reference import frame
from ..reference.macs import MACS, Mac
from ..reference.outer.parallax import Parallax
from ..reference.outer.wrapper import Wrapper
from ..reference.randomness import RandomSource, ScriptedRandom
from ..reference.reading import reader
from ..reference.revisions import FROZEN, Revision
from ..reference.session import Session
from ..reference.settings import BARRIER_FILLS, MAX_PLAINTEXT, NONCE_BITS, seed_sizes
from ..reference.stages import Backend
from . import large

ENCRYPT, DECRYPT = "encrypt", "decrypt"

STEPS = 10  # of the container's side
MOST_FLOORS = 15
DRAWS = 60  # records of one length, so that each κ of Layer II comes up
CHORDS = 300  # records of container mode 3, of which about one in 24 rounds a posit down from a tie
LONG_LAYERS = 3_700_000  # bytes, whose wire has more than 2^16 blocks of ChaCha20
CHUNK = 40  # bytes in each record of a damaged stream

ALL_LAYERS = ("chacha20", "aescmac", "chacha20", "blake3")  # a wrapper, and a palette

# Only a sender chooses a size.
SENDERS_ONLY = ("floors", "size-steps", "layer-2-edges", "random")

# The damage that is repeated inside the outer layers, through which its error must find its way.
LAYERED = ("tag-byte-31", "last-byte-cut", "one-more-byte", "two-of-three", "final-twice", "closed")


# The damage that a tag would refuse anyway.
NO_MAC_ONLY = ("header-cut", "side-0", "side-1", "side-past-8-bits", "side-past-15-bits")


class Files(NamedTuple):
    """A key file and an input. With no `plaintext`, the input must be refused."""

    key: str
    data: bytes
    plaintext: bytes | None = None
    session: Session | None = None  # if the input is to be sealed
    chunk_size: int | None = None  # likewise, in a revision that has streams
    secret: bytes = b""  # what a refusal must not have released
    control: "Files | None" = None  # what the tool must open for its refusal to mean something


class Trial(NamedTuple):
    """One run of a tool. Its files are made only if it takes place."""

    requirement: str
    name: str
    direction: str
    files: Callable[[], Files]
    size: int = 0  # of the work, if it is to count towards the tool's pace
    subject: str = ""

    @property
    def title(self) -> str:
        """What tells it from the other trials of its requirement."""
        return f"{self.direction} {self.name}"

    @property
    def set(self) -> str:
        """The name that it shares with them."""
        return set_name([self.subject], self.requirement)


def refusal(requirement: str, name: str, key: str, wire: bytes, control: Files) -> Trial:
    """Return the trial of a file that must be refused."""
    return Trial(requirement, name, DECRYPT, partial(Files, key, wire, control=control))


@dataclass(frozen=True)
class Maker:
    """Makes the trials of one revision, with keys of some primitives only."""

    revision: Revision
    primitives: Sequence[str]
    seed: int
    backend: Backend

    @property
    def primitive(self) -> str:
        """That of the many trials in which it makes no difference."""
        return large.QUICKEST if large.QUICKEST in self.primitives else self.primitives[0]

    @property
    def label(self) -> str:
        """That of each key file."""
        return f"itbref:{self.revision.name}"

    def random(self, name: str) -> large.QuickRandom:
        """Return the source of one trial."""
        return large.QuickRandom(f"{self.seed} {self.revision.name} {name}".encode(), self.backend)

    def session(self, name: str, layers: Sequence[str] = (), **settings: Any) -> Session:
        """Draw a key. The first of the `layers` is the wrapper's cipher, and the rest a palette."""
        usual = smallest(self.revision, self.primitive) | {"key_bits": 512, "nonce_bits": 128}
        given: Case = {"mac": MAC, **usual, **settings}
        random = self.random(f"key {name}")
        secrets = given["primitive"], given["key_bits"], given["mac"]
        core = seeded_key(random, self.revision, *secrets, **read_settings(given))
        if core.mac and core.mac.name != MAC:  # That one takes only 32 bytes.
            core = replace(core, mac=Mac(core.mac.name, random.read(given.get("mac_key", 32))))
        wrapper, *palette = [self.revision.outer_ciphers.get(each) for each in layers or [""]]
        segment, masters = given.get("segment", 11), (random.read(32), random.read(128))
        parallax = Parallax(tuple(filter(None, palette)), segment, masters[0]) if palette else None
        return Session(core, parallax, Wrapper(wrapper, masters[1]) if wrapper else None)

    def key_file(self, session: Session, chunk: int | None) -> str:
        """Return a key file that names its revision."""
        return serialise(blob_of(session, chunk if self.revision.has_streams else None, self.label))

    def control(self, session: Session) -> Files:
        """Return an undamaged file."""
        wire = running.seal_file(self.backend, session, b"control", self.random("control"), CHUNK)
        return Files(self.key_file(session, CHUNK), wire, b"control")

    def both_ways(
        self,
        requirement: str,
        name: str,
        make: Callable[[], tuple[Session, int | None, bytes]],
        size: int = 0,
    ) -> Iterator[Trial]:
        """Yield the trials of a session, its chunk size and a plaintext."""

        def files(direction: str) -> Files:
            session, chunk, plaintext = make()
            if chunk is None and len(plaintext) > 2**24:  # A tool may cut it at the default size.
                chunk = MAX_PLAINTEXT
            key, chunk = self.key_file(session, chunk), chunk or 2**24
            if direction == ENCRYPT:
                return Files(key, plaintext, plaintext, session, chunk)
            wire = running.seal_file(self.backend, session, plaintext, self.random(name), chunk)
            return Files(key, wire, plaintext)

        for direction in (ENCRYPT, DECRYPT)[: 1 if requirement in SENDERS_ONLY else 2]:
            yield Trial(requirement, name, direction, partial(files, direction), size)

    def drawn(
        self, requirement: str, name: str, length: int, chunk: int | None, **settings: Any
    ) -> Iterator[Trial]:
        """Yield the trials of so many random bytes, under a key that has these settings."""

        def make() -> tuple[Session, int | None, bytes]:
            return self.session(name, **settings), chunk, self.random(name).read(length)

        return self.both_ways(requirement, name, make)

    def described(self, entry: Case) -> tuple[Session, int | None, bytes]:
        """Return the session, the chunk size and the plaintext of a `digests` entry."""
        seeded = entry | {"seed": self.random(entry["id"]).read(8).hex()}
        core, plaintext, _ = described(seeded, self.revision)
        return Session(core), chunk_size(entry, self.revision), plaintext

    def entry(self, entry: Case) -> Iterator[Trial]:
        """Yield the trials of a `digests` entry."""
        make = partial(self.described, entry)
        return self.both_ways(entry["requirement"], entry["id"], make, entry["length"])

    def trials(self) -> Iterator[Trial]:
        """Yield all but those of the long stream."""
        yield from self.settings()
        yield from self.refusals()
        yield from self.edges()
        yield from self.repeats()
        yield from self.large()

    def settings(self) -> Iterator[Trial]:
        """Each primitive, each outer cipher in each role, and the other settings in turn."""
        revision, names = self.revision, list(self.primitives)
        ciphers = list(revision.outer_ciphers)
        for number, name in enumerate(islice(cycle(names), max(len(names), 4) + len(ciphers))):
            width = revision.adapters[name].width
            settings: Case = {"primitive": name, "mac": [*MACS, None][number % 4]}
            settings |= {
                "nonce_bits": NONCE_BITS[number % 3],
                "mac_key": (32, 128)[number // 4 % 2],
            }
            settings |= {"key_bits": (1024, 2048, 512, seed_sizes(width)[1], 512)[number % 5]}
            settings |= {"barrier_fill": BARRIER_FILLS[number % 6]}
            if revision is FROZEN:
                bits = boundaries.interlocks(revision, name)[-(number % 2)]
                settings |= {"container_mode": (1, 3, 2, 3, 2)[number % 5], "interlock": bits}
            if (turn := number - max(len(names), 4)) < 0:
                chunk = (None, 5000)[number % 2]
                yield from self.drawn("wire", f"{name}-{number}", 7001, chunk, **settings)
                continue
            palette = (2 * ciphers)[turn + 1 :][: 3 + turn % 4]
            settings |= {"layers": [ciphers[turn], *palette], "segment": (1, 11, 4093)[turn % 3]}
            yield from self.drawn("session", f"layers-{turn}", 9001, 4500, **settings)

        if ciphers:
            yield from self.drawn("session", "wrapper-alone", 100, None, layers=ciphers[:1])
            yield from self.drawn("session", "parallax-alone", 1600, 16, layers=["", *ciphers[:3]])
            # A long frame and a long wire, so that each cipher's counter passes 2^16.
            long = partial(self.drawn, layers=["chacha20", *ciphers, *ciphers[:3]], segment=4093)
            for each in long("counters-16", "long-layers", LONG_LAYERS, 2**22):
                yield each._replace(size=LONG_LAYERS)
            yield Trial("wrapper", "nonce-of-ones", DECRYPT, self.nonce_of_ones)
        for width in (16, 32, 64):
            if len(same := [n for n in names if revision.adapters[n].width == width]) > 1:
                yield from self.drawn("wire", f"mixed-{8 * width}", 500, None, primitive=same)

    def nonce_of_ones(self) -> Files:
        """Return a file in which AES-CTR's counter carries through all its bytes."""
        session = self.session("ones", ["aescmac"])
        assert session.wrapper
        inner = self.control(replace(session, wrapper=None))
        wrapped = session.wrapper.wrap([inner.data], ScriptedRandom(b"\xff" * 16), self.backend)
        return Files(self.key_file(session, CHUNK), running.joined(wrapped), inner.plaintext)

    def repeats(self) -> Iterator[Trial]:
        """Two runs under one key, with much fill. The random parts of all are then judged."""

        def again() -> tuple[Session, None, bytes]:
            layers = ALL_LAYERS if self.revision.outer_ciphers else ()
            return self.session("again", layers, barrier_fill=32), None, bytes(60_000)

        for number in range(2):
            yield from self.both_ways("random", f"again-{number}", again)

    def refusals(self) -> Iterator[Trial]:
        """Each damage, some of it inside the outer layers too, and each broken key file."""
        yield from self.damaged(self.session("damage"))
        if self.revision.outer_ciphers:
            session = self.session("damage", ALL_LAYERS)
            yield from self.damaged(session)
            yield from self.damaged_layers(session)
        control, random = self.control(session := self.session("key file")), self.random("key file")
        for name, key, wire in broken_key_files(session.core, self.label, random, self.backend):
            yield refusal("key-file", name, key, wire, control)

    def framed(self, session: Session, text: bytes, random: RandomSource) -> bytes:
        """Return what the core is given for a plaintext."""
        if not session.parallax:
            return text
        return running.joined(session.parallax.encode(reader(text), CHUNK, random, self.backend))

    def damaged(self, session: Session) -> Iterator[Trial]:
        """The damage to the records under a key."""
        random, controls = self.random("damage"), dict[tuple[bool, int], Files]()
        texts = [random.read(CHUNK) for _ in range(3)]
        chunks = [self.framed(session, text, random) for text in texts]
        forger = Forger(session.core, self.revision.has_streams, random, self.backend)
        for each, sealed, damage in damages(forger, chunks):
            name, wire, variant = (
                damage.name,
                damage.wire,
                (bool(each.key.mac), each.key.container_mode),
            )
            if (session.wrapper and name not in LAYERED) or (each.key.mac and name in NO_MAC_ONLY):
                continue
            if session.wrapper:
                wire = running.joined(session.wrapper.wrap([wire], random, self.backend))
                name += "-in-layers"
            if variant not in controls:
                controls[variant] = self.control(replace(session, core=each.key))
            control, plaintext = controls[variant], b"".join(texts[: len(sealed) // len(chunks[0])])
            files = Files(control.key, wire, None if damage.error else plaintext, control=control)
            yield Trial(damage.requirement, name, DECRYPT, partial(Files._make, files))
            if name in ("tag-byte-31", "tag-of-record-1"):
                files = files._replace(secret=texts[len(sealed) > CHUNK])
                yield Trial("unverified", name, DECRYPT, partial(Files._make, files))

    def damaged_layers(self, session: Session) -> Iterator[Trial]:
        """Parallax frames that are cut under a right tag, and a wrapper's nonce that is."""
        random, control = self.random("layers"), self.control(session)
        frames, bare = self.framed(session, bytes(CHUNK), random), replace(session, parallax=None)
        for name, inner in (("cut-body", frames[:-1]), ("cut-header", frames + b"\0")):
            wire = running.seal_file(self.backend, bare, inner, random, 2 * CHUNK)
            yield refusal("outer-refusals", name, control.key, wire, control)
        yield refusal("outer-refusals", "cut-nonce", control.key, control.data[:11], control)

    def edges(self) -> Iterator[Trial]:
        """The boundaries. Of many floors, those that are not tight take the modes in turn."""
        entries = list(boundaries.entries(self.revision, self.primitive, STEPS))
        floors = [each for each in entries if each["requirement"] == "floors"]
        if len(floors) > MOST_FLOORS and self.revision.container_modes:
            left_out = [each for n, each in enumerate(floors) if n % 3 != (n // 3 + self.seed) % 3]
            entries = [each for each in entries if each not in left_out or self.is_tight(each)]
        widest = max(self.primitives, key=lambda name: self.revision.adapters[name].width)
        widest = "blake2b512" if "blake2b512" in self.primitives else widest
        for each in (*entries, *boundaries.wide_counters(self.revision, widest)):
            yield from self.entry(each)
        if self.revision is FROZEN:
            lengths = [6 * blocks - frame.PREFIX for blocks, _ in boundaries.LAYER_2_EDGES]
            for length in lengths:
                yield from self.drawn("layer-2-edges", f"chunk-{length}", DRAWS * length, length)
            yield Trial(
                "layer-2-edges", "each-length", DECRYPT, partial(self.mixed, DRAWS * lengths)
            )
            yield from self.drawn("wire", "many-chords", CHORDS, 1, container_mode=3)

    def is_tight(self, entry: Case) -> bool:
        """Return whether a floor that is off by one, and so by 3 pixels at most, may show."""
        least = self.revision.least_pixels(boundaries.key_with(self.revision, entry))
        return isqrt(least - 1 - 3) != isqrt(least - 1 + 3)

    def mixed(self, lengths: Sequence[int]) -> Files:
        """Return a stream of records of these lengths. A receiver has no use for the chunk size."""
        session, random = self.session("mixed"), self.random("mixed")
        chunks = [random.read(length) for length in lengths]
        _, records = Forger(session.core, True, random, self.backend).seal(*chunks)
        key = self.key_file(session, max(lengths))
        return Files(key, b"".join(map(bytes, records)), b"".join(chunks))

    def large(self) -> Iterator[Trial]:
        """A long record, and one of too many pixels."""
        longest = [*large.ramp(self.revision, self.primitive)][-1]
        makers = (replace(self, seed=self.seed + (n << 32)) for n in count())
        if self.revision is FROZEN:
            makers = (each for each in makers if each.has_coarse_posits(longest))
        yield from next(makers).entry(longest)

        def over_the_limit() -> Files:
            session = self.session("limit")
            wire = large.over_the_limit(session.core, self.revision.has_streams, self.backend)
            return Files(self.key_file(session, None), wire, control=self.control(session))

        yield Trial("limits", "too-many-pixels", DECRYPT, over_the_limit, 2**24)

    def has_coarse_posits(self, entry: Case) -> bool:
        """Return whether a region of the entry's wire has es = 1, which Frozen 12.3 singles out."""
        session, *_ = self.described(entry | {"length": 1})  # The key is the same at any length.
        key, random = session.core, self.random(entry["id"])
        random.read(FROZEN.record_prefix_size)
        nonce = FROZEN.draw_nonces(key, random)[: key.nonce_size]
        layers = (
            FROZEN.layer_1(key, seed, nonce, 365, 0, self.backend) for seed in key.seeds.start
        )
        return any(each and each.chords and each.chords.es == 1 for each in layers)

    def long_stream(self) -> Iterator[Trial]:
        """Its work is about four times that of the long record."""
        for stream in large.long_stream(self.revision, self.primitive):
            yield from (each._replace(size=2**26) for each in self.entry(stream))
