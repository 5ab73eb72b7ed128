"""Holds a file as programs on Windows do."""

from contextlib import contextmanager


@contextmanager
def locked(path, writing=None):
    """Open with no sharing, so that nobody else can read, write or replace it."""
    import _winapi

    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    handle = _winapi.CreateFile(str(path), access, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        if writing:
            _winapi.WriteFile(handle, writing)
        yield
    finally:
        _winapi.CloseHandle(handle)
