"""Writing a file whole or not at all."""

# `import itbref` does without pathlib, which is slow to import.
# ruff: noqa: PTH105, PTH108, PTH112, PTH116, PTH118, PTH120

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ._paths import Name, Writer, blaming, follow

PRIVATE, PUBLIC = 0o600, 0o666

OWN_DESCRIPTORS = "/proc/self/fd"
named_drafts: set[str] = set()
if hasattr(os, "register_at_fork"):  # A child must not remove its parent's.
    os.register_at_fork(after_in_child=named_drafts.clear)


@contextmanager
def whole_file(path: Name, *, replace: bool, mode: int = PRIVATE) -> Iterator[Writer]:
    """Yield a draft, which becomes the file `path`, on the disk, if the block ends well.

    With `replace`, it takes the place of any regular file that is there, or that `path` links to,
    and keeps its owner and group. If `mode` is PUBLIC, it keeps that file's mode too. Without
    `replace`, a name that is taken raises FileExistsError.

    The draft has no name until it is complete, where the system allows that.
    """
    with blaming(path):
        target = follow(path) if replace else os.fsdecode(path)
        folder = os.path.dirname(target) or "."
        old = replaceable(path, folder) if replace else None
        if not replace and os.path.lexists(target):
            raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
        # Only O_EXCL can promise a named draft that it replaces nothing, on every file system.
        draft = os.path.join(folder, f".itbref-{os.urandom(8).hex()}") if replace else target
        try:
            unnamed = open_unnamed(folder, mode)
            descriptor = open_named(draft, mode) if unnamed is None else unnamed
        except OSError as error:
            if old:
                raise refusal(f"its folder takes no new file ({error.strerror})") from None
            raise
    try:
        with Writer(descriptor, "w") as file:
            if old:
                with blaming(path):
                    inherit(descriptor, old, mode)
            yield file
            os.fsync(descriptor)
            with blaming(path):
                if unnamed is not None and replace and os.path.lexists(target):
                    named_drafts.add(draft)
                    link(unnamed, draft)  # A link replaces nothing, and a rename needs a name.
                elif unnamed is not None:
                    link(unnamed, target)
                if replace and draft in named_drafts:
                    move(draft, target)
                named_drafts.discard(draft)
    finally:
        remove_drafts(draft)
    with blaming(path):
        sync_folder(folder)


def write_public(path: Name, content: bytes, *, replace: bool = True) -> None:
    """Write a file that holds no secret, whole or not at all."""
    with whole_file(path, replace=replace, mode=PUBLIC) as file, blaming(path):
        file.write(content)


def open_unnamed(folder: str, mode: int) -> int | None:
    """Return a new file that vanishes with this process, if one can be made, and named later."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir(OWN_DESCRIPTORS):
        with suppress(OSError):  # If the folder is at fault, `open_named` will say so.
            return os.open(folder, os.O_WRONLY | os.O_TMPFILE, mode)
    return None


def open_named(draft: str, mode: int) -> int:
    """Return a new file that `remove_drafts` knows of."""
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    named_drafts.add(draft)
    return descriptor


def link(descriptor: int, name: str) -> None:
    """Give a name to a file that has none."""
    # With `src_dir_fd`, which an absolute path ignores, Python calls `linkat` to follow the link.
    os.link(f"{OWN_DESCRIPTORS}/{descriptor}", name, src_dir_fd=descriptor, follow_symlinks=True)


def remove_drafts(only: str | None = None) -> None:
    """Remove each unfinished file that has a name, or `only` one."""
    for draft in list(named_drafts):
        if only in (None, draft):
            with suppress(FileNotFoundError):
                os.unlink(draft)
            named_drafts.discard(draft)


def refusal(cause: str) -> OSError:
    """Return the error for a file that could be written in place, but not replaced in one step."""
    return OSError(errno.EPERM, f"cannot be replaced, because {cause}")


def replaceable(path: Name, folder: str) -> os.stat_result | None:
    """Return the status of the file at `path`, if there is one. Raise if it must stay."""
    try:
        old = os.stat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(old.st_mode):
        raise refusal("it is not a regular file")
    if not old.st_mode & 0o222:  # The system would let root write to it.
        raise OSError(errno.EACCES, "Permission denied: the file is write-protected")
    os.close(os.open(path, os.O_WRONLY))  # A rename would ask only for the folder's permission.
    if old.st_nlink > 1:
        raise refusal("it has other hard links, which would keep the old content")
    around = os.stat(folder)
    if around.st_mode & stat.S_ISVTX and old.st_uid not in (os.geteuid(), around.st_uid):
        # Anyone could have put it there, so as to own what is written.
        raise refusal("another user owns it, in a sticky folder")
    return old


def inherit(descriptor: int, old: os.stat_result, mode: int) -> None:
    """Give a draft the owner and group of the file that it replaces."""
    new = os.fstat(descriptor)
    if mode == PUBLIC and new.st_mode != old.st_mode:
        os.fchmod(descriptor, old.st_mode & 0o777)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.fchown(descriptor, old.st_uid, old.st_gid)
        except OSError:
            if new.st_uid != old.st_uid:
                raise refusal("another user owns it") from None
            if mode == PUBLIC:  # A private file gives its group nothing.
                raise refusal("you are not in its group") from None


def move(draft: str, target: str) -> None:
    """Put a draft in its place."""
    try:
        os.replace(draft, target)
    except OSError as error:
        if error.errno == errno.EBUSY:
            raise refusal("it is a mount point") from None
        raise


def sync_folder(folder: str) -> None:
    """Put a folder's names on the disk, unless it cannot be read or its file system cannot."""
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EINVAL):
            error.strerror = f"it is written, but its folder is not synced: {error.strerror}"
            raise
