"""The encoding of standard output and standard error."""

import io
import sys


def prepare_output() -> None:
    """Send UTF-8 to a pipe or a file. A terminal keeps its own encoding, and escapes the rest."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
