"""Every secret of a session, computed from eight masters (itb-derived.md)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations

from .chainhash import Seed
from .notation import xor
from .outer.ciphers import CIPHERS, MASTER_SIZES
from .primitives import Adapter
from .session import Session
from .settings import Seeds

MAX_MASTER = 128  # bytes
JOINT_SIZE = 32  # bytes in the MAC's key, and in the master of each outer layer

# For a primitive that has no cipher of its own name, by its width in bytes.
CIPHER_OF_WIDTH = {16: "aescmac", 32: "blake2b256", 64: "blake2b512"}


class MasterError(ValueError):
    """The masters break a rule of Derived 3. The message holds no part of one."""

    def __init__(self, problem: str, refusal: int = 0) -> None:
        super().__init__(problem)
        self.refusal = refusal  # the rule's number


class Slot:
    """The place of one seed, with its primitive and its master (Derived 1)."""

    def __init__(self, index: int, adapter: Adapter, master: bytes) -> None:
        self.index, self.adapter, self.master = index, adapter, master
        self.cipher = CIPHERS.get(adapter.name) or CIPHERS[CIPHER_OF_WIDTH[adapter.width]]  # c_i
        self.counted = self.cipher.master_size  # u_i

    def derive(self, role: str, length: int) -> bytes:
        """Return D(i, role, length)."""
        return self.cipher.derive(self.master, f"{role}:{self.index}", length)

    def seed(self, bits: int) -> Seed:
        """Return the slot's seed (Derived 2)."""
        fixed_key = self.derive("prfkey", self.adapter.key_size)
        return Seed(self.adapter, fixed_key, self.derive("comps", bits // 8))

    def __str__(self) -> str:
        return f"master {self.index + 1} of 8 ({Seeds._fields[self.index]})"


def slots_of(adapters: Sequence[Adapter], masters: Sequence[bytes]) -> list[Slot]:
    """Return the eight slots. Raises MasterError for refusals 1 and 2 of Derived 3."""
    if len(masters) != 8:
        raise MasterError(f"there must be 8 masters, one for each seed, and not {len(masters)}", 1)
    slots = [Slot(i, adapters[i], masters[i]) for i in range(8)]
    for slot in slots:
        if not slot.counted <= len(slot.master) <= MAX_MASTER:
            rule = f"{slot.counted} to {MAX_MASTER} bytes for {slot.adapter.name}"
            raise MasterError(f"{slot} must have {rule}, and has {len(slot.master)}", 1)
    for one, other in combinations(slots, 2):
        size = min(one.counted, other.counted)
        if one.master[:size] == other.master[:size]:
            raise MasterError(f"{one} and {other} must differ in their first {size} bytes", 2)
    return slots


def joint_key(slots: Sequence[Slot], role: str) -> bytes:
    """Return a secret to which all eight masters contribute (Derived 2)."""
    return reduce(xor, (slot.derive(role, JOINT_SIZE) for slot in slots))


def derive_session(
    like: Session, masters: Sequence[bytes], pm: bytes | None = None, wm: bytes | None = None
) -> Session:
    """Return a session with the settings of `like`, and none of its secrets (Derived 2).

    `pm` and `wm` replace the derived masters of the outer layers.
    """
    core, parallax, wrapper = like.core, like.parallax, like.wrapper
    if not core.revision.has_derived_keys:
        raise ValueError(f"revision {core.revision.name} has no keys derived from masters")
    slots = slots_of([seed.adapter for seed in core.seeds], masters)

    # Step 1. Each seed comes from its own master. The key refuses two that are equal.
    seeds = Seeds(*(slot.seed(core.seeds.noise.bits) for slot in slots))

    # Step 2. The MAC's key comes from all eight, and so does each layer's master unless given.
    mac = core.mac and replace(core.mac, key=joint_key(slots, "mac"))
    for name, given, layer in ("parallax", pm, parallax), ("wrapper", wm, wrapper):
        if given is not None and not layer:
            raise MasterError(f"a {name} master is given, but that layer is off", 4)
        if given is not None and len(given) not in MASTER_SIZES:
            raise MasterError(f"the {name} master must have 32 to 128 bytes", 4)
    parallax = parallax and replace(parallax, master=pm or joint_key(slots, "perm"))
    wrapper = wrapper and replace(wrapper, master=wm or joint_key(slots, "wrap"))
    if parallax and wrapper and parallax.master == wrapper.master:
        raise MasterError("the parallax master and the wrapper master must differ", 4)
    return Session(replace(core, seeds=seeds, mac=mac), parallax, wrapper)
