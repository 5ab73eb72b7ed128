"""Plugins from other distributions."""

import shutil
import subprocess
import sys

import pytest
from PIL import Image

from support.command import ROOT
from support.distributions import install
from support.pictures import is_red

NODES = """
import sensepipe
@sensepipe.hookimpl
def sensepipe_nodes():
    return {%r: %r}
"""


def test_the_example_installs_with_pip_and_runs(pipe):
    source = shutil.copytree(ROOT / "examples/sensepipe-wobble", pipe.folder / "source")
    site = pipe.folder / "site"
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source]
    subprocess.run(command, check=True)
    pipe.environment["PYTHONPATH"] = str(site)
    red = "models.objects.rabbit.color=red"
    result = pipe.run("--for", 0.3, "--snapshot", ".", "--set", red, file="wobble.toml")
    assert result.nodes["head"]["type"] == "wobble.head"
    assert result.nodes["screen"]["inputs"]["eye"]["received"] > 0
    assert is_red(Image.open(pipe.folder / "window.png")).sum() > 10_000


@pytest.mark.parametrize(
    "source, cause",
    [
        ("import no_such_sdk", "No module named 'no_such_sdk'"),
        ("raise SystemExit('bye')", "bye"),
        ("def (", "SyntaxError"),
        (NODES.replace("return {%r: %r}", "return 1 / 0"), "ZeroDivisionError"),
        (NODES.replace("{%r: %r}", "['bad.node']"), "AttributeError"),
        (NODES.replace("_nodes", "_node") % ("bad.node", "x:Y"), "unknown hook"),
        (NODES % ("bad.node", "bad:Missing"), "Missing"),
    ],
    ids=range(7),
)
def test_a_broken_plugin_breaks_only_the_pipelines_that_use_it(pipe, source, cause):
    install(pipe, "bad", source)
    assert pipe("check", "kinect-table.toml").stderr == ""
    pipe.write('nodes.a.type = "bad.node"')
    stderr = pipe("check", "p.toml", status=2).stderr
    assert cause in stderr and "Traceback" not in stderr
    assert cause in pipe("nodes").stdout


def test_two_plugins_that_claim_one_name_are_both_named(pipe):
    for name in ("first", "second"):
        install(pipe, name, NODES % ("same.node", f"{name}:Node"))
    pipe.write('nodes.a.type = "same.node"')
    assert "first (first) and second (second)" in pipe("check", "p.toml", status=2).stderr
    pipe("check", "kinect-table.toml")


def test_a_plugin_adds_a_command_and_a_rewrite(pipe):
    install(
        pipe,
        "extras",
        """
        import sensepipe
        @sensepipe.hookimpl
        def sensepipe_commands():
            return {"greet": "extras:greet"}
        @sensepipe.hookimpl
        def sensepipe_rewrites():
            return {"tap": "extras:tap"}
        def greet(name: str):
            print("hello", name)
        def tap(graph, table):
            if table["of"] not in graph.nodes:
                raise ValueError("no such node to tap")
            graph.nodes["tap"] = {"type": "mine:Note", "in": {"number": table["of"]}}
        """,
    )
    assert pipe("greet", "you").stdout == "hello you\n"
    pipe.write('tap.of = "count"\nnodes.count = { type = "mine:Count", upto = 2 }')
    pipe.run()
    assert pipe.numbers() == [1, 2]
    assert "tap: no such node" in pipe("check", "p.toml", "--set", "tap.of=x", status=2).stderr
