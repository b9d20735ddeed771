"""Keys as objects: equality, hashing, and the types of their names."""

import copy
import hmac
import json
import pickle
import weakref
from typing import get_args, get_type_hints
from unittest.mock import ANY

import pytest

import itbref
from itbref import Key
from itbref._keyfile.blob import GENERATORS, MODES
from itbref._keyfile.profiles import PROFILES, Settings
from itbref.reference.macs import MACS
from itbref.reference.outer.ciphers import CIPHERS
from itbref.reference.primitives import ADAPTERS
from itbref.reference.revisions import REVISIONS

MASTERS = [bytes([i]) * 32 for i in range(8)]
SETTINGS = {"primitive": "blake2b512", "key_bits": 512, "palette": ["blake3"] * 3}
KEY = Key.derive(MASTERS, container_mode=3, **SETTINGS)


def test_the_same_secrets_and_settings_make_one_key():
    same = [
        Key.from_json(KEY.to_json()),
        Key.from_json(KEY.to_json().replace(KEY.label, "theirs")),
        Key.derive(MASTERS, container_mode=3, tag_stub=32, drbg="csprng", **SETTINGS),
        KEY.relabel(),
        pickle.loads(pickle.dumps(KEY)),
        copy.deepcopy(KEY),
    ]
    assert all(key == KEY and not key != KEY for key in same)  # noqa: SIM202
    assert {KEY, *same} == {KEY}
    assert {KEY: 1}[same[1]] == weakref.WeakKeyDictionary({KEY: 1})[same[1]] == 1


@pytest.mark.parametrize(
    "change",
    [
        {"primitive": "areion512"},
        {"key_bits": 1024},
        {"nonce_bits": 256},
        {"mac": "kmac256"},
        {"mac": None},
        {"chunk_size": 1},
        {"barrier_fill": 2},
        {"tag_stub": 33},
        {"mode": "singlemsg-mac"},
        {"container_mode": 2},
        {"interlock": 168},
        {"wrapper": "blake2s"},
        {"wrapper": None},
        {"wrapper_master": bytes(32)},
        {"palette": ["blake3"] * 4},
        {"parallax_master": bytes(32)},
        {"segment": 5},
    ],
    ids=str,
)
def test_another_setting_makes_another_key(change):
    assert Key.derive(MASTERS, **SETTINGS | {"container_mode": 3} | change) != KEY


def test_another_secret_or_revision_makes_another_key():
    blob = json.loads(KEY.to_json().replace(KEY.label, "theirs"))
    keys = [KEY, KEY.rekey(), Key.from_json(json.dumps(blob), "interlocked")]
    for name, value in blob["ib"].items():
        if isinstance(value, list) or (isinstance(value, str) and "key" in name):
            keys.append(Key.from_json(json.dumps(blob | {"ib": blob["ib"] | {name: value[::-1]}})))
    assert len(set(keys)) == len(set(map(hash, keys))) == 3 + 17
    assert [keys.count(key) for key in keys] == [1] * len(keys)


def test_a_key_is_nothing_else():
    assert KEY not in (None, 0, KEY.to_json(), KEY.fingerprint)
    assert KEY == ANY


def test_the_comparison_is_one_call_in_constant_time(monkeypatch):
    calls, other = [], KEY.rekey()
    monkeypatch.setattr(hmac, "compare_digest", lambda *pair: not calls.append(pair))
    assert other == KEY
    assert [digest.hex()[:32] for digest in calls[0]] == [other.fingerprint, KEY.fingerprint]
    assert [list(map(len, pair)) for pair in calls] == [[32, 32]]


def test_the_hash_tells_no_more_than_the_fingerprint():
    assert hash(KEY) == hash(bytes.fromhex(KEY.fingerprint)[:8])


TABLES = {
    "RevisionName": REVISIONS,
    "PrimitiveName": ADAPTERS,
    "MacName": MACS,
    "ModeName": MODES,
    "OuterCipherName": CIPHERS,
    "DrbgName": GENERATORS,
    "ProfileName": PROFILES,
}


@pytest.mark.parametrize("name", TABLES)
def test_each_type_has_the_names_of_its_table(name):
    assert name in itbref.__all__
    assert sorted(get_args(getattr(itbref, name))) == sorted(TABLES[name])


def test_no_name_in_a_signature_is_a_plain_string():
    def has_str(hint):
        return hint is str or any(map(has_str, get_args(hint)))

    public = {name: getattr(Key, name) for name in dir(Key) if not name.startswith("_")}
    found = {
        f"{name}.{argument}"
        for name, member in (public | {"settings": Settings}).items()
        for argument, hint in get_type_hints(getattr(member, "fget", member)).items()
        if has_str(hint)
    }
    texts = {"from_json.text", "to_json.return", "label.return", "fingerprint.return"}
    assert found == texts | {"load.path", "save.path"}
