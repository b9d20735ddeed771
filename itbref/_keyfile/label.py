"""The label `p.name`, in which we record a key's revision and a check of it (Session 2.4).

A blob does not say which revision it is for, and a wire's tag does not bind every secret. So with
no label, a damaged key could open a file to wrong plaintext.
"""

import hashlib
import re
from typing import NamedTuple

from ..reference.notation import be
from ..reference.revisions import REVISIONS
from ..reference.session import Session

CHECK_DIGITS = 32

REVISION, CHECK = "|".join(REVISIONS), f"[0-9a-fA-F]{{{CHECK_DIGITS}}}"


class Label(NamedTuple):
    """What a label says. One that is not ours says nothing."""

    revision: str | None = None
    check: str | None = None
    is_damaged: bool = False


def read_label(text: str) -> Label:
    """Read `itbref-REVISION-CHECK`, or `itbref:REVISION`, which has no check."""
    if whole := re.fullmatch(f"itbref-({REVISION})-({CHECK})", text):
        return Label(whole[1], whole[2].lower())
    if whole := re.fullmatch(f"itbref:({REVISION})", text):
        return Label(whole[1])

    # Damage must not pass for someone else's label, so any two of the three parts make it ours.
    revision = re.search(REVISION, text)
    parts = text.startswith("itbref"), revision, re.search(CHECK, text)
    if text.startswith("itbref:") or sum(map(bool, parts)) >= 2:
        return Label(revision[0] if revision else None, is_damaged=True)
    return Label()


def digest_of(session: Session, mode: str, chunk_size: int) -> bytes:
    """Hash the values of a key's secrets, and of the settings that decide its wire."""
    core, wrapper, parallax = session.core, session.wrapper, session.parallax
    items: list[bytes | str | int] = ["itbref key check", core.revision.name, mode, chunk_size]
    items += core.nonce_bits, core.barrier_fill, core.tag_stub
    items += core.interlock_bits, core.container_mode
    for seed in core.seeds:
        items += seed.adapter.name, seed.fixed_key, seed.components
    if core.mac:
        items += "mac", core.mac.name, core.mac.key
    if wrapper:
        items += "wrapper", wrapper.cipher.name, wrapper.master
    if parallax:
        palette = ",".join(cipher.name for cipher in parallax.palette)
        items += "parallax", palette, parallax.segment, parallax.master

    encoded = (item if isinstance(item, bytes) else str(item).encode() for item in items)
    return hashlib.sha256(b"".join(be(len(item), 4) + item for item in encoded)).digest()
