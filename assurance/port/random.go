package main

import (
	"crypto/rand"
	"io"
)

// systemRandom is the source for all sealing that is given no random seed.
func systemRandom() io.Reader {
	return entropy
}

var entropy = rand.Reader

// seededRandom is the source of the test vectors: SHAKE-256 of a random seed (Frozen 18.1).
func seededRandom(seed []byte) io.Reader {
	return sponge(seed, 0x1f)
}

func draw(random io.Reader, n int) []byte {
	out := make([]byte, n)
	_, err := io.ReadFull(random, out)
	check(err)
	return out
}
