"""Every intermediate value of a message, taken by watching the real pipeline.

runs       sealing or opening a whole wire under the harness's tracer
cases      the inputs and the expected values in a port's file
compare    the first stage at which two traces differ
verdict    that, for a whole run and in words
text       a run, to be read
picture    a container, to be looked at

puzzle_steps   one operation of a client puzzle, taken by watching its reference
puzzle_cases   a puzzle's case from a file, or the cases of a whole exchange
puzzle_text    those steps, to be read or compared with a port's
"""
