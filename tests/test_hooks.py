"""The flags and rewrites that plugins add, and the manual's example of each hook."""

import re
import shlex
import signal
import subprocess
import sys

import pytest

from sensepipe import Flag, Rewrite, hookspecs
from sensepipe.graph.check import check
from sensepipe.plugins import PluginError, Plugins
from sensepipe.tools import options_from, read
from support.command import ROOT
from support.distributions import install

MANUAL = (ROOT / "docs/hooks.md").read_text("utf-8")
SECTIONS = dict(re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", MANUAL, re.M | re.S))
HOOKS = [name for name in vars(hookspecs) if name.startswith("sensepipe_")]
COUNT = 'nodes.count = { type = "mine:Count", upto = 2 }\n'
LABELS = """
from pathlib import Path
import sensepipe

@sensepipe.hookimpl
def sensepipe_flags():
    return [
        sensepipe.Flag("loud", "{0}:show", help="Shout."),
        sensepipe.Flag("gain", "{0}:show", type=float, help="So much."),
        sensepipe.Flag("notes", "{0}:show", type=Path, repeatable=True, name="--note", help="."),
    ]

def show(graph, value):
    if value == -1:
        raise ValueError("too low.")
    print("given", repr(value))
"""


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def python(pipe, code):
    options = {"cwd": pipe.folder, "env": pipe.environment, "capture_output": True}
    return subprocess.run([sys.executable, "-c", code], encoding="utf-8", **options)


@pytest.fixture
def plugins(monkeypatch):
    """Stands plugins, each given as its hooks' answers, in place of those that are installed."""

    def use(**answers):
        def loader(hooks):
            members = {
                f"sensepipe_{k}": hookspecs.hookimpl(lambda v=v: v) for k, v in hooks.items()
            }
            return lambda: type("Plugin", (), members)

        found = Plugins({name: loader(hooks) for name, hooks in answers.items()})
        monkeypatch.setattr(Plugins, "installed", lambda: found)
        return found

    return use


@pytest.mark.parametrize("hook", HOOKS)
def test_each_hook_has_an_example_that_does_what_the_manual_says(pipe, hook):
    assert f"@sensepipe.hookimpl\ndef {hook}(" in "".join(blocks("python", SECTIONS[hook]))
    site = install(pipe, "lab", "\n".join(blocks("python", MANUAL)))
    for text in blocks("toml", MANUAL):
        if named := re.match(r"# (\S+)", text):
            ((site if "garden" in named[1] else pipe.folder) / named[1]).write_text(text, "utf-8")
    (session,) = blocks("console", SECTIONS[hook])
    for command, expected in re.findall(r"^\$ pipe (.*)\n([^$]*)", session, re.M):
        with pipe.start(*shlex.split(command), stderr=subprocess.STDOUT) as process:
            if expected:  # which need not wait for the rest, as `pipe doctor` has much to try
                assert any(expected.strip() in line for line in process.stdout)
                process.send_signal(signal.SIGTERM)
            else:
                assert process.wait() == 0


def test_a_flag_has_one_value_in_a_run_a_replay_and_a_script(pipe):
    install(pipe, "labels", LABELS.format("labels"))
    pipe.write(COUNT)
    flags = ["--virtual-time", "--note=a", "--gain", "0", "--loud", "--note", "b"]
    given = pipe("run", "p.toml", "--record=a.mcap", *flags).stdout
    assert re.sub(r"\w+Path", "", given) == "given True\ngiven 0.0\ngiven (('a'), ('b'))\n"
    assert pipe("replay", "a.mcap", *flags).stdout == given
    script = (
        "import sensepipe, sensepipe.tools, sys\n"
        "sensepipe.run('p.toml', virtual=True, gain=0, loud=True, notes=['a', 'b'],"
        " record='b.mcap')\n"
        "assert not [m for m in sys.modules if m.startswith(('cyclopts', 'sensepipe.cli'))]"
    )
    done = python(pipe, script)
    assert (done.returncode, done.stdout) == (0, given), done.stderr
    assert "--gain" in pipe("completion", "bash").stdout
    assert "--gain: too low." in pipe("run", "p.toml", "--gain=-1", status=2).stderr


def test_two_plugins_that_claim_a_flag_lose_only_that(pipe):
    for name in ("first", "second"):
        install(pipe, name, LABELS.format(name))
    pipe.write(COUNT)
    said = pipe("run", "p.toml", "--gain=2", status=2).stderr
    assert 'first (first) and second (second) both claim "--gain"' in said
    pipe("run", "p.toml", "--virtual-time", "--record=a.mcap")


def test_a_broken_plugin_loses_only_its_own_flags(pipe):
    install(pipe, "labels", "import no_such_sdk\n" + LABELS.format("labels"))
    pipe.write(COUNT)
    assert "No module named 'no_such_sdk'" in pipe("run", "p.toml", "--loud", status=2).stderr
    pipe("run", "p.toml", "--virtual-time", "--record=a.mcap")


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--channel=count", "needs --record FILE.mcap"),
        ("--machine=one", "--machine: the pipeline has no [machines] table"),
        ("--set=count.machine=one", "nodes.count.machine: needs a [machines] table"),
        ("--machine=one --virtual-time", "--machine needs real time"),
    ],
)
def test_a_shipped_flag_that_cannot_work_says_why(pipe, flag, words):
    pipe.write(COUNT)
    assert words in pipe("run", "p.toml", *flag.split(), status=2).stderr


@pytest.mark.parametrize("given", [{"keyword": "headless"}, {"keyword": "span", "name": "--for"}])
def test_a_plugin_cannot_take_a_flag_of_the_core(plugins, given):
    found = plugins(greedy={"flags": [Flag(**given, apply="x:y", help="")]})
    assert "is taken" in found.broken["greedy"]
    assert found.flags.usable() == []


def test_keywords_that_are_unknown_unfit_or_contested_are_refused(plugins):
    count, other = (Flag(keyword, "x:y", type=int, help="") for keyword in ("count", "other"))
    plugins(one={"flags": [count, other]}, two={"flags": [other]})
    assert options_from({"count": None}).plugin_flags == {}
    with pytest.raises(TypeError, match="Did you mean count"):
        options_from({"cuont": 1})
    with pytest.raises(TypeError, match="count takes a value of type int"):
        options_from({"count": 2.5})
    with pytest.raises(PluginError, match="one and two both claim"):
        options_from({"other": 1})


def test_rewrites_go_by_their_order_and_then_by_the_file(plugins, tmp_path, monkeypatch):
    (tmp_path / "ordered.py").write_text(
        "from sensepipe import Source\n"
        "class Idle(Source):\n"
        "    seen: list[str] = []\n"
        "def note(graph, table):\n"
        "    graph.nodes['idle'].setdefault('seen', []).append(table)\n"
        "    graph.document.setdefault('added', 'added')\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    orders = {"late": 5, "b": 0, "a": 0, "early": -1}
    rewrites = {table: Rewrite("ordered:note", order=order) for table, order in orders.items()}
    plugins(one={"rewrites": rewrites | {"a": "ordered:note", "added": "ordered:note"}})
    lines = [f'{table} = "{table}"' for table in orders]
    (file := tmp_path / "p.toml").write_text(
        "\n".join([*lines, 'nodes.idle.type = "ordered:Idle"'])
    )
    (node,) = check(read(file)).nodes
    assert node.spec.settings["seen"].value == ["early", "b", "a", "added", "late"]


def test_a_key_of_a_rewrite_is_a_nodes_own_where_the_rewrite_is_not_used(pipe):
    nodes = "class Lathe(Source):\n    machine: str\n"
    lathe = 'nodes.lathe = { type = "mine:Lathe", machine = "one" }\n'
    pipe.write(lathe, nodes)
    pipe("check", "p.toml")
    pipe.write(lathe + 'machines.one = "127.0.0.1"', nodes)
    assert "[machines] and mine:Lathe both use" in pipe("check", "p.toml", status=2).stderr


def test_a_replay_leaves_out_any_observer(pipe):
    source = """
    import sensepipe
    @sensepipe.hookimpl
    def sensepipe_nodes():
        return {"extra.watcher": "extra:Watcher", "extra.other": "extra:Other"}
    class Other(sensepipe.Sink):
        number: sensepipe.Queue[sensepipe.Raw]
        observer: bool = False
    @sensepipe.observer
    class Watcher(Other):
        pass
    """
    install(pipe, "extra", source)
    nodes = [
        f'nodes.{k} = {{ type = "extra.{k}", in.number = "count" }}' for k in ("watcher", "other")
    ]
    pipe.write(COUNT + "\n".join(nodes))
    assert "watcher" in pipe.run("--virtual-time", "--record=a.mcap").nodes
    pipe("replay", "a.mcap", "--virtual-time", "--report=report.json")
    assert list(pipe.report()["nodes"]) == ["count", "other"]
