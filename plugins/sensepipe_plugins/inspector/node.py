"""`inspector.page`."""

import asyncio
import math
import secrets
from concurrent.futures import Future
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from sensepipe import Many, Port, Raw, Source, optional
from sensepipe.serving import WebServer
from sensepipe_plugins.inspector.paths import paths_in
from sensepipe_plugins.inspector.taps import PICTURED, Tap

if TYPE_CHECKING:
    from aiohttp.web import WebSocketResponse

FIGURES_EVERY, REST_AFTER, SHORTEST_ANSWER = 1.0, 1.0, 0.05
Since = Annotated[dict[str, float], msgspec.Meta(max_length=16)]


class Ask(msgspec.Struct):
    """The page asks again once it has drawn an answer. Each output comes with what it has had."""

    samples: Since = {}
    pictures: Since = {}


class Inspector(Source):
    """Serves a page that shows the run, on this computer alone. `--inspect` adds one.

    It takes no step, and no message is kept for it, while nobody looks.
    """

    taps: Many[Raw] = optional()
    kinds: dict[str, str] = {}
    """The type of each tap's messages."""
    port: Port = 0
    token: str | None = None
    """Without it, a random one."""

    def start(self) -> None:
        self._taps = {tap.source: Tap(tap, self.kinds.get(tap.source, "")) for tap in self.taps}
        self._asks: SimpleQueue[tuple[Ask, Future[str]]] = SimpleQueue()
        self._asked_at: dict[str, float] = {}
        self._figures: dict[str, Any] = {"nodes": {}, "paths": []}
        self._figured_at = -math.inf
        token, page = self.token or secrets.token_hex(16), Path(__file__).with_name("page")
        self._server = WebServer("127.0.0.1", self.port, token, page, self._talk, None, 1 << 14)
        self.say(f"open http://127.0.0.1:{self._server.port}/{token}/")

    def step(self) -> None:
        while not self._asks.empty():
            ask, answer = self._asks.get()
            if answer.set_running_or_notify_cancel():
                answer.set_result(msgspec.json.encode(self._answer(ask)).decode())
                self.wake_at(self.now + REST_AFTER)
        for name in [k for k, time in self._asked_at.items() if self.now >= time + REST_AFTER]:
            del self._asked_at[name]
            self._taps[name].rest()

    def stop(self) -> None:
        self._server.close()

    async def _talk(self, connection: "WebSocketResponse") -> None:
        async for message in connection:
            try:
                ask = msgspec.json.decode(message.data, type=Ask)
            except (msgspec.DecodeError, TypeError):
                return
            answer: Future[str] = Future()
            self._asks.put((ask, answer))
            self.wake()
            await connection.send_str(await asyncio.wrap_future(answer))
            await asyncio.sleep(SHORTEST_ANSWER)

    def _answer(self, ask: Ask) -> dict[str, Any]:
        now, taps = self.now, self._taps
        if now > self._figured_at + FIGURES_EVERY:
            nodes = {k: v for k, v in self.observe_run().items() if v["type"] != "inspector.page"}
            self._figures, self._figured_at = {"nodes": nodes, "paths": paths_in(nodes)}, now
        self._asked_at |= dict.fromkeys((ask.samples | ask.pictures).keys() & taps.keys(), now)
        return {
            "name": self.run.name.encode(errors="replace").decode(),
            "now": now,
            "outputs": {name: tap.kind for name, tap in taps.items()},
            "samples": {k: taps[k].samples(since) for k, since in ask.samples.items() if k in taps},
            "pictures": {
                name: taps[name].picture(since, now)
                for name, since in ask.pictures.items()
                if name in taps and taps[name].kind in PICTURED
            },
            **self._figures,
        }
