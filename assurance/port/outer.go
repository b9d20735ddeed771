package main

// The outer layers' ciphers, the wrapper and parallax (Session 3 to 7).

import (
	"bufio"
	"crypto/cipher"
	"crypto/sha512"
	"fmt"
	"io"
	"math"
	"math/bits"
)

type sizes struct{ key, nonce, block int }

var ciphers = map[string]sizes{
	"aescmac": {16, 16, 16}, "siphash24": {16, 16, 16}, "chacha20": {32, 12, 64},
	"blake2b256": {32, 16, 32}, "blake2b512": {32, 16, 64}, "blake2s": {32, 16, 32},
	"blake3": {32, 16, 32}, "areion256": {32, 16, 32}, "areion512": {64, 16, 64},
}

func sizesOf(name string) sizes {
	s, known := ciphers[name]
	require(known, "bad_config")
	return s
}

// prf is Session 3.
func prf(name string, key []byte) func(m []byte) words {
	var hash hashFunc
	var start, state words
	switch name {
	case "aescmac":
		return func(m []byte) words { return cmac(key, m) }
	case "blake3":
		return func(m []byte) words { return blake3(key, m) }
	case "blake2s":
		return keyedBlake2(blake2s, padded(key, 64), 32)
	case "blake2b256", "blake2b512":
		return keyedBlake2(blake2b, padded(key, 128), ciphers[name].block)
	case "siphash24":
		hash, start = siphash, wordsOf(key)
	default:
		subkey := sha512.Sum512(join([]byte("itb hashprf "+name+" subkey"), key))
		hash, start = areion(key), wordsOf(subkey[:len(key)])
	}
	return func(m []byte) words {
		state = start
		hash(m, &state)
		return state
	}
}

func keyedBlake2(hash func([]byte, int, int) words, input []byte, size int) func([]byte) words {
	keyBlock := len(input)
	return func(m []byte) words {
		input = append(input[:keyBlock], m...)
		return hash(input, 32, size)
	}
}

// cmac is RFC 4493.
func cmac(key, m []byte) words {
	c, x, subkey := newAES(key), make([]byte, 16), make([]byte, 16)
	double := func() {
		hi, lo := be.Uint64(subkey), be.Uint64(subkey[8:])
		subkey = join(be64(hi<<1|lo>>63), be64(lo<<1^hi>>63*0x87))
	}
	c.Encrypt(subkey, subkey)
	for double(); len(m) > 16; m = m[16:] {
		xor(x, m)
		c.Encrypt(x, x)
	}
	if xor(x, m); len(m) < 16 {
		x[len(m)] ^= 0x80
		double()
	}
	xor(x, subkey)
	c.Encrypt(x, x)
	return wordsOf(x)
}

func expand(name string, key []byte, label string, n int) (out []byte) {
	for i, f := 1, prf(name, key); len(out) < n; i++ {
		out = append(out, f(join(be32(i), []byte(label), []byte{0}, be32(8*n))).first(ciphers[name].block)...)
	}
	return out[:n]
}

// derive is Session 4.
func derive(name string, master []byte, label string, n int) []byte {
	size := min(sizesOf(name).key, 32)
	require(len(master) >= size && n >= 0, "bad_config")
	key := master[:size]
	switch name {
	case "chacha20":
		require(len(label) <= 24, "bad_config")
		nonce := padded([]byte(label), 24)
		return newKeystream(name, hchacha(wordsOf(key), nonce).first(32), join(make([]byte, 4), nonce[16:])).at(0, n)
	case "areion512":
		key = expand("areion256", key, "kdf:areion512-key-stretch", 64)
	}
	return expand(name, key, label, n)
}

// A keystream (Session 5) is a cipher.Stream whose position may be set.
type keystream struct {
	block    func(j uint64) words
	size     uint64
	position uint64
}

func newKeystream(name string, key, nonce []byte) *keystream {
	s := sizesOf(name)
	require(len(key) == s.key && len(nonce) == s.nonce, "bad_config")
	stream, input := &keystream{size: uint64(s.block)}, padded(nonce, 24)
	switch name {
	case "aescmac":
		c := newAES(key)
		stream.block = func(j uint64) words {
			lo, carry := bits.Add64(be.Uint64(nonce[8:]), j, 0)
			be.PutUint64(input, be.Uint64(nonce)+carry)
			be.PutUint64(input[8:], lo)
			c.Encrypt(input, input)
			return wordsOf(input[:16])
		}
	case "chacha20":
		stream.block = func(j uint64) words {
			require(j < 1<<32, "too_large")
			return chachaBlock(wordsOf(key), uint32(j), nonce)
		}
	case "siphash24":
		f := prf(name, key)
		stream.block = func(j uint64) words {
			le.PutUint64(input[8:], le.Uint64(nonce[8:])^j)
			return f(input[:16])
		}
	default:
		f := prf(name, key)
		stream.block = func(j uint64) words {
			le.PutUint64(input[16:], j)
			return f(input)
		}
	}
	return stream
}

func (s *keystream) XORKeyStream(dst, src []byte) {
	for dst = dst[:copy(dst, src)]; len(dst) > 0; {
		b := s.block(s.position / s.size).bytes()
		rest := b[s.position%s.size : s.size]
		xor(dst, rest)
		n := min(len(dst), len(rest))
		dst, s.position = dst[n:], s.position+uint64(n)
	}
}

func (s *keystream) at(position uint64, n int) []byte {
	out := make([]byte, n)
	s.position = position
	s.XORKeyStream(out, out)
	return out
}

func checkMaster(master []byte) {
	require(len(master) >= 32 && len(master) <= 128, "bad_config")
}

// A wrapper is Session 6.
type wrapper struct {
	cipher string
	key    []byte
}

func newWrapper(name string, master []byte) *wrapper {
	checkMaster(master)
	return &wrapper{name, derive(name, master, name, sizesOf(name).key)}
}

func (w *wrapper) wrap(stream, random io.Reader) io.Reader {
	nonce := draw(random, ciphers[w.cipher].nonce)
	return prepend(nonce, cipher.StreamReader{S: newKeystream(w.cipher, w.key, nonce), R: stream})
}

func (w *wrapper) unwrap(file io.Reader) io.Reader {
	nonce := take(file, ciphers[w.cipher].nonce)
	require(len(nonce) == ciphers[w.cipher].nonce, "malformed")
	return cipher.StreamReader{S: newKeystream(w.cipher, w.key, nonce), R: file}
}

const maxPiece = 1 << 28

// parallax is Session 7.
type parallax struct {
	palette     []string
	segment     int
	scheduleKey []byte
	keys        [][]byte
}

func newParallax(palette []string, segment int, master []byte) *parallax {
	checkMaster(master)
	require(len(palette) >= 3 && len(palette) <= 255, "bad_config")
	require(segment >= 1 && segment <= 65535, "bad_config")
	require(segment%2 != 0 && segment%3 != 0 && segment%7 != 0, "bad_config")
	anchor := palette[0]
	p := &parallax{palette, segment, derive(anchor, master, "schedule:0", sizesOf(anchor).key), nil}
	for i, name := range palette {
		p.keys = append(p.keys, derive(anchor, master, fmt.Sprintf("%s:%d", name, i+1), sizesOf(name).key))
	}
	return p
}

// slotOrder is Session 7.3.
func (p *parallax) slotOrder(nonce []byte) []int {
	anchor, order := p.palette[0], identity(len(p.palette))
	w := wordsOf(newKeystream(anchor, p.scheduleKey, nonce[:ciphers[anchor].nonce]).at(0, 16))
	for i, s := len(order)-1, w[0]; i > 0; i-- {
		if i == len(order)/2 {
			s ^= w[1]
		}
		z, n := uint64(math.MaxUint64), uint64(i+1)
		for z >= n*(math.MaxUint64/n) {
			s += gamma
			z = (s ^ s>>30) * 0xbf58476d1ce4e5b9
			z = (z ^ z>>27) * 0x94d049bb133111eb
			z ^= z >> 31
		}
		order[i], order[z%n] = order[z%n], order[i]
	}
	return order
}

// apply turns a piece into its body, or back, in place (Session 7.4).
func (p *parallax) apply(nonce, piece []byte) []byte {
	for turn, i := range p.slotOrder(nonce) {
		stream := newKeystream(p.palette[i], p.keys[i], nonce[:ciphers[p.palette[i]].nonce])
		for x := turn * p.segment; x < len(piece); x += len(p.palette) * p.segment {
			part := piece[x:min(x+p.segment, len(piece))]
			stream.position = uint64(x)
			stream.XORKeyStream(part, part)
		}
	}
	return piece
}

func (p *parallax) encode(plaintext io.Reader, chunk int, random io.Reader) io.Reader {
	require(chunk >= 1 && chunk <= maxPiece, "bad_config")
	return produce(func() ([]byte, bool) {
		piece := take(plaintext, chunk)
		if len(piece) == 0 {
			return nil, false
		}
		nonce := draw(random, 16)
		return join(le.AppendUint32(nil, uint32(len(piece))), nonce, p.apply(nonce, piece)), true
	})
}

func (p *parallax) decode(frames io.Reader) io.Reader {
	input := bufio.NewReader(frames)
	return produce(func() ([]byte, bool) {
		if ended(input) {
			return nil, false
		}
		header := take(input, 20)
		require(len(header) == 20 && le.Uint32(header) <= maxPiece, "malformed")
		body := take(input, int(le.Uint32(header)))
		require(len(body) == int(le.Uint32(header)), "malformed")
		return p.apply(header[4:], body), true
	})
}
