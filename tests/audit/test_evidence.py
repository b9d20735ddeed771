"""What each finding prints is true.

Each function here is named after a finding, and returns the line that it must print. A figure comes
from the specification's formulas, or is counted again by other means on the same wires and draws.
"""

import copy
import hashlib
from dataclasses import replace
from functools import reduce
from itertools import combinations
from math import isqrt, sqrt
from statistics import median_low

import pytest

from itbref import DecryptionError
from itbref._harness import running
from itbref.audit.catalogue import FINDINGS, WIRE
from itbref.audit.layout import layout, records, regions
from itbref.audit.subject import Subject
from itbref.backend.selection import select
from itbref.reference.chainhash import Counted
from itbref.reference.notation import chunks, integer, integers, le, rotl, xor
from itbref.reference.paths import positions
from itbref.reference.pixels import decode_pixel
from itbref.reference.primitives.aes_round import SBOX
from itbref.reference.revisions import FROZEN, REVISIONS

NONCE = 32  # bytes, in the audit's keys
HEADER = {"frozen": 32 + NONCE + 4, "interlocked": 2 * NONCE + 4, "locksoup": NONCE + 4}
BLAKES = "blake2b256, blake2b512, blake2s, blake3"


class Run(Subject):
    """A subject that keeps what the demonstration drew, dealt, sealed and tried to open."""

    def __init__(self, revision):
        super().__init__(copy.copy(revision), select())
        self.name = revision.name
        self.draws, self.deals, self.keys, self.sealed, self.tried = [], [], [], [], []
        self.random.read = kept(self.random.read, self.draws)
        self.revision.deal = kept(revision.deal, self.deals)
        self.key = kept(self.key, self.keys)
        self.seal = kept(self.seal, self.sealed)

    def open(self, wire):
        self.tried.append(wire)
        return super().open(wire)

    @property
    def changed(self):
        return [wire for wire in self.tried if not any(wire is made for made in self.sealed)]

    def altered(self):
        """Count the changed wires that an unwatched receiver opens to other plaintext."""
        return sum(self.plaintext(wire) not in (None, wire.plaintext) for wire in self.changed)

    def plaintext(self, wire):
        try:
            return running.open_file(self.backend, wire.session, wire.data)
        except DecryptionError:
            return None

    def flips(self):
        """Return the one bit in which each changed wire differs from the first that was sealed."""
        differences = [integer(xor(wire.data, self.sealed[0].data)) for wire in self.changed]
        assert {difference.bit_count() for difference in differences} == {1}
        return [difference.bit_length() - 1 for difference in differences]

    def payloads(self, wire):
        record = records(wire)[0].record
        return running.extract(self.backend, bytes(record.container), regions(self, wire, record))

    def unless_frozen(self, count):
        return 0 if self.name == "frozen" else count

    def if_interlocked(self, count):
        return count if self.name == "interlocked" else 0


def kept(function, results):
    def keeping(*arguments, **options):
        results.append(function(*arguments, **options))
        return results[-1]

    return keeping


def blake2b_chain(seed, data):
    """Chain of a 512-bit `blake2b512` seed, which has one group (Frozen 3.6)."""
    return hashlib.blake2b(seed.fixed_key + xor(data, seed.components)).digest()


def side(name, length, stuffed=False, mac=True):
    """W for 512-bit seeds, by Frozen 10, Interlocked 5, Locksoup 5. `stuffed` has no zero."""
    lane = -(-(4 + length) // 3) if name == "locksoup" else 2 * -(-(4 + length) // 6)
    if name == "frozen":
        e = [n + n // 254 + 3 for n in (lane + 11, lane + 11, lane + 10)]
    else:
        e = 3 * [lane + stuffed * (lane // 254) + 2]
    reserve = 32 * mac if name == "locksoup" else 33
    floor = 89 if name == "locksoup" and not mac else 183
    return isqrt(3 * max(-(-max(e[0], e[2] + reserve) // 7), floor) - 1) + 2


def size(name, *arguments, is_file=False, **options):
    prefix = 32 if is_file and name == "interlocked" else 0
    return prefix + HEADER[name] + 8 * side(name, *arguments, **options) ** 2


def forged(run, count, what, passing):
    assert len({(wire.data, wire.key.seeds) for wire in run.changed}) == count
    return f"of {count} {what}, {passing} pass the MAC and {run.altered()} open to other plaintext"


def unauthenticated_interlock_nonce(run):
    start = {"interlocked": 32 + NONCE, "locksoup": 0}.get(run.name)
    assert start is None or run.flips() == list(range(8 * start, 8 * (start + NONCE)))
    return forged(run, 256, "one-bit changes to the nonce", run.if_interlocked(256))


def forgery_through_wrapper(run):
    assert all(wire.session.wrapper for wire in run.changed)
    return forged(run, 256, "one-bit changes to the interlock nonce", run.if_interlocked(256))


def forgery_through_parallax(run):
    assert all(wire.session.parallax and len(records(wire)) == 2 for wire in run.changed)
    return forged(run, 256, "one-bit changes to the last interlock nonce", run.if_interlocked(256))


def wrong_lock_seed(run):
    right = run.sealed[0].key.seeds
    for seeds in (wire.key.seeds for wire in run.changed):
        assert seeds != right == seeds._replace(lock=right.lock)
    return forged(run, 128, "wrong lock seeds", 128)


def wrong_interlock_width(run):
    assert [wire.key.interlock_bits for wire in run.tried] == [168, 48]
    assert run.plaintext(run.tried[1]) is None
    return "sealed with 168, opened with 48: the tag verifies; refused by another check"


def malleable_noise_bits(run):
    (wire,) = run.changed
    assert run.plaintext(wire) == wire.plaintext
    assert integer(xor(wire.data, run.sealed[0].data)).bit_count() == 8 * 25**2
    bits = 8 * size(run.name, 32, is_file=True)
    return f"{8 * 25**2} of the wire's {bits} bits flipped at once: accepted unchanged"


def noise_position_oracle(run):
    container = [bit - 8 * (len(run.sealed[0].data) - 8 * 25**2) for bit in run.flips()]
    assert len({bit // 64 for bit in container}) == 8
    assert len(container) == 8 * 8
    assert sum(run.plaintext(wire) is not None for wire in run.changed) == 8
    return "8 questions a pixel give the noise position of 8 of 8 pixels"


def shared_noise_positions(run):
    (wire,), steps = run.sealed, 25**2 // 3
    nonce = records(wire)[0].record.nonces[:NONCE]

    def pos(counter):  # Frozen 12.1
        h = integers(blake2b_chain(wire.key.seeds.noise, le(counter, 4) + nonce), 8)
        digits = f"{(h[0] + rotl(h[1], 1)) % 2**64:x}"
        s = reduce(int.__xor__, (int(digit, 16) for digit in digits))
        return s % 8 ^ s >> 3

    by_chance = sum(pos(p) == pos(steps + p) == pos(2 * steps + p) for p in range(steps))
    return f"the three regions agree at {run.unless_frozen(steps) or by_chance} of {steps} steps"


def unauthenticated_message_flag(run):
    assert len(set(run.flips())) == 8
    assert {run.payloads(wire)[2][:-1] for wire in run.tried} == {
        run.payloads(run.tried[0])[2][:-1]
    }
    return f"of 8 one-bit changes, {run.if_interlocked(8)} pass the MAC; itbref accepts 0"


def unauthenticated_prefix(run):
    starts = [0, size("frozen", 64)] if run.name == "frozen" else [0]
    prefixes = [start + i for start in starts for i in range(32)]
    assert sorted(bit // 8 for bit in run.flips()) == prefixes
    return f"of {len(prefixes)} prefix bytes changed in turn, 0 pass the MAC"


def no_mac_alteration(run):
    flipped = 4 + 32 + 3 * 2  # one in each byte of the frame, and of each lane's code and end
    assert len(set(run.flips()) & set(layout(run, run.sealed[0])["lanes"])) == flipped
    return f"of {flipped} flipped lane bits, {run.altered()} give other plaintext"


def no_mac_reordering(run):
    a, b = chunks(run.sealed[0].plaintext, 64)
    assert [run.plaintext(wire) for wire in run.changed] == [b + a, a + a + b, b]
    return "accepted with records: swapped, repeated, dropped"


def release_before_truncation(run):
    assert len(records(run.sealed[0])) == 3
    return f"{2 * 64} bytes of a cut stream come out, and then the error `truncated`"


def interlock_keeps_bit_counts(run):
    assert [len(list(positions(deal.paths[0]))) for deal in run.deals] == [64]
    return "64 of 64 blocks keep their number of set bits"


def content_dependent_size(run):
    most = max(n for n in range(8192) if side(run.name, n) == 25)
    zeros, ones = size(run.name, most), size(run.name, most, stuffed=True)
    return (
        f"{most} bytes of 00 take {zeros} bytes, and of ff {ones};"
        f" at 64 MiB, W is {side(run.name, 2**26)} to {side(run.name, 2**26, stuffed=True)}"
    )


def mac_shows_in_size(run):
    tagged, bare = (size(run.name, 2, mac=mac, is_file=True) for mac in (True, False))
    return f"2 bytes take {tagged} bytes with a MAC, and {bare} without"


def narrow_lock_key(run):
    assert {(seed.adapter.name, seed.bits) for seed in run.keys[0].seeds} == {("siphash24", 2048)}
    found = run.unless_frozen(32)
    return f"the 128-bit lock key of a 2048-bit siphash24 seed gives {found} of 32 rank hashes"


def wrong_start_seed(run):
    (wire,), pixels = run.sealed, 25**2 // 3
    right, data = wire.key.seeds.start1, b"\x02" + records(wire)[0].record.nonces[:NONCE]

    def start(seed):
        return integer(blake2b_chain(seed, data)[:8]) % pixels

    draws = zip(run.draws[-32 * pixels :: 2], run.draws[1 - 32 * pixels :: 2], strict=True)
    seeds = [replace(right, components=components, fixed_key=key) for components, key in draws]
    hits = sum(start(seed) == start(right) for seed in seeds)
    return (
        f"of {16 * pixels} wrong seeds, {hits} hit the start among {pixels} pixels"
        f" and {run.unless_frozen(hits)} open the wire"
    )


def separable_data_seeds(run):
    (wire,), (right, wrong) = run.sealed, (key.seeds for key in run.keys)
    assert not set(right) & set(wrong)
    first = run.payloads(wire)[0][:200].count(1)
    guessed = run.payloads(wire.under(seeds=wrong._replace(noise=right.noise)))
    return (
        f"with 5 of 8 seeds wrong, {first} of region 0's first 200 bytes are 01;"
        f" of the others', {guessed[1][:200].count(1)} and {guessed[2][:200].count(1)}"
    )


def repeated_nonce(run):
    """With the key, count the pixels that hold the same payload."""
    nonces = [records(wire)[0].record.nonces for wire in run.sealed]
    assert nonces[0] == nonces[1] != nonces[2] != nonces[3]
    one, other = (chunks(b"".join(run.payloads(wire)), 7) for wire in run.sealed[:2])
    same = sum(a == b for a, b in zip(one, other, strict=True))
    return f"two messages that begin alike match in {same} pixels; with fresh nonces, in 0"


def repeated_main_nonce(run):
    """With the key, count the pixels that hold the same payload."""
    zeros, again, ones, secret, *fresh = run.sealed[:8]
    halves, pixels = run.sealed[8:], side(run.name, 2**14) ** 2
    mains = [records(wire)[0].record.nonces[:NONCE] for wire in run.sealed]
    assert len(set(mains[:4] + mains[8:])) == 1
    assert len(set(mains)) == 1 + len(fresh)
    payloads = {wire: chunks(b"".join(run.payloads(wire)), 7) for wire in run.sealed}
    # The interlock nonce is in the header, or else at the head of the lanes.
    others = {w: (records(w)[0].record.nonces[NONCE:], payloads[w][0]) for w in run.sealed}
    assert len({others[wire] for wire in (zeros, again, ones, secret, *halves)}) == 4 + len(halves)
    assert others[fresh[0]] == others[fresh[1]]

    def same(one, other):
        return sum(a == b for a, b in zip(payloads[one], payloads[other], strict=True))

    def only_guess(wire_0, wire_1, at):
        difference = xor(*(bytes(records(w)[0].record.container[at]) for w in (wire_0, wire_1)))
        guesses = [(pos, turn) for pos in range(8) for turn in range(7)]
        return sum(decode_pixel(difference, *guess) == b"\xfe" * 7 for guess in guesses) == 1

    three = regions(run, secret, records(secret)[0].record)
    places = [slice(8 * at, 8 * at + 8) for region in three for at in positions(region.path)]
    known = zip(places, payloads[zeros], payloads[ones], strict=True)
    read = sum(
        (a, b) == (b"\1" * 7, b"\xff" * 7) and only_guess(zeros, ones, at) for at, a, b in known
    )
    half = sum(same(*pair) for pair in combinations(halves, 2)) / 28 / pixels
    assert round(100 * same(zeros, again) / pixels) == 94
    assert abs(7 * same(zeros, again) - 2**14) < 64
    assert abs(7 * same(zeros, halves[0]) - 2**13) < 256
    assert read > 0.9 * pixels
    return (
        f"two wires of 16384 zeros match in 94% of their pixels, noise bits aside, and two of half"
        f" zeros in {half:.0%}; the matches with a wire of zeros put the length at"
        f" {7 * same(zeros, again)}, and the other's zeros at {7 * same(zeros, halves[0])} bytes;"
        f" wires of 00 and ff unmask {read} of a third one's {pixels} pixels;"
        " with only the interlock nonce repeated, 0 match and 0 are unmasked"
    )


def equivalent_keys(run):
    """Eight seeds of 512 bits each have a fixed key of the width. Seven of those add nothing."""
    widths = {"aesitb128": 128, "chacha20": 256}
    weak = {name: width for name, width in widths.items() if name in run.revision.adapters}
    for wire in run.sealed:
        (last,) = [
            other.key.seeds
            for other in run.changed
            if other.data == wire.data
            and run.plaintext(other) == wire.plaintext
            and len(set(other.key.seeds) - set(wire.key.seeds)) == 7
        ]
        assert last.lock == wire.key.seeds.lock
    lines = [
        f"under {name}, every seed but lock can take an XOR,"
        f" leaving {8 * 512 + width} of {8 * (512 + width)} bits; "
        for name, width in weak.items()
    ]
    return (
        f"{''.join(lines)}with only the fixed keys changed, 0 of {len(weak)} keys open the wire;"
        f" no seed is the same after that XOR under areion256, areion512, {BLAKES}, aescmac,"
        " siphash24"
    )


def wrong_seed_shape(run):
    """Sort all that the lenient receiver was asked to open, by which seeds were wrong."""
    (key,), (wire, full, *others) = run.keys, run.sealed
    block, outputs = {"locksoup": 3}.get(run.name, 6), {}
    assert key.mac is None
    assert (len(wire.plaintext) + 4) % block != 0 == (len(full.plaintext) + 4) % block
    for guess, data, output in run.lenient:
        pairs = zip(key.seeds._fields, key.seeds, guess.seeds, strict=True)
        wrong = " ".join(name.rstrip("123") for name, ours, theirs in pairs if ours != theirs)
        outputs.setdefault((data, wrong), []).append(output)

    def shape(output):
        ones = sum(byte.bit_count() for byte in output)
        return len(output) < 8192, ones < 3.6 * len(output), (len(output) + 4) % block == 0

    def told(wire, found):
        count = sum(shape(output) != shape(wire.plaintext) for output in found)
        ones = sum(byte.bit_count() for output in found for byte in output) / sum(map(len, found))
        return f"{count} of {len(found)} ({median_low(map(len, found))} bytes, {ones / 8:.0%} ones)"

    kinds = ", ".join(
        f"{kind} in {told(wire, outputs[wire.data, kind])}"
        for kind in ("noise", "lock", "data", "start")
    )
    three, two = (
        median_low(map(len, outputs[wire.data, f"lock {data}start start"]))
        for data in (2 * "data ", 3 * "data ")
    )
    return (
        f"for 16384 random bytes, the shape gives away a wrong {kinds};"
        f" if they fill the frame, lock in {told(full, outputs[full.data, 'lock'])};"
        f" with only noise, data1 and start1 right, {three} bytes come out, and without data1"
        f" {two}; other wires under the right key differ in shape in"
        f" {told(wire, [other.plaintext for other in others])}"
    )


def rotation_bias(run):
    """The finding probes the pixel layer. Here both values come from d, as Frozen 12.1 has it."""
    total, nonce, seeds = 512**2, run.draws[-1], run.keys[0].seeds.data
    sizes = total // 3, total // 3, total - 2 * (total // 3)
    hashes = (
        run.backend.chain(Counted(s, b"", nonce), n) for s, n in zip(seeds, sizes, strict=True)
    )
    words = memoryview(b"".join(hashes)).cast("Q")[::8].tolist()
    own, control = (
        sum((d - (e >> 3) % 2**56) % 7 in (0, 1, 4, 5) for d, e in zip(words, others, strict=True))
        for others in (words, words[1:] + words[:1])
    )
    found, by_chance = ((7 * hits - 4 * total) / sqrt(12 * total) for hits in (own, control))
    needed = 7 * (5 * 2048) ** 2 / (96 / 7) / 2**20  # Frozen 17, note 11
    return (
        f"rotation - mask, mod 7, is in [0, 1, 4, 5] for {own} of {total} pixels:"
        f" {found:+.1f} standard deviations from 4/7, and {by_chance:+.1f} with the next pixel's"
        f" mask; at 148/256, someone with no key needs {needed:.0f} MiB of zeros for +5"
    )


def mode_3_small_container(run):
    """Layer I cuts a region of 32 pixels or more into as many as ten parts (Frozen 12.2)."""
    sides = [w for w in range(2, 20) if 32 <= w * w // 3 < 5 * 10]
    key = replace(run.keys[0], container_mode=3)

    def refused(w):
        wire = bytes(32 + NONCE) + 2 * w.to_bytes(2) + bytes(8 * w * w)
        with pytest.raises(DecryptionError) as refusal:
            running.open_wire(run.backend, key, wire, is_stream=True)
        return "too small" in str(refusal.value)

    return f"too few pixels at W in {sides}; itbref refuses {list(filter(refused, range(9, 20)))}"


def lanes_in_step(run):
    orders = [[list(positions(path)) for path in deal.paths] for deal in run.deals]
    return (
        f"in {len(orders)} deals of {len(orders[0][0])} blocks, lane 1 is in step with lane 0"
        f" in 0, and lane 2 with either in {sum(c in (a, b) for a, b, c in orders)}"
    )


def related_nonces_share_layer_1(_):
    """A 256-bit hash is called with the last byte XORed with 0 and with 1: the same two calls."""
    return "under blake3, nonces one bit apart share 8 of 8 words"


def chacha20_affine(run):
    return f"H(a) ^ H(b) ^ H(c) = H(a ^ b ^ c) in {run.unless_frozen(16)} of 16 trials: chacha20"


def chacha20_folded_nonce(run):
    (wire,), start = run.changed, 0 if run.name == "locksoup" else 32
    assert integer(xor(wire.data, run.sealed[0].data)) == (1 + 256**24) << 8 * start
    fate = "accepted unchanged" if run.plaintext(wire) == wire.plaintext else "refused by the MAC"
    return f"one bit flipped in nonce bytes 0 and 24: {fate}"


def chacha20_nonce_meets_index(run):
    same = run.unless_frozen(16)
    return f"with 5 XORed into nonce byte 20, {same} of 16 pixels take the hash of pixel p ^ 5"


def chacha20_repeated_masks(run):
    """Of the 2 or 4 ranks in one hash, only one varies by group (Interlocked 12, note 5)."""
    fixed = {"frozen": 0, "interlocked": 1, "locksoup": 3}[run.name]
    fresh = 64 // (fixed + 1)
    return f"64 blocks have {fresh + fixed} mask triples; {64 - fresh} blocks share theirs"


def areion_period(run):
    return f"H(d) = H(d ^ period) in {run.unless_frozen(16)} of 16 trials: areion256, areion512"


def areion_zero_seed(run):
    return f"the output is zero in {run.unless_frozen(16)} of 16 trials: areion256, areion512"


def areion_seed_recovery(run):
    return f"K and one output give S in {run.unless_frozen(16)} of 16 trials: areion256, areion512"


def areion_keystream_gives_key(run):
    """The areion512 key comes from a stretched master, so only the other gives its master away."""
    found = "the areion256 key, a wrapper's master, the areion512 key"
    return f"one block of keystream gives {run.unless_frozen(found) or 'no key'}"


def aesitb128_inversion(_):
    return "one output gives K ^ S in 16 of 16 trials: aesitb128"


def aesitb128_collisions(run):
    """3e1f1f21 is MixColumns of 1f: calls collide if the S-box turns a difference of 1 to 1f."""
    inputs = [draw[4] ^ draw[16 + 4] ^ draw[32 + 4] for draw in chunks(b"".join(run.draws), 68)]
    colliding = [x for x in range(256) if SBOX[x] ^ SBOX[x ^ 1] == 0x1F]
    return (
        f"a fixed difference collides in {sum(x in colliding for x in inputs)} of {len(inputs)}"
        f" calls; 2^-6 is {len(inputs) * len(colliding) // 256}"
    )


def seed_is_an_offset(run):
    names = f"{'' if run.name == 'locksoup' else 'aesitb128, '}{BLAKES}, aescmac"
    return f"H(d, S) = H(d ^ x, S ^ x) in 16 of 16 trials: {names}"


def trailing_zero_collision(_):
    return f"H(d) = H(d 00) in 16 of 16 trials: {BLAKES}"


def aescmac_length_collision(_):
    return "13 bytes collide with 14 in 16 of 16 trials: aescmac"


def key_file_fits_other_revision(run):
    """With `ib.mode` 3 and a message mode, the three revisions' files have the same fields."""
    others = [name for name in ("frozen", "interlocked", "locksoup") if name != run.name]
    return f"an unlabelled key can load as {' and '.join(others)}"


def mode_does_not_imply_mac(_):
    return "a singlemsg-mac key with no MAC fields loads, and has no MAC"


# What the specifications give only to some revisions, and the findings that need it.
LACKING = {
    ("interlocked locksoup", "second width of interlock"): "wrong-interlock-width",
    ("interlocked locksoup", "container mode 3"): "mode-3-small-container",
    ("interlocked locksoup", "Layer II"): "lanes-in-step",
    ("interlocked locksoup", "Layer I"): "related-nonces-share-layer-1",
    ("locksoup", "second nonce"): "repeated-main-nonce",
    ("locksoup", "flag byte"): "unauthenticated-message-flag",
    ("locksoup", "streams"): "unauthenticated-prefix no-mac-reordering release-before-truncation",
    ("locksoup", "aesitb128"): "aesitb128-inversion aesitb128-collisions",
    ("locksoup", "outer layers"): (
        "forgery-through-wrapper forgery-through-parallax areion-keystream-gives-key"
    ),
}
NOT_APPLICABLE = {
    (name, revision): f"has no {part}"
    for (revisions, part), names in LACKING.items()
    for revision in revisions.split()
    for name in names.split()
}


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize("name", [name for name in FINDINGS if FINDINGS[name].topic is WIRE])
def test_the_evidence_is_true(monkeypatch, name, revision):
    run, expected = Run(REVISIONS[revision]), globals()[name.replace("-", "_")]
    open_wire, run.lenient = running.open_wire, []

    def watched(backend, key, wire, is_stream, strict=True):
        output = open_wire(backend, key, wire, is_stream, strict)
        run.lenient += [(key, wire, output)] * (not strict)
        return output

    monkeypatch.setattr(running, "open_wire", watched)
    evidence = FINDINGS[name].run(run).evidence
    assert all(not wire.session.wrapper or "wrapper" in name for wire in run.tried)
    assert evidence == (NOT_APPLICABLE.get((name, revision)) or expected(run))


def test_a_receiver_with_no_guard_shows_in_the_evidence():
    run = Run(FROZEN)
    run.revision.has_paths = lambda key, pixels: pixels != 11**2
    assert FINDINGS["mode-3-small-container"].run(run).evidence.endswith("itbref refuses [11]")
