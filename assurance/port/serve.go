package main

// The protocol of docs/porting.md.

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"strings"
)

// An envelope is what every question has.
type envelope struct {
	ID                     json.RawMessage
	Schema, Revision, List string
	Ask                    []string
	Op                     string
	Kind                   any // a name for the outer layers, and a number for MSR
}

type seedFields struct {
	Primitive  string
	Components hexBytes
	HashKey    hexBytes `json:"hash_key"`
}

// A question has the fields of every schema in docs/vectors.md.
type question struct {
	envelope
	seedFields
	parameters
	verifier

	Seeds                                             map[string]seedFields
	MAC                                               json.RawMessage
	Form, Permutation, Cipher, Label, Blob            string
	Palette                                           []string
	Rank                                              hexNumber
	Words                                             []hexNumber
	Length, Side, N, K, Flag, Segment, Chunk          int
	Difficulty                                        int
	Offset                                            uint64
	Expires, Epoch                                    big.Int
	Lanes, Payloads                                   [3]hexBytes
	Nonces                                            []hexBytes
	Key, Data, Seed, Input, Frame, Lane, Encoded      hexBytes
	Random, Container, Prefix, Plaintext, Wire, Inner hexBytes
	Master, Nonce, Secret, Beacon, Request            hexBytes
	Puzzle, Challenge, Solution                       hexBytes

	MainNonce      hexBytes `json:"main_nonce"`
	InterlockNonce hexBytes `json:"interlock_nonce"`
	StreamID       hexBytes `json:"stream_id"`
	RandomSeed     hexBytes `json:"random_seed"`
	EncodedLengths [3]int   `json:"encoded_lengths"`
	KeyBits        int      `json:"key_bits"`
	KeyID          int      `json:"key_id"`
	PrimeID        int      `json:"prime_id"`
	MaxDifficulty  int      `json:"max_difficulty"`
}

type hexNumber struct{ value big.Int }

func (h *hexNumber) UnmarshalText(text []byte) error {
	return h.value.UnmarshalText(append([]byte("0x"), text...))
}

type answer map[string]any

func serve(input io.Reader, output io.Writer) {
	lines, encoder := bufio.NewReaderSize(input, 1<<20), json.NewEncoder(output)
	for !ended(lines) {
		line, err := lines.ReadBytes('\n')
		if err != io.EOF {
			check(err)
		}
		q, reply := &question{parameters: defaults}, answer{}
		if err := json.Unmarshal(line, q); err != nil {
			check(json.Unmarshal(line, &q.envelope))
			reply["unsupported"] = err.Error()
		} else {
			reply = q.answer()
		}
		reply["id"], reply["protocol"] = q.ID, 2
		check(encoder.Encode(reply))
	}
}

// topic names the kind of case.
func (q *question) topic() string {
	switch {
	case q.Schema == "itb-session/1" && q.List == "cases", q.Schema == "itb-frozen/1" && q.List == "outer":
		return fmt.Sprint("outer ", q.Kind)
	case q.Op != "":
		return q.Schema + " " + q.Op
	}
	return q.Schema + " " + q.List
}

func (q *question) answer() (reply answer) {
	if !among(q.Revision, "", "frozen") {
		return answer{"unsupported": "the revision " + q.Revision}
	}
	for _, h := range handlers {
		if h.topic != q.topic() || !h.gives(q.Ask) {
			continue
		}
		if why := attempt(func() { reply = h.answer(q) }); why != "" {
			return answer{"result": "invalid", "reason": why}
		}
		if reply["unsupported"] == nil {
			reply["result"] = "valid"
		}
		return reply
	}
	return answer{"unsupported": fmt.Sprint(q.Ask, " of ", q.topic())}
}

// A handler answers the questions on one topic that ask for its outputs.
type handler struct {
	topic, outputs string
	answer         func(q *question) answer
}

func (h handler) gives(ask []string) bool {
	for _, field := range ask {
		if !among(field, strings.Fields(h.outputs+" result reason")...) {
			return false
		}
	}
	return true
}

func (f seedFields) seed() *seed { return newSeed(f.Primitive, f.HashKey, f.Components) }

// mac reads either spelling: a name beside the field `key`, or an object, which may be null.
func (q *question) mac() macFunc {
	var fields struct {
		Name string
		Key  hexBytes
	}
	if len(q.MAC) == 0 || string(q.MAC) == "null" {
		return nil
	} else if json.Unmarshal(q.MAC, &fields.Name) == nil {
		return newMAC(fields.Name, q.Key)
	}
	check(json.Unmarshal(q.MAC, &fields))
	return newMAC(fields.Name, fields.Key)
}

func (q *question) key() *key {
	var seeds [8]*seed
	for i, name := range strings.Fields("noise lock data1 data2 data3 start1 start2 start3") {
		fields := q.Seeds[name]
		if fields.Primitive == "" {
			fields.Primitive = q.Primitive
		}
		seeds[i] = fields.seed()
	}
	return newKey(seeds, q.mac(), q.parameters)
}
