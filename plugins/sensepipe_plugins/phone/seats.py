"""Who has the controls, and what each phone is sent. All of it runs on the server's thread."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from sensepipe_plugins.phone.wire import Got, Hello, State, heard_in, say

if TYPE_CHECKING:
    from aiohttp.web import WebSocketResponse

LET_GO_AFTER, GIVE_UP_AFTER = 1.0, 10.0
"""Of silence: when its controls are released, and when it is cut off."""
KEPT_FOR = 10.0
"""How long the controls wait for a phone whose connection has broken."""
MOST_A_SECOND = 500
TOO_MANY, REPLACED = 1008, 4000


class Phone:
    """Of each kind of news it is sent only the newest, and only when it has dealt with the last."""

    def __init__(self, connection: "WebSocketResponse", id: str) -> None:
        self.connection, self.id = connection, id
        self.state: State | None = None
        self.awaited: set[str] = set()
        self._unsent: dict[str, str | bytes] = {}
        self._news = asyncio.Event()

    def post(self, kind: str, news: str | bytes) -> None:
        self._unsent[kind] = news
        self._news.set()

    def post_picture(self, picture: bytes) -> None:
        if "picture" not in self.awaited:  # or it would wait, and grow stale
            self.post("picture", picture)

    def got(self, kind: str) -> None:
        self.awaited.discard(kind)
        self._news.set()

    async def keep_sending(self) -> None:
        with suppress(ConnectionError):
            while await self._news.wait():
                self._news.clear()
                for kind in self._unsent.keys() - self.awaited:
                    news = self._unsent.pop(kind)
                    self.awaited |= {kind} - {"seat"}
                    if isinstance(news, str):
                        await self.connection.send_str(news)
                    else:
                        await self.connection.send_bytes(news)


class Seats:
    """The first phone has the controls, and the rest wait in turn. `steer(None)` releases them."""

    def __init__(self, steer: Callable[[State | None], None]) -> None:
        self.driver: Phone | None = None
        self._steer = steer
        self._phones: list[Phone] = []
        self._kept_for, self._kept_until = "", 0.0
        self._chart: str | None = None
        self._offers: list[str] = []

    def show(self, chart: str) -> None:
        self._chart = chart
        for phone in self._phones:
            phone.post("chart", chart)

    def offer(self, pictures: list[str]) -> None:
        self._offers = pictures

    async def talk(self, connection: "WebSocketResponse") -> None:
        with suppress(TimeoutError):
            if isinstance(hello := heard_in((await connection.receive(GIVE_UP_AFTER)).data), Hello):
                await self._attend(Phone(connection, hello.id))

    async def _attend(self, phone: Phone) -> None:
        self._phones = [other for other in self._phones if other.id != phone.id] + [phone]
        if self.driver and self.driver.id == phone.id:
            self.driver = phone
        if self._chart:
            phone.post("chart", self._chart)
        sending = asyncio.create_task(phone.keep_sending())
        try:
            await self._listen(phone)
        finally:
            sending.cancel()
            self._phones = [other for other in self._phones if other is not phone]
            if phone is self.driver:
                self.driver, self._kept_for = None, phone.id
                self._kept_until = time.monotonic() + KEPT_FOR
                self._steer(None)

    async def _listen(self, phone: Phone) -> None:
        connection, allowance = phone.connection, float(MOST_A_SECOND)
        heard_at = stated_at = told_at = time.monotonic()
        self._tell_seat(phone)
        while not connection.closed and time.monotonic() < stated_at + GIVE_UP_AFTER:
            said = None
            with suppress(TimeoutError):
                said = heard_in((await connection.receive(LET_GO_AFTER / 4)).data)
            now = time.monotonic()
            allowance = min(allowance + (now - heard_at) * MOST_A_SECOND, MOST_A_SECOND) - 1
            heard_at = now
            if allowance < 0 or phone not in self._phones:
                await connection.close(code=TOO_MANY if allowance < 0 else REPLACED)
                return
            if isinstance(said, Got):
                phone.got(said.what)
            elif isinstance(said, State):
                stated_at = now
                self._take(phone, said)
            if phone.state and now > stated_at + LET_GO_AFTER:
                self._take(phone, None)
            if now > told_at + 0.5:  # which also shows the page that the link is alive
                told_at = now
                self._tell_seat(phone)

    def _take(self, phone: Phone, state: State | None) -> None:
        phone.state = state
        if phone is self.driver:
            self._steer(state)

    def _tell_seat(self, phone: Phone) -> None:
        is_kept = time.monotonic() < self._kept_until
        if not self.driver and (
            phone.id == self._kept_for if is_kept else phone is self._phones[0]
        ):
            self.driver = phone
        phone.post("seat", say("seat", driving=phone is self.driver, pictures=self._offers))
