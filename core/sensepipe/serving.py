"""Servers for nodes: on a thread of their own, and with only so many connections."""

import asyncio
import errno
import html
import importlib
import logging
import secrets
import socket
import ssl
import threading
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sensepipe.errors import DeviceError
from sensepipe.platform import FORBIDDEN_PORT_REASON, allow_rebinding

if TYPE_CHECKING:
    from aiohttp import web

MOST_CONNECTIONS = 64
"""How many connections a server holds at once."""
AUTHENTICATE_WITHIN = 10.0
"""The seconds that a connection to a `WebServer` has to show its token."""
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_REFUSAL = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>sensepipe</title>
<body style="max-width: 30em; margin: auto; padding: 1em; font: 18px/1.4 system-ui, sans-serif">
<h1 style="font-size: 1.3em">This address is incomplete or out of date</h1>
<p>{advice}</p>
"""
_REFUSAL_HEADERS = _HEADERS | {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
}
_ADVICE = "Open the whole address that the running pipeline printed in its terminal."

PostHandler = Callable[["web.BaseRequest", str], Awaitable["web.StreamResponse"]]
"""The type of a `WebServer`'s `on_post`."""


def bind(host: str, port: int, kind: socket.SocketKind = socket.SOCK_STREAM) -> socket.socket:
    """A socket that does not block. Raises DeviceError, with the cause."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=kind)[0]
        bound = socket.socket(family, kind)
    except (OSError, UnicodeError):
        raise DeviceError(f'it cannot listen on "{host}", which is no address.') from None
    try:
        allow_rebinding(bound)
        bound.bind(address)
        if kind == socket.SOCK_STREAM:
            bound.listen()
    except OSError as error:
        bound.close()
        reason = {
            errno.EADDRINUSE: "it is in use. Stop the program that has it, or set another port",
            errno.EACCES: f"{FORBIDDEN_PORT_REASON}. Set another port",
            errno.EADDRNOTAVAIL: "that address is not this computer's",
        }.get(error.errno or 0, error.strerror)
        raise DeviceError(f"it cannot listen on port {port} of {host}: {reason}.") from None
    bound.setblocking(False)
    return bound


class EventLoopThread:
    """Runs a coroutine on a thread of its own, until `close`."""

    def __init__(self, work: Coroutine[Any, Any, None]) -> None:
        # Not Windows' default, the proactor. That takes over the signal wake-up of the thread that
        # makes it, and fails to accept when a client hangs up early.
        self._runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
        self._loop = self._runner.get_loop()
        self._task = self._loop.create_task(work)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def call(self, function: Callable[..., object], *arguments: object) -> None:
        """Soon, on that thread. If the coroutine has failed, this raises its error."""
        if self._task.done():
            self._task.result()
        self._loop.call_soon_threadsafe(function, *arguments)

    def close(self) -> None:
        """Cancels the coroutine, and waits for the thread to end."""
        with suppress(RuntimeError):  # it has ended already
            self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join()

    def _run(self) -> None:
        with self._runner:
            self._loop.run_until_complete(asyncio.wait([self._task]))


class Server(EventLoopThread):
    """`serve` is given each connection, and a function that marks that one as trusted.

    When it is full, the oldest untrusted one is closed, so silent ones can lock nobody out.
    """

    def __init__(
        self,
        host: str,
        port: int,
        serve: Callable[[socket.socket, Callable[[], None]], Awaitable[None]],
    ) -> None:
        self._listener, self._serve = bind(host, port), serve
        self.port: int = self._listener.getsockname()[1]
        """The one that it listens on, which the system chose if 0 was asked for."""
        self._trusted: dict[asyncio.Task[None], bool] = {}
        super().__init__(self._accept())

    def close(self) -> None:
        super().close()
        self._listener.close()

    async def _accept(self) -> None:
        while True:
            with suppress(OSError):  # a client that has gone already gives one of several
                peer, _ = await self._loop.sock_accept(self._listener)
                if len(self._trusted) < MOST_CONNECTIONS or self._evict_untrusted():
                    task = asyncio.create_task(self._handle_connection(peer))
                    task.add_done_callback(lambda done: self._trusted.pop(done, None))
                    self._trusted[task] = False
                else:
                    peer.close()
            await asyncio.sleep(0.002)  # so that a flood of connections costs little

    def _evict_untrusted(self) -> bool:
        oldest = next((task for task, trusted in self._trusted.items() if not trusted), None)
        if oldest:
            del self._trusted[oldest]
            oldest.cancel()
        return oldest is not None

    async def _handle_connection(self, peer: socket.socket) -> None:
        task = asyncio.current_task()

        def mark_trusted() -> None:
            if task and task in self._trusted:
                self._trusted[task] = True

        with suppress(OSError):
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            await self._serve(peer, mark_trusted)


class WebServer(Server):
    """Serves `folder` under `/TOKEN/`, and gives `on_socket` each WebSocket to `socket`.

    `on_post` answers POST requests, and is also given the path after the token. Without the token,
    or from another origin, every request is refused, with a page on which `advice` says what to do.
    """

    def __init__(
        self,
        host: str,
        port: int,
        token: str,
        folder: Path,
        on_socket: "Callable[[web.WebSocketResponse], Awaitable[None]]",
        tls: ssl.SSLContext | None = None,
        largest_message: int = 2048,
        *,
        on_post: PostHandler | None = None,
        advice: str = _ADVICE,
    ) -> None:
        importlib.import_module("aiohttp.web")  # now, and not while the first visitor waits
        self._token, self._on_socket, self._tls = token.encode(), on_socket, tls
        self._files = {path.name: path for path in folder.iterdir() if path.suffix in _TYPES}
        self._largest_message, self._on_post = largest_message, on_post
        self._refusal = _REFUSAL.format(advice=html.escape(advice))
        super().__init__(host, port, self._serve_http)

    async def _serve_http(self, peer: socket.socket, mark_trusted: Callable[[], None]) -> None:
        from aiohttp import web

        loop, quiet = asyncio.get_running_loop(), logging.Logger("strangers", logging.CRITICAL)
        deadline, is_trusted, closed = loop.time() + AUTHENTICATE_WITHIN, False, asyncio.Event()

        class OneConnection(web.Server):
            def connection_lost(self, handler: Any, exc: BaseException | None = None) -> None:
                super().connection_lost(handler, exc)
                closed.set()

        async def answer(request: "web.BaseRequest") -> "web.StreamResponse":
            nonlocal is_trusted
            token, _, name = request.path[1:].partition("/")
            if not self._is_authorized(request, token):
                refusal = web.Response(
                    status=403,
                    text=self._refusal,
                    content_type="text/html",
                    headers=_REFUSAL_HEADERS,
                )
                refusal.force_close()
                return refusal
            is_trusted = True
            mark_trusted()
            return await self._answer(request, name)

        server = OneConnection(answer, logger=quiet, access_log=None, keepalive_timeout=5)
        timeout = AUTHENTICATE_WITHIN if self._tls else None
        transport, _ = await loop.connect_accepted_socket(
            server, peer, ssl=self._tls, ssl_handshake_timeout=timeout
        )
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await closed.wait()
            if is_trusted:
                await closed.wait()
        finally:
            transport.abort()

    def _is_authorized(self, request: "web.BaseRequest", token: str) -> bool:
        own = f"{'https' if self._tls else 'http'}://{request.host}"
        is_right = secrets.compare_digest(token.encode(errors="replace"), self._token)
        return is_right and request.headers.get("Origin", own) == own

    async def _answer(self, request: "web.BaseRequest", name: str) -> "web.StreamResponse":
        from aiohttp import web

        if name == "socket":
            connection = web.WebSocketResponse(
                timeout=1, max_msg_size=self._largest_message + 1, compress=False
            )
            await connection.prepare(request)
            try:
                with suppress(ConnectionError):
                    await self._on_socket(connection)
            except Exception as error:  # aiohttp would keep it quiet, with what strangers cause
                self._loop.call_exception_handler({"message": "failed", "exception": error})
            return connection
        if request.method == "POST" and self._on_post:
            return await self._on_post(request, name)
        if request.path.count("/") < 2:
            raise web.HTTPFound(f"{request.path}/")
        if not (file := self._files.get(name or "index.html")):
            raise web.HTTPNotFound
        return web.Response(
            text=file.read_text("utf-8"), content_type=_TYPES[file.suffix], headers=_HEADERS
        )
