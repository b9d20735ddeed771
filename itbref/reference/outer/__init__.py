"""What upstream's tools put around the core cipher (Session 3 to 7).

ciphers       nine ciphers, each with a key derivation and a keystream
keystream     XORing a keystream, or stripes of it, into a buffer
wrapper       one keystream over the whole file
parallax      several keystreams, taking turns over the plaintext
"""
