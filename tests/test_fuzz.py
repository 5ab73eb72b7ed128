"""A seeded share of `make fuzz`."""

import json
import os
import subprocess
import sys

import pytest

from support.command import ROOT
from support.fuzz import TARGETS
from support.system import linux_only

pytestmark = linux_only("it caps each case's memory and CPU time with Linux's limits")

CASES, SEED = int(os.environ.get("FUZZ_CASES", 40)), os.environ.get("FUZZ_SEED", "0")


@pytest.mark.timeout(180 + CASES)
@pytest.mark.parametrize("target", [name for names in TARGETS.values() for name in names])
def test_damaged_input_is_read_or_refused(target, own_folders, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests"), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "support.fuzz", target, str(CASES), SEED]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"seed {SEED}, {tmp_path / 'case'}:\n{done.stderr[-3000:]}"
    print(done.stdout)
    assert json.loads(done.stdout)["read"] > 0
