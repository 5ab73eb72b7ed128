"""Starts each worker as a new interpreter, as systems without fork must."""

import socket
import sys

from sensepipe.platform.interfaces import OutputStreams, Process
from sensepipe.platform.linux import processes


class SpawnLauncher:
    def __init__(self, module: str) -> None:
        processes.open_standard_streams()
        self._module = module

    def launch(self, name: str, streams: OutputStreams) -> Process:
        ours, theirs = socket.socketpair()
        with theirs:
            arguments = [self._module, processes.process_name(name)]
            child = processes.start_interpreter(__name__, theirs, arguments, streams)
        return processes.GroupLeader(child.pid, ours, child.wait)

    def close(self) -> None:
        pass


def main() -> None:
    fd, module, name = sys.argv[1:]
    processes.prepare_interpreter()
    processes.run_worker(module, name, int(fd))
