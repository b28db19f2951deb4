"""Writing files so that a crash leaves the old content or the new, never a part."""

import hashlib
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

if sys.platform == "linux":
    import fcntl

_FICLONE = 0x40049409  # see ioctl_ficlone(2)
CHUNK_BYTES = 16 << 20  # each smaller read would wait for the GIL, if another thread is busy


def sync_to_disk(path: Path) -> None:
    """Flush a file, or a folder's entries, to the disk (fsync)."""
    if path.is_dir() and os.name == "nt":  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write. It takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        yield draft
        if not draft.is_symlink():
            sync_to_disk(draft)
        draft.replace(path)
        sync_to_disk(path.parent)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def work_folder(path: Path, mode: int = 0o700) -> Iterator[Path]:
    """Yield `path` as an empty folder, and remove it afterwards. The caller holds a lock on it.

    Unlike a random name, a fixed one lets the next run remove what a killed one left.
    """
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(mode)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    """Write a text file atomically, in UTF-8."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def copy_file(source: Path, target: Path) -> None:
    """Copy a file. On a disk with reflinks, such as XFS or Btrfs, the two share their blocks."""
    if sys.platform == "linux":  # from Python 3.14 on, `shutil` does this itself
        with suppress(OSError), source.open("rb") as content, target.open("wb") as copy:
            fcntl.ioctl(copy, _FICLONE, content.fileno())
            return
    shutil.copyfile(source, target)


def copy_and_hash(source: IO[bytes], target: IO[bytes]) -> tuple[int, str]:
    """Copy a stream, and return its size and SHA-256. Hashing is as slow, so has its own thread."""
    digest, size = hashlib.sha256(), 0
    with ThreadPoolExecutor(max_workers=1) as hasher:
        chunk = source.read(CHUNK_BYTES)
        while chunk:
            hashing = hasher.submit(digest.update, chunk)
            size += target.write(chunk)
            chunk = source.read(CHUNK_BYTES)
            hashing.result()
    return size, digest.hexdigest()
