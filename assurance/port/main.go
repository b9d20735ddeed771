// Port is a second implementation of ITB's frozen revision and of both puzzles. It is written from
// docs/spec alone, and exists to test itbref's conformance checks: see docs/assurance.md.
//
// It is not constant time, and is not for use on real data.
package main

import (
	"fmt"
	"io"
	"os"
)

const usage = `usage: port serve              answer the questions of docs/porting.md
       port encrypt KEYFILE    seal standard input to standard output
       port decrypt KEYFILE    open standard input to standard output`

func main() {
	var command func()
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "serve":
		command = func() { serve(os.Stdin, os.Stdout) }
	case len(args) == 2 && args[0] == "encrypt":
		command = func() { emit(load(args[1]).encrypt(os.Stdin, systemRandom())) }
	case len(args) == 2 && args[0] == "decrypt":
		command = func() { emit(load(args[1]).decrypt(os.Stdin)) }
	default:
		fmt.Fprintln(os.Stderr, usage)
		os.Exit(2)
	}
	if why := attempt(command); why != "" {
		fmt.Fprintln(os.Stderr, "port: refused:", why)
		os.Exit(1)
	}
}

func load(name string) *session {
	file, err := os.Open(name)
	check(err)
	defer file.Close()
	return parseKeyFile(take(file, maxKeyFile+1))
}

func emit(output io.Reader) {
	_, err := io.Copy(os.Stdout, output)
	check(err)
}

// A refusal is the specification's name for an error. It travels as a panic, so that each rule
// takes one line.
type refusal string

func require(holds bool, why refusal) {
	if !holds {
		panic(why)
	}
}

// attempt runs work and returns its refusal, if there is one.
func attempt(work func()) (why refusal) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			why = cause
		default:
			panic(cause)
		}
	}()
	work()
	return ""
}

// check ends the program after an error of input or output, which is no refusal.
func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "port:", err)
		os.Exit(2)
	}
}
