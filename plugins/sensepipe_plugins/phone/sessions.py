"""Which phone has the controls, and what each is sent. All of it runs on the server's thread."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from aiohttp import WSCloseCode
from msgspec.structs import replace

from sensepipe_plugins.phone.control_queue import ControlQueue
from sensepipe_plugins.phone.protocol import (
    DISCONNECT_AFTER,
    MOST_A_SECOND,
    OPEN_IN_ANOTHER_TAB,
    RELEASE_AFTER,
    ControlState,
    Got,
    Hello,
    decode,
    encode,
)
from sensepipe_plugins.phone.transports import Transport

STATUS_EVERY = 0.5


class PhoneSession:
    """One connection of one phone.

    Of each kind of message it is sent only the newest, and only once it has acknowledged the last.
    """

    def __init__(self, transport: Transport, hello: Hello) -> None:
        self.transport, self.id, self.tab = transport, hello.id, hello.tab
        self.state: ControlState | None = None
        self.stale_buttons = hello.buttons
        """Held since a time when the phone was not in control. They are no new presses."""
        self.unacknowledged: set[str] = set()
        self._unsent: dict[str, str | bytes] = {}
        self._wakeup = asyncio.Event()

    def post(self, kind: str, message: str | bytes) -> None:
        self._unsent[kind] = message
        self._wakeup.set()

    def post_picture(self, picture: bytes) -> None:
        if "picture" not in self.unacknowledged:  # or it would wait, and grow stale
            self.post("picture", picture)

    def acknowledge(self, kind: str) -> None:
        self.unacknowledged.discard(kind)
        self._wakeup.set()

    async def keep_sending(self) -> None:
        with suppress(ConnectionError):
            while await self._wakeup.wait():
                self._wakeup.clear()
                for kind in self._unsent.keys() - self.unacknowledged:
                    self.unacknowledged |= {kind} - {"seat"}
                    await self.transport.send(self._unsent.pop(kind))


class SessionManager:
    """Gives `on_state` each state of the phone in control, and None to release the controls.

    `saved_queue` is the queue as the last run left it.
    """

    def __init__(
        self, on_state: Callable[[ControlState | None], None], saved_queue: list[str]
    ) -> None:
        self.controller: PhoneSession | None = None
        self.queue = ControlQueue(saved_queue, time.monotonic())
        self.pictures: list[str] = []
        """The kinds that the phone in control may ask for."""
        self._on_state = on_state
        self._sessions: dict[str, PhoneSession] = {}
        self._chart: str | None = None

    def show(self, chart: str) -> None:
        self._chart = chart
        for session in self._sessions.values():
            session.post("chart", chart)

    def update(self) -> None:
        """Give up the places that are no longer kept, and pass the controls to the first."""
        self.queue.expire(time.monotonic())
        ids = self.queue.ids
        first = self._sessions.get(ids[0]) if ids else None
        if first is not self.controller:
            self.controller = first
            self._on_state(None)
            for session in self._sessions.values():
                self._post_status(session)

    async def serve(self, transport: Transport) -> None:
        hello = None
        with suppress(TimeoutError):
            hello = decode(await transport.receive(DISCONNECT_AFTER))
        if not isinstance(hello, Hello):
            return
        self.update()
        if not self.queue.join(hello.id):
            await transport.close(WSCloseCode.TRY_AGAIN_LATER)
            return
        session = self._sessions[hello.id] = PhoneSession(transport, hello)
        self.update()
        self._post_status(session)
        if self._chart:
            session.post("chart", self._chart)
        sending = asyncio.create_task(session.keep_sending())
        try:
            close_code = await self._listen(session)
        finally:
            sending.cancel()
            if self._sessions.get(session.id) is session:
                del self._sessions[session.id]
                self.queue.leave(session.id, time.monotonic())
                self.update()
        await transport.close(close_code)

    async def _listen(self, session: PhoneSession) -> int:
        """Until the session must end. Returns the close code."""
        allowance = float(MOST_A_SECOND)
        counted_at = state_at = status_at = time.monotonic()
        while not session.transport.closed and time.monotonic() < state_at + DISCONNECT_AFTER:
            message = None
            with suppress(TimeoutError):
                message = decode(await session.transport.receive(RELEASE_AFTER / 4))
            now = time.monotonic()
            allowance = min(allowance + (now - counted_at) * MOST_A_SECOND, MOST_A_SECOND) - 1
            counted_at = now
            if allowance < 0:
                return WSCloseCode.POLICY_VIOLATION
            if (newest := self._sessions.get(session.id)) is not session:
                # A page's own abandoned attempt may arrive late, and then it should try again.
                is_another_tab = newest and newest.tab != session.tab
                return OPEN_IN_ANOTHER_TAB if is_another_tab else WSCloseCode.OK
            if isinstance(message, Got):
                session.acknowledge(message.what)
            elif isinstance(message, ControlState):
                state_at = now
                self._take_state(session, message)
            if session.state and now > state_at + RELEASE_AFTER:
                self._release(session, session.state)
            if now > status_at + STATUS_EVERY:  # which also shows the page that the link is alive
                status_at = now
                self.update()
                self._post_status(session)
        return WSCloseCode.OK

    def _take_state(self, session: PhoneSession, state: ControlState) -> None:
        session.state = state
        if session is self.controller:
            session.stale_buttons &= state.buttons
            self._on_state(replace(state, buttons=state.buttons - session.stale_buttons))
        else:
            session.stale_buttons = state.buttons

    def _release(self, session: PhoneSession, last: ControlState) -> None:
        session.state, session.stale_buttons = None, last.buttons
        if session is self.controller:
            self._on_state(None)

    def _post_status(self, session: PhoneSession) -> None:
        ahead = self.queue.ids.index(session.id)
        pictures = [] if ahead else self.pictures
        session.post("seat", encode("seat", driving=not ahead, ahead=ahead, pictures=pictures))
