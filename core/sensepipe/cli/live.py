"""The live table on a terminal."""

import os
import sys
import threading
from contextlib import suppress
from itertools import zip_longest
from typing import Self

from rich import box
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from sensepipe.cli.events import EventLog
from sensepipe.graph.plan import NodePlan
from sensepipe.runtime.child import Streams
from sensepipe.runtime.record import RunRecord, dropped
from sensepipe.runtime.stats import MISSED, Measured, Timing


class LiveTable(EventLog):
    """Rates and medians since the last redraw, and drops since the start."""

    def __init__(self) -> None:
        self._live = Live(
            console=Console(stderr=True, markup=False, highlight=False, emoji=False),
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._earlier: dict[Measured, Timing] = {}
        self._drawn_at = 0.0
        # What nodes print must pass through here, or each redraw would wipe it out.
        printed, self._sink = os.pipe()
        self.streams = Streams(self._sink if sys.stdout.isatty() else None, self._sink)
        self._relay = threading.Thread(target=self._relay_lines, args=[printed], daemon=True)

    def __enter__(self) -> Self:
        self._live.start()
        self._relay.start()
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._sink)
        self._relay.join(0.1)
        with suppress(OSError):
            self._live.stop()

    def write(self, line: str) -> None:
        self._live.console.print(Text.from_ansi(line), soft_wrap=True)

    def progress(self, record: RunRecord, time: float) -> None:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, caption=f"{time:.0f} s; Ctrl-C stops")
        for heading in ("node", "type", "rate Hz", "step ms", "missed", "input", "age ms", "drops"):
            table.add_column(heading, justify="left" if heading in _WORDS else "right")
        for node in record.nodes.values():
            self._add_rows(table, record, node, time - self._drawn_at)
        self._drawn_at = time
        with suppress(OSError):
            self._live.update(table, refresh=True)

    def _add_rows(self, table: Table, record: RunRecord, node: NodePlan, seconds: float) -> None:
        stats = record.stats[node.name]
        steps = self._recent(stats.steps)
        kind = Text(record.recipe(node).type, "yellow" if node.name in record.fallbacks else "")
        rate, missed = f"{steps.count / seconds:.1f}", str(stats.counters[MISSED])
        inputs = [
            (name, _median_ms(self._recent(ages)), str(dropped(ages)))
            for name, ages in record.inputs(node).items()
        ]
        for own, port in zip_longest([(node.name, kind, rate, _median_ms(steps), missed)], inputs):
            table.add_row(*own or [""] * 5, *port or ())

    def _recent(self, measured: Measured) -> Timing:
        earlier, self._earlier[measured] = self._earlier.get(measured), measured.timing()
        return self._earlier[measured].since(earlier) if earlier else self._earlier[measured]

    def _relay_lines(self, fd: int) -> None:
        with open(fd, errors="replace") as lines:
            for line in lines:
                with suppress(OSError):
                    self.write(line.rstrip("\n"))


_WORDS = ("node", "type", "input")


def _median_ms(timing: Timing) -> str:
    return f"{timing.percentile(0.5) * 1e3:.2f}" if timing.count else "-"
