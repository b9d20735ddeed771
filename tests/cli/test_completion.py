"""The manual's lines for shell completion, in the real shells."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import click
import pytest
from click.shell_completion import BashComplete
from commands import snapshot
from machines import ROOT, unavailable

from itbref.cli import main

pytestmark = pytest.mark.usefixtures("folder")

PAGE = (ROOT / "docs/cli.md").read_text("utf-8")

# What each shell runs: the manual's line, and then what the Tab key would call.
SCRIPTS = {
    "bash": """{line}
        COMP_WORDS=({typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        [[ $(complete -p itbref) =~ -F\\ ([^ ]+) ]] && ${{BASH_REMATCH[1]}} itbref
        printf '%s\\n' "${{COMPREPLY[@]}}" """,
    "zsh": """autoload -U compinit; compinit -D -u; {line}
        _describe() {{ print -l ${{(P)3}} }}
        words=({typed}); CURRENT=$#words; $_comps[itbref]; true""",
    "fish": "{line}; complete --do-complete {quoted}",
}


@pytest.mark.parametrize("shell", SCRIPTS)
def test_the_manuals_line_works(shell):
    if not shutil.which(shell):
        unavailable(f"{shell} is not installed")
    (line,) = re.findall(rf"(?m)^\| {shell}\b.*`(.*_source.*)` \|$", PAGE)
    typed = "itbref puzzle ins"
    script = SCRIPTS[shell].format(line=line.replace(r"\|", "|"), typed=typed, quoted=repr(typed))
    home = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "ZDOTDIR"), str(Path.cwd()))
    result = subprocess.run(
        [shell, "-c", script], env=os.environ | home, capture_output=True, text=True, check=True
    )
    assert (re.findall(r"(?m)^\w+", result.stdout), result.stderr) == (["inspect"], "")


def offered(typed, incomplete=""):
    completer = BashComplete(main, {}, "itbref", "_ITBREF_COMPLETE")
    items = completer.get_completions(shlex.split(typed), incomplete)
    return [item.value if item.type == "plain" else item.type for item in items]


def test_every_command_and_option_is_offered():
    def visit(command, words):
        context = click.Context(command)
        options = [each for each in command.params if isinstance(each, click.Option)]
        flags = {flag for each in options if not each.hidden for flag in each.opts}
        assert flags <= set(offered(words, "-"))
        if not isinstance(command, click.Group):
            return [words]
        names = command.list_commands(context)
        assert offered(words) == names
        below = [(command.get_command(context, name), f"{words} {name}") for name in names]
        return [found for each in below for found in visit(*each)]

    assert {" encrypt", " vectors check", " puzzle inspect"} <= set(visit(main, ""))


@pytest.mark.parametrize(
    ("typed", "incomplete", "expected"),
    [
        ("trace --puzzle", "m", ["minimalt", "msr"]),
        ("inspect key --revision", "lo", ["locksoup"]),
        ("puzzle issue --bits", "1", ["130", "1031"]),
        ("audit cost-spread", "repeated-", ["repeated-nonce", "repeated-main-nonce"]),
        ("encrypt -k", "", ["file"]),
        ("encrypt -k absent -o key", "", ["file"]),
        ("keygen -o key", "--prim", ["--primitive"]),
        ("decrypt -k - -o new -", "--no-", ["--no-desync"]),
    ],
)
def test_values_are_offered_and_nothing_is_run(typed, incomplete, expected, capfd):
    before = snapshot()
    assert offered(typed, incomplete) == expected
    assert (snapshot(), capfd.readouterr()) == (before, ("", ""))
