"""The verdicts of a check."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

Verdict = Literal["ok", "note", "unsure", "FAULT"]
"""A note is no fault. Unsure is for what the check did not get to see."""


class Finding(Struct, frozen=True):
    """One verdict, in plain words, with the figures behind it."""

    topic: str
    verdict: Verdict
    text: str
    figures: dict[str, float] = {}


def have_passed(findings: Iterable[Finding]) -> bool:
    verdicts = {finding.verdict for finding in findings}
    return "ok" in verdicts and verdicts <= {"ok", "note"}
