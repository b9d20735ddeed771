"""Writing to the terminal."""

import click


def printable(text: str) -> str:
    """Return `text` on one line, with control characters written as escapes."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def warn(message: str) -> None:
    """Write one line to standard error."""
    click.echo(f"Warning: {printable(message)}", err=True)
