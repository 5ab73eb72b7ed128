"""`pipe new`, `doctor`, `schema` and `completion`, and the worked study."""

import json
import subprocess
import sys
import tomllib

import jsonschema
import pytest

from support.command import PIPE, ROOT
from support.system import linux_only


def test_a_new_plugin_passes_its_tests_and_installs(pipe):
    pipe("new", "sensepipe-my-wand", "--plugin")
    folder, site = pipe.folder / "sensepipe-my-wand", pipe.folder / "site"
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=folder, check=True)
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, folder]
    subprocess.run(install, check=True)
    pipe.environment["PYTHONPATH"] = str(site)
    nodes = pipe.run("--virtual-time", "--for=0.1", file="my_wand.toml").nodes
    assert (nodes["ball"]["type"], nodes["ball"]["steps"]) == ("my_wand.bounce", 6)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["."], "is there already"),
        (["a.toml", "--from=bunyhop"], "Did you mean bunnyhop.toml?"),
        (["9 lives", "--plugin"], "English letters"),
        (["sim", "--plugin"], "another plugin"),
    ],
)
def test_new_refuses(pipe, arguments, words):
    assert words in pipe("new", *arguments, status=2).stderr
    assert not list(pipe.folder.iterdir())


def test_the_schema_takes_every_shipped_pipeline_and_no_slip(pipe):
    schema = json.loads(pipe("schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for file in [*ROOT.glob("pipelines/*.toml"), ROOT / "examples/stiffness/study.toml"]:
        validator.validate(tomllib.loads(file.read_text()))
    for slip in [{"sise": [1, 2]}, {"size": "big"}, {"in": {"veiws": "a"}}, {"type": "render.win"}]:
        assert not validator.is_valid({"nodes": {"window": {"type": "render.window", **slip}}})


@linux_only("it needs bash")
def test_bash_completes_commands_and_flags(pipe):
    def offered(*words):
        script = f"""source <({PIPE} completion bash); function=$(complete -p pipe | cut -d' ' -f3)
            COMP_WORDS=(pipe {" ".join(words)}); COMP_CWORD={len(words)}
            $function; echo ${{COMPREPLY[@]}}"""
        return subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.split()

    assert offered("rep") == ["replay"]
    assert offered("run", "--virt") == ["--virtual-time"]


def test_the_doctor_tries_everything_and_survives_a_check_that_crashes(pipe):
    info = pipe.folder / "crash-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: crash\nVersion: 1")
    (info / "entry_points.txt").write_text("[sensepipe]\ncrash = crash")
    hook = (
        "import sensepipe\n@sensepipe.hookimpl\ndef sensepipe_checks(): return {'Wand': 'os:abort'}"
    )
    (pipe.folder / "crash.py").write_text(hook)
    pipe.environment["PYTHONPATH"] = str(pipe.folder)
    lines = pipe("doctor", status=1).stdout.splitlines()
    states = {line[8:].partition(":")[0]: line.split()[0] for line in lines}
    assert (states["OpenGL"], states["Kinect"], states["Wand"]) == ("ok", "absent", "FAULT")
    assert {"RealSense", "Oculus DK2", "OpenVR", "OpenXR", "PHANToM", "Timer"} < states.keys()
