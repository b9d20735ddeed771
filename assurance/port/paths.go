package main

// Paths (Frozen 8.1), Layer II (Frozen 8.2) and Layer I (Frozen 12.2).

// A path is a list of runs [start, stop), of which none is empty or continues the one before.
type path [][2]int

func (p path) then(start, stop int) path {
	if start == stop {
		return p
	}
	if last := len(p) - 1; last >= 0 && p[last][1] == start {
		p[last][1] = stop
		return p
	}
	return append(p, [2]int{start, stop})
}

// from returns the path that begins with step n of p, and goes round.
func (p path) from(n int) (out path) {
	var skipped path
	for _, run := range p {
		middle := min(run[0]+n, run[1])
		skipped, out = skipped.then(run[0], middle), out.then(middle, run[1])
		n -= middle - run[0]
	}
	for _, run := range skipped {
		out = out.then(run[0], run[1])
	}
	return out
}

// scatter moves item k, of size bytes, to the place p[k].
func (p path) scatter(items []byte, size int) []byte {
	out := make([]byte, len(items))
	for _, run := range p {
		items = items[copy(out[size*run[0]:size*run[1]], items):]
	}
	return out
}

// gather undoes scatter.
func (p path) gather(items []byte, size int) []byte {
	out := make([]byte, 0, len(items))
	for _, run := range p {
		out = append(out, items[size*run[0]:size*run[1]]...)
	}
	return out
}

func mod(w uint64, n int) int { return int(w % uint64(n)) }

func mix(a, b uint64) (uint64, uint64) {
	u := a + rotl(b, 25) + rotl(b, 53)
	return u, b ^ rotl(u, 19) ^ rotl(u, 41)
}

func cuts(n, k int) []int {
	c := make([]int, k+1)
	for j := range c {
		c[j] = j*(n/k) + min(j, n%k)
	}
	return c
}

func identity(k int) []int { return cuts(k, k)[:k] }

func shuffle(k int, u uint64) []int {
	order := identity(k)
	for i := k - 1; i > 0; i-- {
		j := mod(u, i+1)
		order[i], order[j], u = order[j], order[i], u/uint64(i+1)
	}
	return order
}

func tour(c, order []int, z func(t int) uint64) (p path) {
	for t, j := range order {
		entry := c[j] + mod(z(t), c[j+1]-c[j])
		p = p.then(entry, c[j+1]).then(c[j], entry)
	}
	return p
}

// layerII returns the places that the m slots of each lane go to.
func (l *interlock) layerII(m int) [3]path {
	p := path{}.then(0, m)
	if m < 2 || !l.desync {
		return [3]path{p, p, p}
	}
	var w [4]uint64
	for g := 0; g < 2; g++ {
		o := l.fill(0x06, g)
		w[2*g], w[2*g+1] = mix(o[0], o[1])
	}
	if m >= 16 {
		parts := 4 + mod(w[0], 5)
		c := cuts(m, parts)
		for j := 1; j < parts && m/parts >= 4; j++ {
			c[j] += int(w[0]>>(8+j)&1) - 1
		}
		p = tour(c, shuffle(parts, w[1]), func(t int) uint64 { return rotl(w[2], 9*t) })
	}
	first := mod(w[3], m)
	return [3]path{p.from(first), p.from((first + 1 + mod(w[3]>>16, m-1)) % m), p.from(mod(w[3]>>32, m))}
}

const gamma = 0x9e3779b97f4a7c15

// layerI returns the path of a region of n pixels.
func (k *key) layerI(region int, nonce []byte, n int) path {
	s := k.seeds[startSeed+region]
	start := mod(s.chain(join([]byte{0x02}, nonce))[0], n)
	if !k.Desync || n < 32 {
		return path{{0, n}}.from(start)
	}
	var w words
	for j := 0; j < 8/s.v; j++ {
		input := join([]byte{0x05}, nonce)
		input[len(nonce)] ^= byte(j)
		h := s.chain(input)
		copy(w[j*s.v:], h[:s.v])
	}
	for j := 0; j < 8; j += 2 {
		w[j], w[j+1] = mix(w[j], w[j+1])
	}
	parts, delta := 6+mod(w[0], 5), 1
	if n >= 365 {
		parts, delta = 8+mod(w[0], 9), 2
	}
	c, digest, x := cuts(n, parts), uint64(0), make([]uint64, parts)
	if k.ContainerMode == 3 {
		c, digest, x = chords(w, n, parts)
	}
	for j := 1; j < parts; j++ {
		c[j] += mod((w[0]>>8^digest)>>(delta*j), 1<<delta) - delta
	}
	return tour(c, shuffle(parts, w[1]^rotl(digest, 29)), func(t int) uint64 {
		return uint64(start) + (rotl(w[2+t%6], 11*t) ^ uint64(t+1)*gamma ^ x[t])
	})
}
