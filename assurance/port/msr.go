package main

// Modular square roots (Puzzles 6 and 7).

import "math/big"

const maxRequest = 1024

func interactive(kind int) bool { return kind == 0x02 || kind == 0x12 }
func minted(kind int) bool      { return kind == 0x03 || kind == 0x13 }
func hasQuotient(kind int) bool { return kind >= 0x10 }

// Row i describes the plain prime 0x01+i, and the Proth prime 0x81+i.
var primeTable = []struct{ n, j, k, s, g int64 }{
	{130, 40, 5, 127, 3}, {264, 73, 435, 255, 11}, {520, 306, 425, 511, 3}, {1031, 200, 207, 1023, 5},
	{2058, 288, 1695, 2047, 7}, {4106, 2952, 1337, 4095, 3}, {8137, 479, 785, 8127, 3},
}

func knownPrime(id int) bool { return id >= 0x01 && id <= 0x07 || id >= 0x81 && id <= 0x87 }

type prime struct {
	p, g       *big.Int
	bits, size int
}

var one, two = big.NewInt(1), big.NewInt(2)

// expanded is INT(EXPAND(seed, size)) mod 2^bits.
func expanded(seed []byte, size, bits int) *big.Int {
	var out []byte
	for i := 0; len(out) < size; i++ {
		out = append(out, sha(seed, be32(i))...)
	}
	x := new(big.Int).SetBytes(out[:size])
	return x.Mod(x, new(big.Int).Lsh(one, uint(bits)))
}

func primeOf(id int) prime {
	row := primeTable[id&0x7f-1]
	n, size := int(row.n), ceilDiv(int(row.n), 8)
	if id > 0x80 {
		p := new(big.Int).Lsh(big.NewInt(row.k), uint(row.s))
		return prime{p.Add(p, one), big.NewInt(row.g), n, size}
	}
	p := expanded(sha([]byte("itbref/puzzle/1/prime"), be32(n)[2:]), size, n)
	p.SetBit(p, n-1, 1).SetBit(p, 1, 1).SetBit(p, 0, 1).Add(p, big.NewInt(4*row.j))
	return prime{p, new(big.Int).Sub(p, one), n, size}
}

// mulSub returns x·y − z mod p.
func (m prime) mulSub(x, y, z *big.Int) *big.Int {
	r := new(big.Int).Mul(x, y)
	return r.Mod(r.Sub(r, z), m.p)
}

func (m prime) mul(x, y *big.Int) *big.Int { return m.mulSub(x, y, new(big.Int)) }

func (m prime) digest(sid, header, token, request []byte) (seed []byte, d *big.Int) {
	seed = sha([]byte("itbref/puzzle/1/msr-seed"), sid, header, token, request)
	return seed, expanded(seed, m.size, m.bits-1)
}

// someRoot returns a root of d or of g·d, whichever is a square.
func (m prime) someRoot(d *big.Int) *big.Int {
	quarter := new(big.Int).Rsh(m.p, 2)
	if m.p.Bit(1) == 1 {
		return new(big.Int).Exp(d, quarter.Add(quarter, one), m.p)
	}
	a, t := d, big.NewInt(1)
	if big.Jacobi(d, m.p) < 0 {
		a = m.mul(m.g, d)
	}
	for big.Jacobi(m.mulSub(a, m.mul(t, t), big.NewInt(4)), m.p) != -1 {
		t.Add(t, one)
	}
	first := m.mulSub(a, m.mul(t, t), two)
	v, next := two, first
	for i := quarter.BitLen() - 1; i >= 0; i-- {
		switch {
		case i < int(quarter.TrailingZeroBits()):
			v = m.mulSub(v, v, two)
		case quarter.Bit(i) == 1:
			v, next = m.mulSub(v, next, first), m.mulSub(next, next, two)
		default:
			v, next = m.mulSub(v, v, two), m.mulSub(v, next, first)
		}
	}
	return m.mul(v, t.ModInverse(t, m.p))
}

// answerMSR is Puzzles 6.1.
func answerMSR(sid, header, token, request []byte) []byte {
	m := primeOf(int(header[1]))
	_, d := m.digest(sid, header, token, request)
	require(d.Sign() != 0, "no-solution")
	x := m.someRoot(d)
	if other := new(big.Int).Sub(m.p, x); other.Cmp(x) < 0 {
		x = other
	}
	answer := bigEndian(x, m.size)
	if hasQuotient(int(header[0])) {
		answer = append(answer, bigEndian(x.Quo(x.Mul(x, x), m.p), m.size)...)
	}
	return answer
}

func solveMSR(challenge, sid, request []byte, primes []int) []byte {
	require(len(request) <= maxRequest, "argument")
	require(len(challenge) == 32 && interactive(int(challenge[0])) && knownPrime(int(challenge[1])), "malformed")
	require(among(int(challenge[1]), primes...), "policy")
	return join(challenge, answerMSR(sid, challenge[:16], challenge[16:], request))
}

func mintMSR(header, sid, beacon, request []byte) []byte {
	require(len(request) <= maxRequest && len(beacon) == 16, "argument")
	return join(header, answerMSR(sid, header, beacon, request))
}

// verifyMSR is Puzzles 6.3, and returns the replay id.
func (v *verifier) verifyMSR(solution, request []byte) []byte {
	sid := v.begin()
	require(len(solution) >= 16 && len(request) <= maxRequest, "malformed")
	header, kind, id := solution[:16], int(solution[0]), int(solution[1])
	require((interactive(kind) || minted(kind)) && knownPrime(id), "malformed")
	m, start, numbers := primeOf(id), 16, 1
	if interactive(kind) {
		start = 32
	}
	if hasQuotient(kind) {
		numbers = 2
	}
	require(len(solution) == start+numbers*m.size, "malformed")
	require(among(kind, v.Kinds...) && among(id, v.Primes...), "policy")
	v.checkTime(header)

	token, held := v.Beacons[header[2]]
	if interactive(kind) {
		token = v.checkTag(sid, solution)
	} else {
		require(held, "unknown-key")
		require(len(token) == 16, "argument")
	}
	x := new(big.Int).SetBytes(solution[start:][:m.size])
	require(x.Sign() > 0 && x.Cmp(new(big.Int).Rsh(m.p, 1)) <= 0, "non-canonical")

	seed, d := m.digest(sid, header, token, request)
	y := new(big.Int).Mul(x, x)
	if hasQuotient(kind) {
		q := new(big.Int).SetBytes(solution[start+m.size:])
		y.Sub(y, q.Mul(q, m.p))
	} else {
		y.Mod(y, m.p)
	}
	require(y.Cmp(d) == 0 || y.Cmp(m.mul(m.g, d)) == 0, "bad-root")
	if interactive(kind) {
		return v.checkReplay(token)
	}
	return v.checkReplay(seed[:16])
}
