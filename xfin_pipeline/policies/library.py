"""The policy folder: adding files to it, and noticing what people changed in it."""

import os
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from filelock import BaseFileLock, FileLock

from xfin_pipeline.access import audit
from xfin_pipeline.access.permissions import require
from xfin_pipeline.documents.limits import MAX_FILE_MB, check_file_size
from xfin_pipeline.domain.errors import InvalidInputError, LimitExceededError
from xfin_pipeline.domain.roles import HERMES, Actor, Permission
from xfin_pipeline.i18n import _
from xfin_pipeline.policies.versions import (
    DocumentStatus,
    all_documents,
    digest_of,
    mark_removed,
    record_version,
    signature_of,
)
from xfin_pipeline.policies.views import Document, documents_by_id
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.drop_folders import is_ignored
from xfin_pipeline.stores.files import replacing
from xfin_pipeline.stores.originals import (
    Original,
    original_path,
    require_file,
    sha256_of,
    store_bytes,
    store_file,
)
from xfin_pipeline.stores.state.session import transaction
from xfin_pipeline.stores.state.tables.knowledge import DocumentRecord

# What editors, browsers and file managers leave beside a document.
# Some file systems keep time to two seconds, so a younger file could change under the same stamp.
SETTLING_SECONDS = 2.0


@dataclass(frozen=True)
class PolicyFile:
    path: Path
    stored_name: str
    stat: os.stat_result

    @property
    def updated_at(self) -> datetime:
        return datetime.fromtimestamp(self.stat.st_mtime, UTC)

    @property
    def stamp(self) -> str:
        """The change time shows an edit even if the modification time was put back."""
        stat = self.stat
        return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{stat.st_ino}"


def folder_lock(home: Home) -> BaseFileLock:
    return FileLock(home.scratch / "policies.lock")


def policy_files(home: Home) -> dict[str, PolicyFile]:
    return {file.stored_name: file for file in _walk(home.policies, "")}


def pick_up(home: Home) -> dict[str, str]:
    """Record what was copied into, edited in, renamed in or deleted from the folder.

    The caller holds `folder_lock`. Returns why each file that would not open did not.
    """
    settled_before = time.time() - SETTLING_SECONDS
    files = policy_files(home)
    known = {d.stored_name: d for d in all_documents(home) if d.status != DocumentStatus.REMOVED}
    gone = [document for name, document in known.items() if name not in files]
    contents: dict[str, Original] = {}
    unreadable: dict[str, str] = {}
    for name, file in files.items():
        if name not in known or known[name].file_stamp != file.stamp:
            try:
                contents[name] = store_file(home, file.path)
            except OSError as error:
                cause = error.strerror  # without the path, as this is kept and a home may move
                unreadable[name] = _("A file could not be read or written: {cause}", cause=cause)
    if not contents and not gone:
        return unreadable

    with transaction(home) as session:
        for name, original in contents.items():
            file = files[name]
            before = known.get(name) or _take_renamed(gone, original)
            if before and before.sha256 == original.storage_key:
                document = session.get_one(DocumentRecord, before.document_id)
                _follow(home, document, file)
            else:
                document = record_version(home, HERMES, name, original, file.stat.st_mtime)
            document.file_stamp = file.stamp if file.stat.st_ctime < settled_before else None
        for document in gone:
            mark_removed(home, HERMES, document.document_id, home.today())
    return unreadable


def _take_renamed(gone: list[DocumentRecord], original: Original) -> DocumentRecord | None:
    for document in gone:
        if document.sha256 == original.storage_key:
            gone.remove(document)
            return document
    return None


def _follow(home: Home, document: DocumentRecord, file: PolicyFile) -> None:
    """The same content is the same version, whatever its name and time are now."""
    if (document.stored_name, document.updated_at) == (file.stored_name, file.updated_at):
        return
    if document.stored_name != file.stored_name:
        names = {"before": document.stored_name, "after": file.stored_name}
        audit.record(home, HERMES, "document.rename", document.document_id, **names)
    if Path(document.stored_name).name != Path(file.stored_name).name:
        document.original_name = Path(file.stored_name).name
    document.stored_name, document.updated_at = file.stored_name, file.updated_at
    document.status, document.error = DocumentStatus.WAITING, None


def _walk(folder: Path, prefix: str) -> Iterator[PolicyFile]:
    with os.scandir(folder) as found:
        items = sorted((item for item in found if not is_ignored(item.name)), key=lambda i: i.name)
    for item in items:
        name = prefix + readable_name(item.name)
        if item.is_dir(follow_symlinks=False):
            yield from _walk(Path(item.path), f"{name}/")
        elif item.is_file():
            yield PolicyFile(Path(item.path), name, item.stat())


def readable_name(name: str) -> str:
    """A zip made on Chinese Windows unpacks with GBK names, which no database would take."""
    raw = name.encode(errors="surrogateescape")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("gb18030", errors="backslashreplace")


_LONGEST_NAME_BYTES = 255
_NOT_IN_A_FILE_NAME = re.compile(r'[\x00-\x1f\x7f<>:"|?*]')


def add_files(home: Home, actor: Actor, paths: Sequence[Path]) -> list[Document]:
    """Add all of `paths`, or none if one cannot be taken. A known name gets a new version."""
    require(home, actor, Permission.DRAFT, "document.add")
    for path in paths:
        require_file(path)
        _check_size(path.name, path.stat().st_size)
    names = [_checked_name(path.name) for path in paths]
    return _add(home, actor, [(n, store_file(home, p)) for n, p in zip(names, paths, strict=True)])


def add_stream(home: Home, actor: Actor, name: str, content: IO[bytes]) -> Document:
    """Add an upload or pasted text."""
    require(home, actor, Permission.DRAFT, "document.add")
    name, data = _checked_name(name), content.read((MAX_FILE_MB << 20) + 1)
    _check_size(name, len(data))
    return _add(home, actor, [(name, store_bytes(home, data))])[0]


def restore_file(home: Home, actor: Actor, document: DocumentRecord) -> None:
    """Put a removed document's last file back where it was."""
    with folder_lock(home):
        path = home.policies / document.stored_name
        if not path.exists():
            with replacing(path) as draft:
                shutil.copyfile(original_path(home, document.sha256), draft)
            original = store_file(home, path)
            record_version(home, actor, document.stored_name, original, path.stat().st_mtime)


def _check_size(name: str, size: int) -> None:
    try:
        check_file_size(size)
    except LimitExceededError as error:
        raise LimitExceededError(f"{name}: {error}") from None


def _checked_name(given: str) -> str:
    name = readable_name(re.split(r"[/\\]", given)[-1]).strip()
    if not name or is_ignored(name):
        raise InvalidInputError(
            _("{name} is the name of a hidden or temporary file. Rename it.", name=repr(name))
        )
    if len(name.encode()) > _LONGEST_NAME_BYTES:
        raise LimitExceededError(
            _("A file name may be {limit} bytes long. Shorten it.", limit=_LONGEST_NAME_BYTES)
        )
    return name


def _add(home: Home, actor: Actor, originals: Sequence[tuple[str, Original]]) -> list[Document]:
    """The file goes first. If we are killed before its record, `pick_up` finds it."""
    added = []
    with folder_lock(home):
        pick_up(home)  # an edit made in the folder becomes a version before it is overwritten
        files = policy_files(home)
        present = [d for d in all_documents(home) if d.stored_name in files]
        contents = {d.stored_name: d.sha256 for d in present}
        for name, original in originals:
            places = {d.stored_name for d in present if d.original_name == name}
            stored_name = places.pop() if len(places) == 1 else _NOT_IN_A_FILE_NAME.sub("_", name)
            path = files[stored_name].path if stored_name in files else home.policies / stored_name
            if contents.get(stored_name) != original.storage_key:
                with replacing(path) as draft:
                    shutil.copyfile(original_path(home, original.storage_key), draft)
                contents[stored_name] = original.storage_key
            added.append(
                record_version(home, actor, stored_name, original, path.stat().st_mtime, name)
            )
    documents = documents_by_id(home)
    return [
        documents[d.document_id].model_copy(update={"version_number": d.version_number})
        for d in added
    ]


def pending_changes(home: Home) -> str | None:
    """None if no signature has changed. Else a key that is the same while the changes are.

    It writes nothing. A document that failed is not pending until it changes again.
    """
    files = policy_files(home)
    pending: dict[str, object] = {}
    for document in all_documents(home):
        if document.status == DocumentStatus.REMOVED:
            is_pending = bool(document.built_signature)
        else:
            file = files.get(document.stored_name)
            if file and _is_as_recorded(file, document):
                del files[file.stored_name]
            is_pending = not file or document.status in (
                DocumentStatus.WAITING,
                DocumentStatus.READING,
            )
        if is_pending:
            pending[document.document_id] = [signature_of(document), document.built_at]
    pending |= {f"/{name}": file.stamp for name, file in files.items()}
    return digest_of(pending) if pending else None


def _is_as_recorded(file: PolicyFile, document: DocumentRecord) -> bool:
    if file.stamp == document.file_stamp:
        return True
    try:
        return file.updated_at == document.updated_at and sha256_of(file.path) == document.sha256
    except OSError:
        return False
