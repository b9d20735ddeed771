"""Each stage of each C backend, alone, against the reference."""

from contextlib import contextmanager
from dataclasses import replace

import pytest
import strategies as some
from hypothesis import given
from hypothesis import strategies as st
from machines import every_native

from itbref.audit import running
from itbref.backend.extension import ffi
from itbref.reference import cobs
from itbref.reference.chainhash import INPUT_LENGTHS, Counted
from itbref.reference.interlock import INTERLOCKS, Deal
from itbref.reference.notation import le
from itbref.reference.outer.ciphers import CIPHERS, FROZEN_CIPHERS
from itbref.reference.pixels import Region, region_spans
from itbref.reference.randomness import SeededRandom, keystream
from itbref.reference.stages import REFERENCE

each_adapter = pytest.mark.parametrize(
    "adapter", some.EVERY_ADAPTER.values(), ids=some.EVERY_ADAPTER
)

MARGIN = 320


@contextmanager
def fenced(misalignment, *contents):
    """Yield a misaligned copy of each content, and check afterwards that its margins are intact."""
    placed = []
    # Each has its own margin byte, so that copying one's margin over another's shows too.
    for margin, content in enumerate(contents, 0xA5):
        memory = bytearray(bytes([margin]) * (len(content) + 2 * MARGIN))
        address = int(ffi.cast("uintptr_t", ffi.from_buffer(memory)))
        start = MARGIN - 64 + (misalignment - address) % 64
        memory[start : start + len(content)] = content
        placed.append((memory, start, start + len(content)))
    yield [memoryview(memory)[start:end] for memory, start, end in placed]
    for margin, (memory, start, end) in enumerate(placed, 0xA5):
        assert set(memory[:start] + memory[end:]) == {margin}, "a write outside the buffer"


def junk(size):
    return b"\x5a" * size


@each_adapter
@some.share(0.5)
@given(data=st.data(), threading=some.threading)
def test_chain(adapter, data, threading):
    hashes = data.draw(some.hashes(adapter))
    count = data.draw(some.counts(2 * some.TILE + 1))
    # The reference computes a few entries, and the backends must agree on the others.
    entries = {0, count - 1, *data.draw(st.lists(some.counts(count), max_size=4))}
    expected = {i: hashes.entry(i) for i in entries if 0 <= i < count}

    results = {backend.name: backend.chain(hashes, count) for backend in every_native(**threading)}
    for name, result in results.items():
        assert len(result) == count * adapter.width, name
        for i, entry in expected.items():
            assert result[adapter.width * i : adapter.width * (i + 1)] == entry, name
    assert len(set(results.values())) == 1


@each_adapter
@pytest.mark.parametrize("length", INPUT_LENGTHS)
def test_chain_in_every_lane_of_a_tile(adapter, length):
    random = SeededRandom(bytes([length]))
    seed = running.draw_seed(random, adapter, 2 * 8 * adapter.width)
    hashes = Counted.starting_with(seed, random.read(length), counter_at=length % 2)
    hashes = replace(hashes, first=2**32 - 100)
    expected = REFERENCE.chain(hashes, some.TILE + 1)
    for backend in every_native():
        assert backend.chain(hashes, some.TILE + 1) == expected, backend.name


def check_interlock(frame, deal, threading, misalignment):
    lanes = running.split(REFERENCE, frame, deal)
    for backend in every_native(**threading):
        with fenced(misalignment, frame, *[junk(len(frame) // 3)] * 3) as (source, *out):
            backend.split(source, deal, out)
            assert [bytes(lane) for lane in out] == lanes, backend.name
            assert source == frame
        with fenced(misalignment, junk(len(frame)), *lanes) as (out, *sources):
            backend.merge(sources, deal, out)
            assert bytes(out) == frame, backend.name


@pytest.mark.parametrize(
    ("bits", "adapter"),
    [
        pytest.param(bits, adapter, id=f"{bits}-{name}")
        for bits, interlock in INTERLOCKS.items()
        for name, adapter in some.EVERY_ADAPTER.items()
        if interlock.rank_size <= adapter.width
    ],
)
@some.share(0.15)
@given(data=st.data(), threading=some.threading, misalignment=some.misalignments)
def test_interlock(bits, adapter, data, threading, misalignment):
    interlock = INTERLOCKS[bits]
    per_hash = adapter.width // interlock.rank_size
    groups = data.draw(some.counts(2 * some.TILE + 1 if adapter in some.QUICK else some.TILE + 1))
    blocks = max(0, per_hash * groups - data.draw(st.integers(0, per_hash - 1)))
    paths = [data.draw(some.paths(range(blocks))) for _ in range(3)]
    deal = Deal(interlock, data.draw(some.rank_hashes(adapter)), paths)
    frame = data.draw(some.contents(interlock.block_size * blocks))
    check_interlock(frame, deal, threading, misalignment)


@pytest.mark.parametrize("interlock", INTERLOCKS.values(), ids=INTERLOCKS)
@some.share(7)
@given(data=st.data(), entry=st.integers(0, 8))
def test_interlock_at_extreme_ranks(interlock, data, entry):
    per_hash, extreme = max(1, 16 // interlock.rank_size), some.extreme_ranks(interlock)
    target = b"".join(le(data.draw(extreme), interlock.rank_size) for _ in range(per_hash))
    ranks = running.aimed(b"\x03", bytes(8), entry, target)
    assert ranks.entry(entry) == target
    blocks = per_hash * (entry + 1)
    frame = data.draw(some.random_bytes(interlock.block_size * blocks))
    check_interlock(frame, Deal.in_order(interlock, ranks, blocks), {}, 0)


@some.share(6)
@given(lane=some.lanes, fill=some.counts(600).flatmap(some.contents), offset=some.misalignments)
def test_cobs(lane, fill, offset):
    encoded = cobs.encode(lane)
    payload = encoded + b"\0" + fill
    assert cobs.decode_payload(payload) == lane
    for backend in every_native():
        with fenced(offset, lane, junk(cobs.longest_encoding(len(lane)))) as (source, out):
            assert bytes(out[: backend.cobs_encode(source, out)]) == encoded, backend.name
        with fenced(offset, payload, junk(len(payload))) as (source, out):
            assert bytes(out[: backend.cobs_decode(source, out)]) == lane, backend.name


@some.share(6)
@given(data=st.data(), lane=some.lanes, misalignment=some.misalignments)
def test_cobs_decoding_of_damaged_payloads(data, lane, misalignment):
    encoded = bytearray(data.draw(st.sampled_from([cobs.encode(lane), lane])))
    del encoded[max(0, len(encoded) - data.draw(st.integers(0, 2))) :]
    if encoded and data.draw(st.booleans()):
        encoded[data.draw(some.counts(len(encoded) - 1))] = data.draw(st.integers(0, 255))
    payload = bytes(encoded) + data.draw(st.sampled_from([b"\0", b"", bytes(300)]))

    expected = cobs.decode_payload(payload)
    for backend in every_native():
        with fenced(misalignment, payload, junk(len(payload))) as (source, out):
            length = backend.cobs_decode(source, out)
            assert (None if length is None else bytes(out[:length])) == expected, backend.name


def check_pixels(payloads, regions, random, threading, misalignment):
    container = running.embed(REFERENCE, payloads, regions, random)
    for backend in every_native(**threading):
        with fenced(misalignment, random, *payloads) as (out, *sources):
            backend.embed(sources, regions, out)
            assert bytes(out) == container, backend.name
            assert sources == payloads
        with fenced(misalignment, container, *(junk(len(p)) for p in payloads)) as (source, *out):
            backend.extract(source, regions, out)
            assert [bytes(payload) for payload in out] == payloads, backend.name


@each_adapter
@some.share(0.25)
@given(data=st.data(), threading=some.threading, misalignment=some.misalignments)
def test_pixels(adapter, data, threading, misalignment):
    third = data.draw(some.counts(2 * some.TILE + 1 if adapter in some.QUICK else 50))
    spans = region_spans(3 * third + data.draw(st.integers(0, 2)))
    hashes = some.pixel_hashes(adapter)
    noise = [data.draw(hashes), data.draw(hashes)]  # shared by some regions and not by others
    regions = [
        Region(
            data.draw(some.paths(span)),
            data.draw(st.sampled_from(noise)),
            data.draw(hashes),
            folds_noise=data.draw(st.booleans()),
        )
        for span in spans
    ]
    payloads = [data.draw(some.contents(7 * len(span))) for span in spans]
    random = data.draw(some.contents(8 * spans[2].stop))
    check_pixels(payloads, regions, random, threading, misalignment)


@some.share(4)
@given(
    a=some.extreme_words,
    a1=some.extreme_words,
    folds=st.booleans(),
    d=some.extreme_words,
    p=st.integers(0, 8),
    payload=some.contents(7 * 9),
    random=some.contents(8 * 9),
)
def test_pixels_at_extreme_hash_words(a, a1, folds, d, p, payload, random):
    noise, data = (running.aimed(b"", bytes(16), p, le(word, 16)) for word in (a | a1 << 64, d))
    assert (noise.word(p), data.word(p)) == (a, d)
    regions = [Region(path, noise, data, folds) for path in ([range(9)], [], [])]
    check_pixels([payload, b"", b""], regions, random, {}, 0)


@pytest.mark.parametrize("cipher", ["aes256-ctr", "chacha20"])
@given(
    key=some.secrets(32),
    size=some.counts(20_000, widths=(16, 64, 128, 256, 512, 768, 1024, 4096)),
    threading=some.threading,
    misalignment=some.misalignments,
)
def test_noise_keystream(cipher, key, size, threading, misalignment):
    expected = keystream(cipher, key, size)
    for backend in every_native(**threading):
        with fenced(misalignment, junk(size)) as (out,):
            backend.keystream(cipher, key, out)
            assert bytes(out) == expected, backend.name


OUTER_CIPHERS = CIPHERS | {
    f"{name}-frozen": FROZEN_CIPHERS[name] for name in ("areion256", "areion512")
}


@pytest.mark.parametrize("cipher", OUTER_CIPHERS.values(), ids=OUTER_CIPHERS)
@some.share(0.4)
@given(data=st.data(), stripes=some.stripes(), threading=some.threading, offset=some.misalignments)
def test_outer_keystream(cipher, data, stripes, threading, offset):
    stream, position = data.draw(some.keystreams(cipher))
    blocks = data.draw(some.counts(2 * some.TILE + 1))
    size = max(0, cipher.block_size * blocks + data.draw(st.integers(-9, 9)))
    position = min(position, cipher.max_blocks * cipher.block_size - size)
    content = data.draw(some.random_bytes(size))

    expected = running.xor_keystream(REFERENCE, stream, stripes, position, content)
    for backend in every_native(**threading):
        with fenced(offset, content) as (buffer,):
            backend.xor_keystream(stream, stripes, position, buffer)
            assert bytes(buffer) == expected, backend.name
