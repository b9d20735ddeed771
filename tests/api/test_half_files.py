"""Half a file never looks whole: to whoever opens what `cipher.open` wrote, or reads through it."""

import asyncio
import codecs
import copy
import errno
import gc
import io
import os
import pickle
import random
import shutil
import sys
import tarfile
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from scripts import python

from itbref import Cipher, DecryptionError, Key

DATA = random.Random(0).randbytes(2750).hex("\n", 50).encode()
QUICK = {"primitive": "aescmac", "key_bits": 512, "chunk_size": 1000}


class Failure(Exception):
    pass


@pytest.fixture(params=["hmac-blake3", None])
def cipher(request, tmp_path, monkeypatch):
    """What a writer abandons is refused even with no MAC."""
    monkeypatch.chdir(tmp_path)
    return Cipher(Key.generate(mac=request.param, **QUICK))


def opened(cipher, wire):
    with suppress(DecryptionError):
        return cipher.decrypt(
            wire.getvalue() if isinstance(wire, io.BytesIO) else wire.read_bytes()
        )
    return None


def text(file):
    return io.TextIOWrapper(file, "ascii", newline="")


def put(file, data=DATA):
    file.write(data.decode() if isinstance(file, io.TextIOBase | codecs.StreamWriter) else data)


@contextmanager
def stacked(file):
    with ExitStack() as stack:
        yield stack.enter_context(text(file))


@contextmanager
def closed_in_finally(file):
    try:
        yield file
    finally:
        file.close()


@contextmanager
def in_its_own_block(file):
    with file, text(file) as wrapper:
        yield wrapper


FINALIZED = {
    "text": text,
    "buffer": io.BufferedWriter,
    "both": lambda file: text(io.BufferedWriter(file)),
}
AROUND = FINALIZED | {
    "itself": lambda file: file,
    "codec": codecs.getwriter("ascii"),
    "closing": closing,
    "stack": stacked,
    "finally": closed_in_finally,
    "nested": in_its_own_block,
}


@pytest.mark.parametrize("around", AROUND.values(), ids=AROUND)
@pytest.mark.parametrize("error", [Failure, KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize("size", [0, 3000])
def test_an_exception_leaves_the_file_unfinished(cipher, around, error, size):
    file = cipher.open(sink := io.BytesIO(), "wb")

    def fail():
        with around(file) as outer:
            put(outer, DATA[:size])
            raise error

    with pytest.raises(error):
        fail()
    assert file.closed
    file.close()
    assert opened(cipher, sink) is None


@pytest.mark.parametrize("around", AROUND.values(), ids=AROUND)
def test_a_whole_file_can_be_written_while_an_exception_is_handled(cipher, around):
    try:
        raise Failure
    except Failure:
        with around(cipher.open(sink := io.BytesIO(), "wb")) as file:
            put(file)
    assert opened(cipher, sink) == DATA


@pytest.mark.parametrize("around", FINALIZED.values(), ids=FINALIZED)
def test_the_exception_that_was_being_handled_is_raised_again(cipher, around):
    def report():
        try:
            raise Failure
        except Failure:
            with around(cipher.open("file", "wb")) as file:
                put(file)
                raise

    with pytest.raises(Failure):
        report()
    assert opened(cipher, Path("file")) is None


ENTERINGS = {
    "itself": lambda stack, file: stack.enter_context(file),
    "text": lambda stack, file: stack.enter_context(text(file)),
    "closing": lambda stack, file: stack.enter_context(closing(file)),
    "callback": lambda stack, file: stack.callback(file.close).__self__,
}


@pytest.mark.parametrize("enter", ENTERINGS.values(), ids=ENTERINGS)
@pytest.mark.parametrize("fails", [False, True])
def test_the_exit_of_a_later_entry_in_a_stack(cipher, enter, fails):
    def leave():
        if fails:
            raise Failure

    def write():
        with ExitStack() as stack:
            put(enter(stack, cipher.open("plain", "wb")))
            stack.callback(leave)

    async def task(file):
        put(file)
        leave()

    async def write_in_a_task():
        async with AsyncExitStack() as stack:
            file = enter(stack, cipher.open("async", "wb"))
            (await stack.enter_async_context(asyncio.TaskGroup())).create_task(task(file))

    with pytest.raises(Failure) if fails else nullcontext():
        write()
    with pytest.raises(ExceptionGroup) if fails else nullcontext():
        asyncio.run(write_in_a_task())
    for name in ("plain", "async"):
        assert opened(cipher, Path(name)) == (None if fails else DATA)


def test_a_writer_cannot_be_copied(cipher):
    with cipher.open("file", "wb") as file:
        with pytest.raises(TypeError, match="cannot be copied"):
            copy.copy(file)
        put(file)
    assert opened(cipher, Path("file")) == DATA


def test_closing_in_a_handler_does_not_lose_the_file_unseen(cipher):
    def close_in_a_handler():
        try:
            raise EOFError
        except EOFError:
            file.close()

    file = cipher.open(sink := io.BytesIO(), "wb")
    with pytest.raises(EOFError, match="left unfinished"):
        close_in_a_handler()
    assert opened(cipher, sink) is None


def test_a_block_whose_file_was_abandoned_does_not_end_well(cipher):
    file = cipher.open(sink := io.BytesIO(), "wb")
    with pytest.raises(OSError, match="after Failure"), file, suppress(Failure), text(file):
        raise Failure
    assert opened(cipher, sink) is None


@pytest.mark.parametrize("mode", ["w", "w|", "w:gz", "w|gz"])
def test_an_archive_that_fails(cipher, mode):
    def archive(*names):
        with cipher.open("file", "wb") as file, tarfile.open(fileobj=file, mode=mode) as tar:
            for name in names:
                tar.add(name)

    Path("there").write_bytes(DATA * 9)
    with pytest.raises(FileNotFoundError):
        archive("there", "absent")
    assert opened(cipher, Path("file")) is None


@pytest.mark.parametrize("kind", [*FINALIZED, "itself"])
@pytest.mark.parametrize("in_a_cycle", [False, True])
def test_a_writer_that_is_never_closed(cipher, kind, in_a_cycle):
    def drop():
        held.clear()
        if in_a_cycle:
            gc.collect()

    held = [AROUND[kind](cipher.open("file", "wb"))]
    put(held[0])
    if in_a_cycle:
        held[0].cycle = held[0]
    with pytest.warns(RuntimeWarning, match="never closed"):
        drop()
    assert opened(cipher, Path("file")) is None


class Cycle:
    """Makes calls while the collector finalizes it, and with it the file that it holds."""

    def __init__(self, open_file, calls, results):
        self.itself, self.calls, self.results = self, calls, results
        self.file = open_file()

    def __del__(self):
        for call in self.calls:
            with suppress(OSError, ValueError):
                self.results.append(call(self.file))


@pytest.mark.parametrize("call", [put, lambda file: file.__exit__(None, None, None), repr])
@pytest.mark.filterwarnings("ignore:.*never closed")
def test_a_dropped_cycle_cannot_end_a_file_that_it_writes(cipher, call):
    Path("file").write_bytes(b"old")
    calls = [call, lambda file: file.close()]
    put(Cycle(lambda: cipher.open("file", "wb"), calls, []).file)
    gc.collect()
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]


def test_a_dropped_cycle_finds_no_end_in_a_file_that_it_reads(cipher):
    source, results = io.BytesIO(cipher.encrypt(DATA)), []
    assert Cycle(lambda: cipher.open(source), [READINGS["all"]], results).file.read(1) == DATA[:1]
    gc.collect()
    assert results == []


@pytest.mark.parametrize("around", FINALIZED.values(), ids=FINALIZED)
def test_a_dropped_wrapper_leaves_the_end_to_the_block(cipher, around):
    with cipher.open("whole", "wb") as file:
        put(around(file))
    assert opened(cipher, Path("whole")) == DATA

    with suppress(Failure), cipher.open("half", "wb") as file:
        put(around(file))
        raise Failure
    assert opened(cipher, Path("half")) is None


def test_a_failure_keeps_the_file_that_was_there(cipher, monkeypatch):
    Path("file").write_bytes(b"old")
    for has_unnamed_files in (True, False):
        if not has_unnamed_files:
            monkeypatch.delattr(os, "O_TMPFILE", raising=False)
        with suppress(Failure), cipher.open("file", "wb") as file:
            file.write(DATA)
            raise Failure
        assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]


ENDINGS = """
import io, os, signal, sys, itbref
cipher = itbref.Cipher(itbref.Key.load("key"))
class Owner:
    def __del__(self):
        self.file.close()
bare, text, owner = cipher.open("bare", "wb"), cipher.open("text", "wb"), Owner()
text, owner.file = io.TextIOWrapper(text), cipher.open("owned", "wb")
bare.write(bytes(5000)), text.write(9000 * "x"), owner.file.write(bytes(5000))
"""


@pytest.mark.parametrize("ending", ["", "os._exit(0)"])
@pytest.mark.usefixtures("folder")
def test_the_interpreter_ends(ending):
    python(ENDINGS + ending)
    for name in ("bare", "text", "owned"):
        assert opened(Cipher(Key.load("key")), Path(name)) is None
        assert Path(name).stat().st_size


FORKS = """
import os, sys, itbref
del os.O_TMPFILE
cipher, buffered = itbref.Cipher(itbref.Key.load("key")), open("buffered", "wb", 2**20)
files = [cipher.open(file, "wb") for file in ("new", "wire", buffered)]
for file in files:
    file.write(bytes(5000))
for act in (None, lambda file: file.close(), lambda file: file.write(bytes(5000))):
    if not os.fork():
        for file in files if act else []:
            try:
                act(file)
            except OSError as error:
                print(error)
        buffered.flush()
        sys.exit()
    os.wait()
for file in files:
    file.write(b"end")
    file.close()
"""


@pytest.mark.usefixtures("folder")
def test_a_forked_child_can_neither_finish_the_file_nor_harm_it():
    assert python(FORKS).count("only the process that opened") == 6
    for name in ("new", "wire", "buffered"):
        assert opened(Cipher(Key.load("key")), Path(name)) == bytes(5000) + b"end"


@pytest.mark.parametrize("taken", [0, 50], ids=["failed", "short"])
def test_a_sink_that_fails_once(cipher, taken):
    """The program ignores the error, and goes on to close the file."""

    def write(data):
        calls.append(data)
        if len(calls) == failing:
            sink.write(data[: min(taken, len(data) - 1)])
            raise OSError(errno.ENOSPC, "no space")
        return sink.write(data)

    causes = set()
    for failing in range(1, 100):
        sink, calls = io.BytesIO(), []
        file = cipher.open(SimpleNamespace(write=write), "wb")
        for at in range(0, len(DATA), 700):
            with suppress(OSError):
                file.write(DATA[at : at + 700])
        try:
            file.close()
        except OSError as error:
            causes.add((error.__cause__ or error).errno)
            assert len(calls) == failing
            assert opened(cipher, sink) is None
        else:
            break
    assert opened(cipher, sink) == DATA
    assert failing == len(calls) + 1 > 10
    assert causes == {errno.ENOSPC}


def test_a_close_in_the_middle_of_a_write(cipher):
    """A signal handler or another thread could make it."""

    def write(data):
        with pytest.raises(OSError, match="another write"):
            file.close()
        sink.write(data)
        raise Failure

    sink, given = io.BytesIO(), bytearray(DATA)
    file = cipher.open(SimpleNamespace(write=write), "wb")
    try:
        file.write(given)
    except Failure:
        given.clear()
    assert not given
    assert opened(cipher, sink) is None


@contextmanager
def interrupting(visited):
    """Ctrl-C arrives at the first line of the package that it has not yet arrived at."""

    def interrupt(frame, event, _):
        if not frame.f_globals["__name__"].startswith(("itbref._", "itbref.cipher")):
            return None
        if event == "line" and (place := (frame.f_code, frame.f_lineno)) not in visited:
            visited.add(place)
            raise KeyboardInterrupt
        return interrupt

    gc.disable()  # A finalizer would swallow it.
    before = sys.gettrace()
    sys.settrace(interrupt)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        sys.settrace(before)
        gc.enable()


def test_a_write_that_ctrl_c_interrupts(cipher):
    visited, before = set(), -1
    while len(visited) > before:
        before, file = len(visited), cipher.open(sink := io.BytesIO(), "wb")
        with interrupting(visited):
            file.write(DATA)
        try:
            file.close()
        except OSError:
            assert opened(cipher, sink) is None
        else:
            assert opened(cipher, sink) in (b"", DATA)  # It had not begun, or it had ended.
    assert len(visited) > 40


def test_a_read_that_ctrl_c_interrupts(cipher):
    visited, before, wire = set(), -1, cipher.encrypt(DATA)
    while len(visited) > before:
        before, file = len(visited), cipher.open(io.BytesIO(wire))
        with interrupting(visited):
            file.read()
        with suppress(OSError):
            file.read()
            assert file.tell() == len(DATA)
        file.close()
    assert len(visited) > 30


def repeat(call):
    while call():
        pass


READINGS = {
    "all": lambda file: file.read(),
    "its length": lambda file: file.read(len(DATA)),
    "read": lambda file: repeat(lambda: file.read(777)),
    "read1": lambda file: repeat(file.read1),
    "readline": lambda file: repeat(file.readline),
    "readinto": lambda file: repeat(lambda: file.readinto(bytearray(1000))),
    "peek": lambda file: repeat(lambda: file.read(len(file.peek(1)))),
    "lines": list,
    "text": lambda file: list(codecs.getreader("ascii")(file)),
    "copy": lambda file: shutil.copyfileobj(file, io.BytesIO()),
    "end": lambda file: file.seek(0, os.SEEK_END),
    "past the end": lambda file: file.seek(10**9),
}


@pytest.mark.parametrize("palette", [None, ["aescmac"] * 3])
@pytest.mark.parametrize("reading", READINGS.values(), ids=READINGS)
def test_no_way_of_reading_finds_an_end_in_a_damaged_file(reading, palette):
    cipher = Cipher(Key.generate(palette=palette, **QUICK))
    wire, record = cipher.encrypt(DATA), cipher.wire_size(0) - 16
    flipped = wire[:-99] + bytes(99)
    cuts = (wire[:at] for at in (0, 5, 16, 16 + record, len(wire) - record, len(wire) - 1))
    for damaged in (*cuts, flipped, wire + b"\0", wire + wire[-record:], wire + wire):
        with pytest.raises(DecryptionError) as expected:
            cipher.decrypt(damaged)
        with cipher.open(io.BytesIO(damaged)) as file:
            for each in (reading, reading, READINGS["all"]):
                with pytest.raises(DecryptionError) as caught:
                    each(file)
                assert caught.value.reason == expected.value.reason


@pytest.mark.parametrize("revision", ["frozen", "interlocked", "locksoup"])
@pytest.mark.parametrize("layers", [{}, {"wrapper": None}], ids=["default", "bare"])
def test_seeking_back_does_not_splice_two_files(revision, layers):
    cipher = Cipher(Key.generate(revision=revision, **layers, **QUICK))
    with cipher.open(source := io.BytesIO(cipher.encrypt(DATA))) as file:
        for _ in range(2):
            assert (file.seek(0, os.SEEK_END), file.seek(0), file.read(9)) == (
                len(DATA),
                0,
                DATA[:9],
            )
        file.read()
        source.seek(0)
        source.write(cipher.encrypt(DATA[::-1]))
        source.truncate()
        with pytest.raises(DecryptionError, match="has changed"):
            file.raw.seek(0)


def test_pickle_never_asks_for_the_end_but_is_told_of_what_follows_it(cipher):
    with pytest.raises(DecryptionError):
        pickle.load(cipher.open(io.BytesIO(cipher.encrypt(pickle.dumps(DATA)) + b"\0")))


@pytest.mark.parametrize(
    "error", [OSError(errno.EIO, ""), OSError(errno.EINTR, ""), StopIteration(), None], ids=repr
)
def test_a_source_that_fails_once_or_would_block(cipher, error):
    def read(size):
        if source.tell() == end_of_a_record and not failed:
            failed.append(True)
            if error:
                raise error
            return None
        return source.read(size)

    source, failed, end_of_a_record = io.BytesIO(cipher.encrypt(DATA)), [], cipher.wire_size(2000)
    with cipher.open(SimpleNamespace(read=read)) as file:
        with pytest.raises((OSError, RuntimeError)):
            file.read()
        with pytest.raises(OSError, match="cannot be read further"):
            file.read()
