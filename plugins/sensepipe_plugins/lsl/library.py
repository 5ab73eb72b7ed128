"""pylsl, and what both nodes need of liblsl that it does not offer."""

import ctypes
from functools import cache
from typing import Annotated, Any, Literal

from sensepipe import Check, NoDevice, Run, platform
from sensepipe_plugins.lsl.config import Config, config_file, read_config

Reach = Literal["computer", "network"]


def _check_name(name: str) -> None:
    # liblsl puts a name between apostrophes, unescaped, when it looks for a lost stream.
    if not 0 < len(name) <= 200 or name != name.strip() or "'" in name or not name.isprintable():
        raise ValueError("needs 1 to 200 characters, with no apostrophe and no space at an end.")


StreamName = Annotated[str, Check(_check_name, "str")]


class Library:
    """liblsl reads its settings once in a process, so they must not depend on any one node."""

    def __init__(self, config: Config) -> None:
        try:
            import pylsl
            from pylsl.lib import lib
        except (ImportError, RuntimeError) as error:
            reason = str(error).partition("\n")[0]
            fix = platform.install_command("pylsl")
            raise NoDevice(f"pylsl cannot be loaded ({reason}): {fix}") from None
        pylsl.set_config_content(config.text)
        self.config = config
        self.pylsl: Any = pylsl
        text, handle = ctypes.c_char_p, ctypes.c_void_p
        self._from_xml = ctypes.CFUNCTYPE(handle, text)(("lsl_streaminfo_from_xml", lib))
        self._matches = ctypes.CFUNCTYPE(ctypes.c_int32, handle, text)(
            ("lsl_stream_info_matches_query", lib)
        )
        monotonic, reading = platform.paired_reading(pylsl.local_clock)
        self._ahead: float = reading - monotonic

    def now(self) -> float:
        """LSL's clock."""
        return platform.monotonic() + self._ahead

    def stamp_of(self, time: float, run: Run) -> float:
        """A time on the run's clock, on LSL's."""
        return run.monotonic_at(time) + self._ahead

    def time_of(self, stamps: Any, run: Run) -> Any:
        """Times on LSL's clock, on the run's."""
        return (stamps - self._ahead - run.epoch) * run.speed

    def info_from(self, xml: bytes) -> Any:
        """A `pylsl.StreamInfo`."""
        return self.pylsl.StreamInfo(handle=self._from_xml(xml))

    def matches(self, info: Any, query: bytes) -> bool:
        """Whether a stream is one that an XPath query asks for."""
        return bool(self._matches(info.obj, query))


@cache
def library() -> Library:
    """Raises NoDevice or BadFile."""
    return Library(read_config(config_file()))
