"""What a process works out once for each published generation, since a generation never changes."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from threading import Lock
from typing import Any, Concatenate, ParamSpec, TypeVar

from xfin_pipeline.stores.warehouse.query import Db

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_RESULTS_KEPT = 256
_memo_of_connection: dict[int, "Memo"] = {}


class Memo:
    """One generation's results. Whoever asks for one that is being worked out waits for it."""

    def __init__(self) -> None:
        self._slot = lru_cache(_RESULTS_KEPT)(lambda _key: (Lock(), list[Any]()))

    def get(self, key: Hashable, work_out: Callable[[], Result]) -> Result:
        lock, results = self._slot(key)
        with lock:
            if not results:
                results.append(work_out())
        result: Result = results[0]
        return result

    @contextmanager
    def serving(self, db: Db) -> Iterator[None]:
        """Declare that `db` reads this generation."""
        _memo_of_connection[id(db)] = self
        try:
            yield
        finally:
            del _memo_of_connection[id(db)]


def once_a_generation(
    read: Callable[Concatenate[Db, Arguments], Result],
) -> Callable[Concatenate[Db, Arguments], Result]:
    """Remember `read`'s results on a connection of `read_warehouse`. On any other, just call it."""

    @wraps(read)
    def remembering(db: Db, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        memo = _memo_of_connection.get(id(db)) or Memo()
        return memo.get((read, arguments, *named.items()), lambda: read(db, *arguments, **named))

    return remembering
