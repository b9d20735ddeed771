package main

// SipHash-2-4 with 128 bits of output, and ChaCha20.

import "math/bits"

type sipState struct{ v0, v1, v2, v3 uint64 }

func (s sipState) rounds(n int) sipState {
	for ; n > 0; n-- {
		s.v0 += s.v1
		s.v2 += s.v3
		s.v1 = rotl(s.v1, 13) ^ s.v0
		s.v3 = rotl(s.v3, 16) ^ s.v2
		s.v2 += s.v1
		s.v0 = rotl(s.v0, 32) + s.v3
		s.v1 = rotl(s.v1, 17) ^ s.v2
		s.v3 = rotl(s.v3, 21) ^ s.v0
		s.v2 = rotl(s.v2, 32)
	}
	return s
}

// siphash is Frozen 3.8.
func siphash(data []byte, key *words) {
	s := sipState{
		key[0] ^ 0x736f6d6570736575, key[1] ^ 0x646f72616e646f6d ^ 0xee,
		key[0] ^ 0x6c7967656e657261, key[1] ^ 0x7465646279746573,
	}
	for at := 0; at <= len(data); at += 8 {
		m := uint64(len(data)) << 56
		if at+8 <= len(data) {
			m = le.Uint64(data[at:])
		} else {
			for i, b := range data[at:] {
				m |= uint64(b) << (8 * i)
			}
		}
		s.v3 ^= m
		s = s.rounds(2)
		s.v0 ^= m
	}
	s.v2 ^= 0xee
	s = s.rounds(4)
	key[0] = s.v0 ^ s.v1 ^ s.v2 ^ s.v3
	s.v1 ^= 0xdd
	s = s.rounds(4)
	key[1] = s.v0 ^ s.v1 ^ s.v2 ^ s.v3
}

// chachaRounds returns the state of RFC 8439 before and after its 20 rounds.
func chachaRounds(key words, input []byte) (start, v [16]uint32) {
	start = [16]uint32{0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}
	k := narrow(key)
	copy(start[4:], k[:])
	for i := 0; i < 4; i++ {
		start[12+i] = le.Uint32(input[4*i:])
	}
	v = start
	for round := 0; round < 20; round += 2 {
		for _, q := range &quarters {
			a, b, c, d := v[q[0]], v[q[1]], v[q[2]], v[q[3]]
			a += b
			d = bits.RotateLeft32(d^a, 16)
			c += d
			b = bits.RotateLeft32(b^c, 12)
			a += b
			d = bits.RotateLeft32(d^a, 8)
			c += d
			v[q[0]], v[q[1]], v[q[2]], v[q[3]] = a, bits.RotateLeft32(b^c, 7), c, d
		}
	}
	return start, v
}

func hchacha(key words, input []byte) words {
	_, v := chachaRounds(key, input)
	return widen([8]uint32{v[0], v[1], v[2], v[3], v[12], v[13], v[14], v[15]})
}

func chachaBlock(key words, counter uint32, nonce []byte) (out words) {
	var input [16]byte
	le.PutUint32(input[:], counter)
	copy(input[4:], nonce)
	start, v := chachaRounds(key, input[:])
	for i := range v {
		out[i/2] |= uint64(start[i]+v[i]) << (i % 2 * 32)
	}
	return out
}

// chachaChain is Frozen 3.9.
func chachaChain(key []byte) hashFunc {
	k := wordsOf(key)
	return func(data []byte, s *words) {
		*s = s.xor(k)
		for at := 0; at == 0 || at < len(data); at += 15 {
			var b [16]byte
			if n := copy(b[:15], data[at:]); at+n == len(data) {
				b[15] = byte(0x80 + n)
			}
			*s = hchacha(*s, b[:])
		}
	}
}
