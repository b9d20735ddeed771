"""Probes of the stages: are their choices spread evenly, and is each independent of the others?"""

from collections.abc import Iterator
from math import prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..._harness import running
from ...reference.pixels import PIXEL_PAYLOAD, PIXEL_SIZE
from ...reference.plans import plan_deal, plan_regions
from . import counts, survey
from .counts import Array, Count
from .subject import Round

# A path's parts are uneven, so its places are only nearly uniform. These bound the chance that a
# given p goes to one of 75 places, or into one half of them, with room to spare.
ONE_PLACE, ONE_HALF = 1 / 20, 3 / 5
ONE_PATH = 2**-16  # likewise for a whole path, of which there are at least 4! × 18^4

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
    yield steady("a byte of a block's rank", taken.ranks, 256, ("block", "byte"))


def steady(what: str, values: Array, k: int, axes: tuple[str, ...]) -> Count:
    """Count, at each place by itself, how often one of k values is that of the last message."""
    same = (values[1:] == values[:-1]).sum(axis=0)
    return Count(f"{what} is the same under the next nonce", same, len(values) - 1, 1 / k, axes)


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
    values = sample.shared(survey.pixels).noise_positions
    yield from spread("a noise position", values, 8)
    yield steady("a p's noise position", values, 8, ("region", "p"))


def rotations(sample: Round) -> Iterator[Count]:
    """Is each rotation as likely, whatever those of other pixels are?"""
    values = sample.shared(survey.pixels).rotations
    yield from spread("a rotation", values, 7)
    yield steady("a p's rotation", values, 7, ("region", "p"))


def masks(sample: Round) -> Iterator[Count]:
    """Are the XOR masks uniform?"""
    rows = counts.as_bytes(sample.shared(survey.pixels).masks, PIXEL_PAYLOAD)
    yield from counts.uniformity("a mask", rows.reshape(-1, PIXEL_PAYLOAD))
    for i in range(3):
        yield counts.set_bits(f"a bit of a mask is 1 in region {i}", np.concatenate(rows[:, i]))
    changes = (rows[:, :, 1:] ^ rows[:, :, :-1]).reshape(-1, PIXEL_PAYLOAD)
    yield counts.set_bits("a bit of a mask differs from the last mask's", changes)
    by_pixel = rows.reshape(len(rows), -1, PIXEL_PAYLOAD)
    yield steady("a byte of a pixel's mask", by_pixel, 256, ("pixel", "byte"))


def noise(sample: Round) -> Iterator[Count]:
    """Does each byte of a container take a fair bit from the sender's random bytes?"""
    subject, draws = sample.subject, sample.draws("noise")
    key, size = subject.stage_key, survey.side_for(sample.size(48**2, 1)) ** 2
    regions = plan_regions(subject.backend, key, draws.read(key.nonce_size), size)
    payloads = [draws.read(PIXEL_PAYLOAD * size // 3) for _ in range(3)]
    first, second, third = (
        counts.as_rows(running.embed(subject.backend, payloads, regions, random), PIXEL_SIZE)
        for random in [draws.read(PIXEL_SIZE * size) for _ in range(3)]
    )
    differs = first != second
    event = "other random bytes change"
    yield Count(f"{event} a byte of a pixel", differs.sum(axis=0), size, 1 / 2, ("byte",))
    yield Count(f"{event} any byte of a pixel", differs.sum(), differs.size, 1 / 2)
    alike = (differs[:, 1:] == differs[:, :-1]).sum(axis=0)
    yield Count(f"{event} both or neither of two bytes", alike, size, 1 / 2, ("byte",))
    # The first two containers show where some noise bits are, and the third what they hold.
    held = counts.bits(third)[counts.bits(first ^ second) == 1]
    yield Count("a noise bit is 1", held.sum(), held.size, 1 / 2)


def paths(sample: Round) -> Iterator[Count]:
    """Does the place of each pixel, and of each slot, depend on the nonce and on the region?"""
    subject, draws = sample.subject, sample.draws("paths")
    nonces = [draws.read(subject.key.nonce_size) for _ in range(sample.size(survey.PATHS, 32))]
    places = np.array([survey.pixel_paths(subject, nonce) for nonce in nonces])
    yield from placing("a p", "region", places)
    same = (places == np.roll(places, -1, axis=1)).sum(axis=0)
    event = "a p goes where it does in the next region"
    yield Count(event, same, len(places), ONE_PLACE, ("region", "p"), at_most=True)
    slots = [survey.slot_paths(subject, nonce) for nonce in nonces]
    if slots[0] is not None:
        yield from placing("a block", "lane", np.array(slots))
        # Layers I and II are on, so there are many more paths than starting points.
        for part, each in ("region", places), ("lane", np.array(slots)):
            hits = np.array([counts.duplicates(each[:, i].astype(np.uint8)) for i in range(3)])
            event = f"a {part} has the whole path that it had under another nonce"
            yield Count(event, hits, len(each), len(each) * ONE_PATH, (part,), at_most=True)


def placing(what: str, part: str, places: Array) -> Iterator[Count]:
    """Count where each thing goes. `places` goes by nonce, region or lane, and thing."""
    trials, _, n = places.shape
    axes = (part, what.removeprefix("a "))
    same = (places[1:] == places[:-1]).sum(axis=0)
    event = f"{what} goes where it did under the last nonce"
    yield Count(event, same, trials - 1, ONE_PLACE, axes, at_most=True)
    halves = {
        "the first half": places < n // 2,
        "the last half": places > n // 2,
        "the middle half": abs(places - n // 2) <= n // 4,
        "an even place": places % 2 == 0,
        "an odd place": places % 2 == 1,
    }
    for half, inside in halves.items():
        event = f"{what} goes to {half} of its {part}"
        yield Count(event, inside.sum(axis=0), trials, ONE_HALF, axes, at_most=True)


def long_records(sample: Round) -> Iterator[Count]:
    """Do the stages keep choosing evenly, far into a record?"""
    subject, draws, n = sample.subject, sample.draws("long"), sample.size(survey.LONG, 1)
    key = subject.stage_key
    taken = survey.container(subject, draws.read(key.nonce_size), survey.side_for(3 * n) ** 2)
    yield from spread("a noise position", taken.noise_positions.reshape(1, 3, -1), 8)
    yield from spread("a rotation", taken.rotations.reshape(1, 3, -1), 7)
    yield from counts.uniformity("a mask", counts.as_bytes(taken.masks, PIXEL_PAYLOAD))
    deal = plan_deal(subject.backend, key, draws.read(key.nonce_size), n)
    yield from counts.uniformity("a rank", survey.ranks_of(subject, deal, n))


def ties(sample: Round) -> Iterator[Count]:
    """Does one of a pixel's noise position, rotation and mask tell anything of another?"""
    _, pos, rot, mask = (each.ravel() for each in sample.shared(survey.pixels))
    few = (
        None
        if sample.budget >= SURE_BUDGET
        else int(FEW_PIXELS * sample.scale / max(1, sample.budget))
    )
    rows = counts.as_bytes(mask, PIXEL_PAYLOAD)
    is_odd = counts.bits(rows).sum(axis=1) % 2 == 1
    for name, values, k in ("rotation", rot, 7), ("noise position", pos, 8):
        for factor in range(k - 1, 0, -1):
            combined = mask[:few] + factor * values[:few].astype(np.uint64)
            yield from counts.residue_sets(f"the mask + {factor} × the {name}", combined, k)
        with_value = np.array([counts.ones(rows[values == value]) for value in range(k)])
        without = np.bincount(values, minlength=k)[:, None] - with_value
        event = f"a bit of the mask tells whether the {name} has a value"
        hits = without + with_value.sum(axis=0) - with_value
        yield Count(event, hits, len(rows), 1 / 2, ("value", "bit"))
        hits = np.array([np.count_nonzero(is_odd == (values == value)) for value in range(k)])
        event = f"the mask's parity tells whether the {name} has a value"
        yield Count(event, hits, len(rows), 1 / 2, ("value",))
        cells = [np.bincount(k * byte.astype(int) + values, minlength=256 * k) for byte in rows.T]
        event, axes = f"a byte of the mask and a {name} come together", ("byte", "pair of values")
        yield Count(event, np.array(cells), len(rows), 1 / (256 * k), axes)
    both = np.bincount(8 * rot + pos, minlength=56).reshape(7, 8)
    event = "a rotation and a noise position come together"
    yield Count(event, both, len(rot), 1 / 56, ("rotation", "noise position"))
