"""Where a line may end."""

import re
from collections.abc import Callable
from functools import cache
from itertools import accumulate

from unicode_segmentation_rs import graphemes, line_break_units

_THAI_LETTERS = re.compile("[\u0e01-\u0e4e]+")


def break_opportunities(text: str) -> list[int]:
    """By Unicode's line breaking algorithm, and between Thai words, which have no spaces."""
    ends = set(accumulate(map(len, line_break_units(text))))
    for run in _THAI_LETTERS.finditer(text):
        word_ends = set(accumulate(map(len, _thai_word_splitter()(run[0])[:-1])))
        cluster_ends = accumulate(map(len, graphemes(run[0], is_extended=True)))
        ends.update(run.start() + end for end in word_ends.intersection(cluster_ends))
    return sorted(ends)


@cache
def _thai_word_splitter() -> Callable[[str], list[str]]:
    import budoux

    return budoux.load_default_thai_parser().parse
