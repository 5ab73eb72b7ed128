"""What import-linter cannot see: circles through a package's `__init__`, and names in strings."""

import ast
import re
from graphlib import TopologicalSorter

from sensepipe.plugins import Plugins
from support.command import ROOT

FILES = {
    ".".join(path.relative_to(ROOT / top).with_suffix("").parts).removesuffix(".__init__"): path
    for top in ("core", "plugins")
    for path in (ROOT / top).rglob("*.py")
}
TREES = {module: ast.parse(path.read_text(encoding="utf-8")) for module, path in FILES.items()}


def imported_by(module):
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                is_native = alias.name.startswith("_")
                yield inner if inner in FILES or is_native else node.module


def strings_in(module):
    """But for its docstrings."""
    nodes = list(ast.walk(TREES[module]))
    prose = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = [
        node.value for node in nodes if isinstance(node, ast.Constant) and node not in prose
    ]
    return [value for value in constants if isinstance(value, str)]


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: set(imported_by(module)) for module in FILES}
    assert "sensepipe.script" in graph["sensepipe"]
    TopologicalSorter(graph).prepare()


def test_no_package_names_a_node_type_of_another():
    nodes = Plugins.installed().nodes
    homes = {name: nodes.target(name).split(".")[:2] for name in nodes.names()}
    named = [
        (module, text)
        for module in FILES
        for text in strings_in(module)
        if text in homes and homes[text] != module.split(".")[:2]
    ]
    assert homes and named == []


def test_the_core_names_no_table_or_flag_of_a_plugin():
    plugins = Plugins.installed()
    flags = [flag.name for flag in plugins.flags.usable()]
    tables = [f"[{table}]" for table in plugins.rewrites.names()]
    pattern = re.compile("|".join(map(re.escape, [*flags, *tables])))
    words = {*plugins.rewrites.names(), *plugins.rewrites.node_keys()} - {
        "record"
    }  # a schema's too
    core = [module for module in FILES if module.split(".")[0] == "sensepipe"]
    texts = [(module, text) for module in core for text in strings_in(module)]
    assert flags and [(m, text) for m, text in texts if text in words or pattern.search(text)] == []
