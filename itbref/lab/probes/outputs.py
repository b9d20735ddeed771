"""Probes of what the hash returns as its counter runs: bias, collisions and linear relations."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...reference.chainhash import Counted, Seed
from ...reference.notation import ceil_div, chunks
from . import counts
from .counts import Array, Count
from .subject import Draws, Round, Use

CALLS = 2**15  # in a run of single calls
CHAINS = 2**12  # in a run of each seed's whole ChainHash
PAIRED = 2**13  # rows in which every two bits are compared
TRIPLED = 2**12  # rows in which every three bits are
LONGEST_PERIOD = 2**24  # No counter of a record gets so far.
PIXEL_BYTES = 16  # of a hash, which are all that a pixel uses


class Runs(NamedTuple):
    """Hashes of consecutive counters, one in each row."""

    calls: list[tuple[Use, Array]]  # of one call, under a random seed input and fixed key
    chains: list[tuple[Use, Array]]  # of the key's own seeds, all under one nonce

    @property
    def together(self) -> Array:
        """The hashes of all the key's seeds."""
        return np.concatenate([rows for _, rows in self.chains])

    def named(self) -> list[tuple[str, Array]]:
        """Return each run, with its name."""
        calls = [(f"one call of the {use.name}", rows) for use, rows in self.calls]
        return calls + [(f"the ChainHash of {use.name}", rows) for use, rows in self.chains]


def single_calls(sample: Round, draws: Draws) -> list[Use]:
    """Return the distinct uses, each cut down to one call under new secrets."""
    found = []
    for use in sample.subject.distinct_uses(draws.read(sample.subject.key.nonce_size)):
        adapter = use.hashes.seed.adapter
        seed = Seed(adapter, draws.read(adapter.key_size), draws.read(adapter.width))
        found.append(use._replace(hashes=replace(use.hashes, seed=seed)))
    return found


def runs(sample: Round, draws: Draws) -> Runs:
    """Take the runs."""
    subject, calls, chains = sample.subject, sample.size(CALLS, 640), sample.size(CHAINS, 32)
    uses = subject.uses(draws.read(subject.key.nonce_size))
    return Runs(
        [(use, subject.run(use.hashes, calls)) for use in single_calls(sample, draws)],
        [(use, subject.run(use.hashes, chains)) for use in uses],
    )


def bit_bias(sample: Round) -> Iterator[Count]:
    """Is each bit fair, and is each value of a byte, or of a word's residue, as likely?"""
    taken = sample.shared(runs)
    named = taken.named()
    everything = np.concatenate([rows for _, rows in named])
    yield from counts.balance("the hash", everything)
    yield from counts.weights("the hash", everything)
    for name, rows in named:  # A bias may depend on the secrets, or on the kind of input.
        yield counts.set_bits(f"a bit of {name} is 1", rows)
    n, ends = sample.size(256, 64), 2 ** np.arange(10, LONGEST_PERIOD.bit_length(), 2)
    for use, _ in taken.calls:
        far = (sample.subject.run(replace(use.hashes, first=int(end) - n), n) for end in ends)
        event = f"a bit of one call of the {use.name} is 1 just below the counter 2^(10 + 2k)"
        yield Count(event, np.array([counts.ones(rows) for rows in far]), n, 1 / 2, ("k", "bit"))
    for modulus in counts.MODULI:
        residues = (everything.view("<u8") % modulus).astype(np.uint8)
        hits = np.array([np.bincount(word, minlength=modulus) for word in residues.T])
        event = f"a word of the hash has a residue mod {modulus}"
        yield Count(event, hits, len(everything), 1 / modulus, ("word", "residue"))


def collisions(sample: Round) -> Iterator[Count]:
    """Does the hash repeat, by a period or by having few values? Do two seeds hash alike?"""
    taken = sample.shared(runs)
    for use, rows in taken.calls:
        # Steps of a whole run beyond it meet it again if there is a period that they reach.
        n, first = len(rows), use.hashes.first
        steps = range(n, min(n * n, LONGEST_PERIOD) + 1, n)
        far = [sample.subject.at(use.hashes, [(first + step) % 2**32]) for step in steps]
        yield from counts.repeats(f"one call of the {use.name}", np.concatenate([rows, *far]))
        yield counts.echoes(f"one call of the {use.name}", rows[:PAIRED, :PIXEL_BYTES])
    yield from counts.repeats("the ChainHash of any seed", taken.together)


def linear_relations(sample: Round) -> Iterator[Count]:
    """Is an XOR of bits constant, or biased: in one output, in neighbours, or with the input?"""
    taken, draws = sample.shared(runs), sample.draws("linear")
    calls = [(f"one call of the {use.name}", rows) for use, rows in taken.calls]
    share = PAIRED // len(calls)
    pooled = np.concatenate([*(rows[:share] for _, rows in calls), taken.together[::8]])
    yield counts.agreements("the hash", pooled)
    yield counts.equal_bytes("the hash", pooled)
    yield counts.triples("the hash", pooled[:: ceil_div(len(pooled), TRIPLED), :PIXEL_BYTES])
    yield from counts.relation("the ChainHash of a pixel", taken.chains[0][1])
    for name, rows in calls:
        width = rows.shape[1]
        yield from counts.relation(name, rows)
        pairs = rows[: len(rows) // 2 * 2].reshape(-1, 2 * width)
        yield from counts.relation(f"two neighbours, each {name},", pairs)
        # The XOR over 2^k counters is zero for a function of them whose degree is below k.
        for k in range(1, len(rows).bit_length() - 1):
            rows = rows[: len(rows) - 1 : 2] ^ rows[1::2]
            event = f"the XOR over {2**k} counters of {name} has"
            yield counts.set_bits(f"{event} a bit set", rows)
            yield Count(f"{event} any bit set", counts.ones(rows).sum(), 8 * rows.size, 1 / 2)
    for use, _ in taken.calls:
        yield from relation_with_input(sample, use, draws)


def relation_with_input(sample: Round, use: Use, draws: Draws) -> Iterator[Count]:
    """Look for an affine relation of the output with the data, and with the secrets."""
    head, seed, run = use.hashes.head, use.hashes.seed, sample.subject.run
    adapter = seed.adapter

    def with_data(value: bytes) -> Counted:
        return Counted.starting_with(seed, head + value, len(head))

    def with_secrets(value: bytes) -> Counted:
        other = Seed(adapter, value[adapter.width :], value[: adapter.width])
        return replace(use.hashes, seed=other)

    inputs = [("its data", 4 + len(use.hashes.tail), with_data)]
    if use.kind == "rank":  # The shortest input is mixed the least.
        inputs.append(("its secrets", adapter.width + adapter.key_size, with_secrets))
    for name, size, hashes in inputs:
        n = 8 * (adapter.width + size) + counts.SPARE_ROWS + 1
        if sample.scale < 1 / 8:  # It takes hundreds of calls, or thousands.
            n = 0
        rows = [
            run(hashes(each), 1).tobytes() + each for each in chunks(draws.read(n * size), size)
        ]
        what = f"one call of the {use.name}, followed by {name},"
        yield from counts.relation(what, counts.as_rows(b"".join(rows), adapter.width + size))
