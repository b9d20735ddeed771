"""`cipher.open` in ordinary use: modes, paths and files, and the libraries that take a file."""

import csv
import filecmp
import io
import os
import pickle
import random
import shutil
import stat
import tarfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripts import python

from itbref import Cipher, Key, KeyFileError
from itbref.reference import sizes
from itbref.reference.randomness import SeededRandom
from itbref.reference.settings import MAX_PLAINTEXT

DATA = random.Random(0).randbytes(5500)

QUICK = {"primitive": "aescmac", "key_bits": 512, "chunk_size": 1000}
PARALLAX = {"palette": ["aescmac", "chacha20", "blake3"], "segment": 5}
KINDS = {
    "default": {},
    "bare": {"wrapper": None},
    "layers": PARALLAX,
    "tiny chunks": {"chunk_size": 7, **PARALLAX},
    "no MAC": {"mac": None},
    "message mode": {"mode": "singlemsg-mac"},
    "interlocked": {"revision": "interlocked", **PARALLAX},
    "locksoup": {"revision": "locksoup"},
}


@pytest.fixture
def cipher(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cipher(Key.generate(**QUICK))


@pytest.mark.parametrize("kind", KINDS)
def test_it_writes_the_very_wire_of_encrypt_stream(kind, monkeypatch):
    key = Key.generate(**QUICK | KINDS[kind])
    cipher, chunk = Cipher(key), key.chunk_size
    monkeypatch.setattr("itbref.cipher.SystemRandom", lambda _: SeededRandom(b""))
    for length in (0, 1, chunk - 1, chunk, chunk + 1, 2 * chunk, 2 * chunk + 1, 5 * chunk):
        data, expected = DATA[:length], io.BytesIO()
        cipher.encrypt_stream(io.BytesIO(data), expected)
        for step in (3, chunk, len(DATA)):
            with cipher.open(sink := io.BytesIO(), "wb") as file:
                for at in range(0, length, step):
                    assert file.tell() == at
                    assert file.write(data[at : at + step]) == len(data[at : at + step])
            assert sink.getvalue() == expected.getvalue()
        assert cipher.open(io.BytesIO(sink.getvalue())).read() == data


def test_a_pipeline_that_reads_too_far_ahead_is_not_told_that_the_input_ends(cipher, monkeypatch):
    monkeypatch.setattr(sizes, "read_ahead", lambda session, chunk_size: 2 * chunk_size - 1)
    with pytest.raises(RuntimeError, match="further ahead"), cipher.open("file", "wb") as file:
        file.write(DATA)


def test_a_locksoup_file_stops_at_its_limit():
    file = Cipher(Key.generate(revision="locksoup")).open(sink := io.BytesIO(), "wb")
    file.write(bytes(MAX_PLAINTEXT))
    with pytest.raises(ValueError, match="at most"), file:
        file.write(b"x")
    assert sink.getvalue() == b""


READER = Cipher(Key.generate(**QUICK | PARALLAX))
WIRE = READER.encrypt(DATA * 4)
CALLS = st.one_of(
    st.tuples(st.sampled_from(["read", "readline"]), st.integers(-1, 12_000)),
    st.tuples(st.just("seek"), st.integers(0, 4 * len(DATA))),
    st.tuples(st.just("seek"), st.integers(-5 * len(DATA), 0), st.sampled_from([1, 2])),
)


@given(st.lists(CALLS, max_size=6))
def test_a_reader_behaves_as_its_plaintext_does(calls):
    source, model = io.BytesIO(b"before" + WIRE), io.BytesIO(DATA * 4)
    source.seek(6)
    with READER.open(source) as file:
        for name, *arguments in calls:
            assert getattr(file, name)(*arguments) == getattr(model, name)(*arguments)
            assert file.tell() == model.tell()
        assert file.seek(2**62) == 4 * len(DATA)


@pytest.mark.parametrize("name", ["file", b"file", Path("file")], ids=type)
@pytest.mark.parametrize("mode", ["w", "wb", "x", "xb"])
def test_a_path_is_opened_and_closed(cipher, name, mode):
    descriptors = len(list(Path("/dev/fd").iterdir()))
    with cipher.open(name, mode) as writer:
        writer.write(DATA)
    with cipher.open(name, "r") as reader:
        assert reader.read() == cipher.decrypt(Path("file").read_bytes()) == DATA
    assert writer.name == reader.name == os.fspath(name)
    assert len(list(Path("/dev/fd").iterdir())) == descriptors
    for call in (lambda: writer.write(b""), writer.tell, writer.flush, reader.read):
        with pytest.raises(ValueError, match="closed file"):
            call()


def test_a_file_that_is_passed_in_is_left_open(cipher):
    with Path("file").open("w+b") as under:
        file = cipher.open(under, "wb")
        file.write(DATA)
        file.close()
        file.close()
        assert cipher.decrypt(Path("file").read_bytes()) == DATA
        under.seek(0)
        cipher.open(under).close()
        assert not under.closed


def test_a_sink_and_a_source_need_one_method_and_may_take_little(cipher):
    wire = io.BytesIO()
    with cipher.open(SimpleNamespace(write=lambda data: wire.write(data[:99])), "wb") as file:
        file.write(DATA)
    wire.seek(0)
    with cipher.open(SimpleNamespace(read=lambda size: wire.read(min(size, 99)))) as file:
        assert not file.seekable()
        assert file.read() == DATA


def test_a_descriptors_name_means_that_descriptor(cipher):
    with Path("file").open("w+b", buffering=0) as under:
        under.write(b"before")
        with cipher.open(f"/dev/fd/{under.fileno()}", "wb") as file:
            file.write(DATA)
        under.seek(6)
        with cipher.open(f"/dev/fd/{under.fileno()}") as file:
            assert file.read() == DATA
    assert Path("file").read_bytes().startswith(b"before")


def test_a_file_with_content_is_replaced_only_at_the_end(cipher, monkeypatch):
    path = Path("file").absolute()
    path.write_bytes(cipher.encrypt(DATA))
    path.chmod(0o640)
    Path("link").symlink_to("file")
    with cipher.open("link", "wb") as new, cipher.open("link") as old:
        monkeypatch.chdir("/")
        new.write(2 * DATA)
        shutil.copyfileobj(old, new)
    assert cipher.decrypt(path.read_bytes()) == 3 * DATA
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert path.with_name("link").is_symlink()


def test_an_empty_file_is_written_in_place(cipher):
    with Path("file").open("w+b") as held:
        with cipher.open("file", "wb") as file:
            file.write(DATA)
        assert cipher.decrypt(held.read()) == DATA


@pytest.mark.parametrize(
    ("file", "mode", "error", "message"),
    [
        *(("kept", mode, ValueError, "mode must be") for mode in ("ab", "wt", "rt", "r+", "", 1)),
        ("kept", "xb", FileExistsError, "kept"),
        ("absent", "rb", FileNotFoundError, "absent"),
        ("absent/file", "wb", FileNotFoundError, "absent"),
        (".", "wb", IsADirectoryError, None),
        (".", "rb", IsADirectoryError, None),
        (1, "wb", TypeError, "file must be"),
        (None, "rb", TypeError, "file must be"),
    ],
)
def test_wrong_arguments_touch_nothing(cipher, file, mode, error, message):
    Path("kept").write_bytes(b"kept")
    with pytest.raises(error, match=message):
        cipher.open(file, mode)
    assert [path.read_bytes() for path in Path().iterdir()] == [b"kept"]


@pytest.mark.usefixtures("cipher")
def test_a_key_that_cannot_write_streams_makes_no_file(key):
    text = key.to_json().replace('"chunk":1000', f'"chunk":{MAX_PLAINTEXT + 1}')
    with pytest.raises(KeyFileError, match=r"p\.chunk"):
        Cipher(Key.from_json(text, changed=True)).open("file", "wb")
    assert not Path("file").exists()


def test_write_takes_any_buffer_and_keeps_none(cipher):
    words, given = np.arange(1200, dtype=np.uint32).reshape(30, 40).T, bytearray(DATA)
    with cipher.open("file", "wb") as file:
        assert file.write(words) == words.nbytes
        with pytest.raises(TypeError, match="bytes-like"):
            file.write("text")
        file.writelines([given, b""])
        given.clear()
    assert cipher.decrypt(Path("file").read_bytes()) == words.tobytes() + DATA


def test_no_library_can_reach_the_descriptor(cipher):
    with cipher.open("file", "wb") as writer, pytest.raises(io.UnsupportedOperation):
        writer.fileno()
    with cipher.open("file") as reader, pytest.raises(io.UnsupportedOperation):
        reader.fileno()


def test_pickle_and_numpy(cipher):
    with cipher.open("file", "wb") as file:
        pickle.dump([DATA, bytearray(DATA * 20)], file, protocol=5)
        np.save(file, np.arange(999))
    with cipher.open("file") as file:
        assert pickle.load(file) == [DATA, DATA * 20]
        assert np.load(file).tolist() == list(range(999))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text(cipher, encoding):
    rows = [[str(number), "é\n"] for number in range(2000)]
    with io.TextIOWrapper(cipher.open("file", "wb"), encoding, newline="") as text:
        csv.writer(text).writerows(rows)
    with io.TextIOWrapper(cipher.open("file"), encoding, newline="") as text:
        assert list(csv.reader(text)) == rows


def test_zipfile(cipher):
    with cipher.open("file", "wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("first", DATA * 3)
        archive.writestr("second", b"2")
    with cipher.open("file") as file, zipfile.ZipFile(file) as archive:
        assert (archive.read("second"), archive.read("first")) == (b"2", DATA * 3)


@pytest.mark.parametrize(
    ("writing", "reading"), [("w", "r"), ("w|", "r|"), ("w:gz", "r"), ("w|gz", "r|*")]
)
def test_tarfile(cipher, writing, reading):
    contents = {f"folder/{size}": DATA[:size] * 3 for size in (0, 1, 512, 5500)}
    Path("folder").mkdir()
    for name, content in contents.items():
        Path(name).write_bytes(content)
    with cipher.open("file", "wb") as file, tarfile.open(fileobj=file, mode=writing) as archive:
        archive.add("folder")
    with cipher.open("file") as file, tarfile.open(fileobj=file, mode=reading) as archive:
        members = archive.getmembers()[::-1] if reading == "r" else archive
        assert {m.name: archive.extractfile(m).read() for m in members if m.isfile()} == contents


FOLDER_AND_BACK = """
import os, sys, tarfile, itbref
settings = {"primitive": "aesitb128", "key_bits": 512, "chunk_size": 2**18}
key = itbref.Key.generate(profile="streaming-aead-triple-mac-v1", **settings)
cipher, (folder, style) = itbref.Cipher(key, threads=1), sys.argv[1:]
os.chdir(folder)
with cipher.open("wire", "wb") as file, tarfile.open(fileobj=file, mode="w" + style) as archive:
    archive.add("given")
with cipher.open("wire") as file, tarfile.open(fileobj=file, mode="r" + style) as archive:
    archive.extractall("back")
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
print(status["VmHWM"].split()[0], len(sys._current_frames()))
"""


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads peak memory from /proc")
@pytest.mark.parametrize("style", ["", pytest.param("|", marks=pytest.mark.thorough)])
def test_a_folder_goes_there_and_back_in_memory_that_does_not_grow(tmp_path, style):
    def peak_kib(mebibytes):
        folder, names = tmp_path / str(mebibytes), ["first", "second"]
        (folder / "given").mkdir(parents=True)
        for name in names:
            (folder / "given" / name).write_bytes(os.urandom(mebibytes * 2**19))
        peak, threads = map(int, python(FOLDER_AND_BACK, folder, style).split())
        assert filecmp.cmpfiles(folder / "given", folder / "back/given", names, False)[0] == names
        assert threads == 1
        shutil.rmtree(folder)
        return peak

    assert peak_kib(48) < peak_kib(4) + 8 * 1024
