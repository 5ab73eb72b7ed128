"""`phone.link`."""

import io
import math
import re
import ssl
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sensepipe import (
    BadFile,
    ColorFrame,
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
    platform,
    unlisted,
    vec,
)
from sensepipe.geometry import UNROTATED, unit
from sensepipe.serving import WebServer
from sensepipe_plugins.phone import credentials
from sensepipe_plugins.phone.messages import Chart, Motion, Touch, Touches
from sensepipe_plugins.phone.protocol import (
    LARGEST_MESSAGE,
    ControlState,
    encode_chart,
    encode_picture,
    pictures_in,
)

EVERYWHERE = "0.0.0.0"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_ADDRESS = r"[\w-]{1,63}(\.[\w-]{1,63}){0,9}|([\da-fA-F]{0,4}:){2,7}[\da-fA-F]{0,4}"
PICTURE_EVERY, RENEW_EVERY = 0.06, 60
CAMERA_LOST_AFTER = 3.0
_ADVICE = (
    "Scan the code on the screen again. If none is shown, another phone has the controls: "
    "wait for it to leave, or scan the code in the terminal."
)


class PhoneLink(Source):
    """A phone as a controller, with no app: it serves a page, which a QR code leads to.

    It listens on the local network, and gives nothing to anybody without the code's token.
    """

    chart: In[Chart] = optional()
    """What the phone shows."""
    frame: In[DepthFrame | ColorFrame] = optional()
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
        token = credentials.token_for(self.port)
        self._state, self._saved_queue = ControlState(), credentials.load_queue(self.port)
        self._server = self._listen(token, tls)
        host = f"[{address}]" if ":" in address else address
        self._show_address(f"https://{host}:{self._server.port}/{token}/", self._server.port)
        if not (self.address or found):
            self.say("it found no network. If there is one, set address to this computer's.")
        self._is_controlled = False
        self._frame_at = self._picture_at = self._renewed_at = -math.inf

    def step(self) -> None:
        if not (server := self._server):
            return
        server.call(self._sessions.update)
        if self._is_controlled != (is_controlled := self._sessions.controller is not None):
            self._is_controlled = is_controlled
            self.scene.send(Scene() if is_controlled else self._invitation)
            self.say("a phone has the controls." if is_controlled else "the phone has gone.")
        if chart := self.chart.fresh():
            server.call(self._sessions.show, encode_chart(chart))
        if frame := self.frame.fresh():
            self._frame_at = self.now
            self._sessions.pictures = pictures_in(frame)
            self._send_picture(server, frame)
        elif self.now > self._frame_at + CAMERA_LOST_AFTER:
            self._sessions.pictures = []
        self._save_queue()
        if self.now > self._renewed_at + RENEW_EVERY:
            self._renewed_at = self.now
            credentials.renew_token(self.port)

    def stop(self) -> None:
        if self._server:
            self._server.close()
            self._save_queue()

    def _listen(self, token: str, tls: ssl.SSLContext) -> WebServer:
        # These import aiohttp, which is slow, and of no use to a check or a replay.
        from sensepipe_plugins.phone.sessions import SessionManager
        from sensepipe_plugins.phone.transports import PollingEndpoint, WebSocketTransport

        self._sessions = sessions = SessionManager(self._send_changes, self._saved_queue)
        return WebServer(
            self.host,
            self.port,
            token,
            Path(__file__).with_name("page"),
            lambda socket: sessions.serve(WebSocketTransport(socket)),
            tls,
            LARGEST_MESSAGE,
            on_post=PollingEndpoint(sessions.serve).answer,
            advice=_ADVICE,
        )

    def _send_picture(self, server: WebServer, frame: DepthFrame | ColorFrame) -> None:
        phone = self._sessions.controller
        if not phone or not (state := phone.state) or state.shows == "chart":
            return
        if "picture" not in phone.unacknowledged and self.now > self._picture_at + PICTURE_EVERY:
            self._picture_at = self.now
            server.call(phone.post_picture, encode_picture(frame, state.shows))

    def _save_queue(self) -> None:
        """Not for port 0, which is another port in each run, where no phone will look."""
        if self.port and (ids := self._sessions.queue.ids) != self._saved_queue:
            self._saved_queue = ids
            try:
                credentials.save_queue(self.port, ids)
            except OSError as error:
                self.say(f"phones will lose their places in a restart: {error}.")

    def _show_address(self, url: str, port: int) -> None:
        import segno

        code, drawn = segno.make(url, error="m", boost_error=False), io.StringIO()
        code.terminal(drawn, compact=True, border=2)
        reach = "the local network" if self.host in (EVERYWHERE, "::") else self.host
        advice = "" if self.host in _LOOPBACK else platform.firewall_advice(port)
        self.say(
            f"listening on {reach}, for those with this address: {url}\n{drawn.getvalue()}{advice}"
        )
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

    def _send_changes(self, state: ControlState | None) -> None:
        """On the server's thread, so that nothing waits for a step."""
        last, self._state = self._state, state or ControlState()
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
