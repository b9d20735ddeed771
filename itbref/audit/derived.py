"""Keys that are derived from eight masters (Derived 4)."""

from typing import Unpack, get_args

from .._keyfile.generate import generate
from .._keyfile.profiles import Settings
from ..reference.derived import Slot, derive_session
from ..reference.key import CoreKey
from ..reference.macs import MACS
from ..reference.names import MacName
from ..reference.notation import xor
from ..reference.primitives import ADAPTERS
from .subject import Shown, Specimen

MASTER_SIZE = 64  # bytes, as in upstream's examples
SHORT_MASTER_SIZE = 32
SEED_BITS = 2048


def truncated_masters(specimen: Specimen) -> Shown:
    """Change each byte of a master in turn, and count those on which its seed does not depend."""

    def ignored(primitive: str, size: int) -> int:
        master = specimen.random.read(size)
        seed = Slot(0, ADAPTERS[primitive], master).seed(SEED_BITS)
        changed = (xor(master, bytes(at) + b"\xff") for at in range(size))
        return sum(Slot(0, seed.adapter, m).seed(SEED_BITS) == seed for m in changed)

    counted = {name: ignored(name, MASTER_SIZE) for name in ("aescmac", "blake3", "blake2b512")}
    figures = ", ".join(f"{count} under {name}" for name, count in counted.items())
    control = ignored("blake3", SHORT_MASTER_SIZE)
    return Shown(
        max(counted.values()) > control,
        f"of a master's {MASTER_SIZE} bytes, those that do not change its {SEED_BITS}-bit seed:"
        f" {figures}. Control, with a master of {SHORT_MASTER_SIZE} under blake3: {control}",
    )


def profiles_share_seeds(specimen: Specimen) -> Shown:
    """Derive keys of other settings from the same masters and, as a control, from other masters."""
    read = specimen.random.read
    masters, others = ([read(SHORT_MASTER_SIZE) for _ in range(8)] for _ in range(2))

    def derived(masters: list[bytes], **changes: Unpack[Settings]) -> CoreKey:
        like = generate(None, Settings(primitive="aescmac") | changes).session
        return derive_session(like, masters).core

    def secrets(key: CoreKey) -> set[tuple[bytes, bytes]]:
        return {(seed.fixed_key, seed.components) for seed in key.seeds}

    usual = secrets(derived(masters))
    keys = {
        "with no MAC": derived(masters, mac=None),
        "with another nonce size": derived(masters, nonce_bits=128),
        "under aesitb128": derived(masters, primitive="aesitb128"),
    }
    shared = {name: len(usual & secrets(key)) for name, key in keys.items()}
    control = len(usual & secrets(derived(others)))
    macs = (derived(masters, mac=name).mac for name in get_args(MacName))
    mac_keys = len({mac.key for mac in macs if mac})
    return Shown(
        max(shared.values()) > control,
        f"of an aescmac key's 8 seeds, {', '.join(f'{n} recur {how}' for how, n in shared.items())}"
        f" and {control} from other masters; different keys among the {len(MACS)} MACs: {mac_keys}",
    )
