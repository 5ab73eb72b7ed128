"""Splits a text file into lines, words and numbers, by arrays and not a line at a time."""

import codecs
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.polygons import Indices
from sensepipe.geometry import Floats

CUT_SHORT = "it is cut short: its header promises more than it holds"


def plain_text(data: bytes) -> bytes:
    """Without a byte order mark, and with a line feed at each line's end."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:4]:
        raise ValueError("it is not UTF-8 text. Save it as UTF-8")
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def without_comments(text: bytes) -> bytes:
    end = text.rfind(b"#") + 1  # most files have comments only at the top
    end = text.find(b"\n", end) % (len(text) + 1) if end else 0
    return re.sub(rb"#.*", b"", text[:end]) + text[end:] if end else text


def word_starts(text: bytes) -> Indices:
    in_word = np.zeros(len(text) + 1, bool)
    np.greater(np.frombuffer(text, np.uint8), ord(" "), out=in_word[1:])
    return np.flatnonzero(in_word[1:] > in_word[:-1])


def parse_numbers(text: bytes, count: int, kind: type[float | int]) -> NDArray[Any] | None:
    """The `count` words of a text as numbers. None if any is not one."""
    if not count:
        return np.empty(0, kind)
    try:
        with warnings.catch_warnings(action="ignore"):  # before 2.3, NumPy warns and stops short
            numbers = np.fromstring(text, kind, sep=" ")
    except ValueError:
        return None
    return numbers if len(numbers) == count else None


@dataclass(frozen=True)
class Rows:
    """Rows of numbers, which may differ in length."""

    values: Floats
    """All of them, row after row."""
    counts: Indices

    @cached_property
    def starts(self) -> Indices:
        return np.cumsum(self.counts) - self.counts

    def columns(self, first: int | Indices, width: int, default: float = np.nan) -> Floats:
        """A table of each row's numbers from `first` on, with `default` past a row's end."""
        counts = self.counts
        if not len(counts):
            return np.empty((0, width))
        if isinstance(first, int) and first + width <= counts.min() == counts.max():
            table = self.values.reshape(len(counts), -1)
            return np.ascontiguousarray(table[:, first : first + width])
        within = np.add.outer(first, np.arange(width))
        found = self.values.take(self.starts[:, None] + within, mode="clip")
        return np.where(within < counts[:, None], found, default)


class TextLines:
    """The lines of a text that are not blank. Methods take their indices, in rising order."""

    def __init__(self, text: bytes, lines_before: int = 0) -> None:
        self._text, self._lines_before = text + b"\n", lines_before
        self._bytes = np.frombuffer(self._text, np.uint8)
        ends, words = np.flatnonzero(self._bytes == ord("\n")), word_starts(self._text)
        words_so_far = np.searchsorted(words, ends)
        counts = np.diff(words_so_far, prepend=0)
        filled = counts > 0
        self.counts: Indices = counts[filled]
        """How many words each has."""
        self._starts, self._ends = words[words_so_far[filled] - self.counts], ends[filled]
        self._initials = self._bytes[self._starts]

    def __len__(self) -> int:
        return len(self.counts)

    def words(self, line: int) -> list[str]:
        # Only names can be other than ASCII, and this keeps their bytes whatever their encoding.
        written = self._text[self._starts[line] : self._ends[line]]
        return written.decode("utf-8", "surrogateescape").split()

    def beginning_with(self, keyword: bytes) -> Indices:
        """The lines whose first word is this."""
        lines = np.flatnonzero(self._initials == keyword[0])
        if not len(lines):
            return lines
        for offset in range(1, len(keyword)):
            lines = lines[self._bytes[self._starts[lines] + offset] == keyword[offset]]
        return lines.compress(self._bytes[self._starts[lines] + len(keyword)] <= ord(" "))

    def text(self, lines: Indices, keyword: bytes = b"") -> bytes:
        """Those lines, without the keyword that each begins with."""
        if not len(lines):
            return b""
        breaks = np.flatnonzero(np.diff(lines) > 1)
        firsts, lasts = lines[np.append(0, breaks + 1)], lines[np.append(breaks, -1)]
        start = self._starts[lines[0]]
        span = self._bytes[start : self._ends[lines[-1]] + 1].copy()
        for offset in range(len(keyword)):
            span[self._starts[lines] + (offset - start)] = ord(" ")
        edges = np.column_stack([self._starts[firsts], self._ends[lasts] + 1]).ravel()
        if len(firsts) > 1:
            span = span[np.repeat(np.arange(len(edges) - 1) % 2 == 0, np.diff(edges))]
        return span.tobytes()

    def rows(self, lines: Indices, keyword: bytes = b"", fewest: int = 0) -> Rows:
        """Those lines as numbers. Raises ValueError, with the line, if they are not."""
        if not len(lines):
            return Rows(np.empty(0), lines)
        counts = self.counts[lines] - bool(keyword)
        self.require(lines, counts >= fewest)
        values = parse_numbers(self.text(lines, keyword), counts.sum(), float)
        if values is None:
            raise self.not_a_number(lines, keyword, float)
        return Rows(values, counts)

    def require(self, lines: Indices, long_enough: NDArray[np.bool_]) -> None:
        if not long_enough.all():
            raise self.fault(lines[long_enough.argmin()], "is cut short")

    def not_a_number(self, lines: Indices, keyword: bytes, kind: type[float | int]) -> ValueError:
        """The error for the first word in those lines that is no number, found by bisection."""

        def is_numeric(text: bytes) -> bool:
            text = text.replace(b"/", b" ") if kind is int else text
            return parse_numbers(text, len(word_starts(text)), kind) is not None

        while len(lines) > 1:
            first, second = np.array_split(lines, 2)
            lines = second if is_numeric(self.text(first, keyword)) else first
        words = self.text(lines, keyword).split()[:1000]
        word = next((word for word in words if not is_numeric(word)), None)
        if word is None:
            return self.fault(lines[0], "cannot be read as numbers")
        shown = word[:20].decode("utf-8", "replace")
        hint = ". Write decimals with a point" if "," in shown else ""
        return self.fault(lines[0], f"has {shown!r} for a number{hint}")

    def fault(self, line: int, what: str) -> ValueError:
        number = self._lines_before + self._text.count(b"\n", 0, self._starts[line]) + 1
        return ValueError(f"line {number} {what}")
