"""Zenoh, closed to all but a rig's own machines."""

import base64
import json
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from sensepipe import DeviceError
from sensepipe.serving import bind
from sensepipe_plugins.network.keys import KeyFile
from sensepipe_plugins.network.machines import host_and_port
from sensepipe_plugins.network.packets import LARGE, LONGEST_PACKET

try:
    import zenoh
except ImportError:
    raise DeviceError("Zenoh is not installed. Install sensepipe[network].") from None

# TCP waits ever longer between tries, so after a cut a new connection is quicker than the old.
LEASE_MS, OPEN_WITHIN_MS, RETRY_MS = 1000, 500, 100


def open_session(address: str, key: KeyFile, dialled: Collection[str]) -> zenoh.Session:
    bind(*host_and_port(address)).close()  # for its plain words, if that cannot be done
    private, certificate, rig = (base64.b64encode(pem).decode() for pem in key)
    # Zenoh also trusts the web's authorities when it dials, so the address must be verified too.
    tls = {"enable_mtls": True, "verify_name_on_connect": True, "root_ca_certificate_base64": rig}
    for side in ("listen", "connect"):
        tls |= {f"{side}_private_key_base64": private, f"{side}_certificate_base64": certificate}
    retry = {"period_init_ms": RETRY_MS, "period_max_ms": RETRY_MS, "period_increase_factor": 1}
    off = {"enabled": False}
    settings = {
        "mode": "peer",
        "listen": {"endpoints": [f"tls/{address}"]},
        "connect": {"endpoints": [f"tls/{other}" for other in dialled], "retry": retry},
        "scouting": {"multicast": off, "gossip": off, "delay": 0},
        "open": {"return_conditions": {"connect_scouted": False, "declares": False}},
        "transport": {
            "unicast": {"open_timeout": OPEN_WITHIN_MS},
            "shared_memory": off,
            "link": {
                "protocols": ["tls"],
                "tls": tls,
                "tx": {"lease": LEASE_MS, "keep_alive": 5},
                "rx": {"max_message_size": LONGEST_PACKET},
            },
        },
    }
    try:
        return zenoh.open(zenoh.Config.from_json5(json.dumps(settings)))
    except zenoh.ZError as error:
        raise DeviceError(f"Zenoh cannot open {address}: {error}") from None


class Line:
    """Packets to and from one machine, in order. `put` never waits for the network."""

    def __init__(self, session: zenoh.Session, here: str, there: str) -> None:
        self._session, self._inward = session, f"sensepipe/{there}/{here}"
        self._quick, self._sure = (
            session.declare_publisher(
                f"sensepipe/{here}/{there}", congestion_control=when_full, express=True
            )
            for when_full in (zenoh.CongestionControl.DROP, zenoh.CongestionControl.BLOCK)
        )
        self._porter = ThreadPoolExecutor(1, f"link to {there}")
        self._carried: Future[None] | None = None

    def listen(self, hear: Callable[[bytes], None]) -> None:
        """`hear` runs on Zenoh's own thread, which saves waking another."""
        callback: zenoh.handlers.Callback[zenoh.Sample] = zenoh.handlers.Callback(
            lambda sample: hear(sample.payload.to_bytes()), indirect=False
        )
        self._session.declare_subscriber(self._inward, callback)

    def put(self, packet: bytes, must_go: bool = False) -> None:
        """One that is large or must go waits on a thread, as does all that would overtake it."""
        if must_go or len(packet) > LARGE or (self._carried and not self._carried.done()):
            self._carried = self._porter.submit(self._sure.put, packet)
        else:
            with suppress(zenoh.ZError):
                self._quick.put(packet)

    def close(self) -> None:
        self._porter.shutdown(wait=False, cancel_futures=True)
