package main

// What each question is answered with. These functions only convert: whole files go through the
// same code as they do.

import (
	"bytes"
	"fmt"
	"io"
	"math/big"
)

// A question that asks only for `result` goes to the first handler of its topic.
var handlers = []handler{
	{"itb-mac/1 cases", "tag", func(q *question) answer {
		return answer{"tag": hexBytes(q.mac()(q.Data))}
	}},
	{"itb-hash/1 cases", "output", func(q *question) answer {
		hash, v := newHash(q.Primitive, q.HashKey)
		s := wordsOf(q.Seed)
		hash(q.Data, &s)
		return answer{"output": hexBytes(s.first(8 * v))}
	}},
	{"itb-hash/1 chains", "words", answerChain},
	{"itb-chainhash/1 cases", "words", answerChain},

	{"itb-stages/1 masks", "masks", answerMasks},
	{"itb-stages/1 interlock", "lanes", func(q *question) answer {
		return answer{"lanes": toHex(newInterlock(q.seed(), q.InterlockNonce, q.parameters).split(q.Frame))}
	}},
	{"itb-stages/1 interlock", "frame", func(q *question) answer {
		return answer{"frame": hexBytes(newInterlock(q.seed(), q.InterlockNonce, q.parameters).merge(fromHex(q.Lanes)))}
	}},
	{"itb-stages/1 cobs", "encoded", func(q *question) answer {
		return answer{"encoded": hexBytes(cobsEncode(q.Lane))}
	}},
	{"itb-stages/1 cobs", "lane", func(q *question) answer {
		encoded, _, _ := bytes.Cut(q.Encoded, []byte{0})
		return answer{"lane": hexBytes(cobsDecode(encoded))}
	}},
	{"itb-stages/1 sizes", "side region_pixels", func(q *question) answer {
		side := containerSide(q.EncodedLengths, q.KeyBits, q.TagStub, q.parameters)
		return answer{"side": side, "region_pixels": regionPixels(side * side)}
	}},
	{"itb-stages/1 pixels", "container", func(q *question) answer {
		q.key().embed(q.MainNonce, fromHex(q.Payloads), q.Random)
		return answer{"container": q.Random}
	}},
	{"itb-stages/1 pixels", "payloads", func(q *question) answer {
		return answer{"payloads": toHex(q.key().extract(q.MainNonce, q.Container))}
	}},
	{"itb-stages/1 paths", "blocks lane_paths region_paths", func(q *question) answer {
		k, m := q.key(), blockCount(q.Length, q.Interlock)
		return answer{
			"blocks":       m,
			"lane_paths":   newInterlock(k.seeds[lockSeed], q.InterlockNonce, q.parameters).layerII(m),
			"region_paths": k.regionPaths(q.MainNonce, q.Side*q.Side),
		}
	}},
	{"itb-stages/1 chords", "cuts x", func(q *question) answer {
		var w words
		for i := range w {
			w[i] = q.Words[i].value.Uint64()
		}
		c, _, x := chords(w, q.N, q.K)
		return answer{"cuts": c, "x": hexWords(x)}
	}},
	{"itb-stages/1 tags", "record_tag", func(q *question) answer {
		tag := recordTag(q.mac(), fromHex(q.Payloads), position{q.StreamID, q.Offset}, q.Prefix, byte(q.Flag))
		return answer{"record_tag": hexBytes(tag)}
	}},

	{"itb-frozen/1 cases", "plaintext", func(q *question) answer {
		if q.Form == "message" {
			return answer{"plaintext": hexBytes(q.key().openMessage(bytes.NewReader(q.Wire)))}
		}
		return answer{"plaintext": hexBytes(all(q.key().openStream(bytes.NewReader(q.Wire))))}
	}},
	{"itb-frozen/1 cases", "wire", func(q *question) answer {
		if q.RandomSeed == nil {
			return answer{"unsupported": "a wire with no random_seed"}
		}
		return answer{"wire": q.seal(seededRandom(q.RandomSeed))}
	}},
	{"itb-frozen/1 cases", "fresh_wire", func(q *question) answer {
		return answer{"fresh_wire": q.seal(systemRandom())}
	}},

	{"outer kdf", "output", func(q *question) answer {
		return answer{"output": hexBytes(derive(q.Cipher, q.Master, q.Label, q.Length))}
	}},
	{"outer keystream", "output", func(q *question) answer {
		return answer{"output": hexBytes(newKeystream(q.Cipher, q.Key, q.Nonce).at(q.Offset, q.Length))}
	}},
	{"outer wrapper", "wire", func(q *question) answer {
		w := newWrapper(q.Cipher, q.Master)
		require(len(q.Nonce) == ciphers[q.Cipher].nonce, "bad_config")
		return answer{"wire": hexBytes(all(w.wrap(bytes.NewReader(q.Inner), bytes.NewReader(q.Nonce))))}
	}},
	{"outer parallax", "wire", func(q *question) answer {
		var nonces bytes.Buffer
		for _, nonce := range q.Nonces {
			nonces.Write(nonce)
		}
		frames := newParallax(q.Palette, q.Segment, q.Master).encode(bytes.NewReader(q.Plaintext), q.Chunk, &nonces)
		return answer{"wire": hexBytes(all(frames))}
	}},
	{"outer parallax-decode", "plaintext", func(q *question) answer {
		return answer{"plaintext": hexBytes(all(newParallax(q.Palette, q.Segment, q.Master).decode(bytes.NewReader(q.Wire))))}
	}},
	{"outer session", "plaintext", func(q *question) answer {
		return answer{"plaintext": hexBytes(all(parseKeyFile([]byte(q.Blob)).decrypt(bytes.NewReader(q.Wire))))}
	}},
	{"outer session", "fresh_wire", func(q *question) answer {
		file := parseKeyFile([]byte(q.Blob)).encrypt(bytes.NewReader(q.Plaintext), systemRandom())
		return answer{"fresh_wire": hexBytes(all(file))}
	}},

	{"minimalt/1 issue", "puzzle", func(q *question) answer {
		require(q.Difficulty >= 0 && q.Difficulty <= maxDifficulty, "argument")
		header := newHeader(kindMinimalt, q.Difficulty, q.KeyID, &q.Expires, q.Nonce)
		return answer{"puzzle": hexBytes(issueMinimalt(q.Secret, serviceID(q.Service), header, q.Client))}
	}},
	{"minimalt/1 solve", "solution", func(q *question) answer {
		return answer{"solution": hexBytes(solveMinimalt(q.Puzzle, serviceID(q.Service), q.MaxDifficulty))}
	}},
	{"minimalt/1 verify", "replay_id", func(q *question) answer {
		return answer{"replay_id": hexBytes(q.verifyMinimalt(q.Solution))}
	}},
	{"minimalt/1 secret", "secret", func(q *question) answer {
		return answer{"secret": hexBytes(epochSecret(q.Master, &q.Epoch))}
	}},
	{"msr/1 issue", "challenge", func(q *question) answer {
		header := q.headerMSR(interactive)
		return answer{"challenge": hexBytes(join(header, puzzleTag(q.Secret, serviceID(q.Service), header, q.Client)))}
	}},
	{"msr/1 solve", "solution", func(q *question) answer {
		return answer{"solution": hexBytes(solveMSR(q.Challenge, serviceID(q.Service), q.Request, q.Primes))}
	}},
	{"msr/1 mint", "solution", func(q *question) answer {
		return answer{"solution": hexBytes(mintMSR(q.headerMSR(minted), serviceID(q.Service), q.Beacon, q.Request))}
	}},
	{"msr/1 verify", "replay_id", func(q *question) answer {
		return answer{"replay_id": hexBytes(q.verifyMSR(q.Solution, q.Request))}
	}},
	{"msr/1 beacon", "beacon fingerprint", func(q *question) answer {
		beacon, fingerprint := epochBeacon(q.Secret, serviceID(q.Service), &q.Epoch)
		return answer{"beacon": hexBytes(beacon), "fingerprint": hexBytes(fingerprint)}
	}},
}

func answerChain(q *question) answer {
	s := q.seed()
	h := s.chain(q.Data)
	return answer{"words": hexWords(h[:s.v])}
}

func answerMasks(q *question) answer {
	var d deal
	if q.Interlock == 168 {
		d.deal168(&q.Rank.value)
	} else {
		rank := wordsOf(reversed(q.Rank.value.FillBytes(make([]byte, 16))))
		d.deal48(rank[0], rank[1])
	}
	var masks [3]string
	for i, s := 0, q.Interlock/3; i < 3; i++ {
		mask := new(big.Int)
		for _, e := range d[s*i : s*(i+1)] {
			mask.SetBit(mask, int(e), 1)
		}
		masks[i] = mask.Text(16)
	}
	return answer{"masks": masks}
}

func (q *question) seal(random io.Reader) hexBytes {
	if q.Form == "message" {
		return q.key().sealMessage(q.Plaintext, random)
	}
	return all(q.key().sealStream(bytes.NewReader(q.Plaintext), random))
}

func (q *question) headerMSR(allowed func(kind int) bool) []byte {
	kind, _ := q.Kind.(float64)
	require(allowed(int(kind)) && knownPrime(q.PrimeID), "argument")
	return newHeader(int(kind), q.PrimeID, q.KeyID, &q.Expires, q.Nonce)
}

func toHex(b [3][]byte) [3]hexBytes   { return [3]hexBytes{b[0], b[1], b[2]} }
func fromHex(h [3]hexBytes) [3][]byte { return [3][]byte{h[0], h[1], h[2]} }

func hexWords(list []uint64) (texts []string) {
	for _, w := range list {
		texts = append(texts, fmt.Sprintf("%016x", w))
	}
	return texts
}
