"""The private working file, written by one process at a time.

It starts as a copy of the published generation, and publishing moves it into place. A marker
beside it names the generation that it continues. A writer removes the marker before it changes
anything. So after a failed or killed run the next writer finds none, and makes a new copy.
"""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from threading import Thread
from typing import Any, Self

import duckdb
from filelock import BaseFileLock, FileLock, Timeout

from xfin_pipeline.domain.errors import UnavailableError, XfinError
from xfin_pipeline.i18n import _
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.faults import DamagedWarehouseError, fault_behind
from xfin_pipeline.stores.files import copy_file, sync_to_disk, write_text
from xfin_pipeline.stores.state.restoring import require_not_restoring
from xfin_pipeline.stores.warehouse.format import (
    FORMAT,
    current_version,
    stamp_format,
    stored_tables,
    stored_version,
    upgrade_tables,
)
from xfin_pipeline.stores.warehouse.generations import (
    FILE_NAME,
    LARGE_BYTES,
    publish_file,
    published_path,
)
from xfin_pipeline.stores.warehouse.history import load_history, save_history
from xfin_pipeline.stores.warehouse.query import Db, fetch_value
from xfin_pipeline.stores.warehouse.spec import TableSpec, sql_text

_LOCK_WAIT_SECONDS = 3600


class WarehouseWriter:
    """Takes the lock when first used. Closing it drops what was not published or kept."""

    def __init__(self, home: Home, tables: Sequence[TableSpec]) -> None:
        self._home = home
        self._tables = tables
        self._file = _working_path(home)
        self._lock = _writer_lock(home)
        self._db: Db | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @property
    def db(self) -> Db:
        """The working file, for reading what this run has written so far."""
        if self._db is None:
            self._db = self._open()
        return self._db

    @contextmanager
    def transaction(self) -> Iterator[Db]:
        db = self.db
        db.begin()
        try:
            yield db
        except BaseException:
            with suppress(duckdb.Error):  # after a failed write, DuckDB refuses this too
                db.rollback()
            raise
        db.commit()

    def start_empty(self) -> None:
        """Start from the kept history alone. Readers see the old warehouse until `publish`."""
        self._disconnect()
        _acquire(self._lock)
        # The published tables count, if they can be read: a crash can leave the copies ahead.
        with suppress(DamagedWarehouseError, duckdb.Error):
            if published_path(self._home):
                discard_working_file(self._home)
                save_history(self._home, self.db, self._tables)
        self._disconnect()
        discard_working_file(self._home)
        self._db = self._connect()

    def publish(self) -> Path:
        self.db.execute("CHECKPOINT")
        save_history(self._home, self.db, self._tables)
        self._disconnect()
        return publish_file(self._home, self._file)

    def keep(self) -> None:
        """Leave what was written for the next publication."""
        if self._db is not None:
            self._db.execute("CHECKPOINT")
            self._disconnect()
            _mark_whole(self._home, unpublished=True)

    def create_tables(self) -> None:
        """Leave a first working file, with every table, unless a run is already writing."""
        with suppress(OSError, XfinError, duckdb.Error), self:  # else the run will, or say why not
            self._lock.acquire(blocking=False)
            if _read_marker(self._home) is None:
                self.db.execute("CHECKPOINT")
                self._disconnect()
                _mark_whole(self._home, unpublished=False)

    def close(self) -> None:
        try:
            self._disconnect()
            if self._lock.is_locked and _read_marker(self._home) is None:
                discard_working_file(self._home)  # on a full disk, this makes room to say so
        finally:
            self._lock.release(force=True)

    def _open(self) -> Db:
        _acquire(self._lock)
        require_not_restoring(self._home)
        if _read_marker(self._home) and self._file.exists():
            _marker_path(self._home).unlink()
            sync_to_disk(self._file.parent)
            with suppress(DamagedWarehouseError):
                return self._connect()
        _copy_published(self._home)
        return self._connect()

    def _connect(self) -> Db:
        is_new = not self._file.exists()
        try:
            with ExitStack() as on_failure:
                db = on_failure.enter_context(duckdb.connect(self._file, config=self._config()))
                self._bring_up_to_date(db, is_new)
                on_failure.pop_all()
        except duckdb.Error as error:
            if fault := fault_behind(error):
                raise fault from error
            raise
        return db

    def _config(self) -> dict[str, Any]:
        return {
            "storage_compatibility_version": "v1.0.0",  # so that DuckDB 1.x tools can open it
            "autoinstall_known_extensions": False,
            "memory_limit": self._home.settings.memory_limit,
            "preserve_insertion_order": False,  # keeping it would double the cost of a load
            "write_buffer_row_group_count": 1,  # more would push a large import's rows to disk
        }

    def _bring_up_to_date(self, db: Db, is_new: bool) -> None:
        db.begin()
        if is_new:
            stamp_format(db)
        if (version := stored_version(self._home, db)) < current_version():
            upgrade_tables(db, self._tables, version)
        present = stored_tables(db)
        for table in self._tables:
            if not table.view and table.stored_name not in present:
                db.execute(table.ddl())
                load_history(self._home, db, table)
        self._update_views(db)
        db.commit()

    def _update_views(self, db: Db) -> None:
        """Make the views again if their SQL or the format has changed. A comment notes both."""
        views = "".join(f"{table.ddl()};\n" for table in self._tables if table.view)
        digest = sha256(f"{current_version()} {views}".encode()).hexdigest()[:16]
        stamp = f"{FORMAT.description} Views: {digest}."
        noted = "SELECT ? IN (SELECT comment FROM duckdb_tables())"
        if not fetch_value(db, noted, [stamp]):
            db.execute(f"{views} COMMENT ON TABLE meta.format IS {sql_text(stamp)}")

    def _disconnect(self) -> None:
        db, self._db = self._db, None
        if db is not None:
            db.close()


@contextmanager
def no_writer(home: Home) -> Iterator[None]:
    """Wait for the run that is writing, and keep the next one waiting."""
    lock = _writer_lock(home)
    _acquire(lock)
    try:
        yield
    finally:
        lock.release()


def copy_ahead(home: Home) -> None:
    """Make a large working file on another thread, while the command that needs it is starting."""

    def copy() -> None:
        with suppress(OSError), _writer_lock(home).acquire(blocking=False):  # else the run will
            if _read_marker(home) is None:
                _copy_published(home)
                _mark_whole(home, unpublished=False)

    published = published_path(home)
    if published and published.stat().st_size > LARGE_BYTES:
        Thread(target=copy, daemon=True).start()


def discard_working_file(home: Home) -> None:
    """The caller holds the writer's lock."""
    marker = _marker_path(home)
    marker.unlink(missing_ok=True)
    shutil.rmtree(marker.parent, ignore_errors=True)
    marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)


def has_unpublished_work(home: Home) -> bool:
    marker = _read_marker(home)
    return bool(marker and marker["unpublished"])


def _writer_lock(home: Home) -> BaseFileLock:
    # Not in the warehouse's folder, which somebody may delete in order to rebuild it.
    return FileLock(home.scratch / "writer.lock", thread_local=False)


def _acquire(lock: BaseFileLock) -> None:
    try:
        lock.acquire(timeout=_LOCK_WAIT_SECONDS)
    except Timeout:
        raise UnavailableError(
            _("Another run has been writing the warehouse for an hour. See `xfin runs list`.")
        ) from None


def _read_marker(home: Home) -> dict[str, Any] | None:
    try:
        marker: dict[str, Any] = json.loads(_marker_path(home).read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return None
    return marker if marker["continues"] == _generation_name(home) else None


def _copy_published(home: Home) -> None:
    discard_working_file(home)
    if published := published_path(home):
        copy_file(published, _working_path(home))


def _mark_whole(home: Home, *, unpublished: bool) -> None:
    sync_to_disk(_working_path(home))
    marker = {"continues": _generation_name(home), "unpublished": unpublished}
    write_text(_marker_path(home), json.dumps(marker))


def _working_path(home: Home) -> Path:
    return _marker_path(home).with_name(FILE_NAME)


def _marker_path(home: Home) -> Path:
    return home.warehouse / "working" / "whole.json"


def _generation_name(home: Home) -> str | None:
    published = published_path(home)
    return published.parent.name if published else None
