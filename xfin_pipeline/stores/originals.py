"""Users' files, kept by content hash and never changed."""

import hashlib
import re
import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from xfin_pipeline.domain.errors import InvalidInputError, NotFoundError
from xfin_pipeline.i18n import _
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.files import CHUNK_BYTES, copy_file, sync_to_disk

_ABANDONED_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Original:
    storage_key: str  # the content's SHA-256
    size: int


def require_file(path: Path) -> None:
    """Raise an error that names the cause unless `path` is a file."""
    if path.is_dir():
        raise InvalidInputError(_("{path} is a folder, not a file.", path=path))
    if not path.is_file():
        raise NotFoundError(_("There is no file {path}.", path=path))


def sha256_of(path: Path) -> str:
    """Hash a file's content."""
    digest = hashlib.sha256()
    with path.open("rb") as content:
        while chunk := content.read(CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()


def store_file(home: Home, path: Path) -> Original:
    """Copy a file into the originals. The key is the copy's hash, even if the source changes."""
    require_file(path)
    return _store(home, partial(copy_file, path))


def store_bytes(home: Home, content: bytes) -> Original:
    """Like `store_file`, for content that is in memory."""
    return _store(home, lambda draft: draft.write_bytes(content))


def _store(home: Home, write: Callable[[Path], object]) -> Original:
    home.originals.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(home)
    draft = home.originals / f".{secrets.token_hex(6)}.part"
    try:
        write(draft)
        with ThreadPoolExecutor(1) as disk:  # syncing takes as long as hashing
            syncing = disk.submit(sync_to_disk, draft)
            original = Original(sha256_of(draft), draft.stat().st_size)
            syncing.result()
        target = _path_of(home, original.storage_key)
        if not target.exists():
            draft.chmod(0o400)
            target.parent.mkdir(exist_ok=True)
            draft.replace(target)
            sync_to_disk(target.parent)
    finally:
        draft.unlink(missing_ok=True)
    return original


def original_path(home: Home, storage_key: str) -> Path:
    """Find a stored original by its key, or raise `NotFoundError`."""
    if re.fullmatch("[0-9a-f]{64}", storage_key) and _path_of(home, storage_key).is_file():
        return _path_of(home, storage_key)
    raise NotFoundError(_("The stored original {key} is missing.", key=storage_key))


def _remove_abandoned_drafts(home: Home) -> None:
    """A killed import leaves its copy, which may be gigabytes."""
    for draft in home.originals.glob(".*.part"):
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()


def _path_of(home: Home, storage_key: str) -> Path:
    return home.originals / storage_key[:2] / storage_key
