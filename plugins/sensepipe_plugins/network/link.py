"""`network.link`."""

import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any

from sensepipe import Filter, In, Out, Queue, Raw, Reader, external, installed_kinds
from sensepipe_plugins.network.bulletin import Bulletin
from sensepipe_plugins.network.keys import read_key
from sensepipe_plugins.network.packets import Parcel
from sensepipe_plugins.network.peer import Peer
from sensepipe_plugins.network.routes import Departures
from sensepipe_plugins.network.terms import Mode, Partner, Route, terms_between

BEAT_EVERY, PARTING_PATIENCE = 0.1, 0.6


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
        self._bulletins: dict[str, Bulletin] = {}
        self._routes: dict[str, Route] = {}
        self._departures: dict[str, list[Departures]] = defaultdict(list)
        self._beat_at = 0.0
        with ExitStack() as closing:
            if self.run.has_devices:
                self._open(closing)
                self.wake()
            self._closing = closing.pop_all()

    def step(self) -> None:
        now = self.now
        for port, route in self._routes.items():
            for raw in _news(getattr(self, port), route.mode):
                parcel = Parcel(raw, is_wrapped=route.message is Raw)
                for departures in self._departures[port]:
                    departures.add(parcel, now)
        is_due = now >= self._beat_at
        for peer in self._peers.values():
            if is_due or peer.owes_beat:
                peer.beat()
            peer.flush()
        if is_due and self._peers:
            self._beat_at = now + BEAT_EVERY
            self.wake_at(self._beat_at)
            self._review()

    def stop(self) -> None:
        deadline = time.monotonic() + PARTING_PATIENCE
        while self.now and time.monotonic() < deadline and self._unanswered():
            self.step()
            time.sleep(0.005)
        for name, count in self._unanswered().items():
            self.say(f"{name} may not have had the last {count} messages of its queues.")
        self._review()
        self._closing.close()

    def _unanswered(self) -> dict[str, int]:
        return {name: n for name, peer in self._peers.items() if (n := peer.events_on_their_way())}

    def _open(self, closing: ExitStack) -> None:
        from sensepipe_plugins.network.line import DialledLine, Line
        from sensepipe_plugins.network.session import close_all, make_room, open_session

        make_room(len(self.partners))
        key = read_key(Path(self.key), self.address)
        listening = open_session(key, self.address)
        lines: list[Line] = []
        closing.callback(lambda: close_all({listening, *(line.session for line in lines)}))
        for name, partner in self.partners.items():
            dial = partial(open_session, key, partner.address, dials=True)
            names = self.name, name
            line = DialledLine(dial, *names) if name < self.name else Line(listening, *names)
            lines.append(line)
            closing.callback(line.close)
            terms = terms_between(self.pipeline, self.name, name, partner)
            self._peers[name] = peer = Peer(self, partner, terms, line.put)
            self._bulletins[name] = Bulletin(name, partner.address, self.key, self.say)
            line.listen(peer.hear)
            for route, departures in zip(partner.sends, peer.departures, strict=True):
                self._routes[route.port] = route
                self._departures[route.port].append(departures)

    def _review(self) -> None:
        now, peers = self.now, self._peers
        self.set_details(
            {name: own.review(peers[name], now) for name, own in self._bulletins.items()}
        )


def _news(inlet: Reader[Raw], mode: Mode) -> list[Raw]:
    """For a link that has started again, `fresh` gives the state that the last one had read."""
    every = [] if mode == "newest" else list(inlet)
    return every if every or mode == "every" else list(filter(None, [inlet.fresh()]))
