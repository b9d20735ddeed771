"""The revisions of ITB's wire. Shared code asks a `Revision`, and never which one it is."""

from .base import Nonces, Place, Revision
from .interlocked import INTERLOCKED

__all__ = ["INTERLOCKED", "REVISIONS", "Nonces", "Place", "Revision"]

REVISIONS: dict[str, Revision] = {INTERLOCKED.name: INTERLOCKED}
