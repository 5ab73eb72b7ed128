"""For plugins whose commands and rewrites work on whole pipelines."""

from sensepipe.cli.arguments import File, Overrides
from sensepipe.cli.run import PLAIN, Flags, launch
from sensepipe.cli.schema import json_schema
from sensepipe.errors import suggest
from sensepipe.graph.plan import KeyPath, Origins, RawValue
from sensepipe.graph.read import Graph, read
from sensepipe.graph.survey import NodeInfo, Wire, rewire, survey, table_as, table_at
from sensepipe.plugins import Plugins, load
from sensepipe.script import flags_from, succeeded

__all__ = [
    "PLAIN",
    "File",
    "Flags",
    "Graph",
    "KeyPath",
    "NodeInfo",
    "Origins",
    "Overrides",
    "Plugins",
    "RawValue",
    "Wire",
    "flags_from",
    "json_schema",
    "launch",
    "load",
    "read",
    "rewire",
    "succeeded",
    "suggest",
    "survey",
    "table_as",
    "table_at",
]
