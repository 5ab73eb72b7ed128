import ctypes
import os
import subprocess
from pathlib import Path

import psutil
import pytest

from support.system import IS_WINDOWS

NEW_NETWORK = 0x40000000


@pytest.fixture
def pylsl():
    """The module, for a test that is alone on a computer with no network.

    This thread, and the threads and processes that it starts, are in a namespace of their own.
    """
    if IS_WINDOWS:
        addresses = [each.address for own in psutil.net_if_addrs().values() for each in own]
        if any("." in address and not address.startswith("127.") for address in addresses):
            pytest.skip("LSL would announce itself on this computer's network")
        yield _pylsl()
        return
    libc = ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open("rb") as before:
        if libc.unshare(NEW_NETWORK):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("network namespaces need root")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield _pylsl()
        finally:
            assert not libc.setns(before.fileno(), NEW_NETWORK)


def _pylsl():
    from sensepipe_plugins.lsl.library import library

    return library().pylsl
