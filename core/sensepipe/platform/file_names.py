"""Names for files that every system can hold, so that a folder of them can be copied anywhere."""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from itertools import count
from pathlib import PurePosixPath

# As in Microsoft's "Naming Files, Paths, and Namespaces". A device's name is one with any suffix.
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]|[. ]\Z')
_DEVICE = re.compile(r"(?i)\A(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])(?= *(\.|\Z))")


def portable_name(name: str) -> str:
    """The name itself, unless Windows forbids it: `a:b` gives `a_b`, and `con.png` `con_.png`."""
    return _DEVICE.sub(r"\g<0>_", _FORBIDDEN.sub("_", name))


def folded_name(name: str) -> str:
    """The same for any two names that some file system takes for one."""
    return unicodedata.normalize("NFC", name).casefold()


def distinct_names(names: Iterable[str]) -> dict[str, str]:
    """A portable name for each. Of two that differ only in case, the later gains a number."""
    chosen: dict[str, str] = {}
    names = list(names)
    wanted = set(map(folded_name, names))
    taken: set[str] = set()
    for name in sorted(names, key=lambda name: name != portable_name(name)):
        own = portable_name(name)
        if folded_name(own) in taken:
            numbered = (f"{portable_name(name)}-{number}" for number in count(2))
            own = next(each for each in numbered if folded_name(each) not in wanted | taken)
        taken.add(folded_name(own))
        chosen[name] = own
    return chosen


def substitute_name(name: str) -> str:
    """A portable name that stands for this one alone, for a file that others refer to by name."""
    path = PurePosixPath(portable_name(name))
    return f"{path.stem}~{zlib.crc32(name.encode(errors='replace')):08x}{path.suffix}"
