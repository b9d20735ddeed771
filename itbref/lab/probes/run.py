"""The list of probes, and running them within a budget."""

from collections.abc import Callable, Iterable, Sequence
from math import ceil
from time import process_time

import numpy as np

from ...backend.delegating import has_own
from ...reference.interlock import Deal
from ...reference.plans import plan_deal
from ..report import Report
from ..results import ProbeResult
from . import flips, outputs, stages, survey, wires
from .counts import Count, NotExamined
from .judging import judge
from .subject import Draws, Round, Subject

PROBES: dict[str, Callable[[Round], Iterable[Count]]] = {
    "bit-bias": outputs.bit_bias,
    "avalanche": flips.avalanche,
    "collisions": outputs.collisions,
    "linear-relations": outputs.linear_relations,
    "related-inputs": flips.related_inputs,
    "related-keys": flips.related_keys,
    "weak-keys": flips.weak_keys,
    "ranks": stages.ranks,
    "noise-positions": stages.noise_positions,
    "rotations": stages.rotations,
    "masks": stages.masks,
    "noise": stages.noise,
    "paths": stages.paths,
    "ties": stages.ties,
    "long-records": stages.long_records,
    "wire-bytes": wires.wire_bytes,
    "wire-pixels": wires.wire_pixels,
    "two-messages": wires.two_messages,
}

SECONDS = 30  # of CPU, which the default budget is expected to keep within


def affordable(subject: Subject, least: float) -> float:
    """Return the default budget: 1, halved until a few timed calls say that it fits."""
    key, draws = subject.stage_key, Draws(b"timing")

    def timed(work: Callable[[bytes], object]) -> float:
        times = []
        for _ in range(3):
            nonce, start = draws.read(key.nonce_size), process_time()
            try:
                work(nonce)
            except Exception:  # The probe that meets this will report it.
                return 0
            times.append(process_time() - start)
        return min(times)

    def deal(nonce: bytes) -> None:
        ranks = plan_deal(subject.backend, key, nonce, 32).ranks
        survey.lanes_of_bits(subject, Deal.in_order(key.interlock, ranks, 32), 32)

    def call_each(_: bytes) -> None:
        for use in outputs.single_calls(Round(subject, b"", 0, 1, 1), draws):
            subject.run(use.hashes, 64)

    call = timed(call_each) / 64
    pixel, block = timed(lambda nonce: survey.container(subject, nonce, 90)) / 90, timed(deal) / 32
    adapter = key.seeds.noise.adapter
    inputs = adapter.width + adapter.key_size + key.nonce_size
    groups = key.pixel_seed_bits // (8 * adapter.width)
    calls = outputs.CALLS + 4 * flips.KEYS + 8 * inputs * flips.CALLS
    calls += groups * (3 * outputs.CHAINS + 2 * inputs * flips.CHAINS)
    on_wires = len(wires.PATTERNS) * wires.MESSAGES * wires.PIXELS
    pixels = survey.PIXELS + 3 * survey.LONG
    if has_own(subject.backend, "embed"):  # The survey then embeds three times, and a wire once.
        on_wires //= 2
        pixels += survey.PATHS * survey.LEAST_SIDE**2
    seconds = call * calls + pixel * (pixels + on_wires) + block * (survey.BLOCKS + on_wires / 4)
    budget = 1.0
    while budget > least and budget * seconds > SECONDS:
        budget /= 2
    return budget


def run(
    subject: Subject,
    names: Sequence[str],
    budget: float,
    seed: bytes,
    progress: Callable[[int, int], object] | None,
) -> Report:
    """Run the probes in as many rounds as the budget pays for, so that memory stays bounded."""
    rounds = ceil(budget)
    totals: dict[str, dict[str, Count]] = {name: {} for name in names}
    reasons: dict[str, str] = {}
    for number in range(rounds):
        sample = Round(subject, seed, number, budget / rounds, budget)
        for i, name in enumerate(names):
            try:
                for count in () if name in reasons else PROBES[name](sample):
                    add(totals[name], count)
            except NotExamined as why:
                reasons[name] = str(why)
            except MemoryError:
                raise
            except Exception as error:  # The user's code may do anything.
                reasons[name] = f"it met {type(error).__name__}: {error}"
            if progress:
                progress(number * len(names) + i + 1, rounds * len(names))

    results = {name: result_of(list(totals[name].values()), reasons.get(name)) for name in names}
    left_out = [name for name in PROBES if name not in names]
    return Report(subject.settings, float(budget), seed, results, left_out)


def add(totals: dict[str, Count], count: Count) -> None:
    """Add a round's count to those of the earlier rounds."""
    if earlier := totals.get(count.what):
        count = count._replace(
            hits=np.add(earlier.hits, count.hits, dtype=np.int64),
            trials=earlier.trials + count.trials,
            chance=max(earlier.chance, count.chance),  # Only a bound can differ between rounds.
            example=earlier.example or count.example,
        )
    totals[count.what] = count


def result_of(counts: Sequence[Count], reason: str | None) -> ProbeResult:
    """Judge a probe. One that could have seen no effect at all has examined nothing."""
    measurements = judge(counts, len(PROBES)) if counts else []
    if all(each.smallest_effect is None for each in measurements):
        reason = reason or "the budget is too small for it to find anything"
    return ProbeResult(measurements, reason)
