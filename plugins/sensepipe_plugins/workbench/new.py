"""`pipe new`."""

import json
import keyword
import os
import re
from pathlib import Path
from string import Template
from typing import Annotated

from sensepipe import BadFile, SensepipeError
from sensepipe.platform import long_path, path_problem, shell_quote
from sensepipe.tools import Argument, Plugins, json_schema

_TEMPLATES = Path(__file__).with_name("templates")
_FROM_HELP = "The shipped pipeline to copy. By default, kinect-table.toml."
SCHEMA = "sensepipe.schema.json"


def new(
    name: Path,
    /,
    *,
    shipped: Annotated[str | None, Argument(_FROM_HELP, "--from")] = None,
    plugin: bool = False,
    study: bool = False,
) -> None:
    """Make a folder with a pipeline and a node of your own; or a copy of one; a plugin; or a study.

    Args:
        name: Of the folder or, if it ends in .toml, of the copy.
        plugin: Make a package that can be installed, with tests.
        study: Make an experiment, with trials and a table of results.
    """
    if problem := path_problem(name.as_posix()):
        raise BadFile(name, f"{problem}.")
    name = long_path(name)
    if os.path.lexists(name):
        raise BadFile(name, "is there already. Choose another name.")
    if plugin and (shipped or name.suffix == ".toml"):
        raise SensepipeError("a plugin is a folder of its own. Leave out --from, and .toml.")
    if study and (plugin or shipped or name.suffix == ".toml"):
        raise SensepipeError(
            "a study is a folder of its own. Leave out --plugin, --from and .toml."
        )
    if plugin:
        files, steps = _plugin(name)
    elif study:
        file = name / f"{name.name}.toml"
        files = _with_schema(file, _filled("study.toml"))
        files[name / "my_study.py"] = _filled("study.py")
        run = f"pipe run {shell_quote(str(file))}"
        steps = [run, f"{run} --pilot", f"{run} --set study.participant=P01"]
    elif shipped or name.suffix == ".toml":
        file = name if name.suffix == ".toml" else name / f"{name.name}.toml"
        wanted = (shipped or "kinect-table").removesuffix(".toml") + ".toml"
        text = Path(Plugins.installed().pipelines.target(wanted)).read_text("utf-8")
        files, steps = _with_schema(file, text), [f"pipe run {shell_quote(str(file))}"]
    else:
        file = name / f"{name.name}.toml"
        files = _with_schema(file, _filled("pipeline.toml", type="my_nodes:Bounce"))
        files[name / "my_nodes.py"] = _filled("nodes.py")
        steps = [f"pipe run {shell_quote(str(file))} --watch"]
    try:
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8", newline="\n")
    except OSError as error:
        raise BadFile(name, f"cannot be written: {error.strerror}.") from None
    print(f"Made {name}. Next:", *steps, sep="\n  ")


def _plugin(folder: Path) -> tuple[dict[Path, str], list[str]]:
    short = folder.name.lower().replace("-", "_").removeprefix("sensepipe_")
    if not re.fullmatch(r"[a-z]([a-z0-9_]*[a-z0-9])?", short) or keyword.iskeyword(short):
        raise SensepipeError("a plugin's name is English letters, digits and -, such as my-wand.")
    if any(name.startswith(f"{short}.") for name in Plugins.installed().nodes.names()):
        raise SensepipeError(f"another plugin's nodes are called {short}. Choose another name.")
    names = {"short": short, "package": f"sensepipe_{short}", "type": f"{short}.bounce"}
    package = folder / names["package"]
    places = {
        "pyproject.toml": folder / "pyproject.toml",
        "test_nodes.py": folder / "tests/test_nodes.py",
        "__init__.py": package / "__init__.py",
        "nodes.py": package / "nodes.py",
        "pipeline.toml": package / f"{short}.toml",
    }
    quoted = shell_quote(str(folder.absolute()))
    steps = [
        f"pip install pytest -e {quoted}",
        f"pipe run {short}.toml --watch",
        f"pytest {quoted}",
    ]
    return {path: _filled(template, **names) for template, path in places.items()}, steps


def _with_schema(file: Path, text: str) -> dict[Path, str]:
    files = {file: f"#:schema {SCHEMA}\n{text}"}
    if not (schema := file.with_name(SCHEMA)).exists():
        files[schema] = json.dumps(json_schema())
    return files


def _filled(template: str, **names: str) -> str:
    return Template((_TEMPLATES / f"{template}.in").read_text("utf-8")).substitute(names)
