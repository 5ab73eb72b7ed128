"""A worker that calls the functions below on request, for the platform's conformance suite."""

import ctypes
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from sensepipe import platform

held = ExitStack()


def request(worker, function, *arguments, handles=()):
    worker.connection.send(json.dumps([function.__name__, arguments]).encode(), handles)


def reply(worker):
    return json.loads(worker.connection.receive()[0])


def call(worker, function, *arguments, handles=()):
    request(worker, function, *arguments, handles=handles)
    return reply(worker)


def main(connection):
    while True:
        try:
            data, handles = connection.receive()
        except EOFError:
            return
        name, arguments = json.loads(data)
        connection.send(json.dumps(globals()[name](*arguments, *handles)).encode())


def echo(value):
    return value


def clock():
    return platform.monotonic()


def is_imported(module):
    return module in sys.modules


def fill(size, *handles):
    """Each memory with its own number. Returns what each began with."""
    views = [platform.SharedMemory(handle, size, "").map() for handle in handles]
    firsts = [view[0] for view in views]
    for number, view in enumerate(views):
        view[:] = bytes([number % 256]) * size
    return firsts


def signal(handle):
    platform.Wakeup(handle).signal()


def wait(seconds, handle):
    return platform.Wakeup(handle).wait(seconds)


def say(out, error):
    print(out, flush=True)
    print(error, file=sys.stderr, flush=True)


def read_input():
    return sys.stdin.read()


def exit_with(status):
    sys.exit(status)


def crash():
    os._exit(70)


def lock(path):
    return held.enter_context(platform.name_lock(Path(path)))


def start_child():
    """It shares this worker's standard output, and would last for ten minutes."""
    subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])


def hang_in_native_code():
    """With the GIL held, so that no Python runs again."""
    print("hanging", flush=True)
    sum(range(1 << 62))


def report_stop_flag():
    flag = ctypes.c_int64.from_address(platform.stop_flag_address())
    print(bool(flag.value), flush=True)
    while not flag.value:
        time.sleep(0.005)
    platform.set_stop_flag(False)
    print(bool(flag.value), flush=True)
