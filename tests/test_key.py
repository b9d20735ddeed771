"""Making keys, and reading and writing key files."""

import json
import stat
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from itbref import Cipher, Key, KeyFileError, SecurityWarning
from itbref.reference.key import seed_sizes
from itbref.reference.primitives import ADAPTERS

MIXED = ["siphash24", "aescmac"] * 4
ABSENT = object()


def edited(key, changes):
    """Return the key's JSON with some fields, named as in errors, set or removed."""
    blob = json.loads(key.to_json())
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


def test_defaults():
    key = Key.generate()
    assert (key.revision, key.primitives, key.mac) == (
        "interlocked",
        ("areion512",) * 8,
        "hmac-blake3",
    )
    assert (key.key_bits, key.nonce_bits, key.chunk_size) == (1024, 512, 4 * 2**20)
    assert key.to_json() != Key.generate().to_json()


def test_the_file_has_the_specified_fields_in_order():
    text = Key.generate(primitive=MIXED, key_bits=512).to_json()
    assert text.startswith(
        '{"v":2,"p":{"name":"itbref:interlocked","mode":"streaming-aead","width":128,"hashes":["sip'
    )
    assert (
        '"keybits":512,"mac":"hmac-blake3","chunk":4194304,"wrapper":false,"parallax":false},'
        '"ib":{"v":1,"mode":3,"key_bits":512,"key_n":"","key_l":"'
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


def test_a_key_from_elsewhere_needs_its_revision_named(key):
    text = edited(key, {"p.name": "itb3-mac-blake2b512", "p.chunk": ABSENT, "p.tagstub": 40})
    with pytest.raises(KeyFileError, match=r"^p\.name: .*--revision interlocked"):
        Key.from_json(text)
    foreign = Key.from_json(text, revision="interlocked")
    assert foreign.chunk_size == 2**24
    assert json.loads(foreign.to_json()) == json.loads(text)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("v", 3),
        ("v", ABSENT),
        ("p", []),
        ("extra", 1),
        ("wm", "AAAA"),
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
        ("p.wrapper", True),
        ("p.parallax", True),
        ("p.parallax", 0),
        ("p.palette", ["blake3"]),
        ("p.extra", 1),
        ("ib.v", 2),
        ("ib.mode", 1),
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
        (b"\xff\x80\x80\x80", "not JSON text"),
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
    key = Key.generate(primitive=MIXED, key_bits=512)
    blob = json.loads(key.to_json())
    fields = [*blob, *(f"{part}.{name}" for part in ("p", "ib") for name in blob[part])]
    try:
        loaded = Key.from_json(edited(key, {data.draw(st.sampled_from(fields)): value}))
    except KeyFileError:
        return
    assert loaded._core == key._core


def test_no_secret_is_shown(key):
    secrets = json.loads(key.to_json())["ib"]
    with pytest.raises(KeyFileError) as caught:
        Key.from_json(edited(key, {"ib.mac_key": secrets["mac_key"] + "0"}))
    shown = f"{key!r} {Cipher(key)!r} {key._blob!r} {caught.value}"
    seed = key._core.seeds.noise
    for secret in (secrets["mac_key"], secrets["key_n"], secrets["ns"][0]):
        assert secret[:12] not in shown
    for secret in (key._core.mac.key, seed.fixed_key, seed.components):
        assert repr(secret) not in shown


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"revision": "thawed"}, ValueError),
        ({"primitive": "md5"}, ValueError),
        ({"primitive": ["blake3"] * 7}, ValueError),
        ({"primitive": ["blake3"] * 7 + ["aescmac"]}, ValueError),
        ({"primitive": None}, TypeError),
        ({"key_bits": 768}, ValueError),
        ({"key_bits": "1024"}, TypeError),
        ({"nonce_bits": 64}, ValueError),
        ({"mac": "none"}, ValueError),
        ({"chunk_size": 0}, ValueError),
        ({"chunk_size": 2**26 + 1}, ValueError),
        ({"chunk_size": 1e6}, TypeError),
        ({"barrier_fill": True}, TypeError),
    ],
)
def test_wrong_arguments(arguments, error):
    with pytest.raises(error, match=next(iter(arguments))):
        Key.generate(**arguments)


def test_each_weak_choice_gives_a_warning():
    with warnings.catch_warnings(record=True, action="always") as caught:
        Key.generate(primitive="AESITB128", mac=None)
    assert [warning.category for warning in caught] == [SecurityWarning] * 3
    assert {warning.filename for warning in caught} == {__file__}
    for warning, subject in zip(caught, ("interlock nonce", "not a PRF", "no MAC"), strict=True):
        assert subject in str(warning.message)
