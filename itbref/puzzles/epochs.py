"""A gate's rotating secrets and its own beacons, all derived from the master (Puzzles 8.2, 6.4)."""

import hmac

from ..reference.puzzles.common import TAG_SIZE, Secret, epoch_secret


class KeyedSecret(Secret):
    """A secret whose HMAC has taken in the key already, which is half the cost of a tag."""

    def __init__(self, key: bytes, sid: bytes) -> None:
        super().__init__(key, sid)
        self._keyed = hmac.new(key, sid, "sha256")

    def tag(self, header: bytes, client: bytes) -> bytes:
        state = self._keyed.copy()
        state.update(header + client)
        return state.digest()[:TAG_SIZE]


class Epochs:
    """The secrets and beacons of one master and service."""

    def __init__(self, master: bytes, sid: bytes) -> None:
        self._master, self.sid = master, sid

    def secret(self, epoch: int) -> Secret:
        """Return the secret of an epoch."""
        return KeyedSecret(epoch_secret(self._master, epoch), self.sid)

    def beacon(self, epoch: int) -> bytes:
        """Return the beacon of an epoch."""
        return self.secret(epoch).beacon(epoch)

    def accepted_secrets(self, epoch: int) -> dict[int, Secret]:
        """Return, by epoch, the previous secret, this one, and that of a server which is ahead."""
        return {e: self.secret(e) for e in (epoch - 1, epoch, epoch + 1) if e >= 0}

    def accepted_beacons(self, epoch: int) -> dict[int, bytes]:
        """Return, by epoch, the previous beacon and this one. The next must not be known early."""
        return {e: self.beacon(e) for e in (epoch - 1, epoch) if e >= 0}
