"""A readable reference of the ITB Triple Ouroboros cipher and two client puzzles.

ITB is experimental and has had no independent review. Do not rely on it to protect anything.
"""

from .backend.delegating import DelegatingBackend
from .backend.selection import available_backends, default_backend
from .cipher import Cipher
from .errors import BackendError, DecryptionError, Error, KeyFileError, PuzzleError, SecurityWarning
from .key import Key
from .reference.names import (
    DrbgName,
    MacName,
    ModeName,
    OuterCipherName,
    PrimitiveName,
    ProfileName,
)
from .reference.revisions.names import RevisionName
from .reference.stages import Backend

__all__ = [
    "Backend",
    "BackendError",
    "Cipher",
    "DecryptionError",
    "DelegatingBackend",
    "DrbgName",
    "Error",
    "Key",
    "KeyFileError",
    "MacName",
    "ModeName",
    "OuterCipherName",
    "PrimitiveName",
    "ProfileName",
    "PuzzleError",
    "RevisionName",
    "SecurityWarning",
    "available_backends",
    "default_backend",
]
