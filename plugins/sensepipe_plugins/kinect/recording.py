"""Checks an `.oni` file, as a damaged one crashes OpenNI2, and reads what OpenNI2 leaves out."""

import struct
from collections.abc import Iterator
from pathlib import Path

from sensepipe import BadFile

_FIRST_RECORD = 24
_RECORD = struct.Struct("<4sIIII")  # magic, type, node, bytes of header and fields, of payload
_GENERAL_PROPERTY, _FRAME, _END = 0x06, 0x0A, 0x0B
_MODES = b"xnSupportedMapOutputModes\0"
_MODE = struct.Struct("<III")  # width, height, rate


def check_recording(path: Path) -> None:
    """Raises BadFile."""
    for _ in _records_in(path):
        pass


def sizes_offered(path: Path) -> set[tuple[int, int]]:
    """The picture sizes that its camera offered. OpenNI2 lists only the one that was recorded."""
    sizes = set()
    for kind, fields in _records_in(path):
        if kind == _FRAME:
            break
        if kind == _GENERAL_PROPERTY:
            modes = fields.partition(_MODES)[2][4:]  # after their length
            starts = range(0, len(modes) - _MODE.size + 1, _MODE.size)
            sizes |= {_MODE.unpack_from(modes, start)[:2] for start in starts}
    return sizes


def _records_in(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each one's type and the start of its fields, along the chain to the closing one."""
    try:
        with path.open("rb", buffering=0) as file:
            if file.read(4) != b"NI10":
                raise BadFile(path, "is not an OpenNI recording (.oni).")
            offset, kind = _FIRST_RECORD, None
            while kind != _END:
                file.seek(offset)
                if len(header := file.read(_RECORD.size)) < _RECORD.size:
                    raise BadFile(path, "is cut short: the recording has no end.")
                magic, kind, _, fields, payload = _RECORD.unpack(header)
                if magic != b"NIR\0" or fields < _RECORD.size:
                    raise BadFile(path, f"is damaged at byte {offset}.")
                yield kind, file.read(min(fields - _RECORD.size, 4096))
                offset += fields + payload
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror}.") from None
