"""The user's own `lsl_api.cfg`, which their other LSL programs go by too."""

import configparser
import os
import re
from pathlib import Path
from typing import NamedTuple

from sensepipe import BadFile

FATAL, ERRORS = "-3", "-2"
"""liblsl's log levels. By default it logs each interface, and each stream that ends."""


class Config(NamedTuple):
    """The settings that say where streams are found, and the whole file for liblsl."""

    session: str
    discovery_port: int
    service_ports: range
    text: str


def config_file() -> Path | None:
    """The first that exists, in the order that liblsl looks."""
    home = Path(os.environ.get("HOME") or Path.home())
    places = [
        Path(os.environ.get("LSLAPICFG", "")),
        Path("lsl_api.cfg"),
        home / "lsl_api/lsl_api.cfg",
    ]
    places.append(Path("/etc/lsl_api/lsl_api.cfg"))
    return next((path for path in places if path.is_file()), None)


def read_config(path: Path | None) -> Config:
    """Raises BadFile, where liblsl would go on with its defaults."""
    parser = configparser.ConfigParser(delimiters="=", interpolation=None)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    try:
        text = path.read_text("utf-8-sig", "replace") if path else ""
        parser.read_string("\n".join(line.strip() for line in text.splitlines()), "it")
        discovery, base, count = (
            int(re.split("[;#]", parser.get("ports", key, fallback=str(default)))[0])
            for key, default in [("MulticastPort", 16571), ("BasePort", 16572), ("PortRange", 32)]
        )
        if not (0 < discovery < 2**16 and 0 < base <= base + count <= 2**16):
            raise ValueError("a port is not from 1 to 65535")
    except (OSError, ValueError, configparser.Error) as error:
        reason = " ".join(str(error).split())
        raise BadFile(path or "", f"cannot be read as LSL's settings: {reason}") from None
    if not parser.has_section("log"):
        parser["log"] = {"level": ERRORS if path else FATAL}  # a fault in the file must be seen
    lines = [
        line
        for section in parser.sections()
        for line in [f"[{section}]", *(f"{key} = {value}" for key, value in parser.items(section))]
    ]
    session = parser.get("lab", "SessionID", fallback="default")
    return Config(session, discovery, range(base, base + count), "\n".join(lines) + "\n")
