"""`network.link`."""

import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import GenericAlias
from typing import TYPE_CHECKING, Annotated, Any

from sensepipe import Filter, In, Out, Queue, Raw, Reader, external, installed_kinds
from sensepipe_plugins.network.diagnostics import PeerDiagnostics
from sensepipe_plugins.network.handshake import Mode, Partner, Route, handshake_between
from sensepipe_plugins.network.keys import read_key
from sensepipe_plugins.network.packets import OutgoingMessage
from sensepipe_plugins.network.peer import Peer
from sensepipe_plugins.network.routes import RouteSender

if TYPE_CHECKING:
    from sensepipe_plugins.network.transport import Transport

HEARTBEAT_EVERY, FLUSH_TIMEOUT = 0.1, 0.6
TOPICS = ("sensepipe", "sensepipe-bulk")
"""Of the two connections to each machine. Zenoh sends a topic only where it is subscribed to."""


class NetworkLink(Filter):
    """Carries messages to and from other machines. `--machine` adds one, with its settings."""

    name: str
    """This machine's."""
    address: str
    key: str
    """Its file. This is no path, so that no recording carries it along."""
    partners: dict[str, Partner]
    pipeline: dict[str, str] = {}
    """A digest of each part, to compare with the partners'."""

    def extra_ports(self) -> Mapping[str, Any]:
        ports: dict[str, Any] = {}
        for partner in self.partners.values():
            for route in partner.sends:
                ports[route.port] = In[Raw] if route.mode == "newest" else Queue[Raw]
            for route in partner.takes:
                ports[route.port] = Annotated[GenericAlias(Out, route.message), external()]
        return ports

    def start(self) -> None:
        installed_kinds()  # so that the times in things of theirs are converted
        self._peers: dict[str, Peer] = {}
        self._diagnostics: dict[str, PeerDiagnostics] = {}
        self._routes: dict[str, Route] = {}
        self._senders: dict[str, list[RouteSender]] = defaultdict(list)
        self._transports: list[Transport] = []
        self._heartbeat_at = 0.0
        with ExitStack() as closing:
            if self.run.has_devices:
                self._open(closing)
                self.wake()
            self._closing = closing.pop_all()

    def step(self) -> None:
        now = self.now
        for port, route in self._routes.items():
            for raw in _unsent(getattr(self, port), route.mode):
                outgoing = OutgoingMessage(raw, is_wrapped=route.message is Raw)
                for sender in self._senders[port]:
                    sender.add(outgoing, now)
        is_due = now >= self._heartbeat_at
        for peer in self._peers.values():
            if is_due or peer.heartbeat_due:
                peer.send_heartbeat()
            peer.flush()
        if is_due and self._peers:
            self._heartbeat_at = now + HEARTBEAT_EVERY
            self.wake_at(self._heartbeat_at)
            for peer in self._peers.values():
                peer.ping_bulk()
            for transport in self._transports:
                transport.keep_alive()
            self._review()

    def stop(self) -> None:
        deadline = time.monotonic() + FLUSH_TIMEOUT
        while self.now and time.monotonic() < deadline and self._unacknowledged():
            self.step()
            time.sleep(0.005)
        for name, count in self._unacknowledged().items():
            self.say(f"{name} may not have had the last {count} messages of its queues.")
        self._review()
        self._closing.close()

    def _unacknowledged(self) -> dict[str, int]:
        return {
            name: n for name, peer in self._peers.items() if (n := peer.unacknowledged_events())
        }

    def _open(self, closing: ExitStack) -> None:
        from sensepipe_plugins.network.session import (
            close_all,
            open_session,
            reserve_reader_threads,
        )
        from sensepipe_plugins.network.transport import DiallingTransport, Transport

        reserve_reader_threads(len(TOPICS) * len(self.partners))
        key = read_key(Path(self.key), self.address)
        listening = open_session(key, self.address)
        closing.callback(
            lambda: close_all({listening, *(each.session for each in self._transports)})
        )
        for name, partner in self.partners.items():
            dial = partial(open_session, key, partner.address, dials=True)
            for topic in TOPICS:
                self._transports.append(
                    DiallingTransport(dial, topic, self.name, name)
                    if name < self.name
                    else Transport(listening, topic, self.name, name)
                )
                closing.callback(self._transports[-1].close)
            transports = self._transports[-len(TOPICS) :]
            handshake = handshake_between(self.pipeline, self.name, name, partner)
            self._peers[name] = peer = Peer(self, partner, handshake, transports)
            self._diagnostics[name] = PeerDiagnostics(name, partner.address, self.key, self.say)
            for transport in transports:
                transport.listen(peer.receive)
            for route, sender in zip(partner.sends, peer.senders, strict=True):
                self._routes[route.port] = route
                self._senders[route.port].append(sender)

    def _review(self) -> None:
        now, peers = self.now, self._peers
        self.set_details(
            {name: own.review(peers[name], now) for name, own in self._diagnostics.items()}
        )


def _unsent(inlet: Reader[Raw], mode: Mode) -> list[Raw]:
    """For a link that has started again, `fresh` gives the state that the last one had read."""
    every = [] if mode == "newest" else list(inlet)
    return every if every or mode == "every" else list(filter(None, [inlet.fresh()]))
