"""For plugins whose commands, flags and rewrites work on whole pipelines."""

from sensepipe.errors import suggest
from sensepipe.graph.check import check as _plan
from sensepipe.graph.json_schema import json_schema
from sensepipe.graph.plan import KeyPath, Origins, RawValue
from sensepipe.graph.preparing import configured, input_types, prepare, setting_names
from sensepipe.graph.read import Graph, read
from sensepipe.graph.survey import NodeInfo, OutputInfo, Wire, rewire, survey, table_as, table_at
from sensepipe.graph.writing import write_settings
from sensepipe.launcher.launch import launch, live_flags
from sensepipe.options import Argument, File, Overrides, RunOptions
from sensepipe.plugins import Plugins, load, node_class
from sensepipe.script import options_from, require_success
from sensepipe.traits import Simulation, is_observer, simulation_of

__all__ = [
    "Argument",
    "File",
    "Graph",
    "KeyPath",
    "NodeInfo",
    "Origins",
    "OutputInfo",
    "Overrides",
    "Plugins",
    "RawValue",
    "RunOptions",
    "Simulation",
    "Wire",
    "check",
    "configured",
    "input_types",
    "is_observer",
    "json_schema",
    "launch",
    "live_flags",
    "load",
    "node_class",
    "options_from",
    "prepare",
    "read",
    "require_success",
    "rewire",
    "setting_names",
    "simulation_of",
    "suggest",
    "survey",
    "table_as",
    "table_at",
    "write_settings",
]


def check(graph: Graph) -> None:
    """Raise `BadPipeline` with all of a graph's faults, as `pipe check` finds them."""
    _plan(graph)
