"""A pixel's rotation and its mask come from one word d, and so are related (Frozen 17, note 11).

The rotation is d mod 7, and the mask is bits 3 to 58 of d. So their difference, mod 7, depends on
only the other 8 bits of d, whose 256 values cannot fall evenly on 7 residues.
"""

from collections import Counter
from fractions import Fraction
from math import sqrt

from .._harness import running
from ..reference.notation import integers
from ..reference.pixels import PIXEL_PAYLOAD, PIXEL_SIZE
from .subject import Shown, Subject

RESIDUES = Counter((low + (high << 59)) % 7 for low in range(8) for high in range(32))
FAVOURED = sorted(residue for residue, count in RESIDUES.items() if count > 256 / 7)
HITS = sum(RESIDUES[residue] for residue in FAVOURED)  # among the 256
CHANCE = Fraction(len(FAVOURED), 7)

GUESSES = 8 * 7  # at one pixel's noise position and rotation, for someone with no key

THRESHOLD = 4  # standard deviations. Chance passes it once in 30,000 tries.
SIDE = 512  # of the keyed measurement, in which 6.9 standard deviations are expected


def deviations(hits: float, trials: int) -> float:
    """Return how many standard deviations a count of favoured residues lies above chance."""
    return float(hits - trials * CHANCE) / sqrt(trials * CHANCE * (1 - CHANCE))


def keyless_deviations(size: int) -> float:
    """Return what `size` bytes of zeros are expected to show. One guess at each pixel is right."""
    pixels = size // PIXEL_PAYLOAD
    excess = pixels * (Fraction(HITS, 256) - CHANCE)
    return deviations(float(GUESSES * pixels * CHANCE + excess), GUESSES * pixels)


def masks_and_rotations(subject: Subject) -> tuple[list[int], list[int]]:
    """Find both for each pixel, from what the pixel layer makes of two chosen containers."""
    key = subject.key()
    nonce = subject.random.read(key.nonce_size)
    regions = subject.revision.regions(key, nonce, SIDE**2, subject.backend)

    def decoded(first_byte: int) -> list[int]:
        container = first_byte.to_bytes(PIXEL_SIZE, "little") * SIDE**2
        payloads = running.extract(subject.backend, container, regions)
        return integers(b"".join(payloads), PIXEL_PAYLOAD)

    # A pixel of zeros decodes to its mask. Wherever the noise bit is, a first byte of 3 adds one or
    # two set bits from bit 0 up, and decoding turns those to the right by the rotation.
    masks = decoded(0)
    turns = {(bits << 7 | bits) >> turn & 0x7F: turn for bits in (1, 3) for turn in range(7)}
    return masks, [turns[mask ^ other] for mask, other in zip(masks, decoded(3), strict=True)]


def rotation_bias(subject: Subject) -> Shown:
    """With the key, count the favoured residues. As a control, take another pixel's mask."""
    masks, rotations = list[int](), list[int]()
    for _ in range(2):  # One container falls short by chance once in 500 runs.
        more_masks, more_rotations = masks_and_rotations(subject)
        masks, rotations = masks + more_masks, rotations + more_rotations
        own, control = (
            sum((turn - mask) % 7 in FAVOURED for turn, mask in zip(rotations, paired, strict=True))
            for paired in (masks, masks[1:] + masks[:1])
        )
        if (found := deviations(own, len(masks))) > THRESHOLD:
            break
    return Shown(
        found > THRESHOLD,
        f"rotation - mask, mod 7, is in {FAVOURED} for {own} of {len(masks)} pixels:"
        f" {found:+.1f} standard deviations from {CHANCE},"
        f" and {deviations(control, len(masks)):+.1f} with the next pixel's mask;"
        f" at {HITS}/256, someone with no key needs"
        f" {(5 / keyless_deviations(2**20)) ** 2:.0f} MiB of zeros for +5",
    )
