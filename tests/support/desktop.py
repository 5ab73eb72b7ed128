"""A virtual X server, with a hand on its keyboard and mouse."""

import os
import subprocess

import numpy as np
from PIL import ImageGrab


class Desktop:
    def __init__(self, size=(1400, 1100)):
        reading, writing = os.pipe()
        command = ["Xvfb", "-displayfd", str(writing), "-screen", "0", "{}x{}x24".format(*size)]
        command += ["-nolisten", "tcp", "-noreset"]
        self._server = subprocess.Popen(command, pass_fds=[writing], stderr=subprocess.DEVNULL)
        os.close(writing)
        with os.fdopen(reading) as announcement:
            self.name = ":" + announcement.readline().strip()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.terminate()
        self._server.wait()

    def xdotool(self, *arguments):
        environment = {**os.environ, "DISPLAY": self.name}
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True
        ).stdout.strip()

    def screenshot(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.name).convert("RGB"))
