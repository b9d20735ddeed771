package main

// The container's size (Frozen 10) and its pixels (Frozen 12).

// containerSide returns W, given the longest possible encoding of each lane.
func containerSide(longest [3]int, seedBits, tag int, p parameters) int {
	reserve := tag + 1
	floor := ceilDiv(seedBits*10000, 28074)
	least := [...]int{1: 3 * floor, 2: floor, 3: 600000*floor/314159 + 1}[p.ContainerMode]
	q := ceilDiv(max(max(longest[0], longest[1]), longest[2]+reserve)+2, 7)
	side := 0
	for side*side < max(3*q, least) {
		side++
	}
	return side + p.BarrierFill
}

func (k *key) side(lanes [3][]byte) int {
	var longest [3]int
	for i, lane := range lanes {
		longest[i] = len(lane) + len(lane)/254 + 1
	}
	seedBits, tag := 0, k.TagStub
	for i, s := range k.seeds {
		if i != lockSeed {
			seedBits = max(seedBits, 64*len(s.components))
		}
	}
	if k.mac != nil {
		tag = tagSize
	}
	return containerSide(longest, seedBits, tag, k.parameters)
}

func regionPixels(pixels int) [3]int {
	return [3]int{pixels / 3, pixels / 3, pixels - 2*(pixels/3)}
}

// regionPaths returns the pixels of the container that each payload goes to.
func (k *key) regionPaths(nonce []byte, pixels int) (paths [3]path) {
	for i, n := range regionPixels(pixels) {
		for _, run := range k.layerI(i, nonce, n) {
			paths[i] = paths[i].then(i*(pixels/3)+run[0], i*(pixels/3)+run[1])
		}
	}
	return paths
}

// A coding is how one pixel holds its seven bytes (Frozen 12.1).
type coding struct {
	pos, rot uint8
	mask     uint64
}

// eachPixel visits the eight bytes of each pixel, and the seven of its payload that it holds.
func (k *key) eachPixel(nonce, container []byte, payloads [3][]byte, visit func(c coding, pixel, seven []byte)) {
	pixels, input := len(container)/8, join(make([]byte, 4), nonce)
	for i, runs := range k.regionPaths(nonce, pixels) {
		p := 0
		for _, run := range runs {
			for place := run[0]; place < run[1]; place, p = place+1, p+1 {
				le.PutUint32(input, uint32(i*(pixels/3)+p))
				h := k.seeds[noiseSeed].chain(input)
				s := h[0] + rotl(h[1], 1)
				for shift := 32; shift >= 4; shift /= 2 {
					s ^= s >> shift
				}
				le.PutUint32(input, uint32(p))
				d := k.seeds[dataSeed+i].chain(input)[0]
				c := coding{uint8(s&7 ^ s>>3&1), uint8(d % 7), d >> 3 & (1<<56 - 1)}
				visit(c, container[8*place:][:8], payloads[i][7*p:][:7])
			}
		}
	}
}

// embed hides the payloads in a container of random bytes, of which the noise bits remain.
func (k *key) embed(nonce []byte, payloads [3][]byte, container []byte) {
	k.eachPixel(nonce, container, payloads, func(c coding, pixel, seven []byte) {
		z, noise := c.mask, byte(1)<<c.pos
		for j, b := range seven {
			z ^= uint64(b) << (8 * j)
		}
		for j := range pixel {
			t := byte(z>>(7*j)) & 0x7f
			t = (t<<c.rot | t>>(7-c.rot)) & 0x7f
			pixel[j] = t&(noise-1) | pixel[j]&noise | t&^(noise-1)<<1
		}
	})
}

func (k *key) extract(nonce, container []byte) (payloads [3][]byte) {
	for i, n := range regionPixels(len(container) / 8) {
		payloads[i] = make([]byte, 7*n)
	}
	k.eachPixel(nonce, container, payloads, func(c coding, pixel, seven []byte) {
		z, below := c.mask, byte(1)<<c.pos-1
		for j, b := range pixel {
			t := b&below | b>>1&^below
			z ^= uint64((t>>c.rot|t<<(7-c.rot))&0x7f) << (7 * j)
		}
		for j := range seven {
			seven[j] = byte(z >> (8 * j))
		}
	})
	return payloads
}
