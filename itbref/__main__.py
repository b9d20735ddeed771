"""`python -m itbref`."""

from .cli import main

main(prog_name="itbref")
