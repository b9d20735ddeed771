"""Key files as Go's JSON decoder reads them. What it does was tried on Go 1.26."""

import base64
import json
import re
import sys

import pytest
from promises import PLAINTEXT, RELEASED

from itbref import Cipher, Key, KeyFileError, puzzles
from itbref._keyfile.spelling import FOLDING

FULL = Key.generate(key_bits=512, drbg="csprng", interlock=168, tag_stub=40, palette=["blake3"] * 3)
BARE = Key.generate(primitive="siphash24", key_bits=512, mac=None, wrapper=None)
each_released = pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*.key")), ids=lambda p: p.stem
)


def places(blob):
    objects = {"": blob, "p.": blob["p"], "ib.": blob["ib"], "ib.globals.": blob["ib"]["globals"]}
    return {path + name: (each, name) for path, each in objects.items() for name in each}


FIELDS = list(places(json.loads(FULL.to_json())))


def outcome(text):
    try:
        return Key.from_json(text if isinstance(text, str | bytes) else json.dumps(text)).to_json()
    except KeyFileError as error:
        return str(error)


def with_fields(key, **profile):
    blob = json.loads(key.to_json())
    return blob | {"p": blob["p"] | profile}


def kelvin(name):
    return name.replace("k", "\u212a").replace("s", "\u017f")


@each_released
@pytest.mark.parametrize("respell", [str.upper, str.title, kelvin])
def test_names_in_any_letter_case(path, respell):
    text = path.read_text("utf-8")
    key = Key.from_json(re.sub(r'"\w+":', lambda name: respell(name[0]), text).encode())
    assert key.to_json() == text
    assert Cipher(key).decrypt(path.with_suffix(".itb").read_bytes()) == PLAINTEXT


def test_the_folding_is_unicodes_simple_one():
    others = (c for c in map(chr, range(128, sys.maxunicode + 1)) if c.casefold().isascii())
    letters = {c: c.casefold() for c in others if len(c.casefold()) == 1}
    assert letters == {chr(c): chr(small) for c, small in FOLDING.items() if c >= 128}


@pytest.mark.parametrize(
    ("name", "other"), [("ss1", "ß1"), ("ib", "\u0130b"), ("ib", "\u0131b"), ("key_n", "keyn")]
)
def test_no_other_spelling_matches(name, other):
    message = outcome(FULL.to_json().replace(f'"{name}":', f'"{other}":'))
    assert re.match(rf"(ib\.)?{name}: ", message)


def test_values_keep_their_letter_case():
    assert outcome(with_fields(FULL, mode="Streaming-AEAD")).startswith("p.mode: must be one of")


@pytest.mark.parametrize("field", FIELDS)
def test_a_field_twice_is_refused_whatever_it_holds(field):
    blob = json.loads(FULL.to_json())
    fields, name = places(blob)[field]
    for value in (fields[name], None, 1):
        fields[name.upper()] = value
        assert outcome(blob) == f"{field}: the field appears twice, in different letter case"
        twice = json.dumps(blob).replace(f'"{name.upper()}":', f'"{name}":')
        assert outcome(twice) == f"{name}: the field appears twice"


@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize("label", [FULL.label, "theirs"], ids=["checked", "unchecked"])
def test_null_is_the_same_as_absent(field, label):
    blob = with_fields(FULL, name=label)
    fields, name = places(blob)[field]
    fields[name] = None
    as_null = outcome(blob)
    del fields[name]
    assert as_null == outcome(blob)
    loads = {"p.name", "p.drbg", "ib.v"} | (
        {"p.chunk", "p.tagstub"} if label == "theirs" else set()
    )
    assert as_null.startswith("{") == (field in loads)


def test_null_in_every_field_that_a_key_does_without():
    names = "hashes drbg interlock mac tagstub wrapper outer parallax palette segment nonce_bits"
    blob = with_fields(BARE, **dict.fromkeys(names.split())) | {"pm": None, "WM": None}
    blob["ib"] |= dict.fromkeys(["v", "key_n", "key_l", "mac_key", "mac_name"])
    blob["ib"]["globals"]["interlock"] = None
    assert outcome(blob) == BARE.to_json()


def test_an_unknown_field_is_refused_even_if_null():
    assert outcome(with_fields(BARE, Extra=None)) == "p.Extra: unknown field"
    assert outcome("null") == "not a key file: it must hold a JSON object"


def test_a_layer_that_is_not_mentioned_is_off():
    text = BARE.to_json().replace(',"wrapper":false,"parallax":false', "")
    assert outcome(text) == BARE.to_json() != text


@pytest.mark.parametrize(("layer", "master"), [("wrapper", "wm"), ("parallax", "pm")])
def test_a_layer_is_never_dropped_in_silence(layer, master):
    blob = with_fields(FULL, name="theirs", **{layer: None})
    assert outcome(blob) == f"{master}: is set, but p.{layer} is false or absent"
    assert outcome(blob | {master: None}).endswith(f": is set, but p.{layer} is false or absent")


@pytest.mark.parametrize("hashes", [[""] * 8, [None] * 8, ["", None] * 4, [], [""], None])
def test_empty_hashes_beside_a_hash(hashes):
    assert outcome(with_fields(BARE, hashes=hashes)) == BARE.to_json()
    assert outcome(with_fields(BARE, hashes=hashes, hash=None)).startswith("p.hash: exactly one")


@pytest.mark.parametrize(
    "hashes", [["siphash24", *[""] * 7], [*["siphash24"] * 7, None], ["siphash24"] * 9, [0] * 8]
)
@pytest.mark.parametrize("single", ["siphash24", ""])
def test_hashes_that_are_neither_empty_nor_whole(hashes, single):
    assert outcome(with_fields(BARE, hashes=hashes, hash=single)).startswith("p.hash")


@pytest.mark.parametrize("ending", ["A=", "A==", "A=====", "==", ""])
def test_a_master_has_just_the_padding_that_it_needs(ending):
    blob = with_fields(FULL, name="unchecked")
    damaged = blob["wm"].removesuffix("=") + ending
    assert outcome(blob | {"wm": damaged}).startswith("wm: must be standard base64")


def test_a_master_in_lines_or_as_numbers():
    key = Key.derive(
        [bytes([i]) * 32 for i in range(8)], primitive="blake3", wrapper_master=bytes(range(64))
    )
    blob = json.loads(key.to_json())
    in_lines = base64.encodebytes(bytes(range(64))).decode()
    for wm in (in_lines, in_lines.replace("\n", "\r\n"), [*range(64)], [None, *range(1, 64)]):
        assert outcome(blob | {"wm": wm, "pm": []}) == key.to_json()
    assert "does not match the check" in outcome(blob | {"wm": [*range(1, 65)]})
    for wm in (in_lines.replace("\n", " "), {}, [], *([x] * 32 for x in (256, -1, 1.0, True, "1"))):
        assert outcome(blob | {"wm": wm}).startswith("wm: ")


@pytest.mark.parametrize("number", ["2.0", "2e0", '"2"', "02", "+2", "NaN", "true"])
def test_an_integer_has_one_form(number):
    message = outcome(BARE.to_json().replace('"v":2', f'"v":{number}'))
    assert re.match("v: must be an integer|not a key file", message)


def test_a_word_may_have_any_number_of_leading_zeros():
    blob = json.loads(BARE.to_json())
    words = blob["ib"]["ns"]
    words[0] = "0" * 5000 + words[0]
    assert outcome(blob) == BARE.to_json()
    for words[0] in ("", "+1", "1_0", "1" * 5000, None):
        assert outcome(blob).startswith("ib.ns: must be 8 decimal strings")
    words.append("1")
    assert outcome(blob).startswith("ib.ns: must be 8 decimal strings")


def test_a_label_that_is_not_unicode():
    text = BARE.to_json().encode().replace(BARE.label.encode(), b"a\xff\xe2\x82b\\ud800")
    assert Key.from_json(text).label == "a\ufffd\ufffd\ufffdb\ufffd"
    assert outcome(text.replace(b"streaming", b"stream\xefng")).startswith("p.mode: ")
    assert "larger than" in outcome(b'{"v":"' + "é".encode() * 2**19 + b'"}')


@pytest.mark.parametrize("tail", ["x", "{}", "}", "]", ",", "\0", "\f"])
def test_only_whitespace_may_follow(tail):
    assert outcome(BARE.to_json() + " \t\r\n") == BARE.to_json()
    assert "Extra data" in outcome(BARE.to_json() + tail)


def test_the_check_holds_in_any_spelling():
    text = json.dumps(with_fields(FULL, chunk=1, hashes=[""] * 8)).replace('"name"', '"NAME"')
    assert "does not match the check" in outcome(text)


def test_our_own_formats_stay_strict(tmp_path):
    text = (RELEASED / "master.json").read_text("utf-8").replace('"schema"', '"Schema"')
    (tmp_path / "master").write_text(text)
    with pytest.raises(KeyFileError, match="schema: the field is missing"):
        puzzles.load_master(tmp_path / "master")
