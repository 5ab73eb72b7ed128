"""Nodes that behave badly, and one that notes when the first frame is done."""

import ctypes
import time

from sensepipe import In, Sink, Source, Views


class Sleeper(Source):
    rate = 60

    def step(self) -> None:
        time.sleep(1)


class Spinner(Source):
    rate = 60

    def step(self) -> None:
        until = time.monotonic() + 1
        while time.monotonic() < until:
            pass


class Stuck(Source):
    def step(self) -> None:
        print("stuck", flush=True)
        while True:
            ctypes.PyDLL(None).sleep(1000)  # holding the GIL


class FirstFrame(Sink):
    """Prints when the second frame began, by which time the first had been finished."""

    views: In[Views]
    _frames = 0

    def step(self) -> None:
        self._frames += 1
        if self._frames == 2:
            print(time.monotonic())
            self.end_run()
