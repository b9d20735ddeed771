"""Other seeds than the sender's: those that serve as well, and what the rest open a wire to."""

from collections import defaultdict
from dataclasses import replace
from statistics import median_low
from typing import NamedTuple

from .._harness import running
from .._keyfile.generate import draw_seed
from ..reference import frame
from ..reference.chainhash import Seed, chain
from ..reference.key import CoreKey
from ..reference.notation import integer, xor
from ..reference.settings import Seeds
from .subject import LONG, Fate, Shown, Subject, Wire

GUESSES = 8  # at each seed


def shifted(seed: Seed, value: bytes, groups: bool = True) -> Seed:
    """XOR a value into the fixed key and, unless this is the control, into each group."""
    every_group = value * (len(seed.components) // len(value)) if groups else b""
    return Seed(seed.adapter, xor(seed.fixed_key, value), xor(seed.components, every_group))


def equivalent_seeds(subject: Subject, key: CoreKey) -> tuple[list[str], bool]:
    """Return the seeds that can be shifted, and whether shifting only their fixed keys serves."""
    value, data = subject.random.read(key.seeds.noise.adapter.width), subject.random.read(36)
    candidates = [
        name
        for name, seed in key.seeds._asdict().items()
        if len(seed.fixed_key) == len(value)
        and chain(shifted(seed, value), data) == chain(seed, data)
    ]
    if not candidates:
        return [], False
    wire = subject.seal(key, subject.random.read(60))

    def opens(names: list[str], groups: bool = True) -> bool:
        # With no lock seed of its own, a key has the noise seed in both places.
        chosen = [getattr(key.seeds, name) for name in names]
        seeds = Seeds(*(shifted(s, value, groups) if s in chosen else s for s in key.seeds))
        return subject.open(wire.under(seeds=seeds)).fate is Fate.UNCHANGED

    found: list[str] = []
    for name in candidates:
        found += [name] * opens([*found, name])
    return found, bool(found) and opens(found, groups=False)


def equivalent_keys(subject: Subject) -> Shown:
    """Where the fixed key and the seed input meet only as an XOR, one change to both cancels."""
    drawn = (subject.key(name) for name in subject.adapters)
    keys = {"+".join(dict.fromkeys(s.adapter.name for s in key.seeds)): key for key in drawn}
    lines, controls, sound = [], 0, []
    for primitive, key in keys.items():
        names, control = equivalent_seeds(subject, key)
        if not names:
            sound.append(primitive)
            continue
        held = sum(seed.bits + 8 * len(seed.fixed_key) for seed in set(key.seeds))
        left = held - len(names) * 8 * key.seeds.noise.adapter.width
        others = [name for name in Seeds._fields if name not in names]
        which = f"every seed but {', '.join(others)}" if len(others) < 4 else ", ".join(names)
        lines.append(f"under {primitive}, {which} can take an XOR, leaving {left} of {held} bits")
        controls += control
    found = len(lines)
    if found:
        lines.append(f"with only the fixed keys changed, {controls} of {found} keys open the wire")
    if sound:
        lines.append(f"no seed is the same after that XOR under {', '.join(sound)}")
    return Shown(found > controls, "; ".join(lines))


class Shape(NamedTuple):
    """What can be seen of an output by someone who knows only that the plaintext is random."""

    short: bool  # for a container of this size
    sparse: bool  # in set bits
    fills_frame: bool  # as it does when the length field is garbage

    @classmethod
    def of(cls, output: bytes, key: CoreKey) -> "Shape":
        """Look at the output of a wire of about LONG bytes."""
        return cls(
            len(output) < LONG // 2,
            integer(output).bit_count() < 0.45 * 8 * len(output),
            (frame.PREFIX + len(output)) % key.interlock.block_size == 0,
        )


def opened(subject: Subject, wire: Wire, *wrong: str) -> bytes:
    """Return what the specification's receiver gives, with new guesses at the named seeds."""
    seeds = wire.key.seeds._asdict()
    for name in wrong:
        seeds[name] = draw_seed(subject.random.read, seeds[name].adapter, seeds[name].bits)
    key = replace(wire.key, seeds=Seeds(**seeds))
    return running.open_wire(subject.backend, key, wire.data, is_stream=False, strict=False)


def wrong_seed_shape(subject: Subject) -> Shown:
    """A lane that is read under a wrong seed ends at its first zero, after about 256 bytes."""
    key = subject.key(mac=False)

    def sealed(length: int = LONG) -> Wire:
        return subject.seal(key, subject.random.read(length), as_message=True)

    def guesses(wire: Wire, *wrong: str) -> list[bytes]:
        return [opened(subject, wire, *wrong) for _ in range(GUESSES)]

    def told(wire: Wire, outputs: list[bytes]) -> tuple[int, str]:
        right, joined = Shape.of(opened(subject, wire), key), b"".join(outputs)
        count = sum(Shape.of(output, key) != right for output in outputs)
        size, ones = median_low(map(len, outputs)), integer(joined).bit_count() / (len(joined) or 1)
        return count, f"{count} of {len(outputs)} ({size} bytes, {ones / 8:.0%} ones)"

    wire, own_lock = sealed(), key.seeds.has_own_lock
    by_kind = defaultdict[str, list[bytes]](list)
    for name in Seeds._fields:
        if name != "lock" or own_lock:
            by_kind[name.rstrip("123")] += guesses(wire, name)
    results = {kind: told(wire, outputs) for kind, outputs in by_kind.items()}
    kinds = ", ".join(f"{kind} in {line}" for kind, (_, line) in results.items())
    lines = [f"for {LONG} random bytes, the shape gives away a wrong {kinds}"]
    if own_lock:
        full = sealed(key.interlock.block_size * frame.blocks(LONG, key.interlock) - frame.PREFIX)
        lines.append(f"if they fill the frame, lock in {told(full, guesses(full, 'lock'))[1]}")

    others = [name for name in Seeds._fields if name not in ("noise", "data1", "start1")]
    three, two = (median_low(map(len, guesses(wire, *others, *more))) for more in ([], ["data1"]))
    control, line = told(wire, [opened(subject, sealed()) for _ in range(GUESSES)])
    lines += [
        f"with only noise, data1 and start1 right, {three} bytes come out, and without data1 {two}",
        f"other wires under the right key differ in shape in {line}",
    ]
    return Shown(max(count for count, _ in results.values()) > control, "; ".join(lines))
