"""Each demonstration comes out both ways: its verdict follows a fault that is mended or planted."""

import copy
import hashlib
from dataclasses import replace
from itertools import count

import pytest

from itbref import Error, KeyFileError
from itbref._harness import lenient
from itbref.audit import sessions
from itbref.audit.catalogue import FINDINGS, WIRE
from itbref.audit.coverage import coverage
from itbref.audit.integrity import FORGEABLE
from itbref.audit.layout import layout
from itbref.audit.subject import Fate, Subject
from itbref.backend.selection import select
from itbref.reference import record, stream
from itbref.reference.notation import le, xor
from itbref.reference.primitives import areion
from itbref.reference.revisions import FROZEN, INTERLOCKED, LOCKSOUP, REVISIONS, frozen
from itbref.reference.revisions.frozen import Frozen
from itbref.reference.revisions.interlocked import Interlocked
from itbref.reference.revisions.old_hashes import OLD_ADAPTERS, OLD_CIPHERS


def on(revision):
    return Subject(revision, select())


def changed(revision, **attributes):
    """The revision, under its own name, with other attributes."""
    revision = copy.copy(revision)
    vars(revision).update(attributes)
    return on(revision)


def rekeyed(change):
    """`frozen`, with the pixel layer under the seeds that `change` returns for a key."""

    def regions(key, *rest):
        return FROZEN.regions(replace(key, seeds=change(key)), *rest)

    return changed(FROZEN, regions=regions)


def offset(seed, secret):
    return replace(seed, components=xor(seed.components, secret))


def lock_seed_bound(_):
    return rekeyed(
        lambda key: key.seeds._replace(data1=offset(key.seeds.data1, key.seeds.lock.components))
    )


def width_bound(_):
    return rekeyed(
        lambda key: key.seeds._replace(data1=offset(key.seeds.data1, le(key.interlock_bits, 1)))
    )


def data_seeds_mixed(_):
    return rekeyed(
        lambda key: key.seeds._replace(data1=offset(key.seeds.data1, key.seeds.data2.components))
    )


def main_nonce_covers_the_other(_):
    """`interlocked` with one nonce, which the pixel layer puts under the MAC."""
    return changed(INTERLOCKED, draw_nonces=LOCKSOUP.draw_nonces, nonce_parts=LOCKSOUP.nonce_parts)


def noise_must_be_zero(_):
    subject = on(FROZEN)
    inner, backend = subject.backend, copy.copy(subject.backend)

    def embed(payloads, regions, container):
        container[:] = bytes(len(container))
        inner.embed(payloads, regions, container)

    def extract(container, regions, payloads):
        inner.extract(container, regions, payloads)
        again = memoryview(bytearray(len(container)))
        inner.embed(payloads, regions, again)
        payloads[0][0] ^= again != container

    backend.embed, backend.extract = embed, extract
    return Subject(FROZEN, backend)


def lanes_inverted(_):
    backend = copy.copy(select())

    def split(frame, deal, lanes):
        select().split(frame, deal, lanes)
        lanes[0][:] = bytes(byte ^ 0xFF for byte in lanes[0])

    backend.split = split
    return Subject(FROZEN, backend)


def masks_from_another_hash(_):
    backend = copy.copy(select())

    def extract(container, regions, payloads):
        select().extract(container, regions, payloads)
        for payload, region in zip(payloads, regions, strict=True):
            other = hashlib.shake_256(region.data.seed.components).digest(len(payload))
            payload[:] = xor(bytes(payload), other)

    backend.extract = extract
    return Subject(FROZEN, backend)


def prefix_left_out_of_the_tag(patch):
    whole = record.tag_suffix
    patch.setattr(record, "tag_suffix", lambda place, _, flag: whole(place, b"", flag))
    return on(FROZEN)


def mac_compulsory(_):
    class AlwaysTagged(Subject):
        def key(self, mac=True):
            return super().key(mac=True)

    return AlwaysTagged(FROZEN, select())


def stream_held_back(patch):
    eager = stream.open_stream

    def held_back(*arguments, **options):
        yield from [bytes(part) for part in eager(*arguments, **options)]

    patch.setattr(stream, "open_stream", held_back)
    return on(FROZEN)


def nonces_counted(_):
    counter = count()
    return changed(FROZEN, draw_nonces=lambda key, _: le(next(counter), 2 * key.nonce_size))


def output_of_one_shape(patch):
    patch.setattr(lenient, "unframe", lambda framed: hashlib.shake_256(framed).digest(2**14))
    return on(FROZEN)


def layer_1_from_50_pixels(_):
    def layer_1(key, seed, nonce, n, *rest):
        return FROZEN.layer_1(key, seed, nonce, n, *rest) if n >= 50 else None

    return changed(FROZEN, layer_1=layer_1)


def three_different_shifts(patch):
    original = frozen.desync.layer_2

    def layer_2(hashes, blocks):
        while len(set((found := original(hashes, blocks)).shifts)) < 3:
            hashes = hashlib.sha256(hashes).digest()
        return found

    patch.setattr(frozen.desync, "layer_2", layer_2)
    return on(FROZEN)


def layer_1_hashes_the_whole_nonce(patch):
    def hashes(seed, nonce, _):
        return hashlib.sha512(seed.components + nonce).digest()

    patch.setattr(frozen, "layer_1_hashes", hashes)
    return on(FROZEN)


def sound_hashes(_):
    def sound(adapter):
        def shake(key, seed, data):
            return hashlib.shake_256(key + seed + data).digest(adapter.width)

        return adapter._replace(hash=shake)

    return changed(FROZEN, adapters={name: sound(a) for name, a in FROZEN.adapters.items()})


def old_hashes(_):
    return changed(FROZEN, adapters=OLD_ADAPTERS)


def twin_with_the_same_constants(patch):
    patch.setattr(areion, "D", areion.C)
    return on(FROZEN)


def labelled_key_files(patch):
    write = sessions.serialise

    def labelled(blob):
        return write(blob._replace(label=f"itbref:{blob.session.core.revision.name}"))

    patch.setattr(sessions, "serialise", labelled)
    return on(FROZEN)


def mac_required_by_mode(patch):
    original = sessions.parse

    def parse(text, revision):
        blob = original(text, revision)
        if blob.mode.endswith("-mac") and not blob.session.core.mac:
            raise KeyFileError("the mode needs a MAC")
        return blob

    patch.setattr(sessions, "parse", parse)
    return on(FROZEN)


def borrowing(method):
    """`frozen`, with one choice taken back from `interlocked`."""
    return lambda _: changed(FROZEN, **{method: getattr(Interlocked, method).__get__(FROZEN)})


def nonce_in_the_header(_):
    return changed(FROZEN, nonce_parts=INTERLOCKED.nonce_parts, deal=INTERLOCKED.deal)


# The weakness, the revision as it is, the same one changed, and the verdict after that change.
CHANGES = [
    ("unauthenticated-interlock-nonce", INTERLOCKED, main_nonce_covers_the_other, "absent"),
    ("forgery-through-wrapper", FROZEN, nonce_in_the_header, "present"),
    ("forgery-through-parallax", FROZEN, nonce_in_the_header, "present"),
    ("wrong-lock-seed", FROZEN, lock_seed_bound, "absent"),
    ("wrong-interlock-width", FROZEN, width_bound, "absent"),
    ("malleable-noise-bits", FROZEN, noise_must_be_zero, "absent"),
    ("noise-position-oracle", FROZEN, noise_must_be_zero, "absent"),
    ("shared-noise-positions", FROZEN, borrowing("region"), "present"),
    (
        "unauthenticated-message-flag",
        FROZEN,
        lambda _: changed(FROZEN, message_is_stream=False),
        "present",
    ),
    ("unauthenticated-prefix", FROZEN, prefix_left_out_of_the_tag, "present"),
    ("no-mac-alteration", FROZEN, mac_compulsory, "absent"),
    ("no-mac-reordering", FROZEN, mac_compulsory, "absent"),
    ("release-before-truncation", FROZEN, stream_held_back, "absent"),
    ("interlock-keeps-bit-counts", FROZEN, lanes_inverted, "absent"),
    ("content-dependent-size", FROZEN, borrowing("side"), "present"),
    (
        "mac-shows-in-size",
        FROZEN,
        lambda _: changed(FROZEN, least_pixels=LOCKSOUP.least_pixels),
        "present",
    ),
    ("narrow-lock-key", FROZEN, borrowing("ranks"), "present"),
    ("wrong-start-seed", FROZEN, borrowing("layer_1"), "present"),
    ("separable-data-seeds", FROZEN, data_seeds_mixed, "absent"),
    ("wrong-seed-shape", FROZEN, output_of_one_shape, "absent"),
    ("equivalent-keys", FROZEN, sound_hashes, "absent"),
    ("repeated-nonce", FROZEN, nonces_counted, "absent"),
    ("repeated-main-nonce", FROZEN, nonces_counted, "absent"),
    ("rotation-bias", FROZEN, masks_from_another_hash, "absent"),
    ("mode-3-small-container", FROZEN, layer_1_from_50_pixels, "absent"),
    ("lanes-in-step", FROZEN, three_different_shifts, "absent"),
    ("related-nonces-share-layer-1", FROZEN, layer_1_hashes_the_whole_nonce, "absent"),
    ("chacha20-affine", FROZEN, old_hashes, "present"),
    (
        "chacha20-folded-nonce",
        INTERLOCKED,
        lambda _: changed(INTERLOCKED, adapters=Frozen.adapters),
        "absent",
    ),
    ("chacha20-nonce-meets-index", FROZEN, old_hashes, "present"),
    (
        "chacha20-repeated-masks",
        INTERLOCKED,
        lambda _: changed(INTERLOCKED, adapters=Frozen.adapters),
        "absent",
    ),
    ("areion-period", FROZEN, twin_with_the_same_constants, "present"),
    ("areion-zero-seed", FROZEN, twin_with_the_same_constants, "present"),
    ("areion-seed-recovery", FROZEN, old_hashes, "present"),
    (
        "areion-keystream-gives-key",
        FROZEN,
        lambda _: changed(FROZEN, outer_ciphers=OLD_CIPHERS),
        "present",
    ),
    ("aesitb128-inversion", FROZEN, sound_hashes, "absent"),
    ("aesitb128-collisions", FROZEN, sound_hashes, "absent"),
    ("seed-is-an-offset", FROZEN, sound_hashes, "absent"),
    ("trailing-zero-collision", FROZEN, sound_hashes, "absent"),
    ("aescmac-length-collision", FROZEN, sound_hashes, "absent"),
    ("key-file-fits-other-revision", FROZEN, labelled_key_files, "absent"),
    ("mode-does-not-imply-mac", FROZEN, mac_required_by_mode, "absent"),
]


def test_every_demonstration_has_a_change():
    """The findings of the other topics have their controls in test files of their own."""
    about_the_wire = [name for name, finding in FINDINGS.items() if finding.topic is WIRE]
    assert [name for name, *_ in CHANGES] == about_the_wire


@pytest.mark.parametrize(
    ("name", "revision", "change", "verdict"), CHANGES, ids=[name for name, *_ in CHANGES]
)
def test_a_change_turns_the_verdict(monkeypatch, name, revision, change, verdict):
    before = FINDINGS[name].run(on(revision))
    subject = change(monkeypatch)
    after = FINDINGS[name].run(subject)
    assert subject.revision.name == revision.name
    assert after.verdict == verdict
    assert {before.verdict, after.verdict} == {"present", "absent"}
    assert before.evidence != after.evidence


def test_not_applicable_follows_from_what_a_revision_has():
    inversion = FINDINGS["aesitb128-inversion"]
    assert inversion.run(changed(LOCKSOUP, adapters=OLD_ADAPTERS)).verdict == "present"
    without = changed(FROZEN, adapters=LOCKSOUP.adapters)
    assert inversion.run(without) == ("not applicable", "has no aesitb128")


def test_a_receiver_that_refuses_everything_is_an_error_and_not_an_absence():
    backend = copy.copy(select())
    backend.cobs_decode = lambda payload, out: None
    with pytest.raises(Error, match="an untouched interlocked wire fails"):
        FINDINGS["unauthenticated-interlock-nonce"].run(Subject(INTERLOCKED, backend))


@pytest.mark.parametrize("revision", REVISIONS.values(), ids=REVISIONS)
def test_the_layout_names_every_bit_once(revision):
    subject = on(revision)
    wire = subject.seal(subject.key(), FORGEABLE)
    parts = layout(subject, wire)
    assert sorted(bit for bits in parts.values() for bit in bits) == list(range(8 * len(wire.data)))
    assert (len(parts["tag"]), len(parts["noise"])) == (256, 8 * 25**2)


def test_the_layout_finds_the_nonce_inside_the_lanes():
    """With the same draws but for one bit of that nonce, zeros change in just that bit."""
    subject = on(FROZEN)
    key, wires = subject.key(mac=False, desync=False), []
    for nonces in (b"\x11" * 64, b"\x11" * 63 + b"\x13"):
        fixed = changed(FROZEN, draw_nonces=lambda *_, nonces=nonces: nonces)
        wires.append(fixed.seal(replace(key, revision=fixed.revision), b""))
    difference = int.from_bytes(xor(wires[0].data, wires[1].data), "little")
    assert difference.bit_count() == 1
    assert difference.bit_length() - 1 in layout(subject, wires[0])["interlock nonce"]


def test_the_map_follows_what_the_tag_covers(monkeypatch):
    def fates(subject, part):
        return {row.part: set(row.fates) for row in coverage(subject, "file", sample=8)}[part]

    assert fates(on(FROZEN), "noise") == {Fate.UNCHANGED}
    assert fates(noise_must_be_zero(monkeypatch), "noise") == {Fate.REFUSED_BY_MAC}
    assert fates(on(FROZEN), "record prefix") == {Fate.REFUSED_BY_MAC}
    assert fates(prefix_left_out_of_the_tag(monkeypatch), "record prefix") == {Fate.UNCHANGED}
