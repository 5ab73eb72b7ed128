"""A kiosk with a real camera driver, an X server and a service manager, all the test's own."""

import itertools
import os
import socket
import subprocess
from contextlib import suppress

import psutil
from PIL import ImageGrab

from support.command import ROOT, eventually
from support.desktop import Desktop
from support.standins import build_camera, let_load_from
from support.usage import name_of

PIPELINE = """
nodes.camera = { type = "%s", fallback = "sim.camera", color = false }
nodes.choose = { type = "mine:Choose", in.frame = "camera" }
nodes.window = { type = "mine:Fill", in.number = "choose", fullscreen = true, rate = 5 }
"""
NODES = """
class Choose(Filter):
    frame: In[DepthFrame]
    number: Out[Number]
    def step(self):
        if frame := self.frame.fresh():
            if abs(frame.depth[5, 5] * frame.scale - 2) > 0.01:  # every stand-in shows a wall
                log("simulated", 1)
            self.number.send(Number(value=int(Path("wanted").read_text())))

class Fill(Renderer):
    number: In[Number]
    def draw(self, ctx, view):
        if number := self.number.latest():
            ctx.clear(number.value / 255, 1, 0)
"""
WORKERS = ("camera", "choose", "window")


class ServiceManager:
    """Listens as systemd does, by sd_notify(3)."""

    def __init__(self, pipe):
        self._socket, name = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM), pipe.folder / "told"
        self._socket.bind(str(name))
        self._socket.settimeout(60)
        pipe.environment["NOTIFY_SOCKET"] = str(name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.close()

    def next_message(self):
        """The first to be sent from now on."""
        self._socket.setblocking(False)
        with suppress(BlockingIOError):
            while self._socket.recv(4096):
                pass
        self._socket.settimeout(60)
        return dict(line.split("=", 1) for line in self._socket.recv(4096).decode().splitlines())

    def await_status(self, *texts):
        def told():
            message = self.next_message()
            return all(text in message["STATUS"] for text in texts) and message

        return eventually(told, 120)


class Screen(Desktop):
    """An X server that comes and goes under one name, far above those that other tests get."""

    size = (64, 48)

    def __init__(self):
        self._number = 1000 + os.getpid() % 50_000
        self.name = f"unix/:{self._number}"  # with no protocol, TCP is tried while it is away
        self._server = None

    def __exit__(self, *_):
        if self._server:
            super().__exit__()

    def start(self):
        command = ["Xvfb", f":{self._number}", "-displayfd", "1", "-screen", "0", "64x48x24"]
        command += ["-nolisten", "tcp", "-noreset"]
        self._server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        with self._server.stdout as announcement:
            assert announcement.readline(), "its number is taken"

    def kill(self):
        self._server.kill()
        self._server.wait()

    def color(self):
        return ImageGrab.grab(xdisplay=self.name).convert("RGB").getpixel((32, 24))


class Exhibit:
    """It starts with no camera and no X server."""

    def __init__(self, pipe, driver, screen):
        self._pipe, self.plug, self.screen = pipe, pipe.folder / "plug", screen
        self._shades = itertools.cycle(range(10, 250, 10))
        pipe.environment |= {"STANDIN_PLUG": str(self.plug), "DISPLAY": screen.name}
        if driver == "realsense":
            pipe.environment["PYTHONPATH"] = str(ROOT / "tests/support")
        elif driver == "openni":
            (folder := pipe.folder / "sdk").mkdir()
            pipe.environment["OPENNI2_REDIST"] = str(build_camera(driver, folder))
        else:
            let_load_from(build_camera(driver, pipe.folder / "sdk"), pipe.environment)
        node = "realsense_standin:Plugged" if driver == "realsense" else "kinect.camera"
        pipe.write(PIPELINE % node, NODES)
        (pipe.folder / "wanted").write_text("0")
        with (pipe.folder / "said").open("w") as said:
            self.run = pipe.start("run", "p.toml", "--kiosk", stdout=said, stderr=said)

    def kill_worker(self, name):
        def killed():
            for pid in self._pipe.processes():
                if name_of(pid) == name:
                    with suppress(psutil.NoSuchProcess):
                        psutil.Process(pid).kill()
                        return True
            return False

        eventually(killed)

    def await_picture(self):
        """A new colour reaches the screen only by way of a new frame, and of every node."""
        shade, draft = next(self._shades), self._pipe.folder / "draft"
        draft.write_text(str(shade))
        draft.replace(self._pipe.folder / "wanted")
        eventually(lambda: self.screen.color() == (shade, 255, 0) or self.run.poll(), 120)
        assert self.run.poll() is None, self._pipe.lines("said")
        assert not self._pipe.lines("simulated")
