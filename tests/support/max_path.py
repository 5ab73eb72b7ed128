r"""A `sitecustomize` that holds Python to MAX_PATH, as Windows does by default and Wine does not.

By Microsoft's "Maximum Path Length Limitation": a path has at most 259 characters once it is
made absolute, and that of a new folder 247, unless it begins `\\?\`.
"""

import errno
import nt
import os
import sys

LIMITS = dict.fromkeys(["open", "os.listdir", "os.scandir", "os.remove", "os.rmdir"], 259)
LIMITS |= {"os.rename": 259, "os.mkdir": 247}


def is_too_long(path, limit=259):
    if not isinstance(path, str | os.PathLike):
        return False
    path = os.fspath(path)
    return not path.startswith("\\\\?\\") and len(nt._getfullpathname(path or ".")) > limit


def refuse(path, limit=259):
    if is_too_long(path, limit):
        raise FileNotFoundError(errno.ENOENT, "Past MAX_PATH", path, 3)


def audit(event, arguments):
    if limit := LIMITS.get(event):
        for path in arguments[:2]:
            refuse(path, limit)


def limited(function):
    return lambda path, *more, **options: refuse(path) or function(path, *more, **options)


def limited_test(function):
    return lambda path: not is_too_long(path) and function(path)


sys.addaudithook(audit)
os.stat = nt.stat = limited(os.stat)
os.lstat = limited(os.lstat)
for name in ("exists", "isdir", "isfile"):
    setattr(os.path, name, limited_test(getattr(os.path, name)))
