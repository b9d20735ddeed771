"""Probes of whole messages under chosen plaintexts, as someone with no key sees them."""

from collections.abc import Iterator

import numpy as np

from ..._harness import running
from ...reference.pixels import PIXEL_PAYLOAD, PIXEL_SIZE
from . import counts, survey
from .counts import Array, Count
from .subject import Draws, Round

MESSAGES, PIXELS = 4, 3000  # of each plaintext, and about so many in each message
PATTERNS = {"zeros": b"\0", "ones": b"\xff", "text": b"attack at dawn. "}


def containers(sample: Round, draws: Draws) -> dict[str, Array]:
    """Seal each plaintext several times. The arrays go by message, pixel and byte."""
    key, backend = sample.subject.stage_key, sample.subject.backend
    size = PIXEL_PAYLOAD * sample.size(PIXELS, 1)
    found: dict[str, list[Array]] = {name: [] for name in PATTERNS}
    for _ in range(sample.size(MESSAGES, 2)):
        label = draws.read(32)  # The plaintexts share nonces, and no count mixes two of them.
        for name, pattern in PATTERNS.items():
            wire = running.seal(backend, key, (pattern * size)[:size], Draws(label), None)
            _, (record,) = running.cut_up(key, wire, is_stream=False)
            found[name].append(counts.as_rows(bytes(record.container), PIXEL_SIZE))
    # In the older revisions, a container's size can depend on the nonces.
    return {
        name: np.array([c[: min(map(len, each))] for c in each]) for name, each in found.items()
    }


def wire_bytes(sample: Round) -> Iterator[Count]:
    """Are the bits of a container fair, and the values of its bytes as likely?"""
    for name, messages in sample.shared(containers).items():
        yield from counts.balance(f"a pixel under {name}", np.concatenate(messages))


def wire_pixels(sample: Round) -> Iterator[Count]:
    """Are the bits of a pixel unrelated to each other, and to those of other pixels?"""
    for name, messages in sample.shared(containers).items():
        what, rows = f"a pixel under {name}", np.concatenate(messages)
        yield counts.agreements(what, rows)
        yield from counts.relation(what, rows)
        yield counts.set_bits(f"a bit of {what} differs from the last", rows[1:] ^ rows[:-1])
        yield repeated_pixels(f"{what} is another of its message", messages[0])


def repeated_pixels(what: str, rows: Array) -> Count:
    """Count the pixels that repeat, whatever their bits in one position, which may be noise."""
    hits = [counts.duplicates(rows | np.uint8(1 << position)) for position in range(8)]
    chance = 2 * counts.repeat_chance(len(rows), PIXEL_PAYLOAD)  # Twice allows for `ties`.
    event = f"{what}, but for the bits in one position"
    return Count(event, np.array(hits), len(rows), chance, ("position",), at_most=True)


def two_messages(sample: Round) -> Iterator[Count]:
    """Do two messages of one plaintext, under different nonces, have anything in common?"""
    for name, messages in sample.shared(containers).items():
        changes = np.concatenate(messages[1:] ^ messages[:-1])
        yield from counts.balance(f"the XOR of two messages' pixels under {name}", changes)
        yield repeated_pixels(
            f"a pixel under {name} is another of any message", np.concatenate(messages)
        )
    taken = sample.shared(survey.pixels)
    for what, values, k in (
        ("noise position", taken.noise_positions, 8),
        ("rotation", taken.rotations, 7),
        ("low byte of the mask", taken.masks % 256, 256),
    ):
        same = values[1:] == values[:-1]
        event = f"a p has the same {what} in two messages"
        yield Count(event, same.sum(axis=(0, 2)), same[:, 0].size, 1 / k, ("region",))
