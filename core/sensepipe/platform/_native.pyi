class Handle:
    """Owns the system's handle to shared memory or a wakeup, and closes it when dropped."""

    def __init__(self, value: int) -> None: ...
    @property
    def value(self) -> int:
        """The system's own number for it, such as a file descriptor."""

class Mapping:
    def __init__(self, memory: Handle, size: int) -> None: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

def monotonic() -> float:
    """Seconds on the clock that every process on this computer shares."""

def create_memory(label: bytes, limit: int) -> Handle: ...
def create_wakeup() -> Handle: ...
def signal_wakeup(wakeup: Handle) -> None: ...
def wait_for_wakeup(wakeup: Handle, seconds: float) -> bool: ...
def is_realtime_allowed() -> bool:
    """Whether a thread of this process may have real-time priority."""

def start_orphan_watchdog(connection: int) -> None: ...
def stop_flag_address() -> int:
    """Of an int64_t for native loops, which is not 0 once this worker's parent has gone."""

def set_stop_flag(is_set: bool) -> None:
    """Set the stop flag for a reason of one's own, or take that back. An orphan's stays set."""
