"""Seconds from saving a file until the edit has its effect, with the table running."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import HERE, PIPE, print_table

NODES = """from sensepipe import *
class Echo(Sink):
    pose: In[Pose]
    word: int
    def start(self): print(self.word + {extra})
"""
ECHO = '\n[nodes.{name}]\ntype = "echo:Echo"\nin.pose = "eye"\nword = {word}\n'

if __name__ == "__main__":
    table = (HERE.parent / "pipelines/kinect-table.toml").read_text()
    edits = {
        "A setting": lambda n: ("p.toml", table + ECHO.format(name="echo", word=n)),
        "A node's file": lambda n: ("echo.py", NODES.format(extra=n)),
        "A new node": lambda n: ("p.toml", table + ECHO.format(name=f"echo{n}", word=n)),
    }
    with TemporaryDirectory() as name:
        os.chdir(name)
        for file, text in (edits[kind](0) for kind in list(edits)[:2]):
            Path(file).write_text(text)
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([PIPE, "run", "p.toml", "--watch", "--headless"], **streams) as run:
            run.stdout.readline()
            rows = []
            for kind, edit in edits.items():
                waits = []
                for number in range(1, 8):
                    time.sleep(1.03)
                    file, text = edit(number)
                    began = time.monotonic()
                    Path(file).write_text(text)
                    run.stdout.readline()
                    waits.append(time.monotonic() - began)
                rows.append([kind, f"{median(waits):.2f}", f"{max(waits):.2f}"])
            run.terminate()
    print_table(["Edit", "Median, s", "Slowest"], rows)
