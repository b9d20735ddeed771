package main

// Tags (Frozen 11), records (Frozen 13), and messages and streams (Frozen 14).

import (
	"bufio"
	"bytes"
	"crypto/hmac"
	"io"
)

const (
	maxPlaintext = 1 << 26
	maxPixels    = 10_000_000
	prefixSize   = 32
	finalFlag    = 0xff
)

// A position says where in its wire the next record stands.
type position struct {
	streamID []byte // empty before the first record
	offset   uint64
}

func (at *position) advance(r record) {
	if len(at.streamID) == 0 {
		at.streamID = r.prefix
	}
	at.offset += uint64(r.side * r.side)
}

func recordTag(mac macFunc, y [3][]byte, at position, prefix []byte, flag byte) []byte {
	return mac(join(y[0], y[1], y[2], at.streamID, prefix, le64(at.offset), []byte{flag}))
}

type record struct {
	prefix, nonce []byte
	side          int
	container     []byte
}

func (r record) bytes() []byte {
	side := be.AppendUint16(nil, uint16(r.side))
	return join(r.prefix, r.nonce, side, side, r.container)
}

// seal is Frozen 13.2.
func (k *key) seal(plaintext []byte, at position, final bool, random io.Reader) record {
	require(len(plaintext) <= maxPlaintext, "too_large")
	n := k.NonceBits / 8
	prefix := draw(random, prefixSize)
	lockNonce := draw(random, n)
	nonce := lockNonce
	for bytes.Equal(nonce, lockNonce) {
		nonce = draw(random, n)
	}

	lanes := newInterlock(k.seeds[lockSeed], lockNonce, k.parameters).split(frame(plaintext, k.Interlock))
	for i, c := 0, cuts(n, 3); i < 3; i++ {
		lanes[i] = join(lockNonce[c[i]:c[i+1]], lanes[i])
	}
	side := k.side(lanes)

	var payloads [3][]byte
	for i, pixels := range regionPixels(side * side) {
		encoded, room := cobsEncode(lanes[i]), 7*pixels
		if i == 2 && k.mac != nil {
			room -= tagSize + 1
		}
		fill := draw(random, room-len(encoded)-1)
		payloads[i] = join(encoded, []byte{0}, fill)
	}
	if k.mac != nil {
		var flag byte
		if final {
			flag = finalFlag
		}
		payloads[2] = join(payloads[2], recordTag(k.mac, payloads, at, prefix, flag), []byte{flag})
	}

	container := draw(random, 8*side*side)
	k.embed(nonce, payloads, container)
	return record{prefix, nonce, side, container}
}

// readRecord is step 1 of Frozen 13.3.
func (k *key) readRecord(wire io.Reader) record {
	size := prefixSize + k.NonceBits/8 + 4
	header := take(wire, size)
	require(len(header) == size, "malformed")
	width, height := int(be.Uint16(header[size-4:])), int(be.Uint16(header[size-2:]))
	require(width == height, "malformed")
	pixels := width * width
	require(pixels > 0 && pixels <= maxPixels, "malformed")
	container := take(wire, 8*pixels)
	require(len(container) == 8*pixels, "malformed")
	return record{header[:prefixSize], header[prefixSize : size-4], width, container}
}

// open is steps 2 to 6 of Frozen 13.3. With no MAC, no record is final.
func (k *key) open(r record, at position) (plaintext []byte, final bool) {
	pixels := r.side * r.side
	require(pixels >= 3, "malformed")
	require(k.mac == nil || 7*regionPixels(pixels)[2] > tagSize+1, "malformed")
	require(k.ContainerMode != 3 || !among(r.side, 10, 11, 12), "malformed")

	payloads := k.extract(r.nonce, r.container)
	if k.mac != nil {
		end := len(payloads[2]) - tagSize - 1
		tag, flag := payloads[2][end:end+tagSize], payloads[2][end+tagSize]
		payloads[2] = payloads[2][:end]
		expected := recordTag(k.mac, payloads, at, r.prefix, flag)
		require(hmac.Equal(tag, expected), "mac")
		final = flag == finalFlag
	}

	var lockNonce []byte
	var lanes [3][]byte
	for i, c := 0, cuts(len(r.nonce), 3); i < 3; i++ {
		encoded, _, terminated := bytes.Cut(payloads[i], []byte{0})
		require(k.mac == nil || terminated, "malformed")
		require(k.mac == nil || final || len(encoded) > 0, "malformed")
		lane, fragment := cobsDecode(encoded), c[i+1]-c[i]
		lockNonce = append(lockNonce, padded(lane, fragment)...)
		lanes[i] = lane[min(fragment, len(lane)):]
	}
	return unframe(newInterlock(k.seeds[lockSeed], lockNonce, k.parameters).merge(lanes)), final
}

func ended(input *bufio.Reader) bool {
	_, err := input.Peek(1)
	if err != io.EOF {
		check(err)
	}
	return err == io.EOF
}

// notEmpty is Frozen 14.3.
func notEmpty(input io.Reader) *bufio.Reader {
	buffered := bufio.NewReader(input)
	require(!ended(buffered), "empty")
	return buffered
}

func (k *key) sealMessage(plaintext []byte, random io.Reader) []byte {
	require(len(plaintext) > 0, "empty")
	return k.seal(plaintext, position{}, true, random).bytes()
}

func (k *key) openMessage(wire io.Reader) []byte {
	message := notEmpty(wire)
	r := k.readRecord(message)
	require(ended(message), "malformed")
	plaintext, final := k.open(r, position{})
	require(k.mac == nil || final, "truncated")
	return plaintext
}

func (k *key) sealStream(plaintext, random io.Reader) io.Reader {
	input, at := notEmpty(plaintext), position{}
	return produce(func() ([]byte, bool) {
		chunk := take(input, k.ChunkSize)
		last := ended(input)
		r := k.seal(chunk, at, last, random)
		at.advance(r)
		return r.bytes(), !last
	})
}

func (k *key) openStream(wire io.Reader) io.Reader {
	stream, at, closed := notEmpty(wire), position{}, false
	return produce(func() (plaintext []byte, more bool) {
		if ended(stream) {
			require(k.mac == nil || closed, "truncated")
			return nil, false
		}
		r := k.readRecord(stream)
		require(!closed, "after_final")
		plaintext, closed = k.open(r, at)
		at.advance(r)
		return plaintext, true
	})
}
