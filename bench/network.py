"""Hops between machines that all stand on this computer's loopback, beside bare Zenoh."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from common import HERE, PIPE, print_table
from network_nodes import RATE
from processes import cpu_seconds, family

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


def ours(receivers: int, depth: bool = False) -> list[float]:
    """In µs: the median hop, and its reported parts. Then the lowest rate, and the sender's CPU."""
    with rig(receivers, depth):
        with ExitStack() as stack:
            sender, *listening = (stack.enter_context(machine(n)) for n in range(receivers + 1))
            for run in listening:
                run.stdout.readline()
            began, spent = time.monotonic(), cpu_seconds(family(sender.pid))
            Path("go").touch()
            hops, rates = np.loadtxt([run.stdout.readline() for run in listening], ndmin=2).T
            share = (cpu_seconds(family(sender.pid)) - spent) / (time.monotonic() - began)
        near, far = (json.loads(Path(f"{index}.json").read_text())["nodes"] for index in (0, 1))
    parts = [near["link"]["late_us"], near["link"]["step_us"], far["receiver1"]["late_us"]]
    return [np.median(hops), *(part["p50"] for part in parts), rates.min(), 100 * share]


def machine(index: int):
    return running(
        PIPE, "run", "p.toml", "--for=120", f"--machine=m{index}", f"--report={index}.json"
    )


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
    rounds = np.array([(bare(), *ours(1)[:-2]) for _ in range(ROUNDS)])
    ratio, medians = np.median(rounds[:, 1] / rounds[:, 0]), np.median(rounds, axis=0)
    parts = ["Waking the link", "Its step", "Waking the reader"]
    row = [f"{ratio:.2f}", 1.25, *(f"{value:.0f}" for value in medians)]
    print_table(["Ratio", "Target", "Bare Zenoh, µs", "Ours", *parts], [row])
    rows = []
    for count in (1, 4, 16):
        pose, frame = ours(count), ours(count, depth=True)
        figures = (pose[0] / 1e3, *pose[-2:], frame[0] / 1e3, *frame[-2:])
        rows.append([count, *(f"{figure:.1f}" for figure in figures)])
    poses, cpu = ["A pose's hop, ms", "Of 100 Hz"], "Sender's CPU, %"
    print()
    print_table(["Receivers", *poses, cpu, "A frame's hop, ms", "Of 30 Hz", cpu], rows)
