"""Keys: making, saving and loading them."""

from __future__ import annotations

import hmac
import os
import warnings
from collections.abc import Sequence
from typing import Unpack, cast

from ._files import create_private, read_up_to
from ._keyfile import generate, parse
from ._keyfile.blob import Blob, serialise
from ._keyfile.profiles import Settings
from ._lazy import cached_property
from .errors import KeyFileError, SecurityWarning
from .reference.names import (
    DrbgName,
    MacName,
    ModeName,
    OuterCipherName,
    PrimitiveName,
    ProfileName,
)
from .reference.notation import Buffer
from .reference.revisions.names import RevisionName


class Key:
    """Eight seeds and their parameters, with an optional MAC and outer layers. It is immutable.

    Make one with `generate`, `derive`, `load` or `from_json`. Two keys are equal if they have the
    same secrets and settings. A key's pickle holds its secrets in clear.
    """

    def __init__(self, blob: Blob) -> None:
        self._blob = blob
        self._core = blob.session.core

    @classmethod
    def generate(cls, *, profile: ProfileName | None = None, **settings: Unpack[Settings]) -> Key:
        """Return a new random key: by default `frozen`, `areion512`, `hmac-blake3` and a wrapper.

        `profile` names one of upstream's thirteen, and the settings override it. They are
        `revision`, `primitive`, `key_bits`, `nonce_bits`, `mac`, `chunk_size`, `barrier_fill`,
        `tag_stub`, `mode`, `container_mode`, `interlock`, `drbg`, `lock_seed`, `wrapper`,
        `palette` and `segment` (docs/usage.md).

        Raises TypeError or ValueError for a wrong argument, and emits SecurityWarning for each
        weak choice.
        """
        return cls(with_warnings(generate.generate(profile, settings)))

    @classmethod
    def derive(
        cls,
        masters: Sequence[Buffer],
        *,
        profile: ProfileName | None = None,
        parallax_master: Buffer | None = None,
        wrapper_master: Buffer | None = None,
        **settings: Unpack[Settings],
    ) -> Key:
        """Return the key that eight masters give, under the settings of `generate`.

        Each master is a different random secret of 32 to 128 bytes, and never a password. Only the
        first 32 bytes count; with a 128-bit primitive, 16 count and are enough. `parallax_master`
        and `wrapper_master` replace the derived masters of those layers. Only `frozen` has derived
        keys, and no answer from upstream confirms ours (docs/spec/itb-derived.md).

        Raises TypeError or ValueError, and emits SecurityWarning, as `generate` does.
        """
        blob = generate.derive(masters, parallax_master, wrapper_master, profile, settings)
        return cls(with_warnings(blob))

    @classmethod
    def from_json(
        cls, text: str | bytes, revision: RevisionName | None = None, *, changed: bool = False
    ) -> Key:
        """Read a key file's content. Raises KeyFileError, which names the field at fault.

        A key that itbref did not make names no revision. It is read as `revision`, or as `frozen`.
        A key that does not match the check in its label is refused. `changed=True` says that it was
        edited on purpose, and gives it a new label.
        """
        if not isinstance(text, str | bytes | bytearray):
            raise TypeError("a key's JSON must be str or bytes")
        if type(changed) is not bool:
            raise TypeError("changed must be True or False")
        requested = None if revision is None else generate.revision_named(revision)
        return cls(parse.parse(text, requested, changed))

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        revision: RevisionName | None = None,
        *,
        changed: bool = False,
    ) -> Key:
        """Read a key file. Raises KeyFileError as `from_json` does, or OSError."""
        return cls.from_json(read_up_to(path, parse.MAX_SIZE), revision, changed=changed)

    def to_json(self) -> str:
        """Return the key file's content, secrets included."""
        return serialise(self._blob)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a new file that only its owner can read. Raises FileExistsError if one is there."""
        create_private(path, self.to_json().encode())

    def rekey(self) -> Key:
        """Return this key with new masters for its outer layers, and the same seeds and MAC key.

        Files made under the old masters need the old key. Raises KeyFileError if the key has no
        wrapper, which alone makes the new key refuse them.
        """
        if not (self.wrapper or self.palette):
            raise KeyFileError("p.wrapper and p.parallax are both false: the key has no masters")
        if not self.wrapper:
            raise KeyFileError(
                "p.wrapper: with parallax alone, new masters would open the old files to garbage"
                " and report no error; make a new key instead"
            )
        blob = self._blob._replace(session=generate.with_new_masters(self._blob.session))
        return Key(blob.relabelled() if blob.names_revision else blob)

    def relabel(self) -> Key:
        """Return this key with the label of a new one, which holds its revision and its check."""
        return Key(self._blob.relabelled())

    @property
    def revision(self) -> RevisionName:
        """The revision of the wire that this key writes and reads."""
        return self._core.revision.name

    @property
    def primitives(self) -> tuple[PrimitiveName, ...]:
        """The primitive of each of the eight seeds."""
        return tuple(cast(PrimitiveName, seed.adapter.name) for seed in self._core.seeds)

    @property
    def key_bits(self) -> int:
        """The size of each seed."""
        return self._core.seeds.noise.bits

    @property
    def nonce_bits(self) -> int:
        """The size of each nonce."""
        return self._core.nonce_bits

    @property
    def mac(self) -> MacName | None:
        """The name of the MAC. This, and not `mode`, decides whether wires are authenticated."""
        return cast(MacName, self._core.mac.name) if self._core.mac else None

    @property
    def barrier_fill(self) -> int:
        """The pixels added to a container's side."""
        return self._core.barrier_fill

    @property
    def tag_stub(self) -> int:
        """The room left for a tag when there is no MAC."""
        return self._core.tag_stub

    @property
    def interlock(self) -> int:
        """The bits in a block of the interlock."""
        return self._core.interlock_bits

    @property
    def container_mode(self) -> int | None:
        """1, 2 or 3, in a revision that has container modes."""
        return self._core.container_mode or None

    @property
    def drbg(self) -> DrbgName | None:
        """The source of noise that upstream's tools would use. It changes nothing here."""
        return cast(DrbgName, self._blob.drbg) if self._blob.drbg else None

    @property
    def lock_seed(self) -> bool:
        """Whether there is a lock seed. Only a `locksoup` key can do without."""
        return self._core.seeds.has_own_lock

    @property
    def wrapper(self) -> OuterCipherName | None:
        """The wrapper's cipher, if that layer is on."""
        wrapper = self._blob.session.wrapper
        return cast(OuterCipherName, wrapper.cipher.name) if wrapper else None

    @property
    def palette(self) -> tuple[OuterCipherName, ...] | None:
        """The ciphers of parallax, if that layer is on."""
        parallax = self._blob.session.parallax
        ciphers = parallax.palette if parallax else ()
        return tuple(cast(OuterCipherName, cipher.name) for cipher in ciphers) or None

    @property
    def segment(self) -> int | None:
        """The bytes that each cipher of parallax takes in turn, if that layer is on."""
        parallax = self._blob.session.parallax
        return parallax.segment if parallax else None

    @property
    def chunk_size(self) -> int:
        """The bytes of plaintext in each record of a stream."""
        return self._blob.chunk_size

    @property
    def mode(self) -> ModeName:
        """The key file's mode, such as `streaming-aead`."""
        return cast(ModeName, self._blob.mode)

    @property
    def label(self) -> str:
        """The key file's free text. In a new key it is `itbref-REVISION-FINGERPRINT`."""
        return self._blob.label

    @property
    def fingerprint(self) -> str:
        """A one-way check of the secrets and the settings, which peers may compare openly."""
        return self._blob.check

    @cached_property
    def _digest(self) -> bytes:
        return self._blob.digest

    def __eq__(self, other: object) -> bool:
        """Compare in constant time. The label and `drbg` change no wire, and do not count."""
        if not isinstance(other, Key):
            return NotImplemented
        return hmac.compare_digest(self._digest, other._digest)

    def __hash__(self) -> int:
        """Hash a part of the fingerprint, which is no secret."""
        return hash(self._digest[:8])

    def __reduce__(self) -> tuple[object, ...]:
        return Key.from_json, (self.to_json(), self.revision)

    def __repr__(self) -> str:
        primitives = "+".join(dict.fromkeys(self.primitives))
        return f"<Key {self.revision} {primitives} {self.key_bits} bits, mac={self.mac}>"


def with_warnings(blob: Blob) -> Blob:
    """Return a new key, and warn whoever called `Key` for it of each weak choice."""
    for weakness in generate.weaknesses(blob.session):
        warnings.warn(weakness, SecurityWarning, stacklevel=3)
    return blob


def insides(key: Key) -> Blob:
    """Return all that a key holds. The rest of the package has no other way in."""
    return key._blob
