"""The steps of a puzzle as text, and what `--against` says of them."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from .._vectors.shapes import DESCRIPTION
from .compare import TraceFileError, compare, holds_values, shown
from .puzzle_cases import checked, inputs_of, is_puzzle
from .puzzle_steps import CHECKS, OPERATIONS, Step
from .text import LABEL, SHORT_BYTES, SHORT_ROWS

SECRETS = "A trace reveals tags and beacons, which let anyone skip the work or do it in advance."

SCHEMES = {"minimalt": "minimaLT", "msr": "MSR"}

# The inputs that are secret, each with the option that shows it.
KEYS = {"master": "--full", **dict.fromkeys(("secret", "secrets", "beacons"), "--show-keys")}

MEANINGS = {
    "check_arguments": "the local inputs are within their ranges",
    "secret": 'HMAC(master, "itbref/puzzle/1/secret" || epoch)',
    "sid": 'H("itbref/puzzle/1/service" || service), cut to 16 bytes',
    "beacon": "HMAC(secret, sid || f0 || epoch), cut to 16 bytes",
    "fingerprint": "H(sid || f1 || epoch || beacon), cut to 16 bytes",
    "check_form": "the message has a known kind, a known difficulty or prime, and their form",
    "header": "kind, difficulty or prime id, key id, 5 bytes of expiry and 8 of nonce",
    "check_policy": "this side allows the kind, and the difficulty or prime",
    "check_expiry": "now < expires <= now + max_lifetime",
    "check_key": "the key id names a secret, or in a minted solution a beacon",
    "tag": "HMAC(secret, sid || header || client), cut to 16 bytes",
    "sent_tag": "the 16 bytes that follow the header",
    "check_tag": "the tag is the one that was sent",
    "r": "the tag, which the client must find",
    "hint": "r, with its low w bits cleared",
    "target": "H(sid || header || r), cut to 16 bytes",
    "puzzle": "header || hint || target",
    "challenge": "header || tag",
    "first_candidate": "sid || header || hint; each try adds 1 to it, and hashes it",
    "candidates": "2^w",
    "tries": "up to and including the one that gives the target",
    "p": "the prime that the header names",
    "seed": 'H("itbref/puzzle/1/msr-seed" || sid || header || tag or beacon || request)',
    "expanded": "EXPAND(seed), as long as p",
    "digest": "d, which is that number cut to one bit fewer than p has",
    "check_solvable": "a candidate gives the target, or in MSR d is not zero",
    "residue": "whether d is a square modulo p",
    "exponent": "(p + 1)/4",
    "y": "d^exponent mod p",
    "a": "whichever of d and g*d mod p is a square",
    "t": "the least for which a*t^2 - 4 is no square",
    "P": "a*t^2 - 2 mod p",
    "V": "term (p - 1)/4 of the Lucas sequence of P; V/t is a root",
    "x": "the smaller of the two roots",
    "q": "x^2/p, rounded down",
    "solution": "the header, and then r, or any tag, x and any q",
    "check_range": "1 <= x <= (p - 1)/2",
    "g_digest": "g*d mod p",
    "square": "x^2 mod p, or with a quotient x^2 - q*p, not reduced",
    "check_root": "the square is d or g*d mod p",
    "replay_id": "the tag, or in a minted solution the first 16 bytes of the seed",
    "check_replay": "the replay id is not among those seen",
}


def row(label: str, value: Any, full: bool) -> Iterator[str]:
    """Yield a value. Hexadecimal stays in one piece, as the `puzzle` commands read it."""
    if isinstance(value, list | dict):
        entries = [f"{k}: {v}" for k, v in value.items()] if isinstance(value, dict) else value
        numbers = all(isinstance(entry, int) for entry in entries)
        lines = [" ".join(map(str, entries)) or "(none)"] if numbers else entries
        for i, line in enumerate(lines if full else lines[:SHORT_ROWS]):
            yield from row("" if i else label, line, full)
        if not full and len(lines) > SHORT_ROWS:
            yield from row("", f"... {len(lines)} in all", full)
        return
    text = (value or "(empty)") if isinstance(value, str) else json.dumps(value)
    if not full and len(text) > 2 * SHORT_BYTES:
        text = f"{text[: 2 * SHORT_BYTES]} ... {len(text) // 2} bytes in all"
    yield f"  {label:{LABEL - 3}} {text}"


def described(step: Step, full: bool, keys: Collection[str]) -> Iterator[str]:
    """Yield the inputs of one operation, and then its checks and values."""
    op = step.case["op"]
    section = OPERATIONS[step.scheme][op].section
    yield from ["", f"== {SCHEMES[step.scheme]}: {op} (Puzzles {section}) =="]
    for name, value in inputs_of(step.scheme, step.case).items():
        if name in KEYS and name not in keys and value:
            ids = f"ids {', '.join(value)} " if isinstance(value, dict) else ""
            value = f"{ids}(shown by {KEYS[name]})"
        yield from row(name, value, full)
    for name, value in step.trace.items():
        if name in MEANINGS:
            yield from ["", f"{name}: {MEANINGS[name]}"]
            is_refusal = name in CHECKS and value == "refused"
            yield from row(
                "", f"REFUSED: {step.error}" if is_refusal else value, full or is_refusal
            )
    yield from ["", f"result: {step.trace['result']}"]


def describe(steps: Sequence[Step], backend: str, full: bool, keys: Collection[str]) -> list[str]:
    """Return the lines of a trace, which may quote a file. Of the secrets, it shows only `keys`."""
    lines = [f"A client puzzle, on the {backend} backend. H is SHA-256, and || joins.", SECRETS]
    return lines + [line for step in steps for line in described(step, full, keys)]


def expectations(value: Any) -> list[dict[str, Any]]:
    """Return a port's trace of each operation. Of a case, that is its outputs."""
    if is_puzzle(value):
        scheme, case = checked(value)
        left_out = {*inputs_of(scheme, case), *DESCRIPTION}
        value = {name: entry for name, entry in case.items() if name not in left_out}
    traces = value if isinstance(value, list) else [value]
    if not all(isinstance(trace, dict) for trace in traces):
        raise TraceFileError("a trace must be a JSON object, or a list of one for each operation")
    known = ["op", *MEANINGS, "result", "reason"]
    for name in (name for trace in traces for name in trace if name not in known):
        raise TraceFileError(f"unknown field {shown(name)!r}; known: {', '.join(known)}")
    if not any(holds_values(trace | {"op": None}) for trace in traces):
        raise TraceFileError("the file holds nothing to compare")
    return traces


def verdict(steps: Sequence[Step], traces: Sequence[dict[str, Any]]) -> tuple[bool, list[str]]:
    """Return whether all agrees, and lines that say so. They may quote the port's file.

    A port's trace is of the operation that its `op` names, or else of the one at its position.
    """
    ops, lines, compared = [step.case["op"] for step in steps], [], set()
    for position, theirs in enumerate(traces):
        if theirs.get("op") in ops:
            position = ops.index(theirs["op"])
        ours = steps[position].trace if position < len(steps) else {}
        op = ours.get("op", f"operation {position}")
        agreed, difference = compare(ours, theirs)
        if agreed := [name for name in agreed if name != "op"]:
            lines.append(f"{op} agrees in: {', '.join(agreed)}")
        if difference:
            return False, lines + difference.explained(f" of {op}")
        if left_out := [name for name in ours if name not in (*agreed, "op")]:
            lines.append(f"{op} is not compared in: {', '.join(left_out)}")
        compared.add(op)
    if others := [op for op in ops if op not in compared]:
        lines.append(f"Operations not compared: {', '.join(others)}")
    return True, [*lines, "No difference."]
