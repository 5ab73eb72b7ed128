"""What every contestant's nodes share: the job, the stamped block, and how results are left."""

import json
import os
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

JOB = SimpleNamespace(**json.loads(os.environ["JOB"]))
SETTLE = 0.3


def new_block() -> np.ndarray:
    return np.ones(JOB.size, np.uint8)


class Meter:
    """Gathers values for the job's time, once it has settled, and then leaves them in a file."""

    def __init__(self, role: str) -> None:
        self._role, self._first, self._cpu, self._values = role, 0.0, 0.0, []

    def note(self, value: float, now: float) -> None:
        self._first = self._first or now
        if self._values is None or now < self._first + SETTLE:
            return
        self._cpu = self._cpu or time.process_time()
        self._values.append(value)
        if now > self._first + SETTLE + JOB.seconds:
            cpu = (time.process_time() - self._cpu) / len(self._values)
            result = {"first": self._first, "cpu": cpu, "values": self._values}
            (draft := Path(f"{self._role}-{os.getpid()}")).write_text(json.dumps(result))
            draft.rename(draft.with_suffix(".json"))
            self._values = None


class Stamper(Meter):
    def __init__(self) -> None:
        super().__init__("sender")

    def stamp(self, block: np.ndarray, due: float = 0) -> None:
        """Just before sending. It notes the lateness or, with no `due`, the time."""
        now = time.monotonic()
        self.note(now - due, now)
        block[:8].view(np.float64)[0] = time.monotonic()


class Reader(Meter):
    def __init__(self) -> None:
        super().__init__("reader")

    def read(self, block: np.ndarray) -> None:
        now = time.monotonic()
        assert block[-1] == 1
        self.note(now - float(block[:8].view(np.float64)[0]), now)
