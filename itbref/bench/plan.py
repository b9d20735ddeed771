"""What a run measures, and how long it may take over it."""

from typing import NamedTuple

from .._harness import calls
from ..key import Key
from ..puzzles.primes import SCHEMES
from ..reference.primitives import ADAPTERS

MIB = 2**20
SHORT_MESSAGE = 1024

# The shape of key in the sections `backends` and `targets`.
KEY_BITS = 1024
NONCE_BITS = 512

MATRIX_KEY_BITS = (512, 1024, 2048)
MATRIX_MIB = (1, 16, 64)
NEW, OLD, OLD_MIB = "interlocked", "locksoup", 64
MATRIX_NONCE_BITS = {NEW: 512, OLD: 128, "frozen": 512}

KEY_SIZES = (SHORT_MESSAGE, MIB // 16, MIB, 16 * MIB)  # in the section `key`, by default
LONGEST_MESSAGE = 1024 * MIB

BACKENDS_MIB = 1
TARGETS_MIB = 16
FULL_SIZE_BACKENDS = ("avx512", "avx512bw", "avx2")  # `targets` never shortens their messages.

PRIMITIVE_SECTIONS = ("backends", "targets", "matrix")
DEFAULT_KEY_SECTIONS = (
    "aead",
    "inputs",
    "mac",
    "layers",
    "interlock",
    "threads",
    "latency",
    "stages",
    "memory",
)
PUZZLE_SECTIONS = ("puzzles", "powbench")
SECTIONS = ("key", *PRIMITIVE_SECTIONS, *DEFAULT_KEY_SECTIONS, "growth", "import", *PUZZLE_SECTIONS)
QUICK_SECTIONS = ("key", "backends", "layers", "puzzles")

ALONE = "alone"  # the section that times single stages, and is no part of a full run
DIRECTIONS = ("encrypt", "decrypt")
STAGES = (*calls.STAGES, *DIRECTIONS)
KEYED_STAGES = ("split", "merge", "embed", "extract", *DIRECTIONS)  # timed on a real message
STAGE_SIZE = MIB // 4


class Effort(NamedTuple):
    """How many samples to take, and how long they may be."""

    runs: int
    long_runs: int  # in the sections `targets` and `matrix`, where a round takes minutes
    close_runs: int  # where two speeds that are close are compared
    short_runs: int  # where a sample takes only milliseconds
    seconds: float  # for one call on 16 MiB; a slower cipher gets shorter messages
    matrix_seconds: float  # for the whole matrix
    thorough: bool  # whether to take in the lower tiers, and the reference's decryption
    shrink: int = 1  # divides the size of every message


FULL = Effort(5, 3, 7, 25, seconds=2.0, matrix_seconds=380, thorough=True)
QUICK = Effort(3, 2, 3, 5, seconds=0.5, matrix_seconds=30, thorough=False)


class Plan(NamedTuple):
    """The subset that the options select."""

    effort: Effort = FULL
    sections: tuple[str, ...] = SECTIONS
    revision: str = NEW  # in the sections `matrix` and ALONE
    backends_revision: str = NEW
    primitives: tuple[str, ...] = tuple(ADAPTERS)
    key_bits: tuple[int, ...] = MATRIX_KEY_BITS
    mib: tuple[int, ...] = MATRIX_MIB
    schemes: tuple[str, ...] = SCHEMES
    keys: tuple[Key, ...] = ()  # For the section `key`; if there are none, the default key.
    sizes: tuple[int, ...] = ()  # of its messages, if the user has chosen them
    backends: tuple[str, ...] = ()  # by name; if there are none, ITBREF_BACKEND decides
    stages: tuple[str, ...] = DIRECTIONS  # These three are for the section ALONE.
    against: str = ""  # a backend's name, or the path of another build
    seconds: float = 10
