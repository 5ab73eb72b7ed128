"""A PulseAudio server of a test's own, with a null sink, and a recorder on its monitor."""

import os
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from support.sounds import RATE

_FORMAT = "format=float32le rate=48000 channels=2"


class PulseServer:
    """Clients reach it, and no other server, with `environment`."""

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="pulse-")  # a socket's path is short
        self._socket = Path(self._folder.name, "socket")
        self.environment = {
            "PULSE_SERVER": f"unix:{self._socket}",
            "PULSE_RUNTIME_PATH": self._folder.name,
            "PULSE_STATE_PATH": self._folder.name,
            "PULSE_COOKIE": str(Path(self._folder.name, "cookie")),
            "ALSA_CONFIG_PATH": os.devnull,  # or a real card would stand in once it stops
        }
        homes = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"], self._folder.name)
        self._env = {"PATH": os.environ["PATH"], **homes, **self.environment}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    def start(self):
        self.process = subprocess.Popen(
            [
                *("pulseaudio", "-n", "--daemonize=no", "--use-pid-file=no", "--disable-shm"),
                *("--realtime=no", "--high-priority=no", "--exit-idle-time=120"),
                f"--load=module-null-sink sink_name=lab {_FORMAT} norewinds=1"
                " sink_properties=device.description=Lab-speakers",
                f"--load=module-native-protocol-unix socket={self._socket} auth-anonymous=1",
            ],
            env=self._env,
            stderr=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + 30
        while not self.pactl("info"):
            assert self.process.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)

    def pactl(self, *words):
        """Whether it succeeded."""
        return not subprocess.run(["pactl", *words], env=self._env, capture_output=True).returncode

    def stop(self):
        self.process.kill()
        self.process.wait()
        self._socket.unlink(missing_ok=True)

    @contextmanager
    def recording(self, latency_ms=10):
        """Yields a `Take`, which is whole once the block ends."""
        command = ["parec", "--device=lab.monitor", "--format=float32le", "--raw"]
        command += [f"--rate={RATE}", "--channels=2", f"--latency-msec={latency_ms}"]
        with subprocess.Popen(command, env=self._env, stdout=subprocess.PIPE) as recorder:
            take = Take(recorder.stdout)
            try:
                assert take.has_begun.wait(30)
                yield take
            finally:
                recorder.kill()
                take.reader.join()


class Take:
    """What the sink played, and when each piece of that arrived."""

    def __init__(self, stream):
        self._data, self._arrivals = bytearray(), []
        self.has_begun = threading.Event()
        self.reader = threading.Thread(target=self._read, args=(stream,))
        self.reader.start()

    def _read(self, stream):
        while piece := os.read(stream.fileno(), 1 << 16):
            self._data += piece
            self._arrivals.append((time.monotonic(), len(self._data) / 8 / RATE))
            self.has_begun.set()

    @property
    def frames(self):
        data = bytes(self._data)
        return np.frombuffer(data[: len(data) // 8 * 8], "<f4").reshape(-1, 2)

    def arrival_of(self, seconds):
        """When the recording had reached so far, by the promptest pieces about then."""
        nearby = [now - end for now, end in self._arrivals if abs(end - seconds) < 0.5]
        return min(nearby) + seconds
