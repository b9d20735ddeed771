"""The specification as code: pure Python, written to be read, and not constant time.

Docstrings cite docs/spec: "Triple 6.2" is section 6.2 of itb-triple.md, and so on for Primitives,
Frozen, Locksoup and Session. Read in this order:

    notation      the specification's symbols
    primitives/   the keyed hashes H                        Primitives; Frozen 2
    macs          the three MACs
    chainhash     seeds and ChainHash                       Triple 2.2, 3
    key           the eight seeds and the parameters        Triple 2
    frame         length prefix and padding                 Triple 5
    paths         orders in which positions are visited     Frozen 4
    interlock     dealing bits into three lanes             Triple 6
    cobs          byte stuffing                             Triple 7
    pixels        masks, rotations and noise bits           Triple 9
    randomness    where nonces, fill and noise come from    Triple 10.2
    stages        the bulk steps that a backend may replace
    workspace     the buffers that they fill
    revisions/    `interlocked`, then how `frozen` and `locksoup` differ from it
    record        sealing and opening one chunk             Triple 10
    lenient       what only a receiver that is not strict does
    reading       inputs, and cutting them up
    stream        messages and streams                      Triple 11
    outer/        nine ciphers, the wrapper and parallax    Session 3 to 7
    session       a whole file                              Session 1

The client puzzles are apart from all that, in puzzles/.

The specification's "chunk" is a "record" here. Nothing in this package imports a backend.
"""
