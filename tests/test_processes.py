"""The library in a program that has threads, forks, has workers, or only imports it."""

import copy
import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from itbref import Cipher, DecryptionError, Key
from itbref.reference.stages import ReferenceBackend

PRELUDE = """
import os, threading, itbref
cipher, data = itbref.Cipher(itbref.Key.generate(primitive="blake3"), threads=3), bytes(300_000)
cipher.encrypt(data)
def report():
    wire = cipher.encrypt(data)
    os.write(1, f"{cipher.decrypt(wire) == data} {wire.hex()}\\n".encode())
"""


def run(script):
    command = [sys.executable, "-P", "-W", "ignore", "-c", PRELUDE + script]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


def test_threads_share_one_cipher():
    cipher = Cipher(Key.generate(primitive="aesitb128"), threads=2)
    messages = [os.urandom(50_000 + 7000 * i) for i in range(24)]
    with ThreadPoolExecutor(6) as pool:
        assert (
            list(pool.map(lambda data: cipher.decrypt(cipher.encrypt(data)), messages)) == messages
        )


def test_a_thread_that_outlives_the_main_one():
    script = "threading.Thread(target=lambda: (threading.main_thread().join(), report())).start()"
    assert run(script).startswith("True")


def test_a_forked_child_works_and_draws_its_own_randomness():
    opened, wires = zip(
        *map(str.split, run("if os.fork(): os.wait()\nreport()").splitlines()), strict=True
    )
    assert opened == ("True", "True")
    child, parent = ({wire[at : at + 32] for at in range(0, len(wire) - 32, 32)} for wire in wires)
    assert child.isdisjoint(parent)


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_keys_and_ciphers_go_to_workers_and_errors_come_back(method):
    key = Key.generate(profile="streaming-aead-triple-mac-v1")
    cipher, data = Cipher(key, "portable", threads=2, desync=False), os.urandom(50_000)
    wire = cipher.encrypt(data)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert pool.submit(cipher.decrypt, wire).result() == data
        assert cipher.decrypt(pool.submit(cipher.encrypt, data).result()) == data
        assert pool.submit(Cipher, key, None, 1, False).result().decrypt(wire) == data
        assert pool.submit(repr, cipher).result() == repr(cipher)
        error = pool.submit(cipher.decrypt, wire[:-1]).exception()
    assert (type(error), error.reason) == (DecryptionError, "malformed")
    assert str(error) == "cannot decrypt: the input ends inside a record (malformed)"


@pytest.mark.parametrize("revision", ["frozen", "interlocked", "locksoup"])
def test_a_key_that_names_no_revision_keeps_the_one_that_it_was_given(revision):
    text = Key.generate(revision=revision).to_json().replace(f"itbref:{revision}", "theirs")
    sent = pickle.loads(pickle.dumps(Key.from_json(text, revision)))
    assert (sent.revision, sent.to_json()) == (revision, text)


def test_a_cipher_takes_its_backend_object_along(key):
    sent = copy.deepcopy(Cipher(key, ReferenceBackend()))
    assert (sent.backend, Cipher(key).decrypt(sent.encrypt(b"data"))) == ("reference", b"data")


def test_the_import_pulls_in_nothing_that_is_slow_and_seldom_needed():
    command = [sys.executable, "-P", "-c", "import sys, itbref; print(*sys.modules)"]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "blake3" in loaded
    heavy = "click tqdm matplotlib numpy hypothesis gmpy2 Crypto cryptography redis logging decimal"
    assert loaded.isdisjoint(heavy.split())
