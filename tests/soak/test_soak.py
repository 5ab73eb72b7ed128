"""`make soak`."""

import os
import time

import numpy as np
import pytest

from support.chaos import survive
from support.systems import RENDERERS, busy
from support.usage import usage_of

SECONDS = float(os.environ.get("SOAK_SECONDS", 600))
pytestmark = pytest.mark.timeout(3 * SECONDS + 600)


@pytest.mark.parametrize("system", RENDERERS)
def test_a_system_stays_flat(pipe, system):
    flags = [*busy(system, pipe.folder, SECONDS + 20), f"--set={RENDERERS[system]}.rate=10"]
    with (pipe.folder / "said").open("w") as said:
        run = pipe.start("run", f"{system}.toml", "--headless", *flags, stderr=said)
    samples = []
    for _ in range(100):
        time.sleep(SECONDS / 100)
        samples.append(usage_of(pipe.processes()))
    run.terminate()
    assert run.wait() == 143, pipe.lines("said")
    early, late = np.median(samples[20:40], axis=0), np.median(samples[80:], axis=0)
    print(f"{system}: memory, rings and files go from {early.round(1)} to {late.round(1)}")
    assert late[0] < 1.03 * early[0]
    assert late[2] == early[2]


def test_a_thousand_kills(pipe):
    done, before, after = survive(pipe, kills=1000, chains=8)
    print(f"{dict(done)}: memory, rings and files go from {np.round(before)} to {np.round(after)}")
    assert done["killed"] == 1000
    assert after[0] < 1.1 * before[0]
