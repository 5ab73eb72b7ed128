"""A JSON Schema of pipelines, with which editors complete and explain their keys."""

import types
from collections.abc import Iterable, Mapping, Sequence
from enum import EnumType
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

from sensepipe.declarations import REQUIRED, Declaration, Setting, declaration_of
from sensepipe.docstrings import attribute_docstrings
from sensepipe.errors import SensepipeError
from sensepipe.graph.annotations import UNIONS, fields_of, is_record, origin_and_args
from sensepipe.node import Node
from sensepipe.plugins import Plugins, load
from sensepipe.ports import Out

Schema = dict[str, Any]
"""A JSON Schema, as plain data."""

_PLAIN = {bool: "boolean", int: "integer", float: "number", str: "string", Path: "string"}
_SOURCES = {"type": ["string", "array"], "items": {"type": "string"}}
_FRAMEWORK = {
    "type": "A name from `pipe nodes`, or module:Class for a file beside the pipeline.",
    "fallback": "A type, or a table with one, to use when the device is absent.",
    "group": "Nodes with the same group share a process.",
    "restart": "Start it again when it fails, crashes or hangs.",
}


def json_schema() -> Schema:
    """The JSON Schema of a pipeline, for the node types and rewrites that are installed."""
    plugins, cases = Plugins.installed(), []
    added = {key: " ".join(by.values()) for key, by in plugins.rewrites.node_keys().items()}
    common = added | _FRAMEWORK
    for name in plugins.nodes.names():
        try:
            declaration = declaration_of(load(plugins.nodes.target(name)))
        except SensepipeError:
            continue
        is_it = {"properties": {"type": {"const": name}}, "required": ["type"]}
        cases.append({"if": is_it, "then": _node(declaration, common)})
    kinds = {"anyOf": [{"enum": plugins.nodes.names()}, {"type": "string", "pattern": ":"}]}
    keys = {key: {"description": text} for key, text in common.items()}
    node = {"required": ["type"], "properties": keys | {"type": keys["type"] | kinds}}
    nodes = {"type": "object", "additionalProperties": {"type": "object", **node, "allOf": cases}}
    tables = {name: {"type": "object"} for name in plugins.rewrites.names()}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A sensepipe pipeline",
        **_table({"seed": {"type": "integer"}, "nodes": nodes, **tables}),
    }


def _node(declaration: Declaration, common: Iterable[str]) -> Schema:
    meanings = attribute_docstrings(declaration.cls)
    inputs = {
        name: {**_SOURCES, "description": f"{port.names()}. {meanings.get(name, '')}"}
        for name, port in declaration.ports.items()
        if port.kind is not Out
    }
    has_more = declaration.cls.extra_ports is not Node.extra_ports
    schema = _settings(declaration.settings, meanings)
    schema["properties"] = dict.fromkeys(common, True) | schema["properties"]
    schema["properties"]["in"] = _table(inputs) | {"additionalProperties": has_more}
    return schema | {"description": declaration.cls.__doc__ or ""}


def _settings(settings: Mapping[str, Setting], meanings: Mapping[str, str]) -> Schema:
    keys = {
        name: _value(setting.annotation) | {"description": meanings.get(name, "")}
        for name, setting in settings.items()
    }
    return _table(keys) | {"required": [k for k, v in settings.items() if v.default is REQUIRED]}


def _table(keys: Mapping[str, Any]) -> Schema:
    return {"type": "object", "properties": keys, "additionalProperties": False}


def _value(annotation: Any) -> Schema:
    origin, arguments = origin_and_args(annotation)
    if origin is Annotated:
        return _value(arguments[0])
    if origin in UNIONS:
        return {"anyOf": [_value(choice) for choice in arguments if choice is not types.NoneType]}
    if origin is Literal:
        return {"enum": list(arguments)}
    if isinstance(origin, EnumType):
        return {"enum": [name.lower() for name in origin.__members__]}
    if is_record(origin):
        return _settings(fields_of(origin), attribute_docstrings(origin))
    if origin in (dict, Mapping) and arguments:
        return {"type": "object", "additionalProperties": _value(arguments[1])}
    if origin is tuple and arguments and arguments[-1] is not Ellipsis:
        count = dict.fromkeys(["minItems", "maxItems"], len(arguments))
        return {"type": "array", "items": list(map(_value, arguments)), **count}
    if origin in (list, tuple, Sequence) and arguments:
        return {"type": "array", "items": _value(arguments[0])}
    if origin is np.ndarray:
        return {"type": "array"}
    return {"type": _PLAIN[origin]} if origin in _PLAIN else {}
