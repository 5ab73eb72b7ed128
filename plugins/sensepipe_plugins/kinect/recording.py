"""Vets an `.oni` file. OpenNI2 hangs or crashes on one that is damaged."""

import struct
from pathlib import Path

from sensepipe import BadFile

_FIRST_RECORD = 24
_RECORD = struct.Struct("<4sIIII")  # magic, type, node, bytes of header and fields, of payload
_END = 0x0B


def check_recording(path: Path) -> None:
    """Follow the chain of records to the closing one. Raises BadFile."""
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
                offset += fields + payload
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror}.") from None
