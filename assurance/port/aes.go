package main

// Single AES rounds (Frozen 3.2), and what is built from them: aesitb128 and Areion.

import (
	"math/bits"
	"strings"
)

// A block is 16 bytes, as two little-endian words.
type block struct{ lo, hi uint64 }

func blockOf(b []byte) block      { return block{le.Uint64(b), le.Uint64(b[8:])} }
func (x block) xor(y block) block { return block{x.lo ^ y.lo, x.hi ^ y.hi} }

// A roundTable gives what a byte in each row adds to its new column.
type roundTable [4][256]uint32

var tableR, tableL = roundTables()

func roundTables() (r, l *roundTable) {
	double := func(b byte) byte { return b<<1 ^ b>>7*0x1b }
	var power [255]byte // of 3, which generates the field
	var inverse [256]byte
	for i, p := 0, byte(1); i < 255; i, p = i+1, p^double(p) {
		power[i] = p
	}
	for i, p := range power {
		inverse[p] = power[(255-i)%255]
	}
	r, l = new(roundTable), new(roundTable)
	for b, v := range inverse {
		s := byte(0x63)
		for i := 0; i < 5; i++ {
			s ^= bits.RotateLeft8(v, i)
		}
		for row := 0; row < 4; row++ {
			r[row][b] = bits.RotateLeft32(le.Uint32([]byte{double(s), s, s, double(s) ^ s}), 8*row)
			l[row][b] = uint32(s) << (8 * row)
		}
	}
	return r, l
}

func (t *roundTable) apply(x block) block {
	column := func(a, b, c, d uint64) uint64 {
		return uint64(t[0][byte(a)] ^ t[1][byte(b>>8)] ^ t[2][byte(c>>16)] ^ t[3][byte(d>>24)])
	}
	a, b, c, d := x.lo, x.lo>>32, x.hi, x.hi>>32
	return block{
		column(a, b, c, d) | column(b, c, d, a)<<32,
		column(c, d, a, b) | column(d, a, b, c)<<32,
	}
}

func aesR(x block) block { return tableR.apply(x) }
func aesL(x block) block { return tableL.apply(x) }

func constants(table string) (blocks []block) {
	for _, text := range strings.Fields(table) {
		var b hexBytes
		check(b.UnmarshalText([]byte(text)))
		blocks = append(blocks, blockOf(b))
	}
	return blocks
}

var constantsA = constants(`
	243f6a8885a308d313198a2e03707344 a4093822299f31d0082efa98ec4e6c89
	452821e638d01377be5466cf34e90c6c c0ac29b7c97c50dd3f84d5b5b5470917
	9216d5d98979fb1bd1310ba698dfb5ac 2ffd72dbd01adfb7b8e1afed6a267e96
	ba7c9045f12c7f9924a19947b3916cf7 0801f2e2858efc16636920d871574e69`)

var constantsC = constants(`
	447370032e8a1913d308a385886a3f24 896c4eec98fa2e08d0319f29223809a4
	6c0ce934cf6654be7713d038e6212845 170947b5b5d5843fdd507cc9b729acc0
	acb5df98a60b31d11bfb7989d9d51692 967e266aedafe1b8b7df1ad0db72fd2f
	f76c91b34799a124997f2cf145907cba 90e67415870d923666c1ef58282e1f80
	58b68e728f74950d7e3d93f4a3fe58a4 b5595ac21da4547bee4a158258cd8b71
	f085602823b0d1c51360f22a39d5309c 0e183a60b0dc798eef38dbb8187941ca
	274b31bdc17715d73e8a1eb08b0e9e6c 94ab55aaf32555e6605c6055da2faf78
	b610ab2a6a39ca554014e86362984857`)

var constantsD = constants(`
	93e9727caf8654a1cee84111345cccb4 f63118745dc5a92b2abc6f631114eeb3
	5ccf246c33bad6af1e93879b163e5cce afb94b6b98488f3b778695288153327a
	91a921fbcc09d861932128661be8bfc4 b17585e95d5d84ef3280ec5d60ac7c48
	c5ac96d3813e8923881b65eb022326dc 400042482a48b4e09223443f38ffd6f6
	9a6ce9f64268c6215e9b1f9e4af0c869 682f54d8d2a0516af088d3ab619c0c67
	e43b7a136c0bef6ea33351ab28a70f96 7601af391d65f1a1982afb7e50f03bba
	b49f6f451986ee8c880e43823e59ca66 7320c185d8756fe0be5e8b3bc3a5847d
	06773f3662aad34ea66ac1569f441a40`)

// aesITB is Frozen 3.3.
func aesITB(key []byte) hashFunc {
	return func(data []byte, s *words) {
		x, count := blockOf(key).xor(block{s[0], s[1]}), len(data)/16+1
		for i := 0; i < count; i++ {
			var b [16]byte
			for n, j := copy(b[:], data[16*i:]), 15; j >= n; j-- {
				b[j] = byte(16 - n)
			}
			x = aesR(x.xor(blockOf(b[:]))).xor(constantsA[i%8])
		}
		x = aesR(aesR(x).xor(constantsA[count%8])).xor(constantsA[(count+1)%8])
		s[0], s[1] = x.lo, x.hi
	}
}

// permute applies P256 or P512, or its twin, to v words (Frozen 3.4).
func permute(x words, v int, table []block) words {
	x0, x1, x2, x3 := block{x[0], x[1]}, block{x[2], x[3]}, block{x[4], x[5]}, block{x[6], x[7]}
	if v == 4 {
		for _, c := range table[:10] {
			x0, x1 = aesR(aesR(x0).xor(c)).xor(x1), aesL(x0)
		}
	} else {
		for _, c := range table {
			x0, x1, x2, x3 = aesR(x0).xor(x1), aesR(aesL(x2).xor(c)), aesR(x2).xor(x3), aesL(x0)
		}
	}
	return words{x0.lo, x0.hi, x1.lo, x1.hi, x2.lo, x2.hi, x3.lo, x3.hi}
}

// areion is Frozen 3.5. The key is as wide as the hash.
func areion(key []byte) hashFunc {
	k, v, rate := wordsOf(key), len(key)/8, len(key)-8
	return func(data []byte, s *words) {
		x := words{uint64(len(data))}
		for at := 0; at == 0 || at < len(data); at += rate {
			var b [64]byte
			copy(b[8:8+rate], data[at:])
			x = x.xor(wordsOf(b[:]))
			x = permute(x.xor(k), v, constantsC).xor(permute(x.xor(*s), v, constantsD)).xor(k).xor(*s)
		}
		*s = x
	}
}
