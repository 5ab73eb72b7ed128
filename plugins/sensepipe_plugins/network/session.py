"""Zenoh, closed to all but a rig's own machines."""

import atexit
import base64
import ctypes
import json
import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from sensepipe import DeviceError
from sensepipe.platform import install_command
from sensepipe.serving import bind
from sensepipe_plugins.network.fragments import FRAGMENT_BYTES
from sensepipe_plugins.network.keys import KeyFile
from sensepipe_plugins.network.machines import host_and_port

try:
    import zenoh as zenoh
except ImportError:
    raise DeviceError(f"Zenoh is not installed: {install_command('eclipse-zenoh<2')}") from None

LEASE_MS, OPEN_WITHIN_MS, RETRY_MS = 1300, 500, 100
CLOSE_WITHIN = 0.25
PUT_WITHIN_US = 300_000
"""How long a put waits on a full connection. A dead one must not hold up the one after it."""
_zenoh_thread = threading.local()


def reserve_reader_threads(connections: int) -> None:
    """Before any session. Closing a cut connection holds one of Zenoh's readers for up to 10 s."""
    os.environ.setdefault("ZENOH_RUNTIME", f"(rx: (worker_threads: {4 + 2 * connections}))")


def keep_thread_state() -> None:
    """Call it in a callback, or Python makes a thread state and maps a stack for each one."""
    if not hasattr(_zenoh_thread, "is_kept"):
        _zenoh_thread.is_kept = True
        ctypes.pythonapi.PyGILState_Ensure()  # which is counted, and never released


def open_session(key: KeyFile, address: str, dials: bool = False) -> zenoh.Session:
    """It listens at the address, or keeps dialling it."""
    if not dials:
        bind(*host_and_port(address)).close()  # for its plain words, if that cannot be done
    private, certificate, rig = (base64.b64encode(pem).decode() for pem in key)
    # Zenoh also trusts the web's authorities when it dials, so the address must be verified too.
    tls = {"enable_mtls": True, "verify_name_on_connect": True, "root_ca_certificate_base64": rig}
    for side in ("listen", "connect"):
        tls |= {f"{side}_private_key_base64": private, f"{side}_certificate_base64": certificate}
    retry = {"period_init_ms": RETRY_MS, "period_max_ms": RETRY_MS, "period_increase_factor": 1}
    waits = dict.fromkeys(["wait_before_drop", "max_wait_before_drop_fragments"], PUT_WITHIN_US)
    when_full = {"congestion_control": {"drop": waits}}
    off = {"enabled": False}
    settings = {
        "mode": "peer",
        "listen": {"endpoints": [] if dials else [f"tls/{address}"]},
        "connect": {"endpoints": [f"tls/{address}"] if dials else [], "retry": retry},
        "scouting": {"multicast": off, "gossip": off, "delay": 0},
        "open": {"return_conditions": {"connect_scouted": False, "declares": False}},
        "transport": {
            "unicast": {"open_timeout": OPEN_WITHIN_MS},
            "shared_memory": off,
            "link": {
                "protocols": ["tls"],
                "tls": tls,
                "tx": {"lease": LEASE_MS, "keep_alive": 5, "queue": when_full},
                "rx": {"max_message_size": 2 * FRAGMENT_BYTES},
            },
        },
    }
    try:
        return zenoh.open(zenoh.Config.from_json5(json.dumps(settings)))
    except zenoh.ZError as error:
        raise DeviceError(f"Zenoh cannot open {address}: {error}") from None


def close_in_background(session: zenoh.Session) -> threading.Thread:
    """Close it on a thread, as one whose connection is full and cut takes many seconds.

    A thread that returns from Zenoh while Python is shutting down aborts the process. So until
    this one has returned, the process, which holds only the link, ends without shutting down.
    """
    exit_at_once = atexit.register(partial(os._exit, 0))

    def close() -> None:
        with suppress(zenoh.ZError):
            session.close()  # type: ignore[no-untyped-call]
        atexit.unregister(exit_at_once)

    (thread := threading.Thread(target=close, daemon=True)).start()
    return thread


def close_all(sessions: Iterable[zenoh.Session]) -> None:
    deadline = time.monotonic() + CLOSE_WITHIN
    for thread in list(map(close_in_background, sessions)):
        thread.join(deadline - time.monotonic())
