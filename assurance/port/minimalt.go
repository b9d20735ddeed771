package main

// What both puzzles share (Puzzles 4, 6.4 and 8.2), and minimaLT (Puzzles 5).

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"math/big"
)

func sha(parts ...[]byte) []byte {
	digest := sha256.Sum256(join(parts...))
	return digest[:]
}

// bigEndian is BE(v, size), for a local argument.
func bigEndian(v *big.Int, size int) []byte {
	require(v.Sign() >= 0 && v.BitLen() <= 8*size, "argument")
	return v.FillBytes(make([]byte, size))
}

func serviceID(service []byte) []byte {
	require(len(service) <= 255, "argument")
	return sha([]byte("itbref/puzzle/1/service"), service)[:16]
}

func newHeader(kind, difficulty, keyID int, expires *big.Int, nonce []byte) []byte {
	require(keyID >= 0 && keyID <= 255 && len(nonce) == 8, "argument")
	return join([]byte{byte(kind), byte(difficulty), byte(keyID)}, bigEndian(expires, 5), nonce)
}

func puzzleTag(secret, sid, header, client []byte) []byte {
	require(len(secret) == 32 && len(client) <= 255, "argument")
	return hmacSHA256(secret, sid, header, client)[:16]
}

func epochSecret(master []byte, epoch *big.Int) []byte {
	require(len(master) == 32, "argument")
	return hmacSHA256(master, []byte("itbref/puzzle/1/secret"), bigEndian(epoch, 8))
}

func epochBeacon(secret, sid []byte, epoch *big.Int) (beacon, fingerprint []byte) {
	require(len(secret) == 32, "argument")
	beacon = hmacSHA256(secret, sid, []byte{0xf0}, bigEndian(epoch, 8))[:16]
	return beacon, sha(sid, []byte{0xf1}, bigEndian(epoch, 8), beacon)[:16]
}

// A verifier holds what a server knows, under the names of Puzzles 10.
type verifier struct {
	Service, Client  hexBytes
	Secrets, Beacons map[uint8]hexBytes
	Kinds, Primes    []int
	Seen             []hexBytes
	Now              int64
	MaxLifetime      int64 `json:"max_lifetime"`
	MinDifficulty    int   `json:"min_difficulty"`
}

// begin checks the local arguments, and returns sid.
func (v *verifier) begin() []byte {
	require(len(v.Client) <= 255, "argument")
	return serviceID(v.Service)
}

func (v *verifier) checkTime(header []byte) {
	expires := int64(be.Uint64(header) & (1<<40 - 1))
	require(expires > v.Now, "expired")
	require(expires-v.Now <= v.MaxLifetime, "future")
}

// checkTag returns the tag that follows the header of a solution.
func (v *verifier) checkTag(sid, solution []byte) []byte {
	secret, held := v.Secrets[solution[2]]
	require(held, "unknown-key")
	tag := puzzleTag(secret, sid, solution[:16], v.Client)
	require(hmac.Equal(solution[16:32], tag), "bad-tag")
	return tag
}

func (v *verifier) checkReplay(id []byte) []byte {
	for _, seen := range v.Seen {
		require(!bytes.Equal(id, seen), "replay")
	}
	return id
}

const kindMinimalt, maxDifficulty = 0x01, 32

func issueMinimalt(secret, sid, header, client []byte) []byte {
	r, w := puzzleTag(secret, sid, header, client), header[1]
	hint := join(r[:8], be64(be.Uint64(r[8:])>>w<<w))
	return join(header, hint, sha(sid, header, r)[:16])
}

func solveMinimalt(puzzle, sid []byte, limit int) []byte {
	require(len(puzzle) == 48 && puzzle[0] == kindMinimalt && puzzle[1] <= maxDifficulty, "malformed")
	w, hint, target := int(puzzle[1]), be.Uint64(puzzle[24:]), puzzle[32:]
	require(hint%(1<<w) == 0, "malformed")
	require(w <= limit, "policy")
	input := join(sid, puzzle[:32])
	for c := uint64(0); c < 1<<w; c++ {
		be.PutUint64(input[40:], hint+c)
		if digest := sha256.Sum256(input); bytes.Equal(digest[:16], target) {
			return input[16:]
		}
	}
	panic(refusal("no-solution"))
}

// verifyMinimalt returns the replay id.
func (v *verifier) verifyMinimalt(solution []byte) []byte {
	sid := v.begin()
	require(len(solution) == 32 && solution[0] == kindMinimalt && solution[1] <= maxDifficulty, "malformed")
	require(int(solution[1]) >= v.MinDifficulty, "policy")
	v.checkTime(solution)
	return v.checkReplay(v.checkTag(sid, solution))
}
