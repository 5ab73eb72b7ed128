"""Where a run's timetable counts from."""

from sensepipe.records import Message, Time


class RunStart(Message):
    """When the run began, where that is not when this clock did.

    A replay with `--start` and a run with `--machine` wire each such input that is left unwired.
    """

    at: Time
    """On this run's clock."""
