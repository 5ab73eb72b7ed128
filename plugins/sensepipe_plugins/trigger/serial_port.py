"""`trigger.serial`."""

import errno
import time
from contextlib import suppress
from typing import Annotated

from serial import Serial

from sensepipe import DeviceError, Disconnected, NoDevice, between, platform, prepared_by
from sensepipe.tools import Graph
from sensepipe_plugins.trigger.pulses import PulseTrain

PATIENCE = 0.2
"""Seconds for which a port may hold on to a byte, before it counts as stuck."""
CHECK_EVERY = 0.25
LAST_PULSES = 0.5
"""Seconds that the end of a run gives to the pulses that are due."""


def refuse_shared_process(graph: Graph, name: str) -> None:
    group = graph.nodes[name].get("group")
    for other, node in graph.nodes.items():
        if group and other != name and isinstance(node, dict) and node.get("group") == group:
            raise ValueError(f"the steps of {other} would delay its pulses. Leave out its group.")


@prepared_by("sensepipe_plugins.trigger.serial_port:refuse_shared_process")
class SerialTrigger(PulseTrain):
    """Sends each marker's code to a trigger box: the byte at the marker's time, and then 0."""

    port: str
    """Such as "COM3", or a device's path. `pipe doctor` lists them."""
    baud: Annotated[int, between(300, 12_000_000)] = 115_200
    """Bits a second, with 8 data bits, no parity and one stop bit."""

    def is_live(self) -> bool:
        return True

    def start(self) -> None:
        self._serial = _open(self.port, self.baud)
        self._has_failed = False
        try:
            super().start()
        except DeviceError:
            self._close()
            raise
        self._wake_by(self.now + CHECK_EVERY)

    def step(self) -> None:
        super().step()
        if self.now >= self._alarm:  # it is idle, but must notice an unplugging before it matters
            self.is_line_ready()
            self._wake_by(self.now + CHECK_EVERY)

    def stop(self) -> None:
        try:
            if not self._has_failed:
                self._play_out()
        finally:
            super().stop()
            self._close()

    def set_line(self, code: int) -> None:
        try:
            if self._serial.write(bytes([code])) != 1:
                raise OSError("the write was cancelled")
        except OSError as error:
            raise self._lost(f"it cannot be written to ({error})") from None
        self._written_at = platform.monotonic()

    def is_line_ready(self) -> bool:
        try:
            is_ready = not self._serial.out_waiting
        except OSError:
            raise self._lost("it has been unplugged") from None
        if not is_ready and platform.monotonic() - self._written_at > PATIENCE:
            raise self._lost("it is stuck, and sends nothing")
        return is_ready

    def _lost(self, why: str) -> Disconnected:
        self._has_failed = True
        return Disconnected(f"{self.port}: {why}.")

    def _play_out(self) -> None:
        """A run's last marker is often the one that ends it, and no pulse may be cut short."""
        self._take_markers()
        until, offset = self.now + LAST_PULSES, self.now - platform.monotonic()

        def clock() -> float:  # the run's own may stand still by now
            return platform.monotonic() + offset

        sent = []
        while self._is_high or self._next_change() < until:
            time.sleep(max(self._next_change() - clock(), 0))
            if pulse := self._advance(clock):
                sent.append(f"code {pulse.code} at {pulse.time:.4f} s")
        if sent:
            self.say(f"a recording may lack the pulses that went at the end: {', '.join(sent)}.")
        while not self.is_line_ready():
            time.sleep(0.001)

    def _close(self) -> None:
        if self._has_failed:
            # Or closing would wait for them, and they might yet go out at some wrong moment.
            with suppress(Exception):  # termios has an error of its own
                self._serial.reset_output_buffer()
        with suppress(OSError):
            self._serial.close()


def _open(port: str, baud: int) -> Serial:
    try:
        return Serial(port, baud, write_timeout=PATIENCE, exclusive=True)
    except (OSError, ValueError) as error:
        # On Windows pyserial keeps only the text of the system's error.
        number, text = getattr(error, "errno", None), str(error)
    ports = f"This computer has: {', '.join(_ports()) or 'none'}."
    if number in (errno.ENOENT, errno.ENODEV, errno.ENXIO) or "FileNotFoundError" in text:
        raise NoDevice(f"there is no serial port {port!r}. {ports}")
    if number in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in text:
        raise DeviceError(f"{port} is in use by another program or node. {ports}")
    if number in (errno.EACCES, errno.EPERM):
        advice = "Join the group that owns it, which is often dialout, and log in again."
        raise DeviceError(f"you may not open {port}. {advice} {ports}")
    raise DeviceError(f"{port!r} cannot be used as a serial port at {baud} baud ({text}). {ports}")


def _ports() -> list[str]:
    """None is opened, as that resets some boxes and may put a pulse on their lines."""
    try:
        from serial.tools.list_ports import comports
    except AttributeError:  # a function of the system's is missing, as under Wine
        return ["ports that cannot be listed"]
    return [
        port.device if port.description == "n/a" else f"{port.device} ({port.description})"
        for port in sorted(comports())
    ]


def check() -> str:
    """For `pipe doctor`."""
    if not (ports := _ports()):
        raise NoDevice("there are none.")
    return ", ".join(ports)
