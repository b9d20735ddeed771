"""The weaknesses in the specifications' "Notes for auditors", each shown by computing it.

    subject      keys for a revision, and a receiver that says why it refused
    configured   the same for one configuration, whose settings every key takes
    layout       which part of the format each bit of a wire belongs to
    integrity    demonstrations: changes that go unnoticed
    structure    demonstrations: sizes, masks and orders
    seeds        demonstrations: equivalent keys, and what a wrong seed opens to
    nonces       demonstrations: what repeated nonces give away
    rotation     a demonstration: the bias of the pixels' rotations
    keyless      the experiment that sees that bias with no key
    hashes       demonstrations: identities of the primitives
    sessions     demonstrations: the outer layers and the key file
    puzzles*     demonstrations: the client puzzles; their server, and a meter of their cost
    derived      demonstrations: keys that are derived from masters
    catalogue    the list of them all
    coverage     the map of what the MAC covers
    survey       one run: its scope and its results
    report       the text and the JSON that `itbref audit` prints

No demonstration asks which revision it runs on, and each uses the bare construction unless it is
about an outer layer. docs/audit.md says what the results imply.
"""
