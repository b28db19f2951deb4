"""Helpers for building the importer's SQL."""

import unicodedata
from collections.abc import Iterable, Mapping

from xfin_pipeline.stores.warehouse.query import Db, SqlFile
from xfin_pipeline.stores.warehouse.spec import sql_text

_sql = SqlFile(__package__, "macros")

_FULL_WIDTH = (
    "０１２３４５６７８９［］－＋．／＃＄％＆＊＠＿＝＂￥￡\u00a0\u2009\u202f\u3000"
    "ＡＢＣＤＥＦＧＨＩＪＫＬＭＮＯＰＱＲＳＴＵＶＷＸＹＺ"
    "ａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ"
)


def define_macros(db: Db, *, with_times: bool = False) -> None:
    """Define the temporary macros of macros.sql on this connection."""
    half_width = unicodedata.normalize("NFKC", _FULL_WIDTH)
    db.execute(_sql("macros", full_width=_FULL_WIDTH, half_width=half_width))
    if with_times:
        db.execute(_sql("time_macros"))


def listed(parts: Iterable[str]) -> str:
    """Join SQL expressions with commas."""
    return ", ".join(parts)


def text_list(texts: Iterable[str]) -> str:
    """SQL for a list of these texts."""
    return f"[{listed(map(sql_text, texts))}]::VARCHAR[]"


def lookup(subject: str, results: Mapping[str, str]) -> str:
    """The result for `subject`'s text, or null."""
    cases = " ".join(f"WHEN {sql_text(key)} THEN {sql_text(to)}" for key, to in results.items())
    return f"CASE {subject} {cases} END" if cases else "NULL::VARCHAR"


def any_of(tests: Iterable[str]) -> str:
    """SQL that is true if any of the tests is."""
    return f"({' OR '.join(tests) or 'false'})"


def first_of(texts: Iterable[str]) -> str:
    """The first of these texts that is not null."""
    return f"coalesce({listed(texts) or 'NULL::VARCHAR'})"


def clean_text(cell: str) -> str:
    """SQL for a cell's cleaned text. It skips the cleaning where the reader found none needed."""
    return f"if({cell}_is_tidy, {cell}, cell_text({cell}))"


def near(one: str, other: str) -> str:
    """Equal but for the rounding of cents."""
    return f"abs(({one}) - ({other})) <= 0.02"
