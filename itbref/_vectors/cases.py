"""The fields that several schemas share, read and written (Frozen 18)."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

from .._harness.keys import seeded_key
from .._harness.values import Mismatch, expect, expect_written, written
from ..reference.chainhash import Seed
from ..reference.key import CoreKey
from ..reference.macs import Mac
from ..reference.randomness import SeededRandom
from ..reference.revisions import Revision
from ..reference.settings import Seeds
from ..reference.stages import REFERENCE, Backend

T = TypeVar("T")
Case: TypeAlias = dict[str, Any]

# Computes some fields of a case from its others. The same operation writes a case on the reference,
# checks it on a backend, and gives the answer that a port must match.
Operation: TypeAlias = Callable[[Case, Revision, Backend], Case]

# Raises Mismatch if the case fails. Returns whether it went through the backend's own stages.
Check: TypeAlias = Callable[[Case, Revision, Backend], bool]

WIRE_SCHEMAS = {
    "frozen": "itb-frozen/1",
    "interlocked": "itb-triple/1",
    "locksoup": "itb-locksoup/1",
}

NUMBERS = ("words", "masks", "x")  # in hexadecimal, with any number of leading zeros

# The optional fields of a key, each with its name in `CoreKey`.
SETTINGS = {
    "barrier_fill": "barrier_fill",
    "tag_stub": "tag_stub",
    "container_mode": "container_mode",
    "interlock": "interlock_bits",
    "desync": "desync",
}


class Topic(NamedTuple):
    """Where in a vector file a case stands."""

    schema: str
    name: str  # of its list
    revision: Revision | None

    def heading(self) -> Case:
        """Return the fields with which its file begins."""
        return {"schema": self.schema} | ({"revision": self.revision.name} if self.revision else {})


def completed(operation: Operation, revision: Revision, inputs: Case) -> Case:
    """Return a whole case as a file holds it, with the reference's outputs."""
    case: Case = written(inputs)
    return case | dict(written(operation(case, revision, REFERENCE)))


def compare(outputs: Case, case: Case) -> None:
    """Fail the case at the first of these fields that it has wrong."""
    for field, value in outputs.items():
        if field in NUMBERS:
            both = ([hex(int(number, 16)) for number in each] for each in (value, case[field]))
            expect_written(field, *both)
        elif isinstance(value, bytes) and case[field] is not None:
            expect(field, value, unhex(case, field))
        else:
            expect_written(field, written(value), case[field])


def known(case: Case, field: str, table: Mapping[Any, T]) -> T:
    """Return what a field of the case names."""
    if case[field] not in list(table):
        raise Mismatch(f"unknown {field} {case[field]!r}; known: {', '.join(map(str, table))}")
    return table[case[field]]


def within(what: str, value: Any, allowed: range) -> int:
    """Return a number of the case, if it is allowed."""
    if type(value) is not int or value not in allowed:
        raise Mismatch(f"{what} must be from {allowed.start} to {allowed[-1]}")
    return value


def unhex(case: Case, field: str) -> bytes:
    """Return a byte string of the case."""
    try:
        return bytes.fromhex(case[field])
    except (TypeError, ValueError):
        raise Mismatch(f"{field} is not a string of hexadecimal bytes") from None


def unhex_each(case: Case, field: str) -> list[bytes]:
    """Return a list of byte strings of the case."""
    return [unhex({field: entry}, field) for entry in case[field]]


def read_seed(case: Case, revision: Revision, components: str = "components") -> Seed:
    """Return the seed in the fields `primitive`, `hash_key` and `components`."""
    adapter = known(case, "primitive", revision.adapters)
    return Seed(adapter, unhex(case, "hash_key"), unhex(case, components))


def seed_fields(seed: Seed) -> Case:
    """Return a seed's secrets as a case holds them."""
    return {"components": seed.components.hex(), "hash_key": seed.fixed_key.hex()}


def read_secrets(case: Case, revision: Revision) -> tuple[Seeds, Mac | None]:
    """Return the eight seeds, each of which may override the case's primitive, and the MAC."""
    default = {"primitive": known(case, "primitive", revision.adapters).name}
    stand_in = {"lock": case["seeds"]["noise"]} if revision.seeds_may_repeat else {}
    given = stand_in | case["seeds"]
    seeds = Seeds(*(read_seed(default | given[name], revision) for name in Seeds._fields))
    if case.get("key_bits", seeds.noise.bits) not in [seed.bits for seed in seeds]:
        raise Mismatch(f"key_bits differs: no seed has {case['key_bits']!r} bits")
    return seeds, case["mac"] and Mac(case["mac"]["name"], unhex(case["mac"], "key"))


def read_settings(case: Case) -> Case:
    """Return the case's settings, by their names in `CoreKey`."""
    optional = {name: case[field] for field, name in SETTINGS.items() if field in case}
    return {"nonce_bits": case["nonce_bits"]} | optional


def read_key(case: Case, revision: Revision) -> CoreKey:
    """Return the case's key."""
    return CoreKey(revision, *read_secrets(case, revision), **read_settings(case))


def key_fields(key: CoreKey) -> Case:
    """Return a key as a case holds it."""
    usual = key.seeds.noise
    settings = {
        field: getattr(key, name)
        for field, name in SETTINGS.items()
        if getattr(key, name) != getattr(CoreKey, name)
    }
    if len(key.revision.interlocks) == 1:
        del settings["interlock"]
    seeds = {
        name: seed_fields(seed)
        | ({} if seed.adapter == usual.adapter else {"primitive": seed.adapter.name})
        for name, seed in key.seeds._asdict().items()
        if name != "lock" or key.seeds.has_own_lock
    }
    return {
        "primitive": usual.adapter.name,
        "key_bits": usual.bits,
        "nonce_bits": key.nonce_bits,
        "seeds": seeds,
        "mac": key.mac and {"name": key.mac.name, "key": key.mac.key.hex()},
    } | settings


def described_key(random: SeededRandom, case: Case, revision: Revision) -> CoreKey:
    """Draw the key that a `digests` entry describes."""
    primitive = known(case, "primitive", revision.adapters).name
    bits = within("key_bits", case["key_bits"], range(512, 2048 + 1))
    return seeded_key(random, revision, primitive, bits, case["mac"], **read_settings(case))
