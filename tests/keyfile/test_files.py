"""Reading and writing key files."""

import base64
import json
import re
import stat
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from itbref import Cipher, Key, KeyFileError
from itbref.reference.primitives import ADAPTERS
from itbref.reference.settings import seed_sizes

MIXED = ["siphash24", "aescmac"] * 4
ABSENT = object()


def master(size):
    return base64.b64encode(bytes(range(size))).decode()


def full_key():
    """A key with every optional field."""
    layers = {"wrapper": "blake2s", "palette": ["blake3", "aescmac", "blake3"], "segment": 17}
    return Key.generate(
        key_bits=512, drbg="chacha20", interlock=168, tag_stub=32, container_mode=2, **layers
    )


def edited(key, changes):
    """Return the key's JSON with no check, and some fields, named as in errors, set or removed."""
    blob = json.loads(key.to_json())
    blob["p"]["name"] = f"itbref:{key.revision}"
    for path, value in changes.items():
        *parents, name = path.split(".")
        fields = blob
        for parent in parents:
            fields = fields[parent]
        if value is ABSENT:
            del fields[name]
        else:
            fields[name] = value
    return json.dumps(blob)


def test_the_file_has_the_specified_fields_in_order():
    key = Key.generate(primitive=MIXED, key_bits=512, wrapper=None)
    text = key.to_json().replace(key.fingerprint, "CHECK")
    assert text.startswith(
        '{"v":2,"p":{"name":"itbref-frozen-CHECK","mode":"streaming-aead","width":128,"hashes":["'
    )
    assert (
        '"keybits":512,"mac":"hmac-blake3","chunk":4194304,"wrapper":false,"parallax":false},'
        '"ib":{"v":1,"mode":1,"key_bits":512,"key_n":"","key_l":"'
    ) in text
    assert text.endswith('"mac_name":"hmac-blake3","globals":{"nonce_bits":512,"barrier_fill":1}}}')
    assert list(json.loads(text)["ib"])[5:-3] == [
        *("key_d2", "key_s1", "key_s3"),
        *("ns", "ls", "ds1", "ds2", "ds3", "ss1", "ss2", "ss3"),
    ]


@pytest.mark.parametrize("adapter", ADAPTERS.values(), ids=ADAPTERS)
def test_every_size_survives_its_file(adapter):
    for bits in seed_sizes(adapter.width):
        key = Key.generate(primitive=adapter.name, key_bits=bits, nonce_bits=256, mac=None)
        again = Key.from_json(key.to_json())
        assert (again.to_json(), again.key_bits) == (key.to_json(), bits)
        assert Cipher(again).decrypt(Cipher(key).encrypt(b"data")) == b"data"


def test_saving_is_private_and_never_overwrites(key, tmp_path):
    path = tmp_path / "key"
    key.save(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with pytest.raises(FileExistsError):
        Key.generate().save(path)
    assert Key.load(str(path)).to_json() == key.to_json()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(key, tmp_path, encoding):
    text = json.dumps(json.loads(key.to_json()), indent=2, sort_keys=True) + "\n"
    (tmp_path / "key").write_text(text, encoding=encoding, newline="\r\n")
    assert Key.load(tmp_path / "key").to_json() == key.to_json()


def test_every_optional_field_in_order():
    text = full_key().to_json()
    assert (
        '"keybits":512,"drbg":"chacha20","interlock":"168","mac":"hmac-blake3","tagstub":32,'
        '"chunk":4194304,"wrapper":true,"outer":"blake2s","parallax":true,'
        '"palette":["blake3","aescmac","blake3"],"segment":17},"ib":{"v":1,"mode":2,'
    ) in text
    master = "[A-Za-z0-9+/]{43}="
    assert re.search(
        f'"barrier_fill":1,"interlock":"168"}}}},"pm":"{master}","wm":"{master}"}}$', text
    )
    assert Key.from_json(text).to_json() == text


@pytest.mark.parametrize("revision", [None, "frozen", "interlocked"])
def test_a_key_from_elsewhere_is_frozen_unless_told_and_is_saved_as_it_came(key, revision):
    changes = {"p.name": "itb3-mac-blake2b512", "p.chunk": ABSENT, "p.tagstub": 40, "ib.mode": 3}
    text = edited(key, changes | {"p.hash": ABSENT, "p.hashes": ["blake2b512"] * 8})
    foreign = Key.from_json(text, revision)
    assert (foreign.revision, foreign.chunk_size) == (revision or "frozen", 2**24)
    assert foreign.container_mode == (None if revision == "interlocked" else 3)
    assert json.loads(foreign.to_json()) == json.loads(text)


def test_a_label_is_not_overruled(key):
    with pytest.raises(KeyFileError, match=r"^p\.name: the key is for frozen"):
        Key.from_json(key.to_json(), revision="interlocked")


def test_fields_that_may_be_spelt_out(key):
    zeros = {"p.nonce_bits": 0, "p.barrier_fill": 0, "p.container_mode": 0}
    for changes in (zeros, {"p.interlock": "48"}, {"ib.globals.interlock": "48", "wm": ""}):
        assert (
            Key.from_json(edited(key, changes | {"p.name": key.label})).to_json() == key.to_json()
        )


def test_masters_of_any_allowed_size():
    text = edited(full_key(), {"pm": master(128), "wm": master(33)})
    key = Key.from_json(text)
    assert json.loads(key.to_json()) == json.loads(text)
    assert Cipher(key).decrypt(Cipher(key).encrypt(b"data")) == b"data"


def test_a_locksoup_key_may_lack_its_lock_seed_or_repeat_a_seed():
    key = Key.generate(revision="locksoup", primitive="blake3", lock_seed=False)
    fields = json.loads(key.to_json())["ib"]
    assert not {"key_l", "ls"} & fields.keys()
    spelt_out = edited(key, {"ib.key_l": fields["key_n"], "ib.ls": fields["ns"]})
    for text, lock_seed in ((key.to_json(), False), (spelt_out, True)):
        again = Key.from_json(text)
        assert (again.lock_seed, json.loads(again.to_json())) == (lock_seed, json.loads(text))
        assert Cipher(again).decrypt(Cipher(key).encrypt(b"some data")) == b"some data"


@pytest.mark.parametrize(
    ("revision", "changes", "message"),
    [
        ("interlocked", {"ib.mode": 1}, "ib.mode: must be 3"),
        ("interlocked", {"p.drbg": "csprng"}, "p.drbg: unknown field"),
        ("interlocked", {"p.interlock": "48"}, "p.interlock: unknown field"),
        ("interlocked", {"p.nonce_bits": 0}, "p.nonce_bits: unknown field"),
        ("interlocked", {"ib.globals.interlock": "48"}, "ib.globals.interlock: unknown field"),
        ("interlocked", {"ib.ls": ABSENT, "ib.key_l": ABSENT}, "ib.key_l: "),
        ("frozen", {"p.interlock": "168", "ib.globals.interlock": "168"}, "p.interlock: 168 needs"),
        ("locksoup", {"p.mode": "streaming-aead"}, "p.mode: "),
        ("locksoup", {"p.hash": "aesitb128"}, "p.hash: "),
        ("locksoup", {"p.wrapper": True}, "p.wrapper: locksoup has no outer layers"),
        ("locksoup", {"p.parallax": True}, "p.parallax: locksoup has no outer layers"),
        ("locksoup", {"ib.ls": ABSENT}, "ib.ls: "),
        (
            "locksoup",
            {"ib.ls": ABSENT, "ib.key_l": ABSENT, "p.hash": ABSENT, "p.hashes": MIXED[::-1]},
            "p.hashes: with no ib.ls",
        ),
    ],
)
def test_what_a_revision_does_not_have(revision, changes, message):
    with pytest.raises(KeyFileError) as caught:
        Key.from_json(
            edited(Key.generate(revision=revision, primitive="aescmac", wrapper=None), changes)
        )
    assert str(caught.value).startswith(message)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("pm", ABSENT),
        ("pm", master(31)),
        ("wm", master(129)),
        ("wm", master(32).rstrip("=")),
        ("wm", "-_" * 22),
        ("wm", "é" * 44),
        ("p.outer", ABSENT),
        ("p.outer", "aesitb128"),
        ("p.palette", ABSENT),
        ("p.palette", ["blake3"] * 2),
        ("p.palette", ["blake3"] * 256),
        ("p.palette", ["blake3", "blake3", ["blake3"]]),
        *(("p.segment", size) for size in (ABSENT, 0, -1, 2, 3, 7, 65_537)),
        ("p.interlock", 168),
        ("p.interlock", "24"),
        ("ib.globals.interlock", ABSENT),
    ],
    ids=lambda value: str(value)[:24] if value is not ABSENT else "absent",
)
def test_a_bad_optional_field_is_named(field, value):
    with pytest.raises(KeyFileError) as caught:
        Key.from_json(edited(full_key(), {field: value}))
    assert str(caught.value).startswith(f"{field}: ")


def test_equal_masters():
    with pytest.raises(KeyFileError, match=r"^wm: equals pm"):
        Key.from_json(edited(full_key(), {"pm": master(32), "wm": master(32)}))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("v", 3),
        ("v", ABSENT),
        ("p", []),
        ("extra", 1),
        ("wm", "AAAA"),
        ("pm", "AAAA"),
        ("p.name", "itbref:thawed"),
        ("p.name", "x" * 16_385),
        ("p.mode", "streaming"),
        ("p.width", 384),
        ("p.hash", "blake3"),
        ("p.hash", "md5"),
        ("p.hash", ABSENT),
        ("p.keybits", 640),
        ("p.keybits", "512"),
        ("p.mac", "poly1305"),
        ("p.tagstub", 15),
        ("p.chunk", -1),
        ("p.chunk", 2**28 + 1),
        ("p.chunk", 1.5),
        ("p.chunk", True),
        ("p.wrapper", "false"),
        ("p.outer", "blake3"),
        ("p.segment", 4093),
        ("p.drbg", "rand"),
        ("p.nonce_bits", 512),
        ("p.barrier_fill", 1),
        ("p.container_mode", 1),
        ("p.parallax", 0),
        ("p.palette", ["blake3"]),
        ("p.extra", 1),
        ("ib.v", 2),
        ("ib.mode", 0),
        ("ib.mode", 4),
        ("ib.key_bits", 1024),
        ("ib.key_n", "00"),
        ("ib.key_d2", "zz" * 64),
        ("ib.key_s3", ABSENT),
        ("ib.ls", ABSENT),
        ("ib.ns", ["1"] * 7),
        ("ib.ds1", [1] * 8),
        ("ib.ds2", ["-1"] * 8),
        ("ib.ds3", [str(2**64)] * 8),
        ("ib.mac_name", "kmac256"),
        ("ib.mac_key", "00" * 31),
        ("ib.mac_key", ABSENT),
        ("ib.extra", 1),
        ("ib.globals", ABSENT),
        ("ib.globals.nonce_bits", 64),
        ("ib.globals.barrier_fill", 3),
        ("ib.globals.extra", 1),
    ],
    ids=lambda value: str(value)[:24] if value is not ABSENT else "absent",
)
def test_a_bad_field_is_named(key, field, value):
    with pytest.raises(KeyFileError) as caught:
        Key.from_json(edited(key, {field: value}))
    assert str(caught.value).startswith(f"{field}: ")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ib.ls": ["7"] * 8, "ib.ss2": ["07"] * 8}, "ib.ss2: equals ib.ls"),
        ({"p.hash": ABSENT, "p.hashes": ["blake2b512"] * 7}, "p.hashes: must name eight"),
        ({"p.hash": ABSENT, "p.hashes": [[]] * 8}, "p.hashes: must be one of"),
        ({"p.mac": ABSENT, "ib.mac_name": ABSENT}, "ib.mac_key: is set"),
        (
            {"p.mac": "kmac256", "ib.mac_name": "kmac256", "ib.mac_key": "00" * 31},
            "32 bytes or more",
        ),
        ({"ib.mac_key": "00" * 129}, "ib.mac_key: must be at most 128"),
        ({"p.wrapper": True}, "p.outer: the field is missing"),
        ({"p.parallax": True}, "p.palette: the field is missing"),
        ({"p.interlock": "168"}, "ib.globals.interlock: differs from p.interlock"),
        ({"\x1b[2J": 1}, r"'\\x1b\[2J': unknown field"),
    ],
)
def test_fields_that_disagree(key, changes, message):
    with pytest.raises(KeyFileError, match=message):
        Key.from_json(edited(key, changes))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid"),
        ("{} {}", "not valid"),
        ("[]", "JSON object"),
        (b"\xff\x80\x80\x80", "not text"),
        ("[" * 500_000, "nested too deeply"),
        (" " * 2**20 + "{}", "larger than"),
        ('{"v":2,"v":2}', "v: the field appears twice"),
    ],
    ids=range(7),
)
def test_what_is_not_a_key_file(text, message):
    with pytest.raises(KeyFileError, match=message):
        Key.from_json(text)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=8) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=8,
)


@given(st.data(), json_values)
def test_any_value_in_any_field_loads_faithfully_or_is_refused(data, value):
    key = data.draw(st.sampled_from([Key.generate(primitive=MIXED, key_bits=512), full_key()]))
    blob = json.loads(key.to_json())
    fields = [*blob, *(f"{part}.{name}" for part in ("p", "ib") for name in blob[part])]
    field = data.draw(st.sampled_from(fields))
    try:
        loaded = Key.from_json(edited(key, {field: value}))
    except KeyFileError:
        return
    settings = {"ib.mode": {"container_mode": value}, "p.tagstub": {"tag_stub": value or 32}}
    assert loaded._core == replace(key._core, **settings.get(field, {}))


def test_no_secret_is_shown():
    key = full_key()
    session = key._blob.session
    secrets = json.loads(key.to_json())["ib"]
    with pytest.raises(KeyFileError) as caught:
        Key.from_json(edited(key, {"ib.mac_key": secrets["mac_key"] + "0"}))
    shown = f"{key!r} {Cipher(key)!r} {key._blob!r} {caught.value}"
    seed = key._core.seeds.noise
    for secret in (secrets["mac_key"], secrets["key_n"], secrets["ns"][0]):
        assert secret[:12] not in shown
    for secret in (
        key._core.mac.key,
        seed.fixed_key,
        seed.components,
        session.wrapper.master,
        session.parallax.master,
    ):
        assert repr(secret) not in shown
