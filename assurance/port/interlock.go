package main

// The frame, the interlock and the lanes (Frozen 6 to 8), and COBS (Frozen 9).

import (
	"bytes"
	"math/big"
	"math/bits"
)

func blockCount(length, width int) int { return ceilDiv(length+4, width/8) }

func frame(plaintext []byte, width int) []byte {
	f := make([]byte, blockCount(len(plaintext), width)*width/8)
	be.PutUint32(f, uint32(len(plaintext)))
	copy(f[4:], plaintext)
	return f
}

func unframe(f []byte) []byte {
	if len(f) == 0 {
		return nil
	}
	return f[4:min(4+int(be.Uint32(f)), len(f))]
}

// binomial[n][k] is C(n, k), and smallBinomial is the part of it that a 48-bit block needs.
var binomial, smallBinomial = pascal()

func pascal() (large *[169][57]big.Int, small *[49][17]uint64) {
	large, small = new([169][57]big.Int), new([49][17]uint64)
	for n := range large {
		large[n][0].SetInt64(1)
		for k := 1; k <= min(n, 56); k++ {
			large[n][k].Add(&large[n-1][k-1], &large[n-1][k])
		}
	}
	for n := range small {
		for k := range small[n] {
			small[n][k] = large[n][k].Uint64()
		}
	}
	return large, small
}

// A deal lists the positions in the masks S0, S1 and S2, each in increasing order (Frozen 7.3).
type deal [168]uint8

var undealt = func() (d deal) {
	for i := range d {
		d[i] = uint8(i)
	}
	return d
}()

// deal48 has no branch on the rank, which would be mispredicted half of the time.
func (d *deal) deal48(lo, hi uint64) {
	a, b := smallBinomial[48][16], smallBinomial[32][16]
	quotient, i1 := bits.Div64(hi%b, lo, b)
	i0 := bits.Rem64(hi/b, quotient, a)
	// choose moves the entries that Unrank(i) names to the front of the list.
	choose := func(list []uint8, i uint64) {
		var u [48]uint8
		for e, t := copy(u[:], list)-1, 16; e >= 0; e-- {
			c := smallBinomial[e][t]
			taken := int((i-c)>>63) - 1 // -1 if c ≤ i, and otherwise 0
			i -= c & uint64(taken)
			list[(t-1)&taken|(16+e-t)&^taken] = u[e]
			t += taken
		}
	}
	copy(d[:48], undealt[:])
	choose(d[:48], i0)
	choose(d[16:48], i1)
}

func (d *deal) deal168(rank *big.Int) {
	i0, i1 := new(big.Int).QuoRem(rank, &binomial[112][56], new(big.Int))
	i0.Rem(i0, &binomial[168][56])
	choose := func(list []uint8, i *big.Int) {
		var u deal
		for e, t := copy(u[:], list)-1, 56; e >= 0; e-- {
			if c := &binomial[e][t]; c.Cmp(i) <= 0 {
				i.Sub(i, c)
				t--
				list[t] = u[e]
			} else {
				list[56+e-t] = u[e]
			}
		}
	}
	*d = undealt
	choose(d[:], i0)
	choose(d[56:], i1)
}

// An interlock deals the blocks of one record.
type interlock struct {
	width  int
	desync bool
	lock   *seed  // lock⁺
	input  []byte // a ‖ LE64(g) ‖ φ
}

func newInterlock(lock *seed, nonce []byte, p parameters) *interlock {
	lockKey := lock.chain(join([]byte{0x04}, nonce))
	extended := &seed{hash: lock.hash, v: lock.v, components: append(lockKey[:lock.v], lock.components...)}
	input := make([]byte, 13)
	for i, b := range nonce {
		input[9+i%4] ^= b
	}
	return &interlock{p.Interlock, p.Desync, extended, input}
}

func (l *interlock) fill(a byte, g int) words {
	l.input[0] = a
	le.PutUint64(l.input[1:], uint64(g))
	return l.lock.chain(l.input)
}

// eachDeal visits the blocks 0 to m-1 (Frozen 7.2).
func (l *interlock) eachDeal(m int, visit func(k int, d *deal)) {
	var o words
	d, f := new(deal), l.lock.v/2
	for k := 0; k < m; k++ {
		if l.width == 168 {
			d.deal168(new(big.Int).SetBytes(reversed(l.fill(0x03, k).first(64))))
		} else {
			j := k % f
			if j == 0 {
				o = l.fill(0x03, k/f)
			}
			d.deal48(o[2*j], o[2*j+1])
		}
		visit(k, d)
	}
}

// split returns each lane's slots, after Layer II (Frozen 7.4 and 8.2).
func (l *interlock) split(f []byte) (lanes [3][]byte) {
	size, m := l.width/24, len(f)/(l.width/8)
	for i := range lanes {
		lanes[i] = make([]byte, m*size)
	}
	l.eachDeal(m, func(k int, d *deal) {
		x := f[3*size*k:]
		for i := range lanes {
			var y uint64
			for t, e := range d[8*size*i : 8*size*(i+1)] {
				y |= uint64(x[e/8]>>(e%8)&1) << (t & 63)
			}
			for j := 0; j < size; j++ {
				lanes[i][size*k+j] = byte(y >> (8 * j))
			}
		}
	})
	for i, p := range l.layerII(m) {
		lanes[i] = p.scatter(lanes[i], size)
	}
	return lanes
}

// merge undoes split. It fills short lanes with zeros (Frozen 8.3).
func (l *interlock) merge(lanes [3][]byte) []byte {
	size := l.width / 24
	m := ceilDiv(max(len(lanes[0]), max(len(lanes[1]), len(lanes[2]))), size)
	for i, p := range l.layerII(m) {
		lanes[i] = p.gather(padded(lanes[i], m*size), size)
	}
	f := make([]byte, 3*size*m)
	l.eachDeal(m, func(k int, d *deal) {
		x := f[3*size*k:]
		for i := range lanes {
			y := lanes[i][size*k:]
			for t, e := range d[8*size*i : 8*size*(i+1)] {
				x[e/8] |= y[t>>3] >> (t & 7) & 1 << (e % 8)
			}
		}
	})
	return f
}

func cobsEncode(lane []byte) []byte {
	out := make([]byte, 0, len(lane)+len(lane)/254+1)
	for more := true; more; {
		var run []byte
		run, lane, more = bytes.Cut(lane, []byte{0})
		for ; len(run) >= 254; run = run[254:] {
			out = append(append(out, 0xff), run[:254]...)
		}
		out = append(append(out, byte(len(run)+1)), run...)
	}
	return out
}

// cobsDecode takes a string with no zero byte.
func cobsDecode(encoded []byte) []byte {
	out := make([]byte, 0, len(encoded))
	for len(encoded) > 0 {
		code := int(encoded[0])
		end := min(code, len(encoded))
		out, encoded = append(out, encoded[1:end]...), encoded[end:]
		if code < 255 && len(encoded) > 0 {
			out = append(out, 0)
		}
	}
	return out
}
