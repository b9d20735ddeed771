package main

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"math/bits"
)

var (
	le = binary.LittleEndian
	be = binary.BigEndian
)

func le64(x uint64) []byte { return le.AppendUint64(nil, x) }
func be64(x uint64) []byte { return be.AppendUint64(nil, x) }
func be32(x int) []byte    { return be.AppendUint32(nil, uint32(x)) }

func rotl(x uint64, r int) uint64 { return bits.RotateLeft64(x, r) }
func ceilDiv(a, b int) int        { return (a + b - 1) / b }

func min(a, b int) int {
	if a < b {
		return a
	}
	return b
}

func max(a, b int) int { return -min(-a, -b) }

func among[T comparable](x T, list ...T) bool {
	for _, y := range list {
		if x == y {
			return true
		}
	}
	return false
}

func join(parts ...[]byte) []byte { return bytes.Join(parts, nil) }

// padded returns a copy of b that is cut, or filled with zeros, to n bytes.
func padded(b []byte, n int) []byte {
	out := make([]byte, n)
	copy(out, b)
	return out
}

// xor changes as much of dst as src covers.
func xor(dst, src []byte) {
	for i, b := range src[:min(len(dst), len(src))] {
		dst[i] ^= b
	}
}

func reversed(b []byte) []byte {
	out := make([]byte, len(b))
	for i := range b {
		out[len(b)-1-i] = b[i]
	}
	return out
}

// hexBytes is a byte string that JSON spells in hexadecimal.
type hexBytes []byte

func (h hexBytes) MarshalText() ([]byte, error) {
	text := make([]byte, 2*len(h))
	hex.Encode(text, h)
	return text, nil
}

func (h *hexBytes) UnmarshalText(text []byte) error {
	*h = make([]byte, len(text)/2)
	_, err := hex.Decode(*h, text)
	return err
}

// take reads n bytes, or fewer if the input ends. It allocates only for what has arrived.
func take(input io.Reader, n int) []byte {
	var buffer bytes.Buffer
	_, err := buffer.ReadFrom(io.LimitReader(input, int64(n)))
	check(err)
	return buffer.Bytes()
}

func all(input io.Reader) []byte { return take(input, 1<<40) }

// produce returns a reader of the pieces that next makes, for as long as it says there are more.
func produce(next func() (piece []byte, more bool)) io.Reader {
	return &producer{next: next, more: true}
}

type producer struct {
	next func() ([]byte, bool)
	rest []byte
	more bool
}

func (p *producer) Read(out []byte) (int, error) {
	for len(p.rest) == 0 {
		if !p.more {
			return 0, io.EOF
		}
		p.rest, p.more = p.next()
	}
	n := copy(out, p.rest)
	p.rest = p.rest[n:]
	return n, nil
}

func prepend(head []byte, rest io.Reader) io.Reader {
	return io.MultiReader(bytes.NewReader(head), rest)
}
