"""`inspector.page`."""

import asyncio
import math
import secrets
import time
from concurrent.futures import Future
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

import msgspec

from sensepipe import Many, Port, Raw, Source, observer, optional
from sensepipe.serving import WebServer
from sensepipe_plugins.inspector.paths import PathFinder, node_of, outputs_on_paths
from sensepipe_plugins.inspector.taps import Tap, TapUse

if TYPE_CHECKING:
    from aiohttp.web import WebSocketResponse

FIGURES_EVERY, READ_EVERY, IDLE_AFTER, SHORTEST_ANSWER = 1.0, 0.1, 2.0, 0.05
LARGEST_REQUEST = 1 << 20
_SENSOR_KINDS = ("Source", "HapticLoop", "Renderer")


class PageRequest(msgspec.Struct):
    """The page asks again once it has drawn an answer."""

    samples: dict[str, float] = {}
    """Outputs, each with the time of the last that the page has."""
    pictures: dict[str, float] = {}
    messages: list[str] = []
    """The outputs whose newest message is wanted."""
    overview: bool = False
    """Whether to follow messages from sensors to screens, and to find every output's type."""


@observer
class Inspector(Source):
    """Serves a page that shows the run, on this computer alone. `--inspect` adds one.

    It takes no step, and no message is kept for it, while nobody looks.
    """

    taps: Many[Raw] = optional()
    kinds: dict[str, str] = {}
    """The type of each tap's messages."""
    external: list[str] = []
    """The taps whose messages come from the world."""
    port: Port = 0
    token: str | None = None
    """Without it, a random one."""

    def start(self) -> None:
        self._taps = {tap.source: Tap(tap, self.kinds.get(tap.source, "Raw")) for tap in self.taps}
        self._requests: SimpleQueue[tuple[PageRequest, Future[str]]] = SimpleQueue()
        # On the wall's clock, as a page does not keep pace with virtual time.
        self._asked_at: dict[tuple[str, TapUse], float] = {}
        self._read_again_at = -math.inf
        self._sensors: set[str] = set()
        self._traced: set[str] = set()
        self._figures: dict[str, Any] = {"figured_at": -math.inf}
        token, page = self.token or secrets.token_hex(16), Path(__file__).with_name("page")
        self._server = WebServer(
            "127.0.0.1", self.port, token, page, self._serve_page, None, LARGEST_REQUEST
        )
        self.say(f"open http://127.0.0.1:{self._server.port}/{token}/")

    def step(self) -> None:
        now = self.now
        requests = [self._requests.get() for _ in range(self._requests.qsize())]
        is_due = bool(requests) and now > self._figures["figured_at"] + FIGURES_EVERY
        nodes = self._observe() if is_due else None
        for request, _ in requests:
            self._note(request)
        self._read_taps(now)
        if nodes is not None:
            traces = {name: tap.trace for name, tap in self._taps.items() if tap.trace}
            paths = PathFinder(nodes, self._sensors, traces, now).figures()
            self._figures = {"figured_at": now, "nodes": nodes, **paths}
        for request, answer in requests:
            if answer.set_running_or_notify_cancel():
                answer.set_result(msgspec.json.encode(self._answer(request, now)).decode())
        if self._asked_at and now >= self._read_again_at:
            self._read_again_at = now + READ_EVERY
            self.wake_at(self._read_again_at)

    def stop(self) -> None:
        self._server.close()

    async def _serve_page(self, connection: "WebSocketResponse") -> None:
        async for message in connection:
            try:
                request = msgspec.json.decode(message.data, type=PageRequest)
            except (msgspec.DecodeError, TypeError):
                return
            answer: Future[str] = Future()
            self._requests.put((request, answer))
            self.wake()
            await connection.send_str(await asyncio.wrap_future(answer))
            await asyncio.sleep(SHORTEST_ANSWER)

    def _observe(self) -> dict[str, Any]:
        nodes = {k: v for k, v in self.observe_run().items() if v["type"] != "inspector.page"}
        read = {link["source"] for node in nodes.values() for link in node["inputs"]}
        senders = {name for name, node in nodes.items() if node["kind"] in _SENSOR_KINDS}
        self._sensors = {
            *self.external,
            *(k for k in {*read, *self._taps} if node_of(k) in senders),
        }
        self._traced = outputs_on_paths(nodes, self._sensors)
        return nodes

    def _note(self, request: PageRequest) -> None:
        uses = {
            TapUse.SAMPLES: set(request.samples),
            TapUse.PICTURES: set(request.pictures),
            TapUse.TRACE: self._traced if request.overview else set(),
        }
        asked = [(name, use) for use, names in uses.items() for name in names & self._taps.keys()]
        self._asked_at |= dict.fromkeys(asked, time.monotonic())
        for tap in self._taps.values() if request.overview else ():
            tap.learn_kind()

    def _read_taps(self, now: float) -> None:
        oldest, uses = time.monotonic() - IDLE_AFTER, dict.fromkeys(self._taps, TapUse.NONE)
        self._asked_at = {key: at for key, at in self._asked_at.items() if at > oldest}
        for name, use in self._asked_at:
            uses[name] |= use
        for name, tap in self._taps.items():
            tap.read(uses[name], now)

    def _answer(self, request: PageRequest, now: float) -> dict[str, Any]:
        taps = self._taps
        return {
            "name": self.run.name.encode(errors="replace").decode(),
            "now": now,
            "outputs": {
                k: {"kind": v.kind, "has_pictures": v.has_pictures, "is_sensor": k in self._sensors}
                for k, v in taps.items()
            },
            "samples": {
                k: taps[k].samples(since) for k, since in request.samples.items() if k in taps
            },
            "messages": {name: taps[name].message() for name in request.messages if name in taps},
            "pictures": {
                name: taps[name].picture(since, now)
                for name, since in request.pictures.items()
                if name in taps and taps[name].has_pictures
            },
            **self._figures,
        }
