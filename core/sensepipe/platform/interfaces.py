"""The types that every back end implements or returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from sensepipe.platform._native import Handle


class Connection(Protocol):
    """One end of the control connection between a worker and its parent."""

    def send(self, data: bytes, handles: Sequence[Handle] = ()) -> None:
        """Send one message. Raises ConnectionError if the other end has gone.

        Only the parent may send handles. The worker gets duplicates.
        """

    def receive(self) -> tuple[bytes, list[Handle]]:
        """Wait for the next message. Raises EOFError after the last."""

    def poll(self, seconds: float | None = 0) -> bool:
        """Whether `receive` would not wait, within that time. None means for ever."""

    def close(self) -> None:
        """Close this end. A worker whose parent does so is an orphan."""


class Process(Protocol):
    """A worker, as its parent sees it."""

    connection: Connection
    """The parent's end of its control connection."""

    def has_exited(self, seconds: float = 0) -> bool:
        """Whether it has exited, or does within that time."""

    def kill(self) -> int | None:
        """End it and all that it spawned, and free it. Call this once, even if it has exited.

        Returns its exit status, for `describe_exit`.
        """


@dataclass(frozen=True)
class OutputStreams:
    """Where a worker prints: descriptors as `os.pipe` and `fileno` give them."""

    stdout: int = 1
    """For its standard output."""
    stderr: int = 2
    """For its standard error."""


class Launcher(Protocol):
    """Starts workers. Each calls `main(connection)` in the module that this was made for.

    A worker inherits no imports, threads or handles, and the terminal's Ctrl-C does not reach it.
    Once its parent has gone, it and all that it spawned are killed: on exit, or after a second.
    """

    def launch(self, name: str, streams: OutputStreams) -> Process:
        """Start a worker. The name is for tools that list processes."""

    def close(self) -> None:
        """Call this once every worker has been killed."""


class UsbDevice(NamedTuple):
    """A device on a USB port."""

    id: str
    """Its vendor and product, as `lsusb` gives them: "8086:0b64"."""
    is_permitted: bool
    """Whether this user may open it. On Windows, whether it has a driver that works."""


class WebcamDevice(NamedTuple):
    """A camera that the system offers as video."""

    name: str
    """As its maker calls it. Two cameras may share one."""
    address: str
    """What it is opened by: its device file, or its DirectShow moniker."""
    is_color: bool = True
    """False for an infrared, depth or other grey sensor."""


class WebcamMode(NamedTuple):
    """One way in which a webcam can film."""

    width: int
    """In pixels."""
    height: int
    """In pixels."""
    rate: float
    """Frames a second, or 0 if it does not say."""
    format: str
    """FFmpeg's name for its pixel format, or "mjpeg"."""


class WebcamInput(NamedTuple):
    """How FFmpeg opens a webcam in one mode."""

    format: str
    """The input device, such as "v4l2"."""
    url: str
    """The camera, as that names it."""
    options: dict[str, str]
    """That input device's."""
    stamps_capture: bool
    """Whether a frame is stamped as it is taken, by `monotonic`, and not as it arrives."""


class Interrupted(BaseException):
    """Raised by `interrupt_when`. Not an Exception, so that the code it stops does not catch it."""
