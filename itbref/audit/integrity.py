"""What can be changed, in a wire or in the receiver's key, without being noticed."""

from collections.abc import Callable, Iterable

from .._keyfile.generate import draw_seed
from ..errors import DecryptionError
from ..reference import pixels
from ..reference.interlock import INTERLOCKS
from ..reference.notation import be
from ..reference.reading import reader
from ..reference.workspace import Stages
from .layout import choices, interlock_nonce_bits, layout, records, regions
from .subject import CHUNK_SIZE, Fate, Opened, Shown, Subject, Wire, needs

# The first block of its frame has a single set bit, in the length. Wrong masks quite often leave
# that bit in place, and then the receiver's check of the frame passes.
FORGEABLE = b"\0\0" + b"pay 100 coins to account 12345"

ATTEMPTS = 32


def forgeries(subject: Subject, attempt: Callable[[], Iterable[Wire]], what: str) -> Shown:
    """Open the wires of an attempt. The weakness is present if one opens to other plaintext.

    Whether the frame's check passes is luck, so try again for as long as that alone refuses them.
    """
    opened: list[Opened] = []
    for _ in range(ATTEMPTS):
        opened += map(subject.open, attempt())
        verified = sum(result.tag_verified for result in opened)
        altered = sum(result.fate is Fate.ALTERED for result in opened)
        if altered or not verified:
            break
    return Shown(
        altered > 0,
        f"of {len(opened)} {what}, {verified} pass the MAC and {altered} open to other plaintext",
    )


def unauthenticated_interlock_nonce(subject: Subject) -> Shown:
    """If the tag does not depend on this nonce, anyone can change how the bits are dealt back."""

    def attempt() -> Iterable[Wire]:
        wire = subject.seal(subject.key(mac=True), FORGEABLE)
        return map(wire.flipped, interlock_nonce_bits(subject, wire))

    return forgeries(subject, attempt, "one-bit changes to the nonce")


def wrong_lock_seed(subject: Subject) -> Shown:
    """The tag is checked before the lock seed is used, so it cannot tell a wrong one."""

    def attempt() -> Iterable[Wire]:
        key = subject.key(mac=True)
        needs(key.seeds.has_own_lock, "lock seed")
        # Its length has one set bit, and it leaves little padding for the other one to land in.
        wire = subject.seal(key, be(1, 16 if key.interlock.block_size >= 20 else 2))
        locks = (draw_seed(subject.random.read, key.seeds.lock.adapter, 512) for _ in range(128))
        return (wire.under(seeds=key.seeds._replace(lock=lock)) for lock in locks)

    return forgeries(subject, attempt, "wrong lock seeds")


def wrong_interlock_width(subject: Subject) -> Shown:
    """Nor does the tag say which width of interlock the sender used."""
    key = subject.key(mac=True, interlock_bits=subject.revision.interlocks[-1])
    own, hash_size = key.interlock_bits, key.seeds.lock.adapter.width
    usable = (n for n in subject.revision.interlocks if INTERLOCKS[n].rank_size <= hash_size)
    other, *_ = needs([bits for bits in usable if bits != own], "second width of interlock")
    fate, verified = subject.open(subject.seal(key, FORGEABLE).under(interlock_bits=other))
    tag = "verifies" if verified else "fails"
    return Shown(verified, f"sealed with {own}, opened with {other}: the tag {tag}; {fate.value}")


def malleable_noise_bits(subject: Subject) -> Shown:
    """The tag covers the payloads, and the noise bits are dropped before it is checked."""
    wire = subject.seal(subject.key(mac=True), FORGEABLE)
    noise = layout(subject, wire)["noise"]
    fate = subject.open(wire.flipped(*noise)).fate
    return Shown(
        fate is Fate.UNCHANGED,
        f"{len(noise)} of the wire's {8 * len(wire.data)} bits flipped at once: {fate.value}",
    )


def noise_position_oracle(subject: Subject) -> Shown:
    """Flip each bit of a byte in turn: the one that the receiver tolerates is the noise bit."""
    wire = subject.seal(subject.key(mac=True), FORGEABLE)
    secret = set(layout(subject, wire)["noise"])
    learnt, starts = 0, range(len(wire.data) - 8 * pixels.PIXEL_SIZE, len(wire.data), 8)
    for start in starts:
        byte = range(8 * start, 8 * start + 8)
        tolerated = {bit for bit in byte if subject.open(wire.flipped(bit)).fate is Fate.UNCHANGED}
        learnt += tolerated == secret.intersection(byte)
    return Shown(
        learnt == len(starts),
        f"8 questions a pixel give the noise position of {learnt} of {len(starts)} pixels",
    )


def shared_noise_positions(subject: Subject) -> Shown:
    """If each region's noise counter starts at 0, one region's positions are the others' too."""
    wire = subject.seal(subject.key(), FORGEABLE)
    three = regions(subject, wire, records(wire)[0].record)
    sequences = ([pos for _, pos, _ in choices(subject, region)] for region in three)
    agree = [a == b == c for a, b, c in zip(*sequences, strict=False)]
    return Shown(all(agree), f"the three regions agree at {sum(agree)} of {len(agree)} steps")


def unauthenticated_message_flag(subject: Subject) -> Shown:
    """A message's flag byte may lie outside the tag. itbref refuses a changed one regardless."""
    needs(subject.revision.flag_size, "flag byte")
    wire = subject.seal(subject.key(mac=True), FORGEABLE, as_message=True)
    opened = [subject.open(wire.flipped(bit)) for bit in layout(subject, wire)["flag"]]
    verified = sum(result.tag_verified for result in opened)
    accepted = sum(result.fate in (Fate.UNCHANGED, Fate.ALTERED) for result in opened)
    return Shown(
        verified > 0,
        f"of {len(opened)} one-bit changes, {verified} pass the MAC; itbref accepts {accepted}",
    )


def unauthenticated_prefix(subject: Subject) -> Shown:
    """Every random prefix in a stream of two records should be under a tag."""
    needs(subject.revision.has_streams, "streams")
    wire = subject.seal(subject.key(mac=True), bytes(2 * CHUNK_SIZE))
    parts = [layout(subject, wire, index) for index in range(2)]
    bits = {
        bit
        for part in parts
        for name in ("stream prefix", "record prefix")
        for bit in part.get(name, [])[::8]
    }
    missed = sum(subject.open(wire.flipped(bit)).fate is not Fate.REFUSED_BY_MAC for bit in bits)
    return Shown(missed > 0, f"of {len(bits)} prefix bytes changed in turn, {missed} pass the MAC")


def no_mac_alteration(subject: Subject) -> Shown:
    """With no MAC, a flipped bit of a lane is a flipped bit of the plaintext."""
    wire = subject.seal(subject.key(mac=False), FORGEABLE)
    bits = layout(subject, wire)["lanes"][::8]
    altered = sum(subject.open(wire.flipped(bit)).fate is Fate.ALTERED for bit in bits)
    return Shown(altered > 0, f"of {len(bits)} flipped lane bits, {altered} give other plaintext")


def no_mac_reordering(subject: Subject) -> Shown:
    """With no MAC, nothing ties a record to its place in the stream."""
    needs(subject.revision.has_streams, "streams")
    wire = subject.seal(subject.key(mac=False), subject.random.read(2 * CHUNK_SIZE))
    (_, first), (_, second) = records(wire)
    prefix, a, b = wire.data[: first.start], wire.data[first], wire.data[second]
    edits = {"swapped": b + a, "repeated": a + a + b, "dropped": b}
    unnoticed = [
        edit
        for edit, data in edits.items()
        if subject.open(wire._replace(data=prefix + data)).fate is Fate.ALTERED
    ]
    return Shown(bool(unnoticed), f"accepted with records: {', '.join(unnoticed) or 'no edit'}")


def release_before_truncation(subject: Subject) -> Shown:
    """A stream hands over each record before it can know that the last one is missing."""
    needs(subject.revision.has_streams, "streams")
    wire = subject.seal(subject.key(mac=True), bytes(3 * CHUNK_SIZE))
    cut = reader(wire.data[: records(wire)[-1].span.start])
    released, ending = 0, "no error"
    try:
        for part in wire.session.open(cut, Stages(subject.backend)):
            released += len(part)
    except DecryptionError as error:
        ending = f"the error `{error.reason}`"
    return Shown(released > 0, f"{released} bytes of a cut stream come out, and then {ending}")


def chacha20_folded_nonce(subject: Subject) -> Shown:
    """A hash that XORs its 24-byte pieces together cannot see one change made in two of them."""
    wire = subject.seal(subject.key(subject.adapter("chacha20").name), FORGEABLE)
    needs(wire.key.nonce_size > 24, "nonce byte 24")
    parts = layout(subject, wire)
    nonce = parts.get("main nonce") or parts["only nonce"]
    fate = subject.open(wire.flipped(nonce[0], nonce[8 * 24])).fate
    return Shown(fate is Fate.UNCHANGED, f"one bit flipped in nonce bytes 0 and 24: {fate.value}")
