"""Probes of the stages: are their choices spread evenly, and is each independent of the others?"""

from collections.abc import Iterator
from math import prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..._harness import running
from ...reference.pixels import PIXEL_PAYLOAD, PIXEL_SIZE
from ...reference.plans import plan_regions
from . import counts, survey
from .counts import Array, Count
from .subject import Round

# No pixel is the first of a path more often: the path begins in any of six or more parts.
FIRST_PIXEL = 1 / 5

# Every key ties a pixel's rotation to its mask, faintly (Frozen 17, note 11). A sample that saw
# that only now and then would make the verdict a matter of luck. So below a budget at which it is
# all but sure to be seen, `ties` takes residues of so few pixels that it is all but sure not to be.
SURE_BUDGET, FEW_PIXELS = 8, 6000


def ranks(sample: Round) -> Iterator[Count]:
    """Are the ranks uniform, and does each bit of a block go to each lane as often?"""
    taken, interlock = sample.shared(survey.blocks), sample.subject.key.interlock
    lanes = taken.lanes.reshape(-1, interlock.bits)
    n, hits = len(lanes), np.array([(lanes == lane).sum(axis=0) for lane in range(3)])
    yield Count("a bit of a block goes to a lane", hits, n, 1 / 3, ("lane", "bit"))
    # A rank is reduced modulo the number of choices, which favours none by as much as twice.
    repeated, chance = counts.duplicates(lanes.astype(np.uint8)), 2 * n / prod(interlock.choices)
    yield Count("a block is dealt as another is", repeated, n, chance, at_most=True)
    for lane in range(3):
        repeated = counts.duplicates(np.packbits(lanes == lane, axis=1))
        event = f"lane {lane} takes the same bits of a block as of another"
        yield Count(event, repeated, n, 2 * n / interlock.choices[0], at_most=True)
    yield from counts.uniformity("a rank", taken.ranks.reshape(n, -1))


def spread(what: str, values: Array, k: int) -> Iterator[Count]:
    """Count the k values of a pixel's choice, and how often it is that of another pixel."""
    each = np.array([np.bincount(values[:, i].ravel(), minlength=k) for i in range(3)])
    yield Count(f"{what} has a value", each.sum(axis=0), values.size, 1 / k, ("value",))
    event = f"{what} has a value in one region"
    yield Count(event, each, values.size // 3, 1 / k, ("region", "value"))
    step = (values[..., 1:] + k - values[..., :-1]) % k
    event = f"{what} exceeds the last by an amount, mod {k}"
    yield Count(event, np.bincount(step.ravel(), minlength=k), step.size, 1 / k, ("amount",))

    half = values.shape[2] // 2
    later = np.moveaxis(sliding_window_view(values, half, axis=2), 2, 0)[1:]
    hits = np.array([np.count_nonzero(shifted == values[..., :half]) for shifted in later])
    event = f"{what} is that of a later pixel"
    yield Count(event, hits, later[0].size, 1 / k, ("pixels between them",))
    hits = (values == np.roll(values, -1, axis=1)).sum(axis=(0, 2))
    event = f"{what} is that of the same p in the next region"
    yield Count(event, hits, values.size // 3, 1 / k, ("region",))


def noise_positions(sample: Round) -> Iterator[Count]:
    """Is each position as likely, whatever those of other pixels are?"""
    return spread("a noise position", sample.shared(survey.pixels).noise_positions, 8)


def rotations(sample: Round) -> Iterator[Count]:
    """Is each rotation as likely, whatever those of other pixels are?"""
    return spread("a rotation", sample.shared(survey.pixels).rotations, 7)


def masks(sample: Round) -> Iterator[Count]:
    """Are the XOR masks uniform?"""
    rows = counts.as_bytes(sample.shared(survey.pixels).masks, PIXEL_PAYLOAD)
    yield from counts.uniformity("a mask", rows.reshape(-1, PIXEL_PAYLOAD))
    for i in range(3):
        yield counts.set_bits(f"a bit of a mask is 1 in region {i}", np.concatenate(rows[:, i]))
    changes = (rows[:, :, 1:] ^ rows[:, :, :-1]).reshape(-1, PIXEL_PAYLOAD)
    yield counts.set_bits("a bit of a mask differs from the last mask's", changes)


def noise(sample: Round) -> Iterator[Count]:
    """Does each byte of a container take a bit from the sender's random bytes?"""
    subject, draws, size = sample.subject, sample.draws("noise"), survey.LEAST_SIDE**2
    key = subject.stage_key
    regions = plan_regions(subject.backend, key, draws.read(key.nonce_size), size)
    payloads = [draws.read(PIXEL_PAYLOAD * size // 3) for _ in range(3)]
    first, second = (
        running.embed(subject.backend, payloads, regions, draws.read(PIXEL_SIZE * size))
        for _ in range(2)
    )
    differs = counts.as_rows(first, PIXEL_SIZE) != counts.as_rows(second, PIXEL_SIZE)
    event = "other random bytes change"
    yield Count(f"{event} any byte of a pixel", differs.sum(), differs.size, 1 / 2)
    yield Count(f"{event} a byte of a pixel", differs.sum(axis=0), size, 1 / 2, ("byte",))
    alike = (differs[:, 1:] == differs[:, :-1]).sum(axis=0)
    yield Count(f"{event} both or neither of two bytes", alike, size, 1 / 2, ("byte",))


def paths(sample: Round) -> Iterator[Count]:
    """Does the order of the pixels, and of the slots, depend on the nonce and on the region?"""
    places = sample.shared(survey.pixels).places
    first = places[:, :, 0] % places.shape[2]
    for what, same in (
        ("under the last nonce", first[1:] == first[:-1]),
        ("in the next region", first == np.roll(first, -1, axis=1)),
    ):
        event = f"a path begins where it does {what}"
        yield Count(
            f"{event}, in any", same[:, :2].sum(), same[:, :2].size, FIRST_PIXEL, at_most=True
        )
        yield Count(event, same.sum(axis=0), len(same), FIRST_PIXEL, ("region",), at_most=True)
    taken = sample.shared(survey.blocks)
    if (slots := taken.first_slots) is not None:
        same, chance = slots[1:] == slots[:-1], 2 / taken.ranks.shape[1]
        event = "block 0 takes the slot that it does under the last nonce"
        yield Count(event, same.sum(axis=0), len(same), chance, ("lane",), at_most=True)


def ties(sample: Round) -> Iterator[Count]:
    """Does one of a pixel's noise position, rotation and mask tell anything of another?"""
    _, pos, rot, mask = (each.ravel() for each in sample.shared(survey.pixels))
    few = (
        None
        if sample.budget >= SURE_BUDGET
        else int(FEW_PIXELS * sample.scale / max(1, sample.budget))
    )
    rows = counts.as_bytes(mask, PIXEL_PAYLOAD)
    for name, values, k in ("rotation", rot, 7), ("noise position", pos, 8):
        for factor in range(k - 1, 0, -1):
            combined = mask[:few] + factor * values[:few].astype(np.uint64)
            yield from counts.residue_sets(f"the mask + {factor} × the {name}", combined, k)
        with_value = np.array([counts.ones(rows[values == value]) for value in range(k)])
        without = np.bincount(values, minlength=k)[:, None] - with_value
        event = f"a bit of the mask tells whether the {name} has a value"
        hits = without + with_value.sum(axis=0) - with_value
        yield Count(event, hits, len(rows), 1 / 2, ("value", "bit"))
    both = np.bincount(8 * rot + pos, minlength=56).reshape(7, 8)
    event = "a rotation and a noise position come together"
    yield Count(event, both, len(rot), 1 / 56, ("rotation", "noise position"))
