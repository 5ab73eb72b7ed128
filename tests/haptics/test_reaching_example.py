"""examples/reaching."""

import runpy
import shutil
import sys

import numpy as np
import pytest

from support.command import ROOT
from support.studies import logged


def test_a_short_pilot_runs_each_kind_of_trial_and_is_plotted(pipe, monkeypatch):
    shutil.copytree(ROOT / "examples/reaching", pipe.folder, dirs_exist_ok=True)
    assert len((pipe.folder / "study.py").read_text("utf-8").splitlines()) < 60
    blocks = '[{name="curl", factors.curl=[13]}, {name="turned", factors.rotation=[30]}]'
    settings = ["factors.direction=[90]", "repeats=1", f"blocks={blocks}", "participant=P1"]
    run = pipe("run", "study.toml", "--pilot", *(f"--set=study.{each}" for each in settings))
    assert "trials are in" in run.stderr and "nothing plays it" not in run.stderr
    folder = pipe.folder / "results/pilots/P1/sitting-1"
    rows = {(row["block"], bool(row.get("clamp"))): row for row in logged(folder)}
    assert len(rows) == 4 and not any(row["spoilt"] for row in rows.values())
    assert rows["curl", False]["error"] < -0.01 and abs(rows["curl", True]["error"]) < 1e-9
    assert rows["turned", False]["path"][-1] == pytest.approx([0.05, 0.05 * np.sqrt(3)], abs=1e-3)

    pytest.importorskip("matplotlib")
    monkeypatch.setattr(sys, "argv", ["plot.py", str(folder)])
    runpy.run_path(str(pipe.folder / "plot.py"))
    assert (folder / "paths.png").read_bytes().startswith(b"\x89PNG")
