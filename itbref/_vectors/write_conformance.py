"""Our vectors of whole wires that each catch one fault: refusals, and boundaries."""

from collections.abc import Iterator
from itertools import count

from .._harness.keys import seeded_key
from .._harness.values import written
from ..reference import frame
from ..reference.randomness import SeededRandom
from ..reference.revisions import FROZEN, Revision
from ..reference.stages import REFERENCE
from . import boundaries
from .cases import Case, key_fields, read_key, unhex
from .damage import ANY, Forger, damages
from .wire_cases import form_fields, key_for, valid

PRIMITIVE = "blake2b512"  # The reference is quickest with it.
NARROW = "aescmac"  # and of those that allow every seed size, with this one
STEPS = 24


def wires(revision: Revision) -> Iterator[Case]:
    """Each damage in each form, forbidden keys, and the edges that a `digests` entry cannot aim."""
    settings = boundaries.smallest(revision, PRIMITIVE)
    for form, mac in [("message", "hmac-blake3"), ("stream", "kmac256")][
        : 1 + revision.has_streams
    ]:
        random, key = SeededRandom(form.encode()), key_for(revision, form, mac=mac, **settings)
        chunks = [random.read(20) for _ in range(3)]
        forger = Forger(key, form == "stream", random, REFERENCE)
        for each, plaintext, damage in damages(forger, chunks):
            case: Case = {"id": f"{form}-{damage.name}", "note": damage.note}
            case |= {"requirement": damage.requirement} | key_fields(each.key)
            case |= form_fields(20 if each.is_stream else None) | {"wire": damage.wire}
            if damage.error is None:
                case |= {"result": "valid", "plaintext": plaintext}
                case |= {"lenient": True} if damage.requirement == "strict" else {}
            else:
                case |= {"result": "invalid", "plaintext": ""}
                case |= {} if damage.error == ANY else {"error": damage.error}
            yield written(case)
    yield from forbidden_keys(revision)
    yield from largest_seeds(revision)
    if revision is FROZEN:
        yield from layer_2_edges()


def forbidden_keys(revision: Revision) -> Iterator[Case]:
    """Keys under which nothing may be sealed or opened."""
    base = key_fields(key_for(revision, "forbidden")) | form_fields(None)
    seeds, bad_keys = base["seeds"], dict[str, Case]()
    if not revision.seeds_may_repeat:
        for first, second in (("noise", "lock"), ("data1", "start3"), ("start2", "start3")):
            twin = seeds[second] | {"components": seeds[first]["components"]}
            bad_keys[f"{second}-equals-{first}"] = {second: twin}
    bad_keys["mixed-widths"] = {"data2": seeds["data2"] | {"primitive": "blake2s"}}
    bad_keys["mixed-widths"]["data2"]["hash_key"] = seeds["data2"]["hash_key"][:64]
    bad_keys["2560-bits"] = {"start1": seeds["start1"] | {"components": "5a" * 320}}

    settings: list[tuple[str, int]] = [("nonce_bits", 192), ("barrier_fill", 3)]
    settings += [("tag_stub", 15), ("tag_stub", 65)] if revision.has_streams else []
    settings += [("container_mode", 4), ("interlock", 96)] if revision is FROZEN else []
    changes = [(name, "bad_key", {"seeds": seeds | changed}) for name, changed in bad_keys.items()]
    changes += [(f"{field}-{value}", "bad_config", {field: value}) for field, value in settings]
    for name, error, change in changes:
        note = f"Catches a port that accepts a key with {name.replace('-', ' ')}."
        outcome = {"wire": "", "plaintext": "", "result": "invalid", "error": error}
        yield {"id": f"key-{name}", "note": note} | base | change | outcome


def largest_seeds(revision: Revision) -> Iterator[Case]:
    """Keys in which one seed is longer than the others."""
    for number, name in ((0, "noise"), (1, "lock"), (4, "data3"), (7, "start3")):
        sizes = [1024 if i == number else 512 for i in range(8)]
        key = seeded_key(SeededRandom(name.encode()), revision, PRIMITIVE, sizes, nonce_bits=128)
        note = "Catches a port that takes the floor from other seeds than all but the lock seed."
        yield valid(f"longest-seed-{name}", key, 1) | {"requirement": "floors", "note": note}


def layer_2_edges() -> Iterator[Case]:
    """Records on both sides of each threshold, under the first nonce at which it is one."""
    key = key_for(FROZEN, "layer 2", container_mode=2)
    for blocks, k in boundaries.LAYER_2_EDGES:
        length = blocks * key.interlock.block_size - frame.PREFIX
        tried = (valid(f"blocks-{blocks}-try-{i}", key, length) for i in count())
        case = next(each for each in tried if not k or moves_cuts(each, blocks, k))
        note = f"Catches a port that misplaces a threshold of Layer II at M = {blocks}."
        yield case | {"requirement": "layer-2-edges", "note": note}


def moves_cuts(case: Case, blocks: int, k: int) -> bool:
    """Return whether a record has κ = k, and bits that would move one of its cuts."""
    key, random = read_key(case, FROZEN), SeededRandom(unhex(case, "random_seed"))
    random.read(FROZEN.record_prefix_size)
    ranks = FROZEN.ranks(key, FROZEN.draw_nonces(key, random)[key.nonce_size :], REFERENCE)
    layer = FROZEN.layer_2(key, ranks, blocks, REFERENCE)
    return bool(layer and 4 + layer.words[0] % 5 == k and ~layer.words[0] >> 9 & 1)


def digests(revision: Revision) -> Iterator[Case]:
    """The boundaries, and the floors of the seed sizes that only narrower primitives allow."""
    seen = set()
    for each in (
        *boundaries.entries(revision, PRIMITIVE, STEPS),
        *boundaries.wide_counters(revision, PRIMITIVE),
        *boundaries.floors(revision, "blake2s"),
        *boundaries.floors(revision, NARROW),
    ):
        if each["id"] not in seen:
            seen.add(each["id"])
            yield each
