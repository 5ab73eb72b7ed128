"""`phone.link`."""

import io
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sensepipe import (
    BadFile,
    DepthFrame,
    In,
    Key,
    Out,
    Picture,
    Port,
    Problem,
    Scene,
    Source,
    Text,
    external,
    optional,
    unlisted,
    vec,
)
from sensepipe.geometry import UNROTATED, unit
from sensepipe.serving import WebServer
from sensepipe_plugins.phone import credentials
from sensepipe_plugins.phone.messages import Chart, Motion, Touch, Touches
from sensepipe_plugins.phone.seats import Seats
from sensepipe_plugins.phone.wire import State, chart_text, picture_of

EVERYWHERE = "0.0.0.0"
_ADDRESS = r"[\w-]{1,63}(\.[\w-]{1,63}){0,9}|([\da-fA-F]{0,4}:){2,7}[\da-fA-F]{0,4}"
PICTURE_EVERY, RENEW_EVERY = 0.06, 60


class Link(Source):
    """A phone as a controller, with no app: it serves a page, which a QR code leads to.

    It listens on the local network, and gives nothing to anybody without the code's token.
    """

    chart: In[Chart] = optional()
    """What the phone shows."""
    frame: In[DepthFrame] = optional()
    """With this, the phone may ask for the camera's pictures."""
    motion: Out[Motion] = external()
    touches: Out[Touches] = external()
    keys: Out[Key] = external()
    """The page's buttons, "left" and "right", which a phone with no sensor shows."""
    scene: Out[Scene] = unlisted()  # its QR code holds the token
    """The QR code, while no phone has the controls."""

    rate = 30
    host: str = EVERYWHERE
    """Where to listen. "127.0.0.1" is this computer alone."""
    port: Port = 8443
    address: str | None = None
    """The name or address that phones reach this computer by. Without it, it is found."""
    certificate: Path | None = None
    """A PEM file. Without it one is made and kept, which each phone's owner must accept once."""
    key: Path | None = None
    """The certificate's private key, if that is in another file."""

    _server: WebServer | None = None

    def check_settings(self) -> Iterator[Problem]:
        if self.key and not self.certificate:
            yield Problem("key", "is of no use without its certificate.")
        if self.address and not re.fullmatch(_ADDRESS, self.address, re.ASCII):
            yield Problem("address", 'give the name alone, such as "lab.example.org".')
        try:
            if self.certificate:
                credentials.tls_from(self.certificate, self.key)
        except BadFile as error:
            yield Problem("certificate", str(error))

    def start(self) -> None:
        if not self.run.has_devices:
            return
        found = credentials.own_address() if self.host in (EVERYWHERE, "::") else self.host
        address = self.address or found or "127.0.0.1"
        tls = credentials.tls_from(
            self.certificate or credentials.own_certificate(address), self.key
        )
        token, page = credentials.token_for(self.port), Path(__file__).with_name("page")
        self._seats, self._state = Seats(self._steer), State()
        self._server = WebServer(self.host, self.port, token, page, self._seats.talk, tls)
        host = f"[{address}]" if ":" in address else address
        self._invite(f"https://{host}:{self._server.port}/{token}/")
        if not (self.address or found):
            self.say("it found no network. If there is one, set address to this computer's.")
        self._driven = False
        self._pictured_at = self._renewed_at = -math.inf

    def step(self) -> None:
        if not (server := self._server):
            return
        driver, frame = self._seats.driver, self.frame.fresh()
        if self._driven != (driven := driver is not None):
            self._driven = driven
            self.scene.send(Scene() if driven else self._invitation)
            self.say("a phone has the controls." if driven else "the phone has gone.")
        if chart := self.chart.fresh():
            server.call(self._seats.show, chart_text(chart))
        if frame:
            server.call(self._seats.offer, ["depth"] if frame.color is None else ["depth", "color"])
        shows = driver.state.shows if driver and driver.state else "chart"
        is_due = (
            driver
            and "picture" not in driver.awaited
            and self.now > self._pictured_at + PICTURE_EVERY
        )
        if driver and frame and shows != "chart" and is_due:
            self._pictured_at = self.now
            server.call(driver.post_picture, picture_of(frame, shows))
        if self.now > self._renewed_at + RENEW_EVERY:
            self._renewed_at = self.now
            credentials.renew_token(self.port)

    def stop(self) -> None:
        if self._server:
            self._server.close()

    def _invite(self, url: str) -> None:
        import segno

        code, drawn = segno.make(url, error="m", boost_error=False), io.StringIO()
        code.terminal(drawn, compact=True, border=2)
        reach = "the local network" if self.host in (EVERYWHERE, "::") else self.host
        self.say(f"listening on {reach}, for those with this address: {url}\n{drawn.getvalue()}")
        modules = np.array(list(code.matrix_iter(scale=6, border=4)), np.uint8)
        pixels, x = np.dstack([255 - 255 * modules] * 3), 0.72
        words = "Scan to use your phone"
        self._invitation = Scene(
            objects={
                "code": Picture(pixels=pixels, position=vec(x, -0.56, 0), size=0.32, overlay=True),
                "words": Text(
                    text=words, position=vec(x, -0.93, 0), size=0.034, overlay=True, backing="black"
                ),
            }
        )
        self.scene.send(self._invitation)

    def _steer(self, state: State | None) -> None:
        """On the server's thread, so that nothing waits for a step."""
        last, self._state = self._state, state or State()
        new = self._state
        if new.gravity is None and last.gravity is not None:
            self.motion.send(Motion(tracked=False))
        elif new.gravity and (new.gravity, new.orientation) != (last.gravity, last.orientation):
            turn = vec(*new.orientation or UNROTATED)
            turn = unit(turn) if math.hypot(*turn) > 0.5 else UNROTATED
            self.motion.send(Motion(gravity=vec(*new.gravity), orientation=turn))
        if new.touches != last.touches:
            fingers = tuple(Touch(id=id, x=x, y=y) for id, x, y in new.touches)
            self.touches.send(Touches(touches=fingers))
        for name in sorted(new.buttons ^ last.buttons):
            self.keys.send(Key(name=name, pressed=name in new.buttons))
