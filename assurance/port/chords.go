package main

// How container mode 3 cuts a region (Frozen 12.3).

import "math/big"

type posit struct {
	value *big.Rat
	code  uint64
}

func rational(n int) *big.Rat        { return big.NewRat(int64(n), 1) }
func product(x, y *big.Rat) *big.Rat { return new(big.Rat).Mul(x, y) }
func floor(x *big.Rat) *big.Int      { return new(big.Int).Quo(x.Num(), x.Denom()) }

// scaled returns x·2^e, where e may be negative.
func scaled(x *big.Rat, e int) *big.Rat {
	above, below := new(big.Int).Lsh(x.Num(), uint(max(e, 0))), new(big.Int).Lsh(x.Denom(), uint(max(-e, 0)))
	return new(big.Rat).SetFrac(above, below)
}

// newPosit returns the posit of exponent e. Given f-e, mantissa returns m.
func newPosit(es, e int, mantissa func(shift int) uint64) posit {
	r := e >> es
	f := 61 - es - r
	m := mantissa(f - e)
	code := 1<<63 - 1<<(62-r) + uint64(e%(1<<es)-1)<<f + m
	return posit{scaled(rational(int(m)), e-f), code}
}

func rounded(es int, x *big.Rat) posit {
	return newPosit(es, floor(x).BitLen()-1, func(shift int) uint64 {
		twice := scaled(x, shift+1)
		halves := floor(twice).Uint64()
		if twice.IsInt() && halves%4 == 1 { // A tie, above an even number.
			return halves / 2
		}
		return (halves + 1) / 2
	})
}

func squareRoot(es int, s *big.Rat) posit {
	return newPosit(es, (floor(s).BitLen()-1)/2, func(shift int) uint64 {
		return (new(big.Int).Sqrt(floor(scaled(s, 2*(shift+1)))).Uint64() + 1) / 2
	})
}

// chords returns c, G and X for k parts of n pixels.
func chords(w words, n, k int) (c []int, digest uint64, x []uint64) {
	es := 1 + mod(w[0]>>40, 3)
	v := func(j int) uint64 { return w[j] >> 16 }
	d := words{
		v(4) ^ rotl(w[5], 19) ^ 0x3f84d5b5b5470917,
		v(5) ^ rotl(w[6], 29) ^ 0xc0ac29b7c97c50dd,
		v(6) ^ rotl(w[7], 37) ^ 0xbe5466cf34e90c6c,
		v(2)<<8 ^ v(3)<<9 ^ v(4)<<10 ^ v(5)<<11 ^ (v(6)^v(7))<<12 ^ 0x0452821e638d0137,
	}
	sum, _ := new(big.Int).SetString("3243f6a8885a308d313198a2e03707344a4093822299f31d0082efa98ec4e6c89", 16)
	sum.Add(sum, new(big.Int).SetBytes(reversed(d.first(32))))
	pi := rounded(es, scaled(new(big.Rat).SetInt(sum), -256))
	rho := rounded(es, product(rational(n), pi.value))

	totals := []int{0}
	for j := 0; j < k; j++ {
		a := j
		if w[0]>>52&1 == 1 {
			a = k - 1 - j
		}
		y := rounded(es, product(rho.value, rational(64*a+16+mod(w[0]>>44, 64)))).value
		y = rounded(es, y.Quo(y, rational(64*k+32))).value
		s := rounded(es, new(big.Rat).Sub(product(rho.value, rho.value), product(y, y)))
		chord := squareRoot(es, s.value)
		u := chord.code
		totals = append(totals, totals[j]+int(floor(chord.value).Int64())+1+mod(u^u>>13^u>>27^u>>41^u>>53, 8))
		digest = rotl(digest, 19) ^ u*gamma ^ s.code
	}
	for j, total := range totals {
		c = append(c, 5*j+(n-5*k)*total/totals[k])
	}
	for t := 1; t <= k; t++ {
		x = append(x, pi.code^rotl(rho.code, 19*t)^rotl(digest, 7*t))
	}
	return c, digest, x
}
