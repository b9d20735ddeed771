"""The size of a wire, and encrypting and decrypting into a caller's buffer."""

import io
import mmap
import random
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from itbref import Cipher, DecryptionError, DelegatingBackend, Key
from itbref.reference.settings import BARRIER_FILLS, MAX_PLAINTEXT, NONCE_BITS

DATA = random.Random(0).randbytes(3500)


@st.composite
def keys(draw):
    revision = draw(st.sampled_from(["frozen", "interlocked", "locksoup"]))
    options = {
        "key_bits": [512, 1024],
        "nonce_bits": NONCE_BITS,
        "barrier_fill": BARRIER_FILLS,
        "tag_stub": [16, 64],
        "mode": ["singlemsg-mac", "singlemsg-nomac"],
    }
    if revision != "locksoup":
        options["mode"] += ["streaming-aead", "streaming-noaead"]
        options["wrapper"] = [None, "blake3", "chacha20"]
        options["palette"] = [None, ["aescmac"] * 3]
    if revision == "frozen":
        options |= {"container_mode": [1, 2, 3], "interlock": [48, 168]}
    settings = {name: draw(st.sampled_from(values)) for name, values in options.items()}
    return Key.generate(revision=revision, chunk_size=draw(st.integers(10, 20_000)), **settings)


class NoZeros(DelegatingBackend):
    """Gives the lanes the content that has the longest encoding."""

    def cobs_encode(self, lane, out):
        return super().cobs_encode(memoryview(b"\xff" * len(lane)), out)


@given(keys(), st.integers(0, 3), st.integers(-1, 1) | st.integers(0, 9), st.integers(0, 255))
def test_the_size_is_exact_in_frozen_and_elsewhere_a_bound_that_is_met(key, chunks, more, byte):
    data = bytes([byte]) * max(chunks * key.chunk_size + more, 0)
    for cipher, is_exact in (Cipher(key), key.revision == "frozen"), (Cipher(key, NoZeros()), True):
        cipher.encrypt_stream(io.BytesIO(data), sink := io.BytesIO())
        for stream, size in (False, len(cipher.encrypt(data))), (True, sink.tell()):
            bound = cipher.wire_size(len(data), stream=stream)
            assert size == bound if is_exact else size <= bound


@pytest.mark.parametrize("revision", ["frozen", "interlocked", "locksoup"])
def test_the_size_where_the_container_grows(revision):
    key = Key.generate(revision=revision, primitive="aescmac", key_bits=512)
    cipher = Cipher(key, NoZeros())
    steps = [n for n in range(1, 7000) if cipher.wire_size(n) != cipher.wire_size(n - 1)]
    assert len(steps) > 3
    for length in (*steps, *(step - 1 for step in steps)):
        assert len(cipher.encrypt(bytes(length))) == cipher.wire_size(length)


def test_a_length_past_the_limits_has_no_size():
    old, chacha = (
        Cipher(Key.generate(revision="locksoup")),
        Cipher(Key.generate(wrapper="chacha20")),
    )
    assert old.wire_size(np.int64(MAX_PLAINTEXT)) > MAX_PLAINTEXT
    assert 8 / 7 < chacha.wire_size(2**37) / 2**37 < 1.16
    for cipher, length in (old, MAX_PLAINTEXT + 1), (chacha, 2**38), (old, -1):
        with pytest.raises(ValueError, match=r"at most|ends after|negative"):
            cipher.wire_size(length)
    with pytest.raises(TypeError):
        old.wire_size(1.0)


def test_a_message_key_makes_a_stream_of_what_no_record_holds():
    cipher = Cipher(Key.generate(mode="singlemsg-mac"))
    assert cipher.wire_size(MAX_PLAINTEXT) != cipher.wire_size(MAX_PLAINTEXT, stream=True)
    assert cipher.wire_size(MAX_PLAINTEXT + 1) == cipher.wire_size(MAX_PLAINTEXT + 1, stream=True)


@pytest.fixture(params=[{}, {"palette": ["aescmac"] * 3}, {"mode": "singlemsg-mac"}], ids=str)
def cipher(request):
    settings = {"primitive": "aescmac", "key_bits": 512, "chunk_size": 1000, "wrapper": None}
    return Cipher(Key.generate(**settings, **request.param))


@pytest.mark.parametrize("data", [b"", DATA], ids=len)
def test_into_a_buffer_that_just_fits_or_is_larger(cipher, data):
    for spare in (b"", b"spare"):
        wire, back = bytearray(cipher.wire_size(len(data))) + spare, bytearray(len(data)) + spare
        size = cipher.encrypt_into(data, wire)
        assert (cipher.decrypt(wire[:size]), wire[size:]) == (data, spare)
        assert cipher.decrypt_into(wire[:size], back) == len(data)
        assert back == data + spare


def test_into_any_writable_buffer(cipher):
    grid, mapped = np.zeros((100, 100)), mmap.mmap(-1, len(DATA))
    size = cipher.encrypt_into(np.frombuffer(DATA[::-1], np.uint8)[::-1], grid)
    with mapped:
        assert cipher.decrypt_into(grid.tobytes()[:size], mapped) == len(DATA)
        assert mapped[:] == DATA
    assert cipher.decrypt_into(cipher.encrypt(b""), np.zeros((0, 4))) == 0


@pytest.mark.parametrize(
    "out",
    [bytes(10**5), memoryview(bytearray(10**5))[::2], np.zeros((99, 99)).T, "text", None],
    ids=["read-only", "strided", "Fortran order", "str", "None"],
)
def test_a_buffer_that_cannot_be_filled(cipher, out):
    for call in (cipher.encrypt_into, cipher.decrypt_into):
        with pytest.raises(TypeError, match=r"writable|bytes-like"):
            call(cipher.encrypt(b""), out)


def test_a_buffer_that_is_one_byte_short(cipher):
    for call, given_, size in (
        (cipher.encrypt_into, bytearray(DATA), cipher.wire_size(len(DATA))),
        (cipher.decrypt_into, bytearray(cipher.encrypt(DATA)), len(DATA)),
    ):
        out = bytearray(size - 1)
        with pytest.raises(ValueError, match="too small") as _kept:
            call(given_, out)
        assert not any(out)
        out.clear(), given_.clear()  # Neither is still lent.


@pytest.mark.parametrize("length", [len(DATA), 70_000])
def test_a_failure_leaves_no_plaintext(cipher, length):
    wire = cipher.encrypt(b"p" * length)
    for damaged in (wire[:-99] + bytes(99), wire[:-1], wire + b"\0", wire + wire):
        out = bytearray(b"?" * (length + 1))
        with pytest.raises(DecryptionError) as _kept:
            cipher.decrypt_into(damaged, out)
        assert set(out[:-1]) <= {0, *b"?"}
        assert out.pop() == ord("?")


@pytest.mark.parametrize("knows_addresses", [True, False])
def test_buffers_that_overlap(cipher, monkeypatch, knows_addresses):
    if not knows_addresses:
        monkeypatch.setattr("itbref.backend.memory.extension", SimpleNamespace(ffi=None))
    size, memory = cipher.wire_size(len(DATA)), bytearray(10**5)

    def part(start, length):
        return np.frombuffer(memory, np.uint8, length, start)

    for plain_at in (500, 3000, 5000, 3000 + size - len(DATA), 2999 + size):
        plain, wire = part(plain_at, len(DATA)), part(3000, size)
        plain[:] = list(DATA)
        assert cipher.encrypt_into(plain, wire) == size
        assert cipher.decrypt(wire) == DATA
        assert cipher.decrypt_into(wire, plain) == len(DATA)
        assert plain.tobytes() == DATA


def test_a_failure_in_place_keeps_the_wire(cipher):
    wire = cipher.encrypt(DATA) + b"\0"
    with pytest.raises(DecryptionError):
        cipher.decrypt_into(both := bytearray(wire), both)
    assert both == wire


def test_no_copy_of_the_result_is_made():
    cipher = Cipher(Key.generate(primitive="aesitb128", key_bits=512, chunk_size=2**14))
    size = cipher.wire_size(2**21)
    memory = memoryview(bytearray(2**21 + size))  # The two are neighbours.
    tracemalloc.start()
    try:
        cipher.encrypt_into(memory[size:], memory[:size])
        cipher.decrypt_into(memory[:size], memory[size:])
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()
