"""The live table on a terminal."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import zip_longest
from typing import Any, Self

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from sensepipe.launcher.events import EventLog
from sensepipe.platform import OutputStreams
from sensepipe.runtime.observer import Observer
from sensepipe.runtime.run_state import RunState


class LiveTable(EventLog):
    """Rates and medians since the last redraw, and drops since the start."""

    def __init__(self) -> None:
        self._live = Live(
            console=Console(stderr=True, markup=False, highlight=False, emoji=False),
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._observer = Observer()
        self._hidden_for = ("", 0.0)
        self._held_lines: list[str] | None = None
        self._holding = threading.Event()
        self._printing = threading.Lock()
        # What nodes print must pass through here, or each redraw would wipe it out.
        printed, self._sink = os.pipe()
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

    def streams_for(self, process: str) -> OutputStreams:
        return OutputStreams(self._sink if sys.stdout.isatty() else 1, self._sink)

    def event(self, time: float, node: str, text: str) -> None:
        """A tall one, such as a QR code, is not pushed off the screen until its node says more."""
        if text.count("\n") > TALL_EVENT_LINES:
            self._hidden_for = (node, time + HIDE_SECONDS)
        elif node == self._hidden_for[0]:
            self._hidden_for = ("", 0.0)
        super().event(time, node, text)

    def write(self, line: str) -> None:
        self._live.console.print(Text.from_ansi(line), soft_wrap=True)

    def progress(self, state: RunState, time: float) -> None:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, caption=f"{time:.0f} s; Ctrl-C stops")
        for heading in ("node", "type", "rate Hz", "step ms", "missed", "input", "age ms", "drops"):
            table.add_column(heading, justify="left" if heading in _TEXT_COLUMNS else "right")
        nodes = self._observer.snapshot(
            state.nodes.values(), state.stats, state.heartbeats, state.fallbacks, time
        )
        for name, node in nodes.items():
            _add_rows(table, name, node)
        details = [
            Text(f"{name}: {label}: " + ", ".join(f"{k} {v}" for k, v in row.items() if v))
            for name, node in nodes.items()
            for label, row in node["details"].items()
        ]
        states = [_state(name, node) for name, node in nodes.items() if node["state"] != "running"]
        shown = Group(table, *states, *details) if time > self._hidden_for[1] else Text()
        with suppress(OSError):
            self._live.update(shown, refresh=True)

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """Clear the table, and keep what nodes print for afterwards."""
        with suppress(OSError):
            self._live.update(Text(), refresh=True)
            self._live.console.show_cursor(True)
        self._holding.clear()
        os.write(self._sink, _HOLD.encode())  # in the pipe, so that what came before is shown
        self._holding.wait()
        try:
            yield
        finally:
            with self._printing, suppress(OSError):
                held, self._held_lines = self._held_lines, None
                self._live.console.show_cursor(False)
                if held:
                    self.write("\n".join(held))

    def _relay_lines(self, fd: int) -> None:
        with open(fd, encoding="utf-8", errors="replace") as lines:
            for line in lines:
                with self._printing, suppress(OSError):
                    self._relay_line(line)

    def _relay_line(self, line: str) -> None:
        if line.endswith(_HOLD):
            if unfinished := line.removesuffix(_HOLD):
                with suppress(OSError):
                    self.write(unfinished)
            self._held_lines = []
            self._holding.set()
        elif self._held_lines is None:
            self.write(line.rstrip("\n"))
        else:
            self._held_lines.append(line.rstrip("\n"))


MOST_INPUTS, TALL_EVENT_LINES, HIDE_SECONDS = 4, 10, 60
_HOLD = "\0hold\0\n"
_TEXT_COLUMNS = ("node", "type", "input")
_STYLES = {"starting": "dim", "running": "", "finished": "dim", "rolled back": "yellow"}


def _style(node: dict[str, Any]) -> str:
    return _STYLES.get(node["state"], "red")


def _state(name: str, node: dict[str, Any]) -> Text:
    """In one line: the whole of the problem has been printed above."""
    words = filter(None, [name, node["state"], *node["problem"].splitlines()[-1:]])
    return Text(": ".join(words), _style(node), no_wrap=True, overflow="ellipsis")


def _add_rows(table: Table, name: str, node: dict[str, Any]) -> None:
    kind = Text(node["type"], "yellow" if node["fallback"] else "")
    label = Text(name, _style(node))
    figures = (label, kind, f"{node['rate']:.1f}", _ms(node["step_ms"]), str(node["missed"]))
    inputs = [
        (link["source"], _ms(link["age_ms"]), str(link["dropped"])) for link in node["inputs"]
    ]
    for own, link in zip_longest([figures], inputs[:MOST_INPUTS]):
        table.add_row(*own or [""] * 5, *link or ())


def _ms(median: float | None) -> str:
    return "-" if median is None else f"{median:.2f}"
