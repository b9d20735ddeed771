"""`Key.derive`, and its vectors."""

import json
import re
import traceback
import warnings
from functools import reduce

import numpy as np
import pytest
from blake3 import blake3
from machines import ROOT
from reports import sound

from itbref import Cipher, Key, SecurityWarning
from itbref._keyfile.profiles import PROFILES
from itbref._vectors import check_file
from itbref.key import insides
from itbref.reference.derived import Slot
from itbref.reference.notation import xor
from itbref.reference.primitives import ADAPTERS
from itbref.reference.stages import REFERENCE

MASTERS = [bytes(range(32 * i, 32 * i + 32)) for i in range(8)]
LAYERED = {"primitive": "blake3", "key_bits": 512, "palette": ["blake3"] * 3}
TABLE = re.findall(
    r"(?m)^\| `(\S+-v1)` \| (\d+) \| (\w+) \|$",
    (ROOT / "docs/spec/itb-derived.md").read_text("utf-8"),
)


def secrets(key):
    session = insides(key).session
    return (
        *session.core.seeds,
        session.core.mac.key,
        session.parallax.master,
        session.wrapper.master,
    )


def test_the_table_has_every_profile():
    assert [row[0] for row in TABLE] == list(PROFILES)


@pytest.mark.parametrize(("profile", "word", "mac_key"), TABLE)
def test_the_keys_of_the_specifications_table(profile, word, mac_key):
    key = Key.derive(MASTERS, profile=profile)
    fields = json.loads(key.to_json())["ib"]
    assert (fields["ns"][0], fields.get("mac_key", "none")[:16]) == (word, mac_key)
    peer = Key.derive(MASTERS, profile=profile)
    assert Key.from_json(key.to_json()).to_json() == peer.to_json()
    if key.mode != "blob-only":
        assert Cipher(peer).decrypt(Cipher(key).encrypt(b"data")) == b"data"


def test_every_secret_against_the_formulas_written_out():
    def d(i, role, n):
        tail = f"{role}:{i}\0".encode() + (8 * n).to_bytes(4)
        blocks = (blake3(j.to_bytes(4) + tail, key=MASTERS[i]) for j in range(1, n // 32 + 1))
        return b"".join(block.digest() for block in blocks)

    *seeds, mac_key, pm, wm = secrets(Key.derive(MASTERS, **LAYERED))
    for i, seed in enumerate(seeds):
        assert (seed.fixed_key, seed.components) == (d(i, "prfkey", 32), d(i, "comps", 64))
    for role, secret in ("mac", mac_key), ("perm", pm), ("wrap", wm):
        assert secret == reduce(xor, (d(i, role, 32) for i in range(8)))


@pytest.mark.parametrize(
    ("primitive", "cipher"),
    [("siphash24", "aescmac"), ("blake3", "blake2b256"), ("areion512", "blake2b512")],
)
def test_a_primitive_with_no_cipher_takes_that_of_its_width(primitive, cipher):
    assert Slot(0, ADAPTERS[primitive]._replace(name="own"), MASTERS[0]).cipher.name == cipher


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"mac": None, "tag_stub": 40, "wrapper": None, "container_mode": 3, "drbg": "csprng"},
        {"primitive": "BLAKE2b-512", "interlock": 168, "nonce_bits": 128, "key_bits": 2048},
        {"profile": "singlemsg-aesitb-mac-v1", "barrier_fill": 4, "chunk_size": 9},
        LAYERED | {"segment": 5, "mac": "kmac256", "mode": "singlemsg-mac"},
    ],
)
def test_the_settings_and_the_warnings_are_those_of_generate(settings):
    def made(make):
        with warnings.catch_warnings(record=True, action="always") as caught:
            key = make(**settings)
        assert all((w.category, w.filename) == (SecurityWarning, __file__) for w in caught)
        assert key.label == f"itbref-frozen-{key.fingerprint}"
        blob = json.loads(key.to_json().replace(key.fingerprint, ""))
        return (
            blob["p"],
            blob["ib"]["mode"],
            blob["ib"]["globals"],
            [w.message.args for w in caught],
        )

    assert made(lambda **settings: Key.derive(MASTERS, **settings)) == made(Key.generate)


@pytest.mark.parametrize(("primitive", "counted"), [("aesitb128", 16), ("blake2b512", 32)])
def test_which_bytes_of_which_master_count(primitive, counted):
    def derived(masters):
        return secrets(Key.derive(masters, **LAYERED | {"primitive": primitive}))

    usual = derived([master[:counted] for master in MASTERS])
    assert derived([master[:counted].ljust(128, b"x") for master in MASTERS]) == usual
    for i in range(8):
        masters = list(map(bytearray, MASTERS))
        masters[i][counted - 1] ^= 1
        changed = [j for j, secret in enumerate(derived(masters)) if secret != usual[j]]
        assert changed == [i, 8, 9, 10]


def test_given_masters_of_the_layers_replace_only_their_own():
    *rest, pm, wm = secrets(Key.derive(MASTERS, **LAYERED))
    own = bytearray(128)
    keys = [Key.derive(MASTERS, **LAYERED, **{f"{n}_master": own}) for n in ("parallax", "wrapper")]
    own[0] = 1
    assert list(map(secrets, keys)) == [(*rest, bytes(128), wm), (*rest, pm, bytes(128))]
    with pytest.raises(ValueError, match="must differ"):
        Key.derive(MASTERS, **LAYERED, parallax_master=wm)


def test_any_buffer_is_taken_as_its_bytes():
    key = Key.derive(MASTERS, **LAYERED)
    for form in (bytearray, memoryview, lambda master: np.frombuffer(master, np.uint64)):
        assert Key.derive(tuple(map(form, MASTERS)), **LAYERED) == key


def last(master):
    return [*MASTERS[:7], master]


@pytest.mark.parametrize(
    ("masters", "arguments", "error", "message"),
    [
        (MASTERS[:7], {}, ValueError, "8 masters.* not 7"),
        ([*MASTERS, bytes(32)], {}, ValueError, "8 masters.* not 9"),
        (last(b""), {}, ValueError, r"master 8 of 8 \(start3\) must have 32 to 128 bytes"),
        (last(MASTERS[7][:31]), {}, ValueError, "has 31"),
        (last(MASTERS[7][:15]), {"primitive": "siphash24"}, ValueError, "16 to 128.* has 15"),
        (last(MASTERS[7].ljust(129)), {}, ValueError, "has 129"),
        (last(MASTERS[2] + b"x"), {}, ValueError, r"\(data1\) and .*\(start3\) must differ"),
        (last(MASTERS[2][:16] * 2), {"primitive": "aescmac"}, ValueError, "first 16 bytes"),
        (last(MASTERS[2].hex()), {}, TypeError, "must be bytes, and not str"),
        (last(32), {}, TypeError, "not int"),
        (b"".join(MASTERS), {}, TypeError, "sequence of eight"),
        (MASTERS[2].hex(), {}, TypeError, "sequence of eight"),
        (set(MASTERS), {}, TypeError, "sequence of eight"),
        (MASTERS, {"wrapper_master": b""}, ValueError, "32 to 128"),
        (MASTERS, {"wrapper_master": MASTERS[2][:31]}, ValueError, "32 to 128"),
        (MASTERS, {"wrapper_master": bytes(129)}, ValueError, "32 to 128"),
        (MASTERS, {"wrapper_master": MASTERS[2].hex()}, TypeError, "wrapper_master"),
        (MASTERS, {"wrapper_master": MASTERS[2], "wrapper": None}, ValueError, "layer is off"),
        (MASTERS, {"parallax_master": MASTERS[2]}, ValueError, "layer is off"),
        (MASTERS, {"revision": "interlocked"}, ValueError, "interlocked has no keys derived"),
        (MASTERS, {"revision": "locksoup"}, ValueError, "locksoup has no keys derived"),
        (MASTERS, {"key_bits": 768}, ValueError, "key_bits"),
        (MASTERS, {"profile": MASTERS[2].hex()}, ValueError, "profile"),
        (MASTERS, {"colour": 1}, TypeError, r"Key.derive\(\) .* 'colour'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_gives_its_cause_and_no_master(masters, arguments, error, message):
    with pytest.raises(error, match=message) as caught:
        Key.derive(masters, **arguments)
    said = "".join(traceback.format_exception(caught.value)) + repr(caught.value)
    for master in MASTERS:
        assert master[:4].hex() not in said
        assert repr(master[:8])[2:-1] not in said


def test_equal_components_are_refused(monkeypatch):
    monkeypatch.setattr(Slot, "derive", lambda self, role, length: bytes(length))
    with pytest.raises(ValueError, match="no two may have equal components"):
        Key.derive(MASTERS)


def test_a_changed_vector_fails(tmp_path):
    document = json.loads((ROOT / "vectors/itb-derived-frozen.json").read_bytes())
    cases = {case["id"]: case for case in document["cases"]}
    for name, case in cases.items():
        assert bool(case["refusal"]) == name.startswith("refuse")
    for name, word, mac_key in TABLE:
        if name in cases and mac_key != "none":
            assert cases[name]["mac_key"].startswith(mac_key)
            assert cases[name]["seeds"][0]["components"][:16] == int(word).to_bytes(8)[::-1].hex()

    good, refused = cases["blake3"], cases["refuse-long"]
    bad = [good | {field: "00" * 32} for field in ("mac_key", "pm", "wm", "given_wm")]
    bad += good | {"seeds": good["seeds"][::-1]}, good | {"refusal": 1}, good | {"key_bits": 768}
    bad += refused | {"refusal": 2}, refused | {"refusal": 0}, refused | {"pm": good["pm"]}
    bad += refused | {"primitives": ["md5"] * 8}, refused | {"masters": ["xyz"] * 8}
    bad += [{name: good[name] for name in good.keys() - {gone}} for gone in good.keys() - {"id"}]
    (tmp_path / "v.json").write_text(json.dumps(document | {"cases": [good, refused, *bad]}))
    report = check_file(tmp_path / "v.json", REFERENCE)
    assert (sound(report), len(report.failures)) == (2, len(bad))
