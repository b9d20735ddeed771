"""The outer layers and the key file."""

from collections.abc import Iterator

from .._harness import running
from .._harness.solving import AREIONS, areion_other_key
from .._keyfile.blob import MESSAGE_MODES, STREAM_MODES, Blob, serialise
from .._keyfile.parse import parse
from ..errors import KeyFileError
from ..reference.notation import be, le
from ..reference.outer import parallax
from ..reference.outer.keystream import EVERY_BYTE, Keystream
from ..reference.outer.wrapper import Wrapper
from ..reference.revisions import REVISIONS, Revision
from ..reference.revisions.old_hashes import E
from ..reference.session import Session
from .integrity import FORGEABLE, forgeries
from .layout import interlock_nonce_bits
from .subject import CHUNK_SIZE, Shown, Subject, Wire, needs


def areion_keystream_gives_key(subject: Subject) -> Shown:
    """With a zero seed, a block is P(x ⊕ k) ⊕ P(x ⊕ E), in which only the key k is unknown."""
    ciphers, recovered = needs(subject.outer_ciphers, "outer layers"), []
    for name in needs([name for name in AREIONS if name in ciphers], "outer Areion cipher"):
        cipher = ciphers[name]
        wrapper, nonce = Wrapper(cipher, subject.random.read(32)), subject.random.read(16)
        stream, zeros = Keystream(cipher, wrapper.key, nonce), bytes(cipher.block_size)
        block = running.xor_keystream(subject.backend, stream, EVERY_BYTE, 0, zeros)
        key = areion_other_key(E, nonce + le(0, 8), block)
        if key == wrapper.key:
            recovered.append(f"the {name} key")
        # The key is itself one such block, under the master (Session 4).
        label = be(1, 4) + name.encode() + b"\0" + be(8 * len(key), 4)
        if areion_other_key(E, label, key) == wrapper.master:
            recovered.append("a wrapper's master")
    return Shown(
        bool(recovered), f"one block of keystream gives {', '.join(recovered) or 'no key'}"
    )


def forgery_through_wrapper(subject: Subject) -> Shown:
    """The wrapper XORs a keystream in, so a bit flipped outside it is flipped inside it."""
    needs(subject.outer_ciphers, "outer layers")

    def attempt() -> Iterator[Wire]:
        inner, wrapper = subject.seal(subject.key(mac=True), FORGEABLE), subject.wrapper()
        wire = inner._replace(
            session=Session(inner.key, wrapper=wrapper),
            data=running.joined(wrapper.wrap([inner.data], subject.random, subject.backend)),
        )
        shift = 8 * wrapper.cipher.nonce_size
        return (wire.flipped(shift + bit) for bit in interlock_nonce_bits(subject, inner))

    return forgeries(subject, attempt, "one-bit changes to the interlock nonce")


def forgery_through_parallax(subject: Subject) -> Shown:
    """Parallax checks only its frames' headers, and a last record of two bytes holds none."""
    needs(subject.outer_ciphers, "outer layers")
    layer, plaintext = subject.parallax(), bytes(CHUNK_SIZE + 2 - parallax.HEADER_SIZE)

    def attempt() -> Iterator[Wire]:
        # How often the frame's check passes depends on the bits of the record, so try several.
        for _ in range(8):
            wire = subject.seal(Session(subject.key(mac=True), parallax=layer), plaintext)
            yield from map(wire.flipped, interlock_nonce_bits(subject, wire, index=-1)[::8])

    return forgeries(subject, attempt, "one-bit changes to the last interlock nonce")


def loaded(blob: Blob, revision: Revision) -> Blob | None:
    """Return what a key file holds when it is read for a revision, or None if it is refused."""
    try:
        return parse(serialise(blob), revision)
    except KeyFileError:
        return None


def key_file_fits_other_revision(subject: Subject) -> Shown:
    """No field of upstream's key file says which wire it is for."""
    modes = subject.container_modes or (0,)
    blobs = [subject.blob(subject.key(container_mode=mode)) for mode in modes]
    others = [revision for revision in REVISIONS.values() if revision.name != subject.revision.name]
    fitting = [other.name for other in others if any(loaded(blob, other) for blob in blobs)]
    kind = "a labelled" if blobs[0].names_revision else "an unlabelled"
    return Shown(bool(fitting), f"{kind} key can load as {' and '.join(fitting) or 'no other'}")


def mode_does_not_imply_mac(subject: Subject) -> Shown:
    """A key file can name an authenticated mode, and hold no MAC."""
    written = subject.blob(subject.key(mac=False))
    needs(written.mode in (MESSAGE_MODES[1], STREAM_MODES[1]), "authenticated mode")
    blob = loaded(written, subject.revision)
    unauthenticated = blob is not None and blob.session.core.mac is None
    outcome = "loads, and has no MAC" if unauthenticated else "gives no unauthenticated key"
    return Shown(unauthenticated, f"a {written.mode} key with no MAC fields {outcome}")
