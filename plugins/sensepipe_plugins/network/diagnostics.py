"""Tells a person how a link stands and, when it is silent, finds out why."""

import socket
import ssl
import threading
from collections.abc import Callable
from typing import Any

from sensepipe_plugins.network.machines import host_and_port
from sensepipe_plugins.network.peer import Peer

PROBE_EVERY, REPORT_EVERY = 1.0, 5.0
PROBE_TIMEOUT = 3.0
"""Windows tries a closed port for 2 s before it reports the refusal."""


class PeerDiagnostics:
    """Reports each change in the state of the link to one machine, and its losses."""

    def __init__(self, name: str, address: str, key: str, say: Callable[[str], None]) -> None:
        self._name, self._address, self._say = name, address, say
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._tls.load_verify_locations(key)
        self._tls.load_cert_chain(key)
        self._diagnosis = self._reported = ("waiting", "")
        self._probe: threading.Thread | None = None
        self._probe_at, self._report_at, self._silent_probes = PROBE_EVERY / 2, 0.0, 0
        self._was_up = False
        self._losses: dict[str, int] = {}

    def review(self, peer: Peer, now: float) -> dict[str, Any]:
        """Returns its row, for the report and the inspector."""
        state, cause = self._status(peer, now)
        if (state, cause) != self._reported and (cause or state != "waiting"):
            self._reported = (state, cause)
            self._say(f"{self._name} is {state}{f': {cause}' if cause else ''}.")
        if now >= self._report_at:
            self._report_losses(peer, now)
        clock = peer.clock
        return {
            "state": state,
            "cause": cause,
            "round_trip_ms": round(1e3 * clock.round_trip, 3),
            "offset_s": round(now - clock.local(now), 6),
            "drift_ppm": round(1e6 * clock.drift, 1),
            **peer.counts,
            "skipped": sum(sender.skipped for sender in peer.senders),
            "gaps": sum(receiver.lost for receiver in peer.receivers),
        }

    def _status(self, peer: Peer, now: float) -> tuple[str, str]:
        if peer.is_up(now):
            self._was_up, self._diagnosis, self._silent_probes = True, ("waiting", ""), 0
            return "up", ""
        if peer.refusal and peer.is_heard(now):
            return "refused", peer.refusal
        if now >= self._probe_at and not (self._probe and self._probe.is_alive()):
            self._probe_at = now + PROBE_EVERY
            self._probe = threading.Thread(target=self._probe_tls, daemon=True)
            self._probe.start()
        state, cause = self._diagnosis
        return "down" if state == "waiting" and self._was_up else state, cause

    def _probe_tls(self) -> None:
        """Zenoh retries a refused handshake in silence, so make one of our own."""
        host, port = host_and_port(self._address)
        silent, self._silent_probes = self._silent_probes + 1, 0
        try:
            with socket.create_connection((host, port), PROBE_TIMEOUT) as plain:
                self._tls.wrap_socket(plain, server_hostname=host).close()
        except ssl.SSLCertVerificationError:
            self._diagnosis = "refused", "its key and ours are not from the same `pipe keys`"
        except ssl.SSLError:
            self._diagnosis = "refused", f"some other program answers at {self._address}"
        except ConnectionRefusedError:
            self._diagnosis = (
                "waiting",
                f"nothing runs at {self._address}, or its pipeline needs no link",
            )
        except OSError:
            self._diagnosis = (
                "waiting",
                f"{self._address} does not answer. Check that it runs, and cables and firewalls",
            )
        else:
            self._silent_probes = silent
            if silent > 3:
                cause = "it has our keys, but says nothing to us. Its pipeline may differ"
                self._diagnosis = "refused", f"{cause}, or a firewall here may keep it out"

    def _report_losses(self, peer: Peer, now: float) -> None:
        losses = {f"lost from {end.port}": end.lost for end in peer.receivers}
        losses["dropped as faulty"] = peer.counts["bad"]
        for words, count in losses.items():
            if new := count - self._losses.get(words, 0):
                example = f", such as {peer.last_fault[:200]}" * words.endswith("faulty")
                self._say(f"{new} of {self._name}'s messages were {words}{example}.")
                self._report_at = now + REPORT_EVERY
        self._losses = losses
