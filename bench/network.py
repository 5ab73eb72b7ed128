"""Hops between machines that all stand on this computer's loopback, beside bare Zenoh."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from common import HERE, PIPE, print_table
from network_nodes import RATE
from processes import cpu_seconds, family

ROUNDS = 7
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(HERE), "OPENBLAS_NUM_THREADS": "1"}
SPEEDS = [1000, 100, 20]
STREAMS = {
    "pose": f'nodes.pose = {{ type = "network_nodes:Sender", rate = {RATE} }}',
    "frame": 'nodes.frame = { type = "network_nodes:Sender", rate = 30, depth = true }',
}
RECEIVER = """
[nodes.{stream}{index}]
type = "network_nodes:Receiver"
machine = "m{index}"
in.{stream} = "{stream}"
"""


class Figures(NamedTuple):
    """Of one stream. Times are in µs, and the rate is the lowest of any receiver's."""

    median: float
    p99: float
    rate: float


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
def rig(receivers: int, *streams: str):
    lines = [f'machines.m{index} = "{address(index)}"' for index in range(receivers + 1)]
    lines += [STREAMS[stream] for stream in streams]
    lines += [RECEIVER.format(stream=s, index=n + 1) for s in streams for n in range(receivers)]
    with TemporaryDirectory() as folder, chdir(folder):
        Path("p.toml").write_text("\n".join(lines))
        subprocess.run([PIPE, "keys", "p.toml"], check=True, capture_output=True)
        yield


def ours(receivers: int, *streams: str) -> tuple[dict[str, Figures], float, list[dict]]:
    """Each stream's figures, the sender's CPU in percent, and the first two machines' reports."""
    with rig(receivers, *streams):
        with ExitStack() as stack:
            sender, *listening = (stack.enter_context(machine(n)) for n in range(receivers + 1))
            outputs = [run.stdout for run in listening for _ in streams]
            for output in outputs:
                output.readline()
            began, spent = time.monotonic(), cpu_seconds(family(sender.pid))
            Path("go").touch()
            rows = [output.readline().split() for output in outputs]
            share = (cpu_seconds(family(sender.pid)) - spent) / (time.monotonic() - began)
        reports = [json.loads(Path(f"{index}.json").read_text())["nodes"] for index in (0, 1)]
    figures = {}
    for stream in streams:
        medians, p99s, rates = np.array([row[1:] for row in rows if row[0] == stream], float).T
        figures[stream] = Figures(np.median(medians), np.median(p99s), rates.min())
    return figures, 100 * share, reports


def machine(index: int):
    return running(
        PIPE, "run", "p.toml", "--for=120", f"--machine=m{index}", f"--report={index}.json"
    )


def bare() -> float:
    command = [sys.executable, HERE / "network_nodes.py"]
    addresses = address(0), address(1)
    with (
        rig(1, "pose"),
        running(*command, "send", *addresses),
        running(*command, "receive", *addresses) as receiver,
    ):
        return float(receiver.stdout.readline().split()[0])


def beside_bare_zenoh() -> None:
    rounds = []
    for _ in range(ROUNDS):
        floor, (figures, _, (near, far)) = bare(), ours(1, "pose")
        parts = [near["link"]["late_us"], near["link"]["step_us"], far["pose1"]["late_us"]]
        rounds.append([floor, figures["pose"].median, *(part["p50"] for part in parts)])
    ratio = np.median([hop / floor for floor, hop, *_ in rounds])
    row = [f"{ratio:.2f}", 1.3, *(f"{value:.0f}" for value in np.median(rounds, axis=0))]
    parts = ["Waking the link", "Its step", "Waking the reader"]
    print_table(["Ratio", "Target", "Bare Zenoh, µs", "Ours", *parts], [row])


def beside_frames() -> None:
    rows = []
    for speed in SPEEDS:
        with slowed_to(speed):
            figures, _, _ = ours(1, "pose", "frame")
        pose, frame = figures["pose"], figures["frame"]
        row = pose.median / 1e3, pose.p99 / 1e3, pose.rate, frame.median / 1e3, frame.rate
        rows.append([speed, *(f"{figure:.1f}" for figure in row)])
    poses = ["A pose's hop, ms", "Its 99th percentile", "Of 100 Hz"]
    print_table(["Mbit/s", *poses, "A frame's hop, ms", "Of 30 Hz"], rows)


@contextmanager
def slowed_to(speed: int):
    """Like a switch's port: Ethernet's packets, through one queue of about 5 ms."""
    shaper = f"tc qdisc add dev lo root tbf rate {speed}mbit burst {speed // 8}k latency 4ms"
    subprocess.run(f"ip link set lo mtu 1500 && {shaper}", shell=True, check=True)
    yield
    subprocess.run("ip link set lo mtu 65536 && tc qdisc del dev lo root", shell=True, check=True)


def with_many_receivers() -> None:
    rows = []
    for count in (1, 4, 16):
        row = []
        for stream in STREAMS:
            figures, cpu, _ = ours(count, stream)
            row += [figures[stream].median / 1e3, figures[stream].rate, cpu]
        rows.append([count, *(f"{figure:.1f}" for figure in row)])
    poses, cpu = ["A pose's hop, ms", "Of 100 Hz"], "Sender's CPU, %"
    print_table(["Receivers", *poses, cpu, "A frame's hop, ms", "Of 30 Hz", cpu], rows)


if __name__ == "__main__":
    if sys.argv[1:] != ["apart"]:  # on a loopback of its own, which it may slow down
        as_root = ["--map-root-user"] * (os.geteuid() != 0)
        apart = ["unshare", *as_root, "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        os.execvp("unshare", [*apart, sys.executable, __file__, "apart"])
    for table in (beside_bare_zenoh, beside_frames, with_many_receivers):
        table()
        print()
