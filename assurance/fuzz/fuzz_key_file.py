"""Key files, and files of masters.

An input is a byte that picks the kind of file, a revision to ask for and the type, str or bytes;
then the file.
"""

import json
import random
import re
from base64 import b64decode
from collections.abc import Callable, Iterator
from typing import Any

from keys import KEYS
from oracles import Input, check_silent, secrets_of, shows, spellings

from itbref import Cipher, Key, KeyFileError, RevisionName
from itbref._keyfile.masters import parse_masters
from itbref.key import insides
from itbref.reference.derived import MasterError

REVISIONS: tuple[RevisionName | None, ...] = (None, "frozen", "interlocked", "locksoup")
SECRETS = spellings(secret for key in KEYS for secret in secrets_of(key))
SESSIONS = {key.label: insides(key).session for key in KEYS}

OF_MASTERS = 8  # the bit of the first byte that picks a file of masters
MASTERS = [random.Random(i).randbytes(32) for i in range(10)]
MASTER_SECRETS = spellings(MASTERS)


def places(node: Any) -> Iterator[tuple[Any, Any]]:
    """Yield each object of a document with each of its names, and each list with its last index."""
    if isinstance(node, dict):
        for name, value in node.items():
            yield node, name
            yield from places(value)
    elif isinstance(node, list) and node:
        yield node, len(node) - 1


FIELDS = [(name, node[name]) for key in KEYS for node, name in places(json.loads(key.to_json()))]
NAMES = sorted({name for name, _ in FIELDS if isinstance(name, str)} | {"container_mode"})
ODD_VALUES: list[Any] = [None, True, False, -1, 0, 1, 1.0, 2**26 + 1, 2**28 + 1, [], {}, [[]], ""]
ODD_VALUES += ["\ud800", "blob-only", "singlemsg-mac", "168", "48", "00" * 129, str(2**64)]
ODD_VALUES += [[""] * 8, [None] * 8, list(range(32)), [None, 255] * 16, [256] * 32]


def seeds() -> Iterator[bytes]:
    for key in KEYS:
        yield b"\0" + key.to_json().encode()
        yield b"\0" + key.to_json().replace(key.label, f"itbref:{key.revision}").encode()
        unlabelled = key.to_json().replace(key.label, "theirs")
        yield bytes([4 + REVISIONS.index(key.revision)]) + unlabelled.encode()
        yield b"\0" + re.sub(r'"\w+":', lambda name: name[0].upper(), key.to_json()).encode()
    lines = [master.hex() for master in MASTERS]
    named = ["# ours", *lines[:8], f"pm = {lines[8]}", f"WM: 0x{lines[9]} # theirs", ""]
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        yield bytes([OF_MASTERS]) + "\n".join(lines[:8]).encode(encoding)
        yield bytes([OF_MASTERS]) + "\r\n".join(named).encode(encoding)


def mutate(data: bytes, chance: random.Random, mutate_bytes: Callable[[bytes], bytes]) -> bytes:
    """Change one field, or else the bytes: few changes to those leave valid JSON."""
    try:
        document = json.loads(data[1:])
        node, name = chance.choice(list(places(document)))
    except (ValueError, IndexError, RecursionError):
        return mutate_bytes(data)

    match chance.randrange(10), node[name]:
        case 0, _:
            del node[name]
        case 1, _:
            node[name] = chance.choice(ODD_VALUES)
        case 2, _:
            node[name] = chance.choice(FIELDS)[1]
        case 3, _:  # What another key has here, or in a field that this one may lack.
            name = chance.choice([name, chance.choice(NAMES)]) if isinstance(node, dict) else name
            node[name] = chance.choice([value for n, value in FIELDS if n == name] or ODD_VALUES)
        case 4 | 5, str(text):
            node[name] = mutate_bytes(text.encode(errors="replace")).decode("latin-1")
        case 4 | 5, int(number):
            node[name] = chance.choice([number + 1, number - 1, number * 2, number // 2])
        case 6 | 7 as choice, value if isinstance(name, str):  # Another spelling, or a second one.
            respelt = chance.choice([name.upper(), name.title(), name.replace("k", "\u212a")])
            node[respelt] = node.pop(name) if choice == 6 else value
        case _:
            return mutate_bytes(data)
    return data[:1] + json.dumps(document, separators=(",", ":")).encode()


def meaning(value: Any, name: str = "") -> Any:
    """Return a document without the differences of spelling that a key file may have."""
    if isinstance(value, dict):
        fields = {n.casefold(): v for n, v in value.items()}
        assert len(fields) == len(value), "a field was accepted twice"
        meant = {n: meaning(v, n) for n, v in fields.items() if v and n != "v"}
        return {n: v for n, v in meant.items() if v and (n, v) != ("interlock", "48")}
    if name in ("pm", "wm"):
        return b64decode(value) if isinstance(value, str) else bytes(n or 0 for n in value)
    if isinstance(value, list):
        return [item.lstrip("0") for item in value] if any(value) else []
    if name == "name":  # Each run of what is not Unicode counts as one character.
        return re.sub("[\ud800-\udfff\ufffd]+", "\ufffd", value)
    return bytes.fromhex(value) if isinstance(value, str) and "key" in name else value


def check_masters(content: bytes) -> None:
    try:
        masters, pm, wm = parse_masters(content)
        key = Key.derive(
            masters,
            parallax_master=pm,
            wrapper_master=wm,
            primitive="blake2b512",
            palette=("blake2s",) * 3,
        )
    except (KeyFileError, MasterError) as error:
        check_silent(error, MASTER_SECRETS)
        return

    text = content.decode(json.detect_encoding(content), "replace").lower()
    written = re.findall("[0-9a-f]{64,}", re.sub("#[^\r\n]*", "", text))
    read = [master.hex() for master in masters]
    rest = iter(written)
    assert all(digits in rest for digits in read), "the masters are out of order"
    read += [master.hex() for master in (pm, wm) if master]
    assert sorted(read) == sorted(written), "a master was lost or changed"
    assert Key.from_json(key.to_json()) == key, "the derived key does not load"


def check(data: bytes) -> None:
    fields = Input(data)
    if (choice := fields.byte()) & OF_MASTERS:
        check_masters(fields.rest)
        return
    as_text, revision = divmod(choice % 8, 4)
    text = fields.rest.decode(errors="replace") if as_text else fields.rest
    try:
        key = Key.from_json(text, REVISIONS[revision])
    except KeyFileError as error:
        check_silent(error, SECRETS)
        return

    session = insides(key).session
    assert session == SESSIONS.get(key.label, session), "a changed key passed its check"
    written = key.to_json()
    if isinstance(text, bytes):
        encoding = json.detect_encoding(text)
        text = text.decode(encoding, "surrogateescape" if "8" in encoding else "surrogatepass")
    given = json.loads(text.removeprefix("\ufeff"))
    assert meaning(json.loads(written)) == meaning(given), "a field was lost or changed"
    again = Key.from_json(written, key.revision)
    assert again.to_json() == written, "the key changed when it was read back"
    assert not shows(repr(key), SECRETS), "a secret is in the repr"

    try:
        wire = Cipher(key, "auto", threads=1).encrypt(b"\0")
    except KeyFileError:
        assert key.mode == "blob-only" or key.chunk_size > 2**26, "an accepted key is not usable"
    else:
        assert Cipher(again, "auto", threads=1).decrypt(wire) == b"\0", "the key does not decrypt"
