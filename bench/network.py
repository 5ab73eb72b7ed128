"""Hops between machines that all stand on this computer's loopback, beside bare Zenoh."""

import os
import subprocess
import sys
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from common import HERE, PIPE, print_table
from network_nodes import RATE

ROUNDS = 7
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(HERE), "OPENBLAS_NUM_THREADS": "1"}
SENDER = """
machines.m0 = "{0}"
nodes.sender = {{ type = "network_nodes:Sender", rate = {1}, depth = {2} }}
"""
RECEIVER = """
machines.m{0} = "{1}"
[nodes.receiver{0}]
type = "network_nodes:Receiver"
machine = "m{0}"
in = {{ pose = "sender", frame = "sender" }}
"""


def address(index: int) -> str:
    return f"127.0.0.1:{17447 + index}"


@contextmanager
def running(*command):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "env": ENVIRONMENT}
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def rig(receivers: int, depth: bool):
    texts = [RECEIVER.format(index, address(index)) for index in range(1, receivers + 1)]
    tables = [text.lstrip().split("\n", 1) for text in texts]
    head = SENDER.format(address(0), 30 if depth else RATE, str(depth).lower())
    with TemporaryDirectory() as folder, chdir(folder):
        Path("p.toml").write_text(
            "\n".join([head, *(t[0] for t in tables), *(t[1] for t in tables)])
        )
        subprocess.run([PIPE, "keys", "p.toml"], check=True, capture_output=True)
        yield


def ours(receivers: int, depth: bool = False) -> tuple[float, float]:
    """The median hop, and the lowest rate."""
    with rig(receivers, depth), ExitStack() as stack:
        command = [PIPE, "run", "p.toml", "--for=120"]
        runs = [running(*command, f"--machine=m{index}") for index in range(receivers + 1)]
        _, *listening = map(stack.enter_context, runs)
        for run in listening:
            run.stdout.readline()
        Path("go").touch()
        hops, rates = np.loadtxt([run.stdout.readline() for run in listening], ndmin=2).T
    return float(np.median(hops)), float(rates.min())


def bare() -> float:
    command = [sys.executable, HERE / "network_nodes.py"]
    addresses = address(0), address(1)
    with (
        rig(1, False),
        running(*command, "send", *addresses),
        running(*command, "receive", *addresses) as receiver,
    ):
        return float(receiver.stdout.readline().split()[0])


if __name__ == "__main__":
    own, zenoh = np.array([(ours(1)[0], bare()) for _ in range(ROUNDS)]).T
    row = [
        f"{np.median(own / zenoh):.2f}",
        1.25,
        f"{np.median(own):.0f}",
        f"{np.median(zenoh):.0f}",
    ]
    print_table(["Ratio", "Target", "Our hop, µs", "Bare Zenoh's"], [row])
    rows = []
    for count in (1, 4, 16):
        (pose, pose_rate), (frame, frame_rate) = ours(count), ours(count, depth=True)
        rows.append(
            [count, *(f"{x:.1f}" for x in (pose / 1e3, pose_rate, frame / 1e3, frame_rate))]
        )
    print()
    print_table(
        ["Receivers", "A pose's hop, ms", "Of 100 Hz", "A frame's hop, ms", "Of 30 Hz"], rows
    )
