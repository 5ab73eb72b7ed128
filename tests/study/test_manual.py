"""The manual's examples run."""

import re
import tomllib

import pytest

from support.command import ROOT
from support.studies import pilot

MANUAL = (ROOT / "docs/studies.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.M | re.S)


STUDIES = {}
for text in blocks("toml"):
    settings = tomllib.loads(text)["nodes"]["study"]
    STUDIES[settings.pop("type").removeprefix("study:")] = settings


@pytest.mark.parametrize(
    ("name", "trials"),
    [("Stroop", 40), ("Masked", 1), ("Reach", 4), ("Hands", 94), ("Hearing", 80), ("Slowed", 4)],
)
def test_each_study_is_piloted_to_its_end(tmp_path, name, trials):
    module = {"__name__": __name__}
    exec("\n".join(blocks("python")), module)
    rows = pilot(module[name], tmp_path, **STUDIES.get(name, {}))
    assert len(rows) == trials and not any(row["spoilt"] or row["wrong_frames"] for row in rows)
