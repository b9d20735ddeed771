"""The specification as code: pure Python, written to be read, and not constant time.

Docstrings cite docs/spec: "Triple 6.2" is section 6.2 of itb-triple.md, and "Primitives 4"
is section 4 of itb-primitives.md. Read in this order:

    notation      the specification's symbols
    primitives/   the ten keyed hashes H
    macs          the three MACs
    chainhash     seeds and ChainHash                       Triple 2.2, 3
    key           the eight seeds and the parameters        Triple 2
    frame         length prefix and padding                 Triple 5
    interlock     dealing bits into three lanes             Triple 6
    cobs          byte stuffing                             Triple 7
    pixels        masks, rotations and noise bits           Triple 9
    randomness    where nonces, fill and noise come from    Triple 10.2
    stages        the bulk steps that a backend may replace
    workspace     the buffers that they fill
    revisions/    header, hash inputs, size and tag input   Triple 3, 4, 8, 10.1
    record        sealing and opening one chunk             Triple 10
    stream        messages and streams                      Triple 11

The client puzzles are apart from all that, in puzzles/.

The specification's "chunk" is a "record" here. Nothing in this package imports a backend.
"""
