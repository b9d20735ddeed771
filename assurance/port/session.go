package main

// The key file (Session 2), and the order of the layers (Session 1). The label is not read:
// Session 2.4 is itbref's own.

import (
	"bytes"
	"encoding/json"
	"io"
	"strconv"
	"strings"
)

const maxKeyFile = 1 << 20

type profile struct {
	Name, Mode, Hash, DRBG, Interlock, MAC, Outer string
	Hashes, Palette                               []string
	Width, KeyBits, TagStub, Chunk, Segment       int
	Wrapper, Parallax                             bool

	NonceBits     int `json:"nonce_bits"`
	BarrierFill   int `json:"barrier_fill"`
	ContainerMode int `json:"container_mode"`
}

type coreKeys struct {
	V, Mode                              int
	NS, LS, DS1, DS2, DS3, SS1, SS2, SS3 []string

	KeyBits int      `json:"key_bits"`
	N       hexBytes `json:"key_n"`
	L       hexBytes `json:"key_l"`
	D1      hexBytes `json:"key_d1"`
	D2      hexBytes `json:"key_d2"`
	D3      hexBytes `json:"key_d3"`
	S1      hexBytes `json:"key_s1"`
	S2      hexBytes `json:"key_s2"`
	S3      hexBytes `json:"key_s3"`
	MACKey  hexBytes `json:"mac_key"`
	MACName string   `json:"mac_name"`
	Globals struct {
		NonceBits   int `json:"nonce_bits"`
		BarrierFill int `json:"barrier_fill"`
		Interlock   string
	}
}

type session struct {
	core     *key
	mode     string
	chunk    int
	wrapper  *wrapper // nil if it is off, like parallax
	parallax *parallax
}

func parseKeyFile(text []byte) *session {
	var blob struct {
		V      int
		P      profile
		IB     coreKeys
		PM, WM []byte
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	require(len(text) <= maxKeyFile && json.Valid(text) && decoder.Decode(&blob) == nil, "bad_key")
	require(blob.V == 2 && blob.IB.V <= 1, "bad_key")

	p := blob.P
	require(len(p.Name) <= 16384, "bad_key")
	require(among(p.Mode, "singlemsg-mac", "singlemsg-nomac", "streaming-aead", "streaming-noaead", "blob-only"), "bad_key")
	require(among(p.DRBG, "", "csprng", "aesitb128") || ciphers[p.DRBG] != sizes{}, "bad_key")
	require(p.NonceBits == 0 && p.BarrierFill == 0 && p.ContainerMode == 0, "bad_key")
	require(p.Chunk >= 0 && p.Chunk <= maxPiece, "bad_key")
	require(len(blob.PM) == 0 || !bytes.Equal(blob.PM, blob.WM), "bad_key")

	s := &session{core: parseCore(p, blob.IB), mode: p.Mode, chunk: orDefault(p.Chunk, defaults.ChunkSize)}
	s.core.ChunkSize = s.chunk // It may exceed 2^26 until a stream is sealed.
	if p.Wrapper {
		s.wrapper = newWrapper(p.Outer, blob.WM)
	}
	if p.Parallax {
		s.parallax = newParallax(p.Palette, p.Segment, blob.PM)
	}
	return s
}

func orDefault(value, standard int) int {
	if value == 0 {
		return standard
	}
	return value
}

func parseCore(p profile, c coreKeys) *key {
	require(p.Hash != "" && len(p.Hashes) == 0 || p.Hash == "" && len(p.Hashes) == 8, "bad_key")
	var seeds [8]*seed
	fixedKeys := []hexBytes{c.N, c.L, c.D1, c.D2, c.D3, c.S1, c.S2, c.S3}
	for i, decimals := range [][]string{c.NS, c.LS, c.DS1, c.DS2, c.DS3, c.SS1, c.SS2, c.SS3} {
		var components []byte
		for _, decimal := range decimals {
			word, err := strconv.ParseUint(decimal, 10, 64)
			require(err == nil, "bad_key")
			components = le.AppendUint64(components, word)
		}
		name := p.Hash
		if name == "" {
			name = p.Hashes[i]
		}
		seeds[i] = newSeed(name, fixedKeys[i], components)
		require(64*seeds[i].v == p.Width && 64*len(decimals) == p.KeyBits && p.KeyBits == c.KeyBits, "bad_key")
	}

	var mac macFunc
	require(p.MAC == c.MACName && len(c.MACKey) <= 128, "bad_key")
	if p.MAC != "" || len(c.MACKey) > 0 {
		mac = newMAC(p.MAC, c.MACKey)
	}

	widths, settings := map[string]int{"": 48, "48": 48, "168": 168}, defaults
	require(widths[p.Interlock] == widths[c.Globals.Interlock], "bad_key")
	settings.Interlock, settings.ContainerMode = widths[p.Interlock], c.Mode
	settings.NonceBits, settings.BarrierFill = c.Globals.NonceBits, c.Globals.BarrierFill
	settings.TagStub = orDefault(p.TagStub, defaults.TagStub)
	return newKey(seeds, mac, settings)
}

// encrypt makes the message call under a singlemsg mode, and otherwise the stream call.
func (s *session) encrypt(plaintext, random io.Reader) io.Reader {
	require(s.mode != "blob-only", "bad_config")
	wire := s.sealCore(plaintext, random)
	if s.wrapper != nil {
		return s.wrapper.wrap(wire, random)
	}
	return wire
}

func (s *session) sealCore(input, random io.Reader) io.Reader {
	if s.parallax != nil {
		input = s.parallax.encode(input, s.chunk, random)
	} else if strings.HasPrefix(s.mode, "singlemsg") {
		head := take(input, maxPlaintext+1)
		if len(head) <= maxPlaintext {
			return bytes.NewReader(s.core.sealMessage(head, random))
		}
		input = prepend(head, input)
	}
	require(s.chunk <= maxPlaintext, "bad_config")
	return s.core.sealStream(input, random)
}

func (s *session) decrypt(file io.Reader) io.Reader {
	require(s.mode != "blob-only", "bad_config")
	if s.wrapper != nil {
		file = s.wrapper.unwrap(file)
	}
	if s.parallax != nil {
		return s.parallax.decode(s.core.openStream(file))
	}
	return s.core.openStream(file)
}
