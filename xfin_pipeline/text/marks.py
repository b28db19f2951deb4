"""Marks on the stretches of a sentence that mean something, and the best way to cover it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

from xfin_pipeline.text.lexicon import lexicon

FILLER = "filler"
GUESSED = 6  # the doubt of a mark that counts only where no other fits
_LONGEST_PHRASE = 60
_CHOICE = re.compile(r"\(([^)]*\|[^)]*)\)|\[([^\]]*)\]")


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    slot: str
    value: Any = None
    doubt: int = 0  # of two marks on the same words, the less doubtful wins


def is_boundary(text: str, at: int) -> bool:
    """Chinese can be cut anywhere, but an English word or a number cannot."""
    pair = text[at - 1 : at + 1]
    return not (0 < at < len(text) and pair.isascii() and pair.isalnum())


def is_whole(text: str, found: re.Match[str]) -> bool:
    return is_boundary(text, found.start()) and is_boundary(text, found.end())


def stretches(text: str) -> Iterator[tuple[int, int]]:
    """Every stretch that could be a phrase or a name."""
    edges = [at for at in range(len(text) + 1) if is_boundary(text, at)]
    for position, start in enumerate(edges[:-1]):
        for end in edges[position + 1 : position + _LONGEST_PHRASE]:
            if " " not in (text[start], text[end - 1]):
                yield start, end


def cover(text: str, marks: Iterable[Mark]) -> tuple[list[Mark], list[str]]:
    """The marks that leave the least unread, in the fewest pieces; and what they leave."""
    ending_at: dict[int, list[Mark]] = {}
    for mark in marks:
        ending_at.setdefault(mark.end, []).append(mark)
    # For each prefix: unread letters, pieces and doubt, with the marks that achieve them.
    best: list[tuple[tuple[int, int, int], list[Mark]]] = [((0, 0, 0), [])]
    for end, letter in enumerate(text, start=1):
        (unread, pieces, doubt), chosen = best[-1]
        options = [((unread + (letter.isalnum() or letter in "%&"), pieces, doubt), chosen)]
        for mark in ending_at.get(end, ()):
            (unread, pieces, doubt), chosen = best[mark.start]
            options.append(((unread, pieces + 1, doubt + mark.doubt), [*chosen, mark]))
        best.append(min(options, key=lambda option: option[0]))
    chosen = best[-1][1]
    edges = [0, *(edge for mark in chosen for edge in (mark.start, mark.end)), len(text)]
    gaps = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    unread_parts = [re.sub(r"^\W+|\W+$", "", gap) for gap in gaps]
    return chosen, [part for part in unread_parts if part]


def phrases_of(words: str) -> Iterator[str]:
    """The phrases between the commas. `(a|b)` is a choice, and `[a|b]` one that may be left out."""
    for written in words.split(","):
        pieces = _CHOICE.split(written)
        choices = [[pieces[0]]]
        for required, optional, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            choices += [required.split("|") if required else [*optional.split("|"), ""], [after]]
        yield from filter(None, (" ".join("".join(parts).split()) for parts in product(*choices)))


class Patterns:
    """The regular expressions of a lexicon, by name. A line of one is an alternative.

    `${name}` stands for an earlier one, for any word of the table `words.name`, or for a part.
    """

    def __init__(self, name: str, **parts: str) -> None:
        tables, self.words = lexicon(name), dict[str, dict[str, str]]()
        for key, table in tables.get("words", {}).items():
            self.words[key] = {w: sense for sense, some in table.items() for w in phrases_of(some)}
            parts[key] = "|".join(sorted(self.words[key], key=len, reverse=True))

        def lines(written: str) -> list[str]:
            filled = re.sub(r"\$\{(\w+)\}", lambda found: f"(?:{parts[found[1]]})", written)
            return [line.lstrip() for line in filled.strip("\n").splitlines()]

        for key, written in tables["patterns"].items():
            parts[key] = "|".join(lines(written))
        readers = tables.get("readers", {}).items()
        self._readers = [(key, one) for key, some in readers for one in lines(some)]
        self.written, self._compiled = {k: parts[k] for k in tables["patterns"]}, cache(re.compile)

    def __getitem__(self, name: str) -> re.Pattern[str]:
        return self._compiled(self.written[name])  # not at import: all of them take 0.2 s

    def read(self, text: str) -> Iterator[tuple[str, re.Match[str]]]:
        """Every match of each line of the table `readers`, with its key."""
        return (
            (key, found)
            for key, one in self._readers
            for found in self._compiled(one).finditer(text)
        )
