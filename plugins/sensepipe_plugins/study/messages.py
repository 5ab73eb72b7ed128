"""What a study sends of itself."""

from sensepipe import Message, Time


class TrialSpan(Message):
    """A trial that has been written to the table. Its `time` is when it ended."""

    number: int
    """As in the table's column `trial`."""
    began: Time
    """On the run's clock."""


class JournalEntry(Message):
    """What a study knew at a step that moved it on, so that a replay can know just as much."""

    newest: dict[str, float] = {}
    """By the output that it came from, the time of the newest message that had arrived."""
    opening: str | None = None
    """At the study's start: whose sitting it is, and the rows that were there already, as JSON."""
