"""The two ways that a page's messages travel: a WebSocket, or HTTP long polling.

The WebSocket is the quicker, but Safari may refuse one under a self-signed certificate.
"""

import asyncio
import secrets
from collections.abc import Callable, Coroutine
from typing import Any, Protocol

from aiohttp import WSCloseCode, web

from sensepipe.serving import MOST_CONNECTIONS
from sensepipe_plugins.phone.protocol import DISCONNECT_AFTER, LARGEST_MESSAGE


class Transport(Protocol):
    """A two-way connection to one page."""

    @property
    def closed(self) -> bool: ...

    async def receive(self, timeout: float) -> str | None:
        """None for what is not text, and on closing. Raises TimeoutError."""

    async def send(self, message: str | bytes) -> None: ...

    async def close(self, code: int) -> None: ...


class WebSocketTransport:
    """A `Transport` over a WebSocket."""

    def __init__(self, socket: web.WebSocketResponse) -> None:
        self._socket = socket

    @property
    def closed(self) -> bool:
        return self._socket.closed

    async def receive(self, timeout: float) -> str | None:
        data = (await self._socket.receive(timeout)).data
        return data if isinstance(data, str) else None

    async def send(self, message: str | bytes) -> None:
        if isinstance(message, str):
            await self._socket.send_str(message)
        else:
            await self._socket.send_bytes(message)

    async def close(self, code: int) -> None:
        await self._socket.close(code=code)


class PollingTransport:
    """A `Transport` over HTTP long polling."""

    def __init__(self) -> None:
        self._incoming = asyncio.Queue[str | None]()
        self._outgoing: str | bytes | None = None
        self._changed = asyncio.Condition()
        self.close_code: int | None = None

    @property
    def closed(self) -> bool:
        return self.close_code is not None

    async def receive(self, timeout: float) -> str | None:
        async with asyncio.timeout(timeout):
            return await self._incoming.get()

    async def send(self, message: str | bytes) -> None:
        async with self._changed:
            await self._changed.wait_for(lambda: self._outgoing is None)
            self._outgoing = message
            self._changed.notify_all()

    async def close(self, code: int) -> None:
        self.close_code = self.close_code or code
        self._incoming.put_nowait(None)
        async with self._changed:
            self._changed.notify_all()

    async def answer_send(self, request: web.BaseRequest) -> web.Response:
        try:
            async with asyncio.timeout(DISCONNECT_AFTER):
                await request.content.readexactly(LARGEST_MESSAGE + 1)
        except asyncio.IncompleteReadError as body:
            for line in body.partial.split(b"\n"):
                self._incoming.put_nowait(line.decode(errors="replace"))
            return web.Response(status=204)
        await self.close(WSCloseCode.MESSAGE_TOO_BIG)
        return _gone(self.close_code)

    async def answer_receive(self) -> web.Response:
        async with self._changed:
            await self._changed.wait_for(lambda: self._outgoing is not None or self.closed)
            message, self._outgoing = self._outgoing, None
            self._changed.notify_all()
        if self.closed:
            return _gone(self.close_code)
        kind = "application/json" if isinstance(message, str) else "image/jpeg"
        return web.Response(body=message, content_type=kind)


class PollingEndpoint:
    """Answers the POST requests that stand in for a WebSocket.

    `open` gives a KEY. `send/KEY` takes messages, one to a line. `receive/KEY` waits for one
    message. `close/KEY` ends it, after which the answer is 410, with the WebSocket's close code.
    """

    def __init__(self, serve: Callable[[Transport], Coroutine[Any, Any, None]]) -> None:
        self._serve = serve
        self._transports: dict[str, PollingTransport] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def answer(self, request: web.BaseRequest, path: str) -> web.Response:
        action, _, key = path.partition("/")
        if action == "open":
            return self._open()
        if action not in ("send", "receive", "close"):
            raise web.HTTPNotFound
        if not (transport := self._transports.get(key)):
            return _gone(None)
        if action == "send":
            return await transport.answer_send(request)
        if action == "receive":
            return await transport.answer_receive()
        await transport.close(WSCloseCode.OK)
        return web.Response(status=204)

    def _open(self) -> web.Response:
        if len(self._transports) >= MOST_CONNECTIONS:
            raise web.HTTPServiceUnavailable
        key = secrets.token_hex(16)
        self._transports[key] = PollingTransport()
        task = asyncio.create_task(self._run(key))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return web.Response(text=key)

    async def _run(self, key: str) -> None:
        transport = self._transports[key]
        try:
            await self._serve(transport)
            await transport.close(WSCloseCode.OK)
            await asyncio.sleep(1)  # so that a page between two requests still learns the code
        finally:
            del self._transports[key]


def _gone(close_code: int | None) -> web.Response:
    return web.Response(status=410, text=str(int(close_code or WSCloseCode.ABNORMAL_CLOSURE)))
