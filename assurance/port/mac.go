package main

// The MACs (Frozen 4), and the Keccak sponge behind KMAC256 and SHAKE-256.

import (
	"crypto/hmac"
	"crypto/sha256"
	"io"
	"math/big"
)

const tagSize = 32

type macFunc func(input []byte) []byte

func newMAC(name string, key []byte) macFunc {
	switch name {
	case "kmac256":
		require(len(key) >= 16, "bad_config")
		return func(input []byte) []byte { return kmac256(key, input) }
	case "hmac-sha256":
		require(len(key) >= 16, "bad_config")
		return func(input []byte) []byte { return hmacSHA256(key, input) }
	}
	require(name == "hmac-blake3" && len(key) == 32, "bad_config")
	return func(input []byte) []byte { return blake3(key, input).first(tagSize) }
}

func hmacSHA256(key []byte, parts ...[]byte) []byte {
	mac := hmac.New(sha256.New, key)
	for _, part := range parts {
		mac.Write(part)
	}
	return mac.Sum(nil)
}

const rate = 136

func kmac256(key, input []byte) []byte {
	keyBits := big.NewInt(int64(8 * len(key))).Bytes()
	name := padded([]byte("\x01\x88\x01\x20KMAC\x01\x00"), rate)
	keyed := join([]byte{1, rate, byte(len(keyBits))}, keyBits, key)
	keyed = padded(keyed, ceilDiv(len(keyed), rate)*rate)
	return draw(sponge(join(name, keyed, input, []byte{1, 0, 2}), 0x04), tagSize)
}

// sponge absorbs input under a domain byte, and returns the endless output.
func sponge(input []byte, domain byte) io.Reader {
	var state [25]uint64
	absorb := func(b []byte) {
		for i := 0; i < rate/8; i++ {
			state[i] ^= le.Uint64(b[8*i:])
		}
	}
	for ; len(input) >= rate; input = input[rate:] {
		absorb(input)
		keccak(&state)
	}
	buffer := padded(input, rate)
	buffer[len(input)] ^= domain
	buffer[rate-1] ^= 0x80
	absorb(buffer)
	return produce(func() ([]byte, bool) {
		keccak(&state)
		for i := 0; i < rate/8; i++ {
			le.PutUint64(buffer[8*i:], state[i])
		}
		return buffer, true
	})
}

// The rotation and the new place of each word in the steps ρ and π of FIPS 202.
var keccakTurns = [25]int{
	0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14,
}
var keccakPlaces = [25]int{
	0, 10, 20, 5, 15, 16, 1, 11, 21, 6, 7, 17, 2, 12, 22, 23, 8, 18, 3, 13, 14, 24, 9, 19, 4,
}

func keccak(a *[25]uint64) {
	var b [25]uint64
	for round, lfsr := 0, byte(1); round < 24; round++ {
		var c [7]uint64 // The parities of the columns 4, 0, 1, 2, 3, 4 and 0.
		for x := 0; x < 5; x++ {
			c[x+1] = a[x] ^ a[x+5] ^ a[x+10] ^ a[x+15] ^ a[x+20]
		}
		c[0], c[6] = c[5], c[1]
		for x := 0; x < 5; x++ {
			d := c[x] ^ rotl(c[x+2], 1)
			for i := x; i < 25; i += 5 {
				b[keccakPlaces[i]] = rotl(a[i]^d, keccakTurns[i])
			}
		}
		for y := 0; y < 21; y += 5 {
			p, q, r, s, t := b[y], b[y+1], b[y+2], b[y+3], b[y+4]
			a[y], a[y+1], a[y+2], a[y+3], a[y+4] = p^r&^q, q^s&^r, r^t&^s, s^p&^t, t^q&^p
		}
		for j := 0; j < 7; j++ {
			a[0] ^= uint64(lfsr&1) << (1<<j - 1)
			lfsr = lfsr<<1 ^ lfsr>>7*0x71
		}
	}
}
