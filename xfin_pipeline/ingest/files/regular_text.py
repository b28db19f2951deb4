"""Reading a regular CSV file quickly, with each row's number.

DuckDB's own reader drops blank lines, and can number rows only on one thread. So Arrow splits the
file, and DuckDB takes the numbered blocks on all its threads.
"""

from __future__ import annotations

import csv
import io
import struct
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from xfin_pipeline.ingest.files import limits
from xfin_pipeline.lazy import compute as pc
from xfin_pipeline.lazy import csv as arrow_csv
from xfin_pipeline.lazy import pyarrow as pa

BLOCK_BYTES = 4 * limits.MEGABYTE
_BLOCKS_AHEAD = 2
# What the macro `cell_text` looks for, or its first byte in UTF-8; and the end of "total".
_BYTES_TO_CLEAN = b"\t\n\f\r ='`/\xc2\xcc\xcd\xe2\xe3\xeflL"
_END_OF_TOTAL = "计".encode()


class IrregularTextError(Exception):
    """The file needs `text_rows`, which is slower but reads anything."""


@dataclass
class RegularText:
    """An Arrow stream that can be read again and again.

    It has `source_row`, the `wanted` columns, and for each of them a flag such as `c0_is_tidy`.
    """

    path: Path  # in UTF-8
    delimiter: str
    header_row: int
    columns: Sequence[str]
    wanted: Sequence[str]
    failure: BaseException | None = None  # whoever reads the stream gets only its text

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        texts = dict.fromkeys(self.wanted, pa.string())
        flags = {f"{name}_is_tidy": pa.bool_() for name in self.wanted}
        schema = pa.schema({"source_row": pa.int64(), **texts, **flags})
        return pa.RecordBatchReader.from_batches(schema, self._batches(schema)).__arrow_c_stream__()

    def _batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        next_row = self.header_row + 1
        try:
            for columns in self._split_ahead():
                numbers = pa.arange(next_row, next_row + len(columns[0]))
                next_row += len(numbers)
                yield pa.record_batch([numbers, *columns], schema=schema)
        except GeneratorExit:  # the reader has had enough
            raise
        except BaseException as error:  # Ctrl-C too, which Dagster raises as a class of its own
            self.failure = error
            raise

    def _split_ahead(self) -> Iterator[list[pa.Array]]:
        """The next blocks are split while DuckDB takes this one, or its threads would wait."""
        with ThreadPoolExecutor(_BLOCKS_AHEAD) as splitters:
            ahead = deque[Future[list[list[pa.Array]]]]()
            for number, block in enumerate(_blocks(self.path)):
                rows_to_skip = 0 if number else self.header_row
                ahead.append(splitters.submit(self._flagged, block, rows_to_skip))
                if len(ahead) > _BLOCKS_AHEAD:
                    yield from ahead.popleft().result()
            while ahead:
                yield from ahead.popleft().result()

    def _flagged(self, block: bytes, rows_to_skip: int) -> list[list[pa.Array]]:
        """The columns of each of the block's batches, and then their flags."""
        return [
            [*batch.columns, *(_repeated(is_tidy(cells), len(batch)) for cells in batch.columns)]
            for batch in self._split(block, rows_to_skip).to_batches()
        ]

    def _split(self, block: bytes, rows_to_skip: int) -> pa.Table:
        has_quotes = b'"' in block
        if b"\0" in block or (has_quotes and not _is_well_quoted(block, self.delimiter)):
            raise IrregularTextError
        try:
            table = self._parse(block, rows_to_skip, has_quotes)
        except pa.ArrowInvalid:
            try:
                table = self._parse(self._padded(block), rows_to_skip, has_quotes)
            except (pa.ArrowInvalid, csv.Error, UnicodeDecodeError):  # a wide row, a stray byte
                raise IrregularTextError from None
        for cells in table.columns:
            if _is_too_long(cells) or (has_quotes and self._may_hide_rows(cells)):
                raise IrregularTextError
        return table

    def _parse(self, block: bytes, rows_to_skip: int, has_quotes: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(
                column_names=self.columns,
                skip_rows_after_names=rows_to_skip,
                # Arrow's own cuts let it use threads, but may cost a quoted "\r\n" its "\n".
                block_size=len(block) if has_quotes or rows_to_skip else BLOCK_BYTES // 4,
            ),
            arrow_csv.ParseOptions(
                delimiter=self.delimiter, ignore_empty_lines=False, newlines_in_values=has_quotes
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(self.columns, pa.string()),
                include_columns=self.wanted,
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    def _padded(self, block: bytes) -> bytes:
        """The block with empty cells added to its short rows, such as a footer."""
        padded = io.StringIO()
        writer = csv.writer(padded, delimiter=self.delimiter)
        text = io.StringIO(block.decode("utf-8-sig"), newline="")
        for cells in csv.reader(text, delimiter=self.delimiter):
            lacking = len(self.columns) - len(cells)
            if lacking > 0 and any("\n" in cell or "\r" in cell for cell in cells):
                raise IrregularTextError  # a stray quotation mark may have swallowed the rest
            writer.writerow([*cells, *[""] * lacking])
        return padded.getvalue().encode()

    def _may_hide_rows(self, cells: pa.ChunkedArray) -> bool:
        """A stray quotation mark runs on to the next one, over the rows between."""
        texts = (bytes(chunk.buffers()[2]) for chunk in cells.chunks)
        if not any(b"\n" in text or b"\r" in text for text in texts):
            return False
        of_several_lines = cells.filter(pc.match_substring_regex(cells, "[\r\n]"))
        most = pc.max(pc.count_substring(of_several_lines, self.delimiter)).as_py()
        return most is not None and most >= len(self.columns) - 1


def is_tidy(cells: pa.StringArray) -> bool:
    """Whether `cell_text` surely changes no cell, and `mentions_total` holds for none.

    Those take a regular expression a cell, which would be most of the cost of a large file.
    """
    text = bytes(cells.buffers()[2])
    return not (
        any(byte in text for byte in _BYTES_TO_CLEAN)
        or (not text.isascii() and _END_OF_TOTAL in text)
        or (b"-" in text and pc.any(pc.starts_with(cells, "-")).as_py())
    )


def _repeated(flag: bool, count: int) -> pa.Array:
    """Made from bytes, as the text below is: given a Python value, Arrow would load pandas."""
    bits = (b"\xff" if flag else b"\0") * (count // 8 + 1)
    return pa.Array.from_buffers(pa.bool_(), count, [None, pa.py_buffer(bits)])


def _blocks(path: Path) -> Iterator[bytes]:
    """Each ends with a line on which no quotation is open."""
    with path.open("rb") as file:
        while block := _whole_lines(file):
            quotes = block.count(b'"') if b'"' in block else 0
            rest = bytearray()
            while quotes % 2 and (line := file.readline(limits.MEGABYTE)):
                rest += line
                quotes += line.count(b'"')
                if len(rest) >= limits.MEGABYTE:
                    raise IrregularTextError
            yield block + rest if rest else block


def _whole_lines(file: IO[bytes]) -> bytes:
    """About a block's worth. Finding its end first spares copying it to add the last line."""
    start = file.tell()
    file.seek(start + BLOCK_BYTES)
    if (rest := len(file.readline(limits.MEGABYTE))) >= limits.MEGABYTE:
        raise IrregularTextError
    file.seek(start)
    return file.read(BLOCK_BYTES + rest)


def _is_well_quoted(block: bytes, delimiter: str) -> bool:
    """Whether each quotation starts and ends a cell, so that all readers agree on the cells."""
    ends = rf"\x{ord(delimiter):02x}\r\n"
    cell = rf'(("[^"]*")+| *([^ "{ends}][^{ends}]*)?)'
    pattern = rf"\A{cell}([{ends}]{cell})*\z"
    text = block.removeprefix(b"\xef\xbb\xbf")
    offsets = struct.pack("2i", 0, len(text))
    texts = pa.Array.from_buffers(pa.binary(), 1, [None, pa.py_buffer(offsets), pa.py_buffer(text)])
    return bool(pc.match_substring_regex(texts, pattern)[0].as_py())


def _is_too_long(cells: pa.ChunkedArray) -> bool:
    """In bytes, so `text_rows` may yet find it within the limit."""
    return (pc.max(pc.binary_length(cells)).as_py() or 0) > limits.MAX_CELL_CHARACTERS
