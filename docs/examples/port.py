"""The beginning of a port, written from the specification alone: the masks and COBS.

itbref crosscheck --exec 'python port.py' --only masks --only cobs
"""

import json
import sys
from math import comb
from typing import Any


def unrank(index: int, positions: list[int], picks: int) -> int:
    """Return the mask of the `index`-th way to pick among `positions` (Frozen 7.3)."""
    mask = 0
    for p in reversed(range(len(positions))):
        if picks and index >= comb(p, picks):
            index -= comb(p, picks)
            picks -= 1
            mask |= 1 << positions[p]
    return mask


def masks(bits: int, rank: int) -> list[int]:
    """Return S0, S1 and S2."""
    picks = bits // 3
    quotient, i1 = divmod(rank, comb(2 * picks, picks))
    s0 = unrank(quotient % comb(bits, picks), list(range(bits)), picks)
    s1 = unrank(i1, [p for p in range(bits) if not s0 >> p & 1], picks)
    return [s0, s1, (1 << bits) - 1 - s0 - s1]


def encode(lane: bytes) -> bytes:
    """COBS (Frozen 9). Another group always follows a full one, even at the end."""
    encoded = b""
    for run in lane.split(b"\0"):
        while len(run) >= 254:
            encoded, run = encoded + b"\xff" + run[:254], run[254:]
        encoded += bytes([len(run) + 1]) + run
    return encoded


def decode(encoded: bytes) -> bytes:
    """Invert `encode`."""
    lane = b""
    while encoded:
        code = encoded[0]
        lane, encoded = lane + encoded[1:code] + bytes(code < 0xFF), encoded[code:]
    return lane[:-1]


def answer(case: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that the case asks for."""
    match case["ask"]:
        case ["masks"]:
            return {"masks": [f"{m:x}" for m in masks(case["interlock"], int(case["rank"], 16))]}
        case ["encoded"]:
            return {"encoded": encode(bytes.fromhex(case["lane"])).hex()}
        case ["lane"]:
            return {"lane": decode(bytes.fromhex(case["encoded"])).hex()}
    return {"unsupported": "not written yet"}


for line in sys.stdin:
    case = json.loads(line)
    print(json.dumps({"id": case["id"], "protocol": 2} | answer(case)), flush=True)
