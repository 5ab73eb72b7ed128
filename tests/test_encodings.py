"""Python's default encoding is not UTF-8 on Windows, so the product never relies on it."""

import ast

import pytest

from support.command import ROOT


def lacks_encoding(call):
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    texts = [arg.value for arg in call.args if isinstance(arg, ast.Constant)]
    if "encoding" in keywords:
        return False
    if name == "open":
        is_builtin = isinstance(call.func, ast.Name)
        is_a_paths = not call.args or isinstance(call.args[0], ast.Constant)
        return (is_builtin or is_a_paths) and not any("b" in str(text) for text in texts)
    return len(call.args) < {"read_text": 1, "write_text": 2}.get(name, 0) or (
        name in ("run", "Popen", "check_output") and "text" in keywords
    )


def findings(source):
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    return [ast.unparse(call) for call in calls if lacks_encoding(call)]


def test_every_text_file_names_its_encoding():
    folders = ["core", "plugins", "pipelines", "examples"]
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py*")]
    files = [file for file in files if file.name.endswith((".py", ".py.in"))]
    found = {file.name: findings(file.read_text("utf-8").replace("$", "")) for file in files}
    assert files and {name: calls for name, calls in found.items() if calls} == {}


@pytest.mark.parametrize(
    "line", ["open(a)", "a.open('w')", "a.read_text()", "a.write_text(b)", "run(a, text=True)"]
)
def test_the_search_finds_what_it_is_for(line):
    assert findings(line)
