"""Programs that follow the manual pass `mypy --strict`. `tox -e types` runs this."""

import re
import subprocess
import sys

from project.test_docs import PAGES, examples

# What the manual says in words, and shows in no example.
IN_WORDS = """
import array, io, mmap, pathlib, pickle, shutil, zipfile
import itbref

cipher = itbref.Cipher(itbref.Key.generate(), "auto", threads=1)
size: int = cipher.encrypt_into(array.array("I"), mmap.mmap(-1, cipher.wire_size(0)))
plaintext: bytes = cipher.decrypt(mmap.mmap(-1, size))
with cipher.open(pathlib.Path("file"), "xb") as writer, cipher.open(io.BytesIO()) as reader:
    reader.readinto(bytearray(reader.peek(1)))
    shutil.copyfileobj(reader, writer)
    pickle.dump(pickle.load(reader), writer)
    zipfile.ZipFile(writer, "w"), zipfile.ZipFile(reader)
    io.TextIOWrapper(writer), io.TextIOWrapper(reader)
    cipher.encrypt_stream(reader, writer)
"""

MISTAKES = [
    'cipher.open("file", "ab")',
    'cipher.open("file", "wb").write("text")',
    "cipher.open(1)",
    'cipher.encrypt("text")',
    "cipher.decrypt_into(b'', [])",
    'itbref.DecryptionError("unheard-of")',
]


def test_the_examples_pass_and_mistakes_do_not(tmp_path):
    programs = {
        f"{page.stem.replace('-', '_')}_{number}": code
        for page in PAGES
        for number, (language, code) in enumerate(examples(page))
        if language == "python" and page.parent.name != "spec"
    }
    assert len(programs) > 10
    programs["in_words"] = IN_WORDS
    mistaken = {f"mistake_{number}": IN_WORDS + line for number, line in enumerate(MISTAKES)}
    for name, code in (programs | mistaken).items():
        (tmp_path / f"{name}.py").write_text(code, "utf-8")

    # Away from the project's own settings, mypy sees the package as a user's would.
    command = [sys.executable, "-m", "mypy", "--strict", "--config-file=", "."]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    faulted = set(re.findall(r"(?m)^(.+)\.pyi?:\d+: error", done.stdout))
    assert faulted == mistaken.keys(), done.stdout + done.stderr
