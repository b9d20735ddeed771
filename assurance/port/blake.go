package main

// BLAKE2b and BLAKE2s (RFC 7693), and keyed BLAKE3.

import "math/bits"

var iv64 = words{
	0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
	0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
}

var iv32 = [8]uint32{
	0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
}

// quarters lists the columns and then the diagonals of a state of 4 × 4 words.
var quarters = [8][4]uint8{
	{0, 4, 8, 12}, {1, 5, 9, 13}, {2, 6, 10, 14}, {3, 7, 11, 15},
	{0, 5, 10, 15}, {1, 6, 11, 12}, {2, 7, 8, 13}, {3, 4, 9, 14},
}

// A schedule has a word for each round, whose hexadecimal digits give the order of the message.
var blake2Schedule = []uint64{
	0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8,
	0x905724afe1bc683d, 0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a,
	0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0, 0x0123456789abcdef, 0xea489fd61c02b753,
}

var blake3Schedule = []uint64{
	0x0123456789abcdef, 0x263a704d1bc59ef8, 0x34acd27e6590bf81, 0xa7c9e3df40b25816,
	0xcd9bfae872530164, 0x9eb58cf1d30a2647, 0xbf501986ea2c347d,
}

func compress64(h *words, piece []byte, count int, last uint64) {
	var buffer [128]byte
	var m, v [16]uint64
	copy(buffer[:], piece)
	for i := range m {
		m[i] = le.Uint64(buffer[8*i:])
	}
	copy(v[:], h[:])
	copy(v[8:], iv64[:])
	v[12] ^= uint64(count)
	v[14] ^= last
	for _, order := range blake2Schedule {
		for _, q := range &quarters {
			a, b, c, d := v[q[0]], v[q[1]], v[q[2]], v[q[3]]
			a += b + m[order>>60]
			d = rotl(d^a, -32)
			c += d
			b = rotl(b^c, -24)
			a += b + m[order>>56&15]
			d = rotl(d^a, -16)
			c += d
			v[q[0]], v[q[1]], v[q[2]], v[q[3]] = a, rotl(b^c, -63), c, d
			order <<= 8
		}
	}
	for i := range h {
		h[i] ^= v[i] ^ v[i+8]
	}
}

// rounds32 serves BLAKE2s and BLAKE3. The last row of the state is given.
func rounds32(h [8]uint32, piece []byte, row [4]uint32, schedule []uint64) (out [8]uint32) {
	var buffer [64]byte
	var m, v [16]uint32
	copy(buffer[:], piece)
	for i := range m {
		m[i] = le.Uint32(buffer[4*i:])
	}
	copy(v[:], h[:])
	copy(v[8:], iv32[:4])
	copy(v[12:], row[:])
	for _, order := range schedule {
		for _, q := range &quarters {
			a, b, c, d := v[q[0]], v[q[1]], v[q[2]], v[q[3]]
			a += b + m[order>>60]
			d = bits.RotateLeft32(d^a, -16)
			c += d
			b = bits.RotateLeft32(b^c, -12)
			a += b + m[order>>56&15]
			d = bits.RotateLeft32(d^a, -8)
			c += d
			v[q[0]], v[q[1]], v[q[2]], v[q[3]] = a, bits.RotateLeft32(b^c, -7), c, d
			order <<= 8
		}
	}
	for i := range out {
		out[i] = v[i] ^ v[i+8]
	}
	return out
}

// blake2b hashes input, which begins with the key's block if keySize is not 0.
func blake2b(input []byte, keySize, size int) words {
	h, at := iv64, 0
	h[0] ^= uint64(0x01010000 | keySize<<8 | size)
	for ; len(input)-at > 128; at += 128 {
		compress64(&h, input[at:], at+128, 0)
	}
	compress64(&h, input[at:], len(input), 1<<64-1)
	return h
}

// blake2s is like blake2b, for under 4 GiB.
func blake2s(input []byte, keySize, size int) words {
	h := iv32
	h[0] ^= uint32(0x01010000 | keySize<<8 | size)
	for at := 0; at == 0 || at < len(input); at += 64 {
		row := [4]uint32{iv32[4] ^ uint32(min(at+64, len(input))), iv32[5], iv32[6], iv32[7]}
		if at+64 >= len(input) {
			row[2] = ^row[2]
		}
		for i, x := range rounds32(h, input[at:], row, blake2Schedule[:10]) {
			h[i] ^= x
		}
	}
	return widen(h)
}

const chunkStart, chunkEnd, parent, root, keyedHash = 1, 2, 4, 8, 16

func blake3(key, input []byte) words {
	return widen(blake3Node(narrow(wordsOf(key)), input, 0, root))
}

// blake3Node hashes the subtree that begins with the given chunk. Its last block has the flag top.
func blake3Node(key [8]uint32, input []byte, chunk int, top uint32) [8]uint32 {
	if len(input) > 1024 {
		left := 1 << (bits.Len(uint(len(input)-1)) - 1)
		a := widen(blake3Node(key, input[:left], chunk, 0)).bytes()
		b := widen(blake3Node(key, input[left:], chunk+left/1024, 0)).bytes()
		copy(a[32:], b[:32])
		return rounds32(key, a[:], [4]uint32{0, 0, 64, keyedHash | parent | top}, blake3Schedule)
	}
	h, flags := key, uint32(keyedHash|chunkStart)
	for ; len(input) > 64; input, flags = input[64:], keyedHash {
		h = rounds32(h, input, [4]uint32{uint32(chunk), 0, 64, flags}, blake3Schedule)
	}
	row := [4]uint32{uint32(chunk), 0, uint32(len(input)), flags | chunkEnd | top}
	return rounds32(h, input, row, blake3Schedule)
}

func widen(h [8]uint32) (w words) {
	for i, x := range h {
		w[i/2] |= uint64(x) << (i % 2 * 32)
	}
	return w
}

func narrow(w words) (h [8]uint32) {
	for i := range h {
		h[i] = uint32(w[i/2] >> (i % 2 * 32))
	}
	return h
}
