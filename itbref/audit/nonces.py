"""What records with the same nonces give away to someone with no key."""

from functools import reduce
from itertools import combinations, product
from operator import or_

from .._harness import running
from ..reference.notation import chunks, integer, integers, xor
from ..reference.paths import positions
from ..reference.pixels import PIXEL_PAYLOAD, PIXEL_SIZE, decode_pixel, encode_pixel
from ..reference.randomness import RandomSource, SeededRandom
from .layout import records, regions
from .subject import LONG, Shown, Subject, Wire, needs

# Under any masks, these are a pixel's payload when the plaintext is all 00, and when it is all ff.
OF_ZEROS, OF_ONES = b"\x01" * PIXEL_PAYLOAD, b"\xff" * PIXEL_PAYLOAD

INTERLOCK_NONCE, MAIN_NONCE = 2, 3  # among a message's draws, from 1 (Frozen 13.4)

NOISE_BITS = [integer(bytes([1 << pos]) * PIXEL_SIZE) for pos in range(8)]


class StuckNonces(SeededRandom):
    """Repeats its nonces whenever it is made again, but takes fill and noise from `fresh`."""

    def __init__(self, fresh: SeededRandom) -> None:
        super().__init__(b"stuck")
        self._fresh = fresh

    def fill(self, out: memoryview) -> None:
        self._fresh.fill(out)


class StuckDraw(RandomSource):
    """Fresh but for the draw of this number, which is the same whenever it is made again."""

    def __init__(self, fresh: SeededRandom, stuck: int) -> None:
        self._fresh, self._left = fresh, stuck

    def read(self, size: int) -> bytes:
        self._left -= 1
        return (self._fresh if self._left else SeededRandom(b"stuck")).read(size)


def container(wire: Wire) -> bytes:
    """Return the pixels of a message."""
    return bytes(records(wire)[0].record.container)


def matching_pixels(one: Wire, other: Wire) -> int:
    """Count the pixels whose bytes differ in at most one position, as noise bits do."""
    difference = xor(container(one), container(other))
    return sum(reduce(or_, pixel).bit_count() <= 1 for pixel in chunks(difference, PIXEL_SIZE))


def repeated_nonce(subject: Subject) -> Shown:
    """The same nonces give the same masks, so equal payload shows as pixels that are equal but
    for their noise bits. Seeing that takes no key."""
    key, common = subject.key(), subject.random.read(1400)

    def sealed(ending: bytes, stuck: bool) -> Wire:
        random = StuckNonces(subject.random) if stuck else subject.random
        return subject.seal(key, common + ending, as_message=True, random=random)

    repeated, fresh = (
        matching_pixels(sealed(b"yes", stuck), sealed(b"no!", stuck)) for stuck in (True, False)
    )
    return Shown(
        repeated > fresh,
        f"two messages that begin alike match in {repeated} pixels; with fresh nonces, in {fresh}",
    )


def unmasked(zeros: bytes, ones: bytes, secret: bytes) -> dict[int, bytes]:
    """Return the payload of each pixel of `secret` that the other two containers unmask.

    The XOR of those two has no mask, so it shows the noise position and the rotation.
    """
    difference, no_noise = xor(OF_ZEROS, OF_ONES), bytes(PIXEL_SIZE)
    rotations = {
        (pos, integer(encode_pixel(difference, pos, rotation, no_noise))): rotation
        for pos, rotation in product(range(8), range(7))
    }
    against_zeros, payloads = chunks(xor(zeros, secret), PIXEL_SIZE), {}
    for at, seen in enumerate(integers(xor(zeros, ones), PIXEL_SIZE)):
        guesses = [(pos, seen & ~noise) for pos, noise in enumerate(NOISE_BITS)]
        fitting = [(guess[0], rotations[guess]) for guess in guesses if guess in rotations]
        if len(fitting) == 1:
            payloads[at] = xor(decode_pixel(against_zeros[at], *fitting[0]), OF_ZEROS)
    return payloads


def payload_pixels(subject: Subject, wire: Wire) -> dict[int, bytes]:
    """With the key, return the payload of each pixel."""
    three = regions(subject, wire, records(wire)[0].record)
    payloads = b"".join(running.extract(subject.backend, container(wire), three))
    places = (place for region in three for place in positions(region.path))
    return dict(zip(places, chunks(payloads, PIXEL_PAYLOAD), strict=True))


def repeated_main_nonce(subject: Subject) -> Shown:
    """The interlock only moves bits, so a fresh interlock nonce leaves runs of 00 and ff alone."""
    key = subject.key()
    needs(sum(subject.revision.nonce_parts(key)) > key.nonce_size, "second nonce")

    def sealed(plaintext: bytes, stuck: int = MAIN_NONCE) -> Wire:
        random = StuckDraw(subject.random, stuck)
        return subject.seal(key, plaintext, as_message=True, random=random)

    def attack(stuck: int) -> tuple[Wire, int, int]:
        plaintexts = bytes(LONG), bytes(LONG), b"\xff" * LONG, subject.random.read(LONG)
        zeros, again, ones, secret = (sealed(plaintext, stuck) for plaintext in plaintexts)
        read = unmasked(container(zeros), container(ones), container(secret))
        right = read.items() & payload_pixels(subject, secret).items()
        return zeros, matching_pixels(zeros, again), len(right)

    zeros, matches, read = attack(MAIN_NONCE)
    _, fresh_matches, fresh_read = attack(INTERLOCK_NONCE)
    pixels = len(container(zeros)) // PIXEL_SIZE
    halves = [sealed(bytes(LONG // 2) + subject.random.read(LONG // 2)) for _ in range(8)]
    pairs = [matching_pixels(*pair) for pair in combinations(halves, 2)]
    return Shown(
        matches > fresh_matches,
        f"two wires of {LONG} zeros match in {matches / pixels:.0%} of their pixels, noise bits"
        f" aside, and two of half zeros in {sum(pairs) / len(pairs) / pixels:.0%};"
        f" the matches with a wire of zeros put the length at {PIXEL_PAYLOAD * matches}, and the"
        f" other's zeros at {PIXEL_PAYLOAD * matching_pixels(zeros, halves[0])} bytes;"
        f" wires of 00 and ff unmask {read} of a third one's {pixels} pixels;"
        f" with only the interlock nonce repeated, {fresh_matches} match and {fresh_read} are"
        " unmasked",
    )
