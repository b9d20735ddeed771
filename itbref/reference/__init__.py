"""The specification as code: pure Python, written to be read, and not constant time.

Docstrings cite docs/spec: "Frozen 7.3" is section 7.3 of itb-frozen.md, and so on for Interlocked,
Locksoup and Session. Begin with `seal_record` in record.py. The default wire needs these files:

    notation          the specification's symbols               Frozen 1
    settings, key     what a key holds, and its rules           Frozen 2
    names             the names in a key's settings, as types
    primitives/       the keyed hashes H                        Frozen 3
    macs              the three MACs                            Frozen 4
    chainhash         ChainHash                                 Frozen 5
    frame             length prefix and padding                 Frozen 6
    interlock         dealing bits into three lanes             Frozen 7
    paths, desync     the orders of slots and of pixels         Frozen 8 and 12.2
    cobs              byte stuffing                             Frozen 9
    pixels            masks, rotations and noise bits           Frozen 12.1
    chords            container mode 3                          Frozen 12.3
    revisions/frozen  what is hashed for each step, and sizes   Frozen 7 to 12
    layout, record    sealing and opening one record            Frozen 13
    randomness        where nonces, fill and noise come from    Frozen 13.4
    stream            messages and streams                      Frozen 14
    session, outer/   a whole file: the wrapper and parallax    Session 1 to 7
    derived           a whole key from eight masters            Derived 1 to 3
    sizes             a file's size, from its plaintext's       Frozen 10 and 14

`stages` and `plans` list the steps that a backend may replace, `workspace` holds their buffers, and
`reading` cuts up inputs. The rest of revisions/ says how the two older wires differ. The client
puzzles are apart from all that, in puzzles/. Nothing in this package imports a backend.
"""
