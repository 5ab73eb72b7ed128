"""Writes docs/api.md and docs/api/ from the source, which it reads without importing.

With --check it writes nothing, and fails if a page is stale or a public name has no description.
"""

import argparse
import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import griffe

ROOT = Path(__file__).resolve().parents[1]
INTRODUCTION = """\
# Python reference

Every public name, by the module that it is imported from. [Writing nodes](plugins.md) shows them in
use, and the [node reference](nodes.md) has the settings of each node type. `make docs` writes these
pages from the docstrings.
"""
CORE_MODULES = ("geometry", "assets", "tables", "serving", "testing", "tools", "platform")


class Reference:
    """`pages` holds the Markdown by its path in docs/, and `undescribed` what lacks a docstring."""

    def __init__(self, modules: list[griffe.Module]) -> None:
        self.undescribed: set[str] = set()
        self._homes: dict[str, str] = {}
        entries = {module.path: self._adopt(module, _exports(module)) for module in modules}
        for module in modules:
            for entry in entries[module.path]:  # which grows, until it leads to nothing new
                entries[module.path] += self._adopt(module, _supporting(entry))
        self.pages = {f"api/{m.path}.md": self._page(m, entries[m.path]) for m in modules}
        self.pages["api.md"] = "\n".join([INTRODUCTION, *map(self._index, modules)])

    def _adopt(self, module: griffe.Module, objects: list[griffe.Object]) -> list[griffe.Object]:
        """Those that no other page has. Each name is described once."""
        new = {each.path: each for each in objects if each.path not in self._homes}
        self._homes |= dict.fromkeys(new, module.path)
        return list(new.values())

    def _link(self, target: griffe.Object, folder: str = "") -> str:
        page = f"{folder}{self._homes[target.path]}.md"
        namesakes = [  # such as Run and run, whose anchors are numbered in the order of the page
            path
            for path, home in self._homes.items()
            if home == self._homes[target.path]
            and path.rpartition(".")[2].lower() == target.name.lower()
        ]
        number = namesakes.index(target.path)
        return f"[`{target.name}`]({page}#{target.name.lower()}{f'-{number}' * bool(number)})"

    def _index(self, module: griffe.Module) -> str:
        summary = self._description(module).partition("\n\n")[0]
        names = ",\n".join(self._link(each, "api/") for each in _exports(module))
        return f"## [{module.path}](api/{module.path}.md)\n\n{summary}\n\n{names}\n"

    def _page(self, module: griffe.Module, entries: list[griffe.Object]) -> str:
        blocks = [f"# {module.path}", self._description(module)]
        blocks.append("Part of the [Python reference](../api.md), which `make docs` writes.")
        for entry in entries:
            blocks.append(f"## {entry.name}")
            if entry.name not in module.members:
                blocks.append("*A base or a type of other names here, not imported by itself.*")
            blocks += [f"```python\n{_declaration(entry)}\n```", self._description(entry)]
            if isinstance(entry, griffe.Class):
                made = entry.members.get("__init__")
                blocks += [made.docstring.value] if made and made.docstring else []
                blocks += self._members(entry)
        return "\n\n".join(blocks) + "\n"

    def _members(self, cls: griffe.Class) -> Iterator[str]:
        if fields := _fields(cls):
            rows = ["| Field | Type | Default | Meaning |", "|---|---|---|---|"]
            for field in fields:
                annotation, _ = _as_argument(field) or (field.annotation, "")
                cells = [field.name, annotation, _default(field)]
                texts = [f"`{cell}`" if cell else "" for cell in cells]
                texts[2] = "read-only" if "property" in field.labels else texts[2]
                texts.append(" ".join(self._description(field, cls).split()))
                rows.append("| " + " | ".join(text.replace("|", r"\|") for text in texts) + " |")
            yield "\n".join(rows)
        for method in _methods(cls):
            text = self._description(method, cls).replace("\n", "\n  ").replace("\n  \n", "\n\n")
            yield f"- `{_signature(method)}`\n\n  {text}"
        if bases := [self._link(base) for base in cls.mro() if _methods(base)]:
            yield f"It also has the methods of {', '.join(bases)}."

    def _description(self, target: griffe.Object, cls: griffe.Class | None = None) -> str:
        """A member of `cls` with no docstring has that of the one that it overrides."""
        overridden = [base.members.get(target.name) for base in cls.mro()] if cls else []
        for each in [target, *overridden]:
            if each is not None and each.docstring:
                return each.docstring.value
        if argument := _as_argument(target):
            return argument[1]
        self.undescribed.add(f"{target.relative_filepath}:{target.lineno or 1}: {target.path}")
        return ""


def public_modules(root: Path) -> list[griffe.Module]:
    """The core's, and each plugin that has an `__all__`."""
    folders = [root / "core", root / "plugins"]
    loader = griffe.GriffeLoader(search_paths=folders, allow_inspection=False)
    core, plugins = (
        loader.load(name, try_relative_path=False) for name in ("sensepipe", "sensepipe_plugins")
    )
    faces = [module for _, module in sorted(plugins.modules.items()) if module.exports]
    return [core, *(core[name] for name in CORE_MODULES), *faces]


def _exports(module: griffe.Module) -> list[griffe.Object]:
    defined = [name for name, each in module.members.items() if not each.is_alias]
    names = map(str, module.exports or defined)
    targets = [_resolved(module.members[name]) for name in sorted(names, key=str.lower)]
    return [each for each in targets if _gets_entry(each)]


def _supporting(entry: griffe.Object) -> list[griffe.Object]:
    """The bases whose methods it has, and the project's own types that its signatures name."""
    is_class = isinstance(entry, griffe.Class)
    found = [base for base in entry.mro() if _methods(base)] if is_class else []
    for member in [*_fields(entry), *_methods(entry)] if is_class else [entry]:
        annotation = member.returns if member.is_function else member.annotation
        for name in annotation.iterate(flat=True) if isinstance(annotation, griffe.Expr) else ():
            if isinstance(name, griffe.ExprName) and name.canonical_path.startswith("sensepipe"):
                with suppress(KeyError):  # a type parameter, or a module that has no stub
                    found.append(_resolved(entry.modules_collection[name.canonical_path]))
    return [each for each in found if _gets_entry(each)]


def _resolved(member: griffe.Object | griffe.Alias) -> griffe.Object:
    return member.final_target if member.is_alias else member


def _gets_entry(target: griffe.Object) -> bool:
    is_type_variable = target.is_attribute and str(target.value).startswith("TypeVar(")
    return not (target.is_module or is_type_variable or target.name.startswith("_"))


def _own_members(cls: griffe.Class) -> list[griffe.Object]:
    """Special methods count only if they are described."""
    return [
        each
        for name, each in cls.members.items()
        if not each.is_alias
        and (name[0] != "_" or (each.is_special and each.docstring and name != "__init__"))
    ]


def _fields(cls: griffe.Class) -> list[griffe.Attribute]:
    """Inherited ones too, so that one table shows all that can be given."""
    fields: dict[str, griffe.Attribute] = {}
    for owner in [cls, *cls.mro()]:
        for each in _own_members(owner):
            if isinstance(each, griffe.Attribute):
                fields.setdefault(each.name, each)
    return list(fields.values())


def _methods(cls: griffe.Class) -> list[griffe.Function]:
    return [each for each in _own_members(cls) if isinstance(each, griffe.Function)]


def _as_argument(field: griffe.Object) -> tuple[str, str] | None:
    """The type and the help of a field that is `Annotated[type, Argument(help)]`."""
    match ast.parse(str(field.annotation) if field.is_attribute else "None", mode="eval").body:
        case ast.Subscript(slice=ast.Tuple([kind, ast.Call(ast.Name("Argument"), [text, *_])])):
            return ast.unparse(kind), ast.literal_eval(text)
    return None


def _default(field: griffe.Attribute) -> object:
    """What `__init__` assigns is not a default."""
    made = field.parent.members.get("__init__")
    is_assigned = made and made.lineno and made.lineno <= field.lineno <= made.endlineno
    return None if is_assigned else field.value


def _declaration(entry: griffe.Object) -> str:
    if isinstance(entry, griffe.Function):
        return f"def {_signature(entry)}"
    if isinstance(entry, griffe.Class):
        bases = f"({', '.join(map(str, entry.bases))})" if entry.bases else ""
        made = entry.members.get("__init__")
        call = f"\n{entry.name}({_parameters(made)})" if made and made.lineno else ""
        return f"class {entry.name}{bases}{call}"
    return f"{entry.name} = {entry.value}" if entry.value else f"{entry.name}: {entry.annotation}"


def _signature(function: griffe.Function) -> str:
    kinds = sorted(function.labels & {"async", "classmethod", "staticmethod"})
    return " ".join([*kinds, f"{function.name}({_parameters(function)}) -> {function.returns}"])


def _parameters(function: griffe.Function) -> str:
    kinds, texts = griffe.ParameterKind, []
    for each in function.parameters:
        if each.name in ("self", "cls") and function.parent.is_class:
            continue
        if each.kind is kinds.keyword_only and not any(text[0] == "*" for text in texts):
            texts.append("*")
        stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}.get(each.kind, "")
        default = f" = {each.default}" if each.default and not stars else ""
        texts.append(f"{stars}{each.name}: {each.annotation}{default}")
    return ", ".join(texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--root", type=Path, default=ROOT, help="the checkout to describe")
    arguments = parser.parse_args()
    docs, reference = arguments.root / "docs", Reference(public_modules(arguments.root))
    faults = [f"{place} has no description" for place in sorted(reference.undescribed)]
    pages = {docs / name: text for name, text in reference.pages.items()}
    for path in sorted({*pages, *docs.glob("api/*.md")}):
        if pages.get(path) == (path.read_text("utf-8") if path.exists() else None):
            continue
        if arguments.check:
            faults.append(f"{path.relative_to(docs.parent).as_posix()} is stale: run make docs")
        elif path in pages:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(pages[path], "utf-8", newline="\n")
        else:
            path.unlink()
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
