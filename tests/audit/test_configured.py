"""The audit of one configuration: its keys have the settings, and its verdicts follow from them."""

import json
import random
import re
from dataclasses import replace

import pytest
from commands import fails, succeeds

from itbref import Key
from itbref._keyfile.generate import generate
from itbref._keyfile.profiles import PROFILES
from itbref.audit import seeds
from itbref.audit.catalogue import FINDINGS, WIRE
from itbref.audit.configured import Configured
from itbref.audit.subject import Fate, Subject
from itbref.audit.survey import Scope
from itbref.backend.selection import select
from itbref.reference.chainhash import Seed, chain
from itbref.reference.notation import xor
from itbref.reference.revisions import FROZEN, INTERLOCKED, REVISIONS
from itbref.reference.revisions.old_hashes import E
from itbref.reference.session import Session

BLAKES = {"blake2b256", "blake2b512", "blake2s", "blake3"}
AREIONS = {"areion256", "areion512"}
PALETTE = ["aescmac", "chacha20", "blake3"]
ONLY_LOCK = ["blake3", "chacha20", *6 * ["blake3"]]


def verdicts(blob, names=None):
    """Return the verdict of each finding about the wire."""
    scope, backend = Scope(blob=blob), select()
    names = names or [name for name in FINDINGS if FINDINGS[name].topic is WIRE]
    return {n: cell.verdict for n in names for cell in scope.run(FINDINGS[n], backend).values()}


def expected(key):
    """Return the weaknesses that the specifications give a labelled key with large chunks."""
    frozen, middle, oldest = (key.revision == name for name in REVISIONS)
    used, (noise, lock, *rest) = set(key.primitives), key.primitives
    width, mac, old = 8 * FROZEN.adapters[noise].width, bool(key.mac), not frozen
    long_nonce, weak = key.nonce_bits > 128, {"chacha20", "aesitb128"}
    holds = {
        "unauthenticated-interlock-nonce unauthenticated-message-flag": middle and mac,
        "forgery-through-wrapper": middle and mac and key.wrapper,
        "forgery-through-parallax": middle and mac and key.palette,
        "wrong-lock-seed": mac and key.lock_seed,
        "wrong-interlock-width": frozen and mac and width == 512,
        "malleable-noise-bits noise-position-oracle": mac,
        "shared-noise-positions content-dependent-size wrong-start-seed": old,
        "no-mac-alteration wrong-seed-shape": not mac,
        "no-mac-reordering": not mac and not oldest,
        "release-before-truncation": mac and not oldest,
        "interlock-keeps-bit-counts separable-data-seeds repeated-nonce rotation-bias": True,
        "mac-shows-in-size": oldest or key.tag_stub != 32,
        "narrow-lock-key": old and key.key_bits > width,
        "equivalent-keys": weak & {*rest, *[noise] * key.lock_seed},
        "repeated-main-nonce": not oldest,
        "mode-3-small-container": key.container_mode == 3,
        "lanes-in-step": frozen,
        "related-nonces-share-layer-1": frozen and width < 512,
        "chacha20-affine": old and "chacha20" in used,
        "chacha20-folded-nonce": old and long_nonce and {noise, *rest} == {"chacha20"},
        "chacha20-nonce-meets-index": old and long_nonce and "chacha20" in (noise, *rest[:3]),
        "chacha20-repeated-masks": old and lock == "chacha20",
        "areion-period areion-zero-seed areion-seed-recovery": old and used & AREIONS,
        "areion-keystream-gives-key": old and AREIONS & {key.wrapper, *(key.palette or ())},
        "aesitb128-inversion aesitb128-collisions": "aesitb128" in used,
        "seed-is-an-offset": used & {*BLAKES, "aescmac", "aesitb128"},
        "trailing-zero-collision": used & BLAKES,
        "aescmac-length-collision": "aescmac" in used,
    }
    return {name for names, present in holds.items() if present for name in names.split()}


def drawn(seed):
    """Return random settings."""
    pick = random.Random(seed).choice
    revision = pick(list(REVISIONS.values()))
    width = pick([16, 32, 64])
    names = [name for name, adapter in revision.adapters.items() if adapter.width == width]
    settings = {
        "revision": revision.name,
        "primitive": pick([pick(names), pick(names), [pick(names) for _ in range(8)]]),
        "key_bits": pick(range(512, 2049, 8 * width)),
        "nonce_bits": pick([128, 256, 512]),
        "mac": pick([None, "kmac256", "hmac-sha256", "hmac-blake3"]),
        "barrier_fill": pick([1, 1, 2, 8, 32]),
        "tag_stub": pick([None, None, 16, 31, 64]),
    }
    if revision is FROZEN:
        return settings | {
            "container_mode": pick([1, 2, 3]),
            "interlock": pick([48, 168][: 1 + (width == 64)]),
        }
    if revision is INTERLOCKED:
        return settings | {"palette": pick([None, PALETTE]), "wrapper": pick([None, "areion512"])}
    return settings | {"lock_seed": pick([True, False])}


CONFIGURATIONS = [
    {},
    {"revision": "interlocked", "primitive": "chacha20", "key_bits": 2048, "palette": PALETTE},
    {"revision": "locksoup", "primitive": "chacha20", "mac": None, "lock_seed": False},
    *(pytest.param({"profile": name}, marks=pytest.mark.thorough) for name in list(PROFILES)[4::2]),
    *(pytest.param(drawn(seed), marks=pytest.mark.thorough) for seed in range(15)),
    *(pytest.param(drawn(seed), marks=pytest.mark.long) for seed in range(15, 75)),
]


@pytest.mark.parametrize("settings", CONFIGURATIONS, ids=lambda s: "-".join(map(str, s.values())))
def test_the_verdicts_follow_from_the_settings(settings):
    given = dict(settings)
    blob = generate(given.pop("profile", None), given)
    present = {name for name, verdict in verdicts(blob).items() if verdict == "present"}
    assert present == expected(Key(blob))


@pytest.mark.parametrize(
    ("name", "settings", "verdict"),
    [
        ("equivalent-keys", {"primitive": ONLY_LOCK}, "absent"),
        ("equivalent-keys", {"primitive": ONLY_LOCK[::-1]}, "present"),
        ("wrong-lock-seed", {"interlock": 168}, "present"),
        ("wrong-lock-seed", {"mac": None}, "not applicable"),
        ("wrong-seed-shape", {}, "not applicable"),
        ("wrong-interlock-width", {"primitive": "blake3"}, "not applicable"),
        ("forgery-through-wrapper", {"revision": "interlocked", "wrapper": None}, "not applicable"),
        ("forgery-through-parallax", {"revision": "interlocked"}, "not applicable"),
        ("mac-shows-in-size", {"mac": None, "tag_stub": 33, "interlock": 168}, "present"),
        (
            "mac-shows-in-size",
            {"revision": "interlocked", "key_bits": 512, "tag_stub": 64},
            "present",
        ),
        ("mac-shows-in-size", {"mac": None, "tag_stub": 64, "chunk_size": 1}, "absent"),
        ("content-dependent-size", {"revision": "interlocked", "chunk_size": 99}, "absent"),
        (
            "content-dependent-size",
            {"revision": "interlocked", "chunk_size": 99, "mode": "singlemsg-mac"},
            "present",
        ),
        ("mode-3-small-container", {"container_mode": 3}, "present"),
        ("mode-does-not-imply-mac", {"mac": None}, "not applicable"),
        (
            "chacha20-folded-nonce",
            {"revision": "locksoup", "primitive": "chacha20", "nonce_bits": 128},
            "not applicable",
        ),
    ],
)
def test_one_setting_decides(name, settings, verdict):
    assert verdicts(generate(None, settings), [name]) == {name: verdict}


def test_the_key_file_counts_as_it_is_written():
    names = ["key-file-fits-other-revision", "mode-does-not-imply-mac"]
    blob = generate(None, {"mac": None, "container_mode": 3})
    assert list(verdicts(blob, names).values()) == ["absent", "not applicable"]
    upstreams = blob._replace(label="theirs", mode="streaming-aead")
    assert list(verdicts(upstreams, names).values()) == ["present", "present"]


def test_the_subject_keeps_every_setting_and_no_secret():
    blob = generate("streaming-aead-triple-mac-mixed-v1", {"barrier_fill": 4, "nonce_bits": 128})
    subject = Configured(blob, select())
    ours = subject.blob(subject.key("siphash24", 2048, container_mode=2))
    assert Scope(blob=ours).settings == Scope(blob=blob).settings
    secrets = [set(re.findall(r'"([\w+/=]{16,})"', Key(each).to_json())) for each in (ours, blob)]
    assert len(secrets[1]) > 8 * 16
    assert not secrets[0] & secrets[1]


@pytest.mark.parametrize("settings", [{}, {"revision": "locksoup", "mac": None}, drawn(1)])
def test_the_settings_that_are_printed_make_the_same_configuration(settings):
    printed = json.loads(json.dumps(Scope(blob=generate(None, settings)).settings))
    assert json.loads(json.dumps(Scope(blob=generate(None, printed)).settings)) == printed


@pytest.mark.parametrize("form", ["", "--json"])
def test_a_key_gives_the_report_of_its_settings_and_nothing_of_its_own(tmp_path, form):
    settings = "--revision locksoup --primitive chacha20 --key-bits 512 --mac none"
    key = Key(
        generate(
            None, {"revision": "locksoup", "primitive": "chacha20", "key_bits": 512, "mac": None}
        )
    )
    key.save(tmp_path / "key")
    report = succeeds(f"audit -k {tmp_path / 'key'} {form}")
    assert report == succeeds(f"audit {settings} {form}")
    assert key.fingerprint.encode() not in report
    assert b"chacha20, every seed but lock" in report


def test_a_key_that_names_no_revision_takes_the_option():
    blob = generate(None, {"revision": "interlocked"})._replace(label="my \x1b[31m secret label")
    line, text = "audit -k - unauthenticated-message-flag --json", Key(blob).to_json().encode()
    for option, revision, verdict in (
        ("", "frozen", "absent"),
        ("--revision interlocked", "interlocked", "present"),
    ):
        printed = succeeds(f"{line} {option}", text)
        assert json.loads(printed)["findings"][0]["results"][revision]["verdict"] == verdict
        assert b"secret label" not in printed


def test_a_damaged_key_is_refused(tmp_path):
    (tmp_path / "key").write_text(
        Key.generate().to_json().replace('"barrier_fill":1', '"barrier_fill":2')
    )
    assert "check" in fails(f"audit -k {tmp_path / 'key'}")


def test_the_layers_in_front_of_a_weakness_are_named():
    line = "audit repeated-nonce malleable-noise-bits content-dependent-size --wrapper"
    table = succeeds(f"{line} blake3 --palette {','.join(PALETTE)}").decode().splitlines()[1:4]
    assert [row.split(maxsplit=1)[1] for row in table] == [
        "present, behind wrapper",
        "present",
        "absent",
    ]
    rows = json.loads(succeeds(f"{line} none --json"))["findings"]
    assert [row["results"]["frozen"]["behind"] for row in rows] == [[], [], []]


@pytest.mark.parametrize("layer", ["wrapper", "parallax"])
def test_each_layer_does_hide_a_repeated_main_nonce(layer):
    subject = Subject(FROZEN, select())
    key = subject.key()
    key = replace(key, revision=type("Stuck", (type(FROZEN),), {"draw_nonces": stuck_main})())

    def matches(session):
        wires = [subject.seal(session, bytes(4000), chunk_size=2**14) for _ in range(2)]
        difference = xor(*(wire.data[-8 * 25**2 :] for wire in wires))
        pixels = (set(difference[at : at + 8]) - {0} for at in range(0, 8 * 25**2, 8))
        return sum(len(bits) == 1 for bits in pixels)

    assert matches(Session(key)) > 400
    assert matches(Session(key, **{layer: getattr(subject, layer)()})) < 5


def stuck_main(_, key, source):
    return bytes(key.nonce_size) + source.read(key.nonce_size)


@pytest.mark.parametrize("primitive", ["chacha20", "aesitb128"])
def test_seven_fixed_keys_can_be_zero(primitive):
    """Frozen 17, note 18. The eighth cannot, and the other key has another fingerprint."""
    subject, blob = Subject(FROZEN, select()), generate(None, {"primitive": primitive})
    wire = subject.seal(blob.session.core, b"the same plaintext" * 3)
    own = wire.key.seeds
    zeroed = own._make(seeds.shifted(seed, seed.fixed_key) for seed in own)
    assert not any(b"".join(seed.fixed_key for seed in zeroed))
    assert subject.open(wire.under(seeds=zeroed)).fate is not Fate.UNCHANGED
    other = wire.under(seeds=zeroed._replace(lock=own.lock))
    assert subject.open(other).fate is Fate.UNCHANGED
    assert blob._replace(session=replace(blob.session, core=other.key)).check != blob.check
    # Nor does the rule that seeds must differ see two that are one function.
    twin = wire.under(seeds=own._replace(data2=zeroed.data1)).key.seeds
    assert chain(twin.data1, b"any data") == chain(twin.data2, b"any data")


def test_an_old_areion_seed_of_one_group_can_trade_places_with_its_fixed_key():
    """Interlocked 12, note 7."""
    for revision in (INTERLOCKED, FROZEN):
        seed = Subject(revision, select()).key("areion512").seeds.data1
        swapped = Seed(seed.adapter, xor(seed.components, E), xor(seed.fixed_key, E))
        assert (chain(seed, bytes(68)) == chain(swapped, bytes(68))) == (revision is INTERLOCKED)
