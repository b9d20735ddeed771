"""The first stage at which a port's trace differs from ours."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

from .._harness.tracer import TRACED_PIXELS
from ..errors import Error

# The fields of Frozen 18.2 and Interlocked 13, each with its meaning.
FIELDS = {
    "frame": "the length, the plaintext, and zeros up to a whole block",
    "lock_key": "words from the lock seed and the interlock nonce",
    "interlock_nonce": "carried in three fragments at the heads of the lanes",
    "nonce_fold": "the XOR of its 32-bit words",
    "layer2": "the order of the slots in each lane",
    "ranks": "one for each block",
    "masks": "for each block, the bits that go to lanes 0, 1 and 2",
    "lanes": "the frame, dealt",
    "cobs": "each lane, stuffed so that it has no zero",
    "side": "of the container, in pixels of 8 bytes",
    "region_pixels": "the size of each region",
    "payloads": "7 bytes for each pixel of a region",
    "start_pixels": "counted from the beginning of each region",
    "layer1": "how each region is cut up and toured",
    "noise_words": "for p = 0 to 7; the low three bits place the noise bit",
    "noise_positions": "in each region, for p = 0 to 7",
    "data_words": "in each region, for p = 0 to 7; they mask and rotate the payload",
}
ONLY_IN_FULL = {
    "slots": "in each lane, the slot that each block goes to",
    "paths": "in each region, the pixel that each p goes to",
    "container": "the pixels, as sent",
}
FIELDS |= ONLY_IN_FULL
BYTE_STRINGS: tuple[str, ...]
BYTE_STRINGS = ("plaintext", "frame", "interlock_nonce", "lanes", "cobs", "payloads", "wire")
BYTE_STRINGS += ("secret", "sid", "beacon", "fingerprint", "header", "tag", "sent_tag", "r", "hint")
BYTE_STRINGS += ("target", "puzzle", "challenge", "first_candidate", "seed", "expanded")
BYTE_STRINGS += ("solution", "replay_id", "container")
INNER_FIELDS = {
    "layer2": ("words", "shifts", "path"),
    "layer1": ("words", "es", "pi", "rho", "lengths", "digest", "cuts", "order", "z"),
}
SHOWN_BYTES = 8


class TraceFileError(Error):
    """A port's file cannot be used. The message may quote it, so print it as untrusted text."""


class Difference(NamedTuple):
    """The first position at which a stage differs, and what each side has there."""

    stage: str
    indices: tuple[int | str, ...]
    byte: int | None
    ours: str
    theirs: str

    @property
    def position(self) -> str:
        """Such as `layer1[2].cuts[3]`, or `lanes[1], byte 7`."""
        steps = "".join(f"[{i}]" if isinstance(i, int) else f".{i}" for i in self.indices)
        return self.stage + steps + ("" if self.byte is None else f", byte {self.byte}")

    def explained(self, where: str, part: str = "") -> list[str]:
        """Return the lines that report it."""
        return [
            f"First difference: stage {self.stage}{where}, at {self.position}{part}",
            f"  ours:   {self.ours}",
            f"  theirs: {self.theirs}",
        ]


def shown(value: object) -> str:
    """Return a value from a trace, cut short."""
    if isinstance(value, list | dict):
        return f"a list of {len(value)}" if isinstance(value, list) else "an object"
    text = value if isinstance(value, str) else repr(value)
    return text if len(text) <= 130 else text[:128] + "..."


def holds_values(value: Any, depth: int = 4) -> bool:
    """Return whether there is anything to compare. `null` stands for a value that is left out."""
    if isinstance(value, dict) and depth:
        return any(holds_values(entry, depth - 1) for entry in value.values())
    if isinstance(value, list) and depth:
        return any(holds_values(entry, depth - 1) for entry in value)
    return value is not None


def is_full(theirs: Mapping[str, Any]) -> bool:
    """Return whether a trace has anything that only `--json --full` writes."""
    lists = [theirs.get("noise_words")]
    for stage in ("noise_positions", "data_words"):
        lists += theirs[stage] if isinstance(theirs.get(stage), list) else []
    has_more = any(isinstance(each, list) and len(each) > TRACED_PIXELS for each in lists)
    return has_more or not ONLY_IN_FULL.keys().isdisjoint(theirs)


def check_fields(theirs: Mapping[str, Any]) -> None:
    """Refuse a field that no trace has, since a misspelt stage would go unchecked."""
    unknown = [name for name in theirs if name not in FIELDS]
    for stage, known in INNER_FIELDS.items():
        entries = theirs.get(stage)
        for entry in entries if isinstance(entries, list) else [entries]:
            if isinstance(entry, dict):
                unknown += [f"{stage}.{name}" for name in entry if name not in known]
    if unknown:
        raise TraceFileError(f"unknown field {shown(unknown[0])!r}; known: {', '.join(FIELDS)}")


def differences(
    stage: str, ours: Any, theirs: Any, at: tuple[int | str, ...] = ()
) -> Iterator[Difference]:
    """Yield each place at which two values differ, in order."""
    if theirs is None:
        return
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name in ours | theirs:
            yield from differences(stage, ours.get(name), theirs.get(name), (*at, name))
    elif isinstance(ours, list) and isinstance(theirs, list):
        for i, (our_entry, their_entry) in enumerate(zip(ours, theirs, strict=False)):
            yield from differences(stage, our_entry, their_entry, (*at, i))
        if len(ours) != len(theirs):
            end = min(len(ours), len(theirs))
            yield Difference(stage, (*at, end), None, shown(ours), shown(theirs))
    elif isinstance(ours, str) and isinstance(theirs, str):
        if stage in BYTE_STRINGS and ours != theirs.lower():
            byte = next(i for i in count() if ours[i : i + 1] != theirs[i : i + 1].lower()) // 2
            here = [text[2 * byte :][: 2 * SHOWN_BYTES] or "the end" for text in (ours, theirs)]
            yield Difference(stage, at, byte, *here)
        elif not same_number(ours, theirs):
            yield Difference(stage, at, None, ours, shown(theirs))
    elif type(ours) is not type(theirs) or ours != theirs:
        mine = "nothing" if ours is None else shown(ours)
        quoted = repr(shown(theirs)) if isinstance(theirs, str) else shown(theirs)
        yield Difference(stage, at, None, mine, quoted)


def same_number(ours: str, theirs: str) -> bool:
    """Return whether `theirs` is `ours` in either letter case, with or without leading zeros."""
    return ours == theirs or (theirs != "" and ours.lstrip("0") == theirs.lower().lstrip("0"))


def compare(
    ours: Mapping[str, Any], theirs: Mapping[str, Any]
) -> tuple[list[str], Difference | None]:
    """Return the stages that agree, in the order of `ours`, up to the first that differs.

    A stage that only `theirs` has differs too, after all the others.
    """
    agreed: list[str] = []
    for stage in {**ours, **theirs}:
        if difference := next(differences(stage, ours.get(stage), theirs.get(stage)), None):
            return agreed, difference
        if holds_values(theirs.get(stage)):
            agreed.append(stage)
    return agreed, None
