"""One configuration under examination: every key that it draws has the settings of a given one."""

from dataclasses import replace
from typing import Any

from .._keyfile.blob import MESSAGE_MODES, Blob
from .._keyfile.generate import with_new_secrets
from ..reference.key import CoreKey
from ..reference.outer.parallax import Parallax
from ..reference.outer.wrapper import Wrapper
from ..reference.session import Session
from ..reference.stages import Backend
from .subject import NotApplicable, Subject, needs


class Configured(Subject):
    """It has only the parts that the key has. The key's secrets are replaced before any use."""

    def __init__(self, blob: Blob, backend: Backend) -> None:
        super().__init__(blob.session.core.revision, backend)
        self._like = blob._replace(session=with_new_secrets(blob.session, self.random.read))
        core, parallax, wrapper = blob.session.core, blob.session.parallax, blob.session.wrapper
        ciphers = [*(parallax.palette if parallax else ()), *([wrapper.cipher] if wrapper else ())]
        self.adapters = {seed.adapter.name: seed.adapter for seed in core.seeds}
        self.outer_ciphers = {cipher.name: cipher for cipher in ciphers}
        self.container_modes = (core.container_mode,)
        # In a message mode, whatever fits is one record (Session 1).
        if core.revision.has_streams and (parallax or blob.mode not in MESSAGE_MODES):
            self.chunk_size = blob.chunk_size

    def _session(self) -> Session:
        return with_new_secrets(self._like.session, self.random.read)

    def key(
        self, primitive: str = "", bits: int = 0, mac: bool | None = None, **settings: Any
    ) -> CoreKey:
        """Draw a key with the configuration's settings, whatever a demonstration would prefer."""
        key = self._session().core
        if mac is not None and mac != bool(key.mac):
            raise NotApplicable("has no MAC" if mac else "has a MAC")
        return key

    def wrapper(self) -> Wrapper:
        """Draw a wrapper with the configuration's cipher."""
        return needs(self._session().wrapper, "wrapper")

    def parallax(self) -> Parallax:
        """Draw parallax with the configuration's palette."""
        return needs(self._session().parallax, "parallax")

    def blob(self, key: CoreKey) -> Blob:
        """Return the configuration's key file, with a label only if it names its revision."""
        blob = self._like._replace(session=replace(self._like.session, core=key), label="")
        return blob.relabelled() if self._like.names_revision else blob
