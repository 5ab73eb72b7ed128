"""Starts each contestant on a job, in a folder of its own, and reads what it leaves."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import processes

HERE = Path(__file__).parent
PEERS = HERE.parents[1] / "build/peers/bin"
PATIENCE = 120


class Job(NamedTuple):
    size: int = 64
    rate: float = 1000
    relays: int = 0
    readers: int = 1
    in_place: bool = False
    seconds: float = 1.5

    def wiring(self) -> list[tuple[str, str, str]]:
        """Each node's name, role and source."""
        chain = [("n0", "Sender", "")]
        chain += [(f"n{index + 1}", "Relay", f"n{index}") for index in range(self.relays)]
        return chain + [(f"r{index}", "Receiver", chain[-1][0]) for index in range(self.readers)]


def sensepipe(job: Job, folder: Path) -> list[list]:
    tables = [
        f'[nodes.{name}]\ntype = "on_sensepipe:{role}"' + f'\nin.block = "{source}"' * bool(source)
        for name, role, source in job.wiring()
    ]
    (folder / "p.toml").write_text("\n".join(tables))
    return [[Path(sys.executable).with_name("pipe"), "run", "p.toml"]]


def dora(job: Job, folder: Path) -> list[list]:
    timer = f"dora/timer/millis/{round(1000 / job.rate)}"
    nodes = [
        {
            "id": name,
            "path": str(PEERS / "python"),
            "args": f"{HERE / 'on_dora.py'} {role}",
            "inputs": {"block": f"{source}/block" if source else timer},
            "outputs": ["block"] * (role != "Receiver"),
        }
        for name, role, source in job.wiring()
    ]
    (folder / "flow.yml").write_text(json.dumps({"nodes": nodes}))
    # Large messages need a large pool. Small ones would only start later, and use more memory.
    pool = [f"--env=DORA_NODE_SHM_POOL_SIZE={128 << 20}"] * (job.size > 4096)
    return [[PEERS / "dora", "run", "flow.yml", *pool]]


def ezmsg(job: Job, _: Path) -> list[list]:
    return [[PEERS / "python", HERE / "on_ezmsg.py", json.dumps(job.wiring())]]


def iceoryx2(job: Job, folder: Path) -> list[list]:
    command = [PEERS / "python", HERE / "on_iceoryx2.py"]
    return [[*command, role, folder.name + a, folder.name + b] for a, role, b in job.wiring()]


def floor(job: Job, folder: Path) -> list[list]:
    subprocess.run(["cc", "-O2", HERE / "floor.c", "-o", folder / "floor"], check=True)
    return [[folder / "floor", job.size, job.rate, job.seconds]]


def python_floor(*_: object) -> list[list]:
    return [[sys.executable, HERE / "on_python.py"]]


def processes_in(folder: Path) -> list[Path]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found += [process] * ((process / "cwd").readlink() == folder)
    return found


@contextmanager
def running(entrant, job: Job):
    """Gives its folder, and when it was started."""
    environment = {"JOB": json.dumps(job._asdict()), "OPENBLAS_NUM_THREADS": "1"}
    environment |= {"PYTHONPATH": str(HERE), "PATH": f"{PEERS}:{os.environ['PATH']}"}
    with TemporaryDirectory() as name, Path(name, "log").open("w") as log:
        folder = Path(name)
        commands, began = entrant(job, folder), time.monotonic()
        options = {"cwd": folder, "env": os.environ | environment, "stdout": log, "stderr": log}
        started = [subprocess.Popen(list(map(str, command)), **options) for command in commands]
        try:
            yield folder, began
        finally:
            while living := processes_in(folder):
                for process in living:
                    with suppress(ProcessLookupError):
                        os.kill(int(process.name), signal.SIGKILL)
            for process in started:
                process.wait()
            for left in Path("/dev/shm").iterdir():  # which is this benchmark's own
                left.unlink()


def measure(entrant, job: Job) -> dict[str, float]:
    """Times are in seconds, and memory in bytes."""
    with running(entrant, job) as (folder, began):
        while len(list(folder.glob("*.json"))) < 1 + job.readers:
            if time.monotonic() > began + PATIENCE:
                sys.exit(
                    f"{entrant.__name__} did not finish:\n{(folder / 'log').read_text()[-2000:]}"
                )
            time.sleep(0.5)
        memory = processes.memory(processes_in(folder), "smaps_rollup", "Pss:")
        *readers, sender = (json.loads(f.read_text()) for f in sorted(folder.glob("*.json")))
    return {
        "hop": np.median([value for reader in readers for value in reader["values"]]),
        "cpu": sender["cpu"] + sum(reader["cpu"] for reader in readers),
        "late": _lateness(np.array(sender["values"]), 1 / job.rate),
        "first": min(reader["first"] for reader in readers) - began,
        "memory": memory,
    }


def idle_share(entrant, job: Job) -> float:
    """Of a core, with every node waiting."""
    with running(entrant, job) as (folder, _):
        time.sleep(4)
        before = processes.cpu_seconds(processes_in(folder))
        time.sleep(4)
        return (processes.cpu_seconds(processes_in(folder)) - before) / 4


def _lateness(values: np.ndarray, period: float) -> float:
    """A timer that does not tell its deadlines is given the ones that suit it best."""
    if values.min() < 1:
        return float(np.median(values))
    choices = (values - np.linspace(0, period, 200)[:, None]) % period
    return float(np.median(choices[choices.mean(axis=1).argmin()]))
