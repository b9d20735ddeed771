"""What a gate knows and writes during one second."""

import os
from collections.abc import Mapping
from math import floor
from struct import Struct
from typing import TypeVar

from ..errors import PuzzleArgumentError
from ..reference.puzzles.common import KEY_IDS, Verifier
from ..reference.puzzles.serving import TAIL_SIZE
from .policy import Policy
from .stamps import TICKS, UNSTAMPED

T = TypeVar("T")

# The choice, the key id with the expiry, the stamp and the random tail.
HEADER = Struct(f">2s6sI{TAIL_SIZE}s")

# Asking the operating system would be a quarter of the cost of a challenge, so we ask for several
# tails at once. They are no secrets. Each is taken once, and a forked child draws its own.
TAILS = Struct(f"{TAIL_SIZE}s" * 256)
spare_tails: list[bytes] = []

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=spare_tails.clear)


class Moment:
    """A verifier for each master, and what the headers of its second share. It never changes."""

    __slots__ = (
        "_dating",
        "_expiry_ticks",
        "end",
        "epoch",
        "policy",
        "rotating",
        "start",
        "verifier",
        "verifiers",
    )

    def __init__(
        self,
        policy: Policy,
        now: int,
        epoch: int,
        lifetime: int,
        max_lifetime: int,
        last: "Moment | None",
    ) -> None:
        self.policy, self.epoch = policy, epoch
        self.start, self.end = float(now), float(now + 1)  # quicker to compare

        verifiers = []
        for i, master in enumerate(policy.masters):
            if last and last.epoch == epoch and last.policy is policy:
                secrets, beacons = last.verifiers[i].secrets, last.verifiers[i].beacons
            else:
                secrets = by_id(master.accepted_secrets(epoch))
                beacons = by_id(policy.beacons or master.accepted_beacons(epoch))
            terms = secrets, policy.min_difficulty, beacons, policy.accepted
            verifiers.append(Verifier(master.sid, now, max_lifetime, *terms))
        self.verifiers: tuple[Verifier, ...] = tuple(verifiers)
        self.verifier, self.rotating = verifiers[0], len(verifiers) > 1  # The first one issues.

        expires = now + lifetime
        fits = epoch >= 0 and expires < 2**40
        self._dating = bytes([epoch % KEY_IDS]) + expires.to_bytes(5) if fits else b""
        self._expiry_ticks = expires * TICKS

    def header(self, choice: bytes, now: float) -> bytes:
        """Return a new header, whose stamp is the ticks from `now` to the expiry, rounded up."""
        if not self._dating:
            raise PuzzleArgumentError("argument", "expires must fit in five bytes")
        try:
            tail = spare_tails.pop()
        except IndexError:
            tail, *others = TAILS.unpack(os.urandom(TAILS.size))
            spare_tails.extend(others)
        ticks = self._expiry_ticks - floor(now * TICKS)
        stamp = ticks if ticks < UNSTAMPED else UNSTAMPED
        return HEADER.pack(choice, self._dating, stamp, tail)


def by_id(by_epoch: Mapping[int, T]) -> dict[int, T]:
    """Return secrets or beacons under the ids by which headers name them."""
    return {epoch % KEY_IDS: value for epoch, value in by_epoch.items()}
