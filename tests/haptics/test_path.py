"""The simulated stylus's path file, and its settings."""

import numpy as np
import pytest

from sensepipe import BadPipeline
from sensepipe.testing import Rig
from support.touch import run_out

CLEAN = "time,x,y,z,roll,button\n0,0,0.01,0,0,0\n0.05,0.02,0.01,-0.005,0.5,1\n0.1,0,0,0,0,0\n"
SAVED = {
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "capitals and spaces": CLEAN.upper().replace(",", ", ").encode(),
    "quotes": "\n".join('"' + row.replace(",", '","') + '"' for row in CLEAN.split()).encode(),
    "empty rows and columns": (CLEAN.replace("\n", ",,\n") + ",,,,,,,\n\n").encode(),
    "empty cells": CLEAN.replace(",0,0\n", ",,\n").encode(),
}


def follow(file):
    with Rig("sim.stylus", path=file, hand="rigid") as rig:
        touch = run_out(rig)
    return np.column_stack([touch.time, touch.position, touch.orientation, touch.buttons])


@pytest.mark.parametrize("how", SAVED)
def test_a_path_from_a_spreadsheet_reads_like_a_clean_one(tmp_path, how):
    (tmp_path / "clean.csv").write_text(CLEAN)
    (tmp_path / "saved.csv").write_bytes(SAVED[how])
    clean = follow(tmp_path / "clean.csv")
    assert len(clean) == 101
    assert clean[50] == pytest.approx(
        [0.05, 0.02, 0.01, -0.005, 0, 0, np.sin(0.25), np.cos(0.25), 1]
    )
    assert np.array_equal(follow(tmp_path / "saved.csv"), clean)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("0.1,", "0.04,"), "line 4 goes back in time"),
        (CLEAN.replace("0.02", "20"), "line 3 is metres away"),
        (CLEAN.replace("0.02", ""), "line 3 lacks x, y or z"),
        (CLEAN.replace("0.5,", "90,"), "roll_deg"),
        (CLEAN.replace(",z,", ",depth,"), "no column z"),
    ],
)
def test_a_faulty_path_is_refused_with_its_line(tmp_path, text, words):
    (tmp_path / "path.csv").write_text(text)
    with pytest.raises(Exception, match=words):
        Rig("sim.stylus", path=tmp_path / "path.csv")


def test_negative_and_nan_settings_are_each_refused_by_name(pipe):
    pipe.write("""
        nodes.a = { type = "sim.stylus", stiffness = -1, radius = nan, friction = -0.1 }
        nodes.b = { type = "phantom.stylus", stiffness = nan, radius = -1, damping = inf }
    """)
    said = pipe("run", "p.toml", status=2).stderr
    for key in ["a.stiffness", "a.radius", "a.friction", "b.stiffness", "b.radius", "b.damping"]:
        assert key in said


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time,x,y,z,Button 1\n0,0,0,0,1", 'a column "Button 1". If that is button'),
        ("time,x,y,z,pitchh\n0,0,0,0,1", "If that is pitch"),
        ("time,x,y,z,Yaw (degrees),yaw\n0,0,0,0,45,0.785", "two columns give yaw"),
    ],
)
def test_a_heading_that_is_nearly_right_is_not_passed_over(tmp_path, text, words):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(BadPipeline, match=words):
        Rig("sim.stylus", path=tmp_path / "a.csv")
