package main

// Primitives (Frozen 3), ChainHash (Frozen 5), and keys with their parameters (Frozen 2).

import (
	"crypto/aes"
	"crypto/cipher"
	"reflect"
)

// words holds a seed input or a hash. A primitive of v words ignores the others.
type words [8]uint64

func wordsOf(b []byte) (w words) {
	for i := 0; i < 8 && 8*i < len(b); i++ {
		w[i] = le.Uint64(b[8*i:])
	}
	return w
}

func (w words) bytes() (b [64]byte) {
	for i, x := range w {
		le.PutUint64(b[8*i:], x)
	}
	return b
}

func (w words) first(n int) []byte {
	b := w.bytes()
	return b[:n]
}

func (w words) xor(other words) words {
	for i := range w {
		w[i] ^= other[i]
	}
	return w
}

// A hashFunc replaces the seed input s by H(data, s).
type hashFunc func(data []byte, s *words)

var primitives = map[string]struct {
	v, keySize int
	keyed      func(key []byte) hashFunc
}{
	"aesitb128":  {2, 16, aesITB},
	"aescmac":    {2, 16, cbcMAC},
	"siphash24":  {2, 0, func([]byte) hashFunc { return siphash }},
	"areion256":  {4, 32, areion},
	"blake2b256": {4, 32, overBlake(func(in []byte) words { return blake2b(in, 0, 32) })},
	"blake2s":    {4, 32, overBlake(func(in []byte) words { return blake2s(in, 0, 32) })},
	"blake3":     {4, 32, overBlake(func(in []byte) words { return blake3(in[:32], in[32:]) })},
	"chacha20":   {4, 32, chachaChain},
	"areion512":  {8, 64, areion},
	"blake2b512": {8, 64, overBlake(func(in []byte) words { return blake2b(in, 0, 64) })},
}

// overBlake is Frozen 3.6, for a hash of K ‖ M.
func overBlake(hash func([]byte) words) func([]byte) hashFunc {
	return func(key []byte) hashFunc {
		width, input := len(key), join(key)
		return func(data []byte, s *words) {
			b := s.bytes()
			input = append(input[:width], b[:width]...)
			input = append(input, data[min(width, len(data)):]...)
			xor(input[width:2*width], data)
			*s = hash(input)
		}
	}
}

func newAES(key []byte) cipher.Block {
	c, err := aes.NewCipher(key)
	check(err)
	return c
}

// cbcMAC is Frozen 3.7.
func cbcMAC(key []byte) hashFunc {
	c, x := newAES(key), make([]byte, 16)
	return func(data []byte, s *words) {
		le.PutUint64(x, s[0]^uint64(len(data)))
		le.PutUint64(x[8:], s[1]^uint64(len(data)))
		for at := 0; at == 0 || at < len(data); at += 16 {
			xor(x, data[at:])
			c.Encrypt(x, x)
		}
		s[0], s[1] = le.Uint64(x), le.Uint64(x[8:])
	}
}

func newHash(name string, fixedKey []byte) (hash hashFunc, v int) {
	p, known := primitives[name]
	require(known && len(fixedKey) == p.keySize, "bad_key")
	return p.keyed(fixedKey), p.v
}

type seed struct {
	hash       hashFunc
	v          int
	components []uint64
	state      words // Kept here so that chain allocates nothing.
}

func newSeed(name string, fixedKey, components []byte) *seed {
	s, size := new(seed), 8*len(components)
	s.hash, s.v = newHash(name, fixedKey)
	require(size >= 512 && size <= 2048 && size%(64*s.v) == 0, "bad_key")
	for at := 0; at < len(components); at += 8 {
		s.components = append(s.components, le.Uint64(components[at:]))
	}
	return s
}

func (s *seed) chain(data []byte) words {
	s.state = words{}
	for at := 0; at < len(s.components); at += s.v {
		for i, c := range s.components[at : at+s.v] {
			s.state[i] ^= c
		}
		s.hash(data, &s.state)
	}
	return s.state
}

// The places of the seeds in a key. Region i has the seeds dataSeed+i and startSeed+i.
const noiseSeed, lockSeed, dataSeed, startSeed = 0, 1, 2, 5

// parameters are those of Frozen 2.3, under the names that the vectors give them.
type parameters struct {
	NonceBits     int  `json:"nonce_bits"`
	TagStub       int  `json:"tag_stub"`
	Interlock     int  `json:"interlock"`
	ContainerMode int  `json:"container_mode"`
	BarrierFill   int  `json:"barrier_fill"`
	Desync        bool `json:"desync"`
	ChunkSize     int  `json:"chunk_size"`
}

var defaults = parameters{512, 32, 48, 1, 1, true, 1 << 24}

type key struct {
	parameters
	seeds [8]*seed
	mac   macFunc // nil if there is none
}

func newKey(seeds [8]*seed, mac macFunc, p parameters) *key {
	for i, s := range seeds {
		require(s.v == seeds[0].v, "bad_key")
		for _, earlier := range seeds[:i] {
			require(!reflect.DeepEqual(s.components, earlier.components), "bad_key")
		}
	}
	require(among(p.NonceBits, 128, 256, 512), "bad_config")
	require(p.TagStub >= 16 && p.TagStub <= 64, "bad_config")
	require(p.Interlock == 48 || p.Interlock == 168 && seeds[0].v == 8, "bad_config")
	require(among(p.ContainerMode, 1, 2, 3), "bad_config")
	require(among(p.BarrierFill, 1, 2, 4, 8, 16, 32), "bad_config")
	require(p.Desync || p.ContainerMode != 3, "bad_config")
	require(p.ChunkSize >= 1 && p.ChunkSize <= maxPlaintext, "bad_config")
	return &key{p, seeds, mac}
}
