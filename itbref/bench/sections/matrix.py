"""Upstream's published matrix, and the old wire beside its longest messages."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import groupby, product
from typing import TypeAlias

from ...cipher import Cipher
from ...errors import BackendError
from ...key import Key
from ...reference.reading import reader
from ...reference.record import read_record
from ...reference.revisions import REVISIONS
from ..agreement import Shape
from ..plan import MATRIX_KEY_BITS, MATRIX_NONCE_BITS, MIB, NEW, OLD, OLD_MIB
from ..results import Case
from ..run import Need, Run, Step
from ..timing import random_message, seconds_per_byte, throwaway_key

Row: TypeAlias = tuple[Case, ...]  # the cells of one primitive and size of key

OVERTIME = 1.5  # times its seconds, which the matrix may take before it leaves a row out
SAMPLES_PER_ROUND = {1: 3}  # by MiB: short messages are cheap, and the noisiest


def cases(run: Run) -> Iterator[Case]:
    """Yield the cells. A key's longest message comes first, and sizes its scratch memory."""
    plan = run.plan
    for primitive, bits in product(plan.primitives, plan.key_bits):
        case = Case("matrix", revision=NEW, primitive=primitive, bits=bits)
        if OLD_MIB in plan.mib and primitive in REVISIONS[OLD].adapters:
            yield case._replace(revision=OLD, mib=OLD_MIB)
        yield from (case._replace(mib=mib) for mib in sorted(plan.mib, reverse=True))


def need_of(run: Run, case: Case) -> Need:
    """One sample checks all three sizes of key, since its seeds are of all three."""
    shape = Shape(case.revision, case.primitive, MATRIX_NONCE_BITS[case.revision], MATRIX_KEY_BITS)
    return Need(run.fastest, shape)


def needs(run: Run) -> list[Need]:
    """Return what `measure` times."""
    return [need_of(run, case) for case in cases(run)]


def keyed(run: Run, case: Case) -> tuple[Key, Cipher]:
    """Return a key that writes single messages, and its cipher on all cores."""
    key = throwaway_key(
        revision=case.revision,
        primitive=case.primitive,
        key_bits=case.bits,
        nonce_bits=MATRIX_NONCE_BITS[case.revision],
        mode="singlemsg-nomac",
    )
    return key, run.cipher(need_of(run, case), key, run.threads)


def check_one_record(key: Key, wire: bytes) -> None:
    """Stop unless a wire is a single container, as the published figures' messages are."""
    read, revision = reader(wire), key._core.revision
    read(revision.stream_prefix_size if revision.has_streams else 0)
    if read_record(key._core, read) is None or read(1):
        raise BackendError("a message of the matrix is not one container")


def affordable(
    costs: Mapping[Row, float], seconds: float, limit: float, most: int
) -> dict[Row, int]:
    """Return the rounds that fit `seconds`, or the single rounds that fit `limit`.

    Of the rows that have most rounds, the costliest gives one up first.
    """
    rounds = dict.fromkeys(costs, most)
    while True:
        row = max(rounds, key=lambda row: (rounds[row], costs[row]))
        total = sum(rounds[row] * cost for row, cost in costs.items())
        if not rounds[row] or total <= (seconds if rounds[row] > 1 else limit):
            return rounds
        rounds[row] -= 1


def turns(run: Run, row: Row) -> Iterator[tuple[Key, Cipher, list[Case]]]:
    """Yield each of a row's keys, with the messages that it takes in one round."""
    for probe, same_key in groupby(row, lambda case: case._replace(mib=0)):
        messages = [case for case in same_key for _ in range(SAMPLES_PER_ROUND.get(case.mib, 1))]
        yield *keyed(run, probe), messages


def round_cost(run: Run, row: Row) -> float:
    """Estimate the seconds of one round, from a message of 1 MiB."""
    mib = MIB // run.effort.shrink
    return sum(
        2 * mib * sum(case.mib for case in messages) * seconds_per_byte(cipher, mib)
        for _, cipher, messages in turns(run, row)
    )


def one_round(run: Run, row: Row) -> list[Step]:
    """Return a row's steps. Rows do not take turns: each holds 600 MB of scratch memory."""
    return [
        run.round_trip_step(
            case,
            cipher,
            random_message(case.mib * MIB // run.effort.shrink),
            inspect=partial(check_one_record, key),
        )
        for key, cipher, messages in turns(run, row)
        for case in messages
    ]


def measure(run: Run) -> None:
    """Time the cells. Their sizes are the published ones, so a slow row gets fewer rounds."""
    start, seconds, most = time.monotonic(), run.effort.matrix_seconds, run.effort.long_runs
    rows = [tuple(row) for _, row in groupby(cases(run), lambda case: (case.primitive, case.bits))]
    waiting, had = {row: round_cost(run, row) for row in rows}, Counter[int]()

    # Each row shares out the time anew, since the load may have changed.
    def measure_row(row: Row) -> None:
        spent = time.monotonic() - start
        rounds = affordable(waiting, seconds - spent, OVERTIME * seconds - spent, most)[row]
        del waiting[row]
        had[rounds] += 1
        for step in rounds * one_round(run, row):
            step()

    run.perform(partial(measure_row, row) for row in rows)
    if min(had) < most:
        counts = ", ".join(f"{had[rounds]} had {rounds}" for rounds in sorted(had, reverse=True))
        run.results.notes.append(
            f"For lack of time, not every row of the matrix had {most} rounds: {counts}."
        )
