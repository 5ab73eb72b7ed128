"""The kinds of node. A subclass declares ports and settings as annotations."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np

from sensepipe.errors import Problem
from sensepipe.finishing import can_finish
from sensepipe.messages.display import Views
from sensepipe.platform import monotonic
from sensepipe.settings import between

Rate = Annotated[float, between(0.001, 100_000, "steps a second")]
"""The type of `Node.rate`."""


@dataclass
class Run:
    """What a node may know of the run that it is in."""

    name: str
    """The pipeline's."""
    seed: int = 0
    """The pipeline's `seed`."""
    headless: bool = False
    """Whether renderers must open no window, as `--headless` has it."""
    virtual: bool = False
    """Whether time is virtual."""
    snapshots: Path | None = None
    """The folder for each renderer's last frame, if `--snapshot` gave one."""
    has_devices: bool = True
    """False in a virtual run, where the world is absent: devices, and the network too."""
    watched: bool = False
    """Whether it takes up edits, as `--watch` has it do."""
    seconds: float | None = None
    """How long it may last."""
    fallbacks: dict[str, str] = field(default_factory=dict)
    """For each node that has a stand-in, which and why. Complete by the first step."""
    replayed: bool = False
    """Whether a recording stands in for its devices."""
    speed: float = 1
    """Seconds on its clock in each real one, as a replay's `--speed` sets."""
    epoch: float = field(default_factory=monotonic)
    """What `platform.monotonic` read when its clock began. True by the first step, in real time."""
    file: Path | None = None
    """The pipeline's, if it was read from one."""
    flags: frozenset[str] = frozenset()
    """The keywords of the plugins' flags that it was started with."""
    is_ending: bool = False
    """Whether it has been told to end, so that a `start` that waits should give up."""
    kiosk: bool = False
    """Whether nobody attends it, as `--kiosk` has it. Let no visitor end it or edit it."""

    def monotonic_at(self, time: float) -> float:
        """What `platform.monotonic` reads at a time on the run's clock."""
        return self.epoch + time / self.speed


class Host(Protocol):
    """What the runtime does for a node."""

    name: str
    run: Run

    def now(self) -> float: ...
    def wake(self) -> None: ...
    def wake_at(self, time: float) -> None: ...
    def finish(self) -> None: ...
    def end_run(self, reason: str | None = None) -> None: ...
    def say(self, text: str) -> None: ...
    def observe(self) -> dict[str, Any]: ...
    def set_details(self, rows: Mapping[str, Mapping[str, Any]]) -> None: ...


class Node:
    """What all kinds share. Subclass one of the kinds, not this."""

    rate: Rate | None = None
    """Steps a second. A node with a rate is not woken by its inputs."""

    _sensepipe_host: Host

    # To override.

    def start(self) -> None:
        """Open what the node needs. Ports and settings are ready; the clock stands at 0."""

    def warm_up(self) -> None:
        """Get ahead with what others sent from their `start`, while the clock still waits."""

    def step(self) -> None:
        """Do one piece of work, without blocking."""

    def stop(self) -> None:
        """Release what `start` opened. Called once for each `start` that returned."""

    def wait(self, timeout: float) -> bool:
        """Let a device set the pace: block until it has data, and say whether it has."""
        raise NotImplementedError

    def check_settings(self) -> Iterable[Problem]:
        """Faults among the settings, each placed by its setting's name. Nothing has started."""
        return ()

    def extra_ports(self) -> Mapping[str, Any]:
        """Ports that depend on the settings, as names and annotations: `{"left": In[Pose]}`.

        To mark one, write `Annotated[In[Pose], optional()]`.
        """
        return {}

    def is_live(self) -> bool:
        """Whether this needs a real device, and so is absent in virtual time."""
        return type(self).wait is not Node.wait

    def is_finite(self) -> bool:
        """Whether this will call `finish`, so that the run should wait for it."""
        return False

    def tail_time(self) -> float:
        """How long it may go on sending after its last input, as a delay does. The run waits."""
        return 0.0

    def may_fall_back(self) -> bool:
        """Whether its fallback may stand in. Say no if the settings name one particular device."""
        return True

    # To call.

    @property
    def now(self) -> float:
        """Seconds on the run's clock."""
        return self._sensepipe_host.now()

    @property
    def run(self) -> Run:
        """The name, seed and mode of the run that it is in."""
        return self._sensepipe_host.run

    @cached_property
    def rng(self) -> "np.random.Generator":
        """Random numbers, seeded by the node's name and the pipeline's `seed`."""
        name = zlib.crc32(self._sensepipe_host.name.encode())
        return np.random.default_rng([self._sensepipe_host.run.seed, name])

    def wake(self) -> None:
        """Ask for a step soon. Any thread may call this."""
        self._sensepipe_host.wake()

    def wake_at(self, time: float) -> None:
        """Ask for a step at a time on the run's clock. It may be late, but is never skipped."""
        self._sensepipe_host.wake_at(time)

    def finish(self) -> None:
        """Take no more steps. The run ends, once no finite node is left to finish."""
        self._sensepipe_host.finish()

    def end_run(self, reason: str | None = None) -> None:
        """End the whole run, cleanly. This step is the node's last. The report gives the reason."""
        self._sensepipe_host.end_run(reason)

    def say(self, text: str) -> None:
        """Tell the user something, with the time and the node's name."""
        self._sensepipe_host.say(text)

    def set_details(self, rows: Mapping[str, Mapping[str, Any]]) -> None:
        """Named rows of numbers and words, for the report, the live table and the inspector."""
        self._sensepipe_host.set_details(rows)

    def observe_run(self) -> dict[str, Any]:
        """Every node's rates, ages and drops, since this was last called."""
        return self._sensepipe_host.observe()


class Source(Node):
    """Brings data in: at its `rate`, as its device gives it, or from a first step at time 0."""

    def is_finite(self) -> bool:
        """By default, whether its code, or a helper that it hands itself to, calls `finish`.

        A guess, because the alternative is worse: an author who forgot to declare it would
        have the run cut short by whichever source finished first.
        """
        return can_finish(type(self))


class Filter(Node):
    """Turns inputs into outputs, whenever an input has news."""


class Sink(Node):
    """Takes data out, whenever an input has news."""


class Frame(NamedTuple):
    """A frame that is about to be drawn."""

    time: float
    """When it is expected to be seen."""
    size: tuple[int, int]
    """The window's width and height, in pixels."""
    position: tuple[int, int] = (0, 0)
    """The window's top left corner on its monitor."""
    monitor_size: tuple[int, int] | None = None
    """None when headless."""
    stereo: bool = False
    """Whether the display wants a view for each eye."""
    views: Views | None = None
    """From a display that follows the head itself. They are drawn in place of a projector's."""
    tangents: tuple[float, float, float, float] | None = None
    """From a display with lenses: the left eye's left, right, bottom and top, at distance 1."""
    monitor_mm: tuple[int, int] | None = None
    """The width and height that the monitor claims, which may be 0 or false. None when headless."""


class Projector(Node):
    """Gives a renderer its views. It steps just before each frame, in that renderer's process."""

    _sensepipe_frame: Frame

    @property
    def next_frame(self) -> Frame:
        """The frame that is about to be drawn."""
        return self._sensepipe_frame


class TickHost(Host, Protocol):
    """What the runtime also does for a haptic loop."""

    stop_flag: int

    def count_tick(self, cost: float, late: float, missed: int, realtime: bool) -> None: ...


class HapticLoop(Node):
    """Runs a native tick 1000 times a second, without the GIL. `step` only keeps it supplied.

    In virtual time there is no thread: `step` runs at the tick's rate, and takes each tick
    itself. For a stylus, subclass `sensepipe_plugins.haptics.StylusLoop`, which has the tick.
    """

    rate: Rate | None = 1000
    """It cannot be changed."""

    _sensepipe_host: TickHost

    def check_settings(self) -> Iterable[Problem]:
        if self.rate != HapticLoop.rate:
            yield Problem("rate", "a haptic loop always ticks 1000 times a second. Leave this out.")

    def end_ticks(self) -> None:
        """The run is ending. What is sent here still reaches its readers, unlike from `stop`."""

    @property
    def stop_flag(self) -> int:
        """The address of an int64_t that each tick must read. Unless it is 0, give no force."""
        return self._sensepipe_host.stop_flag

    def count_tick(self, cost: float, late: float, missed: int, realtime: bool) -> None:
        """Put a tick in the report, where ticks stand in place of steps. Times are in seconds."""
        self._sensepipe_host.count_tick(cost, late, missed, realtime)
