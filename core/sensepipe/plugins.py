"""Finds the installed plugins, and what they offer."""

import pkgutil
import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import pluggy

from sensepipe import hookspecs
from sensepipe.errors import SensepipeError, suggest


class PluginError(SensepipeError):
    """Something asked for by name is unknown, ambiguous or broken."""


def describe_error(error: BaseException) -> str:
    """An error in a plugin's or a user's code, on one line, with where it was raised."""
    ours = (
        "<",
        str(Path(__file__).parent),
        sysconfig.get_path("stdlib"),
        str(Path(pluggy.__file__).parent),
    )
    frames = traceback.extract_tb(error.__traceback__)
    places = [
        f" ({Path(f.filename).name}, line {f.lineno})"
        for f in frames
        if not f.filename.startswith(ours)
    ]
    return f"{type(error).__name__}: {error}" + "".join(places[-1:])


def load(target: str) -> Any:
    """Import "module:attribute"."""
    try:
        return pkgutil.resolve_name(target)
    except (Exception, SystemExit) as error:
        raise PluginError(f"{target} cannot be loaded. {describe_error(error)}") from error


class Registry:
    """What the plugins answered to one hook, by name."""

    def __init__(self, noun: str, broken: dict[str, str]) -> None:
        self._noun = noun
        self._broken = broken
        self._claims: dict[str, dict[str, str]] = defaultdict(dict)

    def add(self, plugin: str, offers: Iterable[tuple[str, str]]) -> None:
        for name, target in offers:
            if not (isinstance(name, str) and isinstance(target, str)):
                raise TypeError(f'a {self._noun} must be a name with a "module:attribute" string')
            self._claims[name][plugin] = target

    def names(self) -> list[str]:
        return sorted(self._claims)

    def target(self, name: str) -> str:
        claims = self._claims.get(name)
        if not claims:
            excuses = [
                f" The plugin {plugin} is broken: {why}" for plugin, why in self._broken.items()
            ]
            hint = suggest(name, self._claims) + "".join(excuses)
            raise PluginError(f'there is no {self._noun} "{name}". {hint}')
        if len(claims) > 1:
            rivals = " and ".join(sorted(claims))
            raise PluginError(f'the plugins {rivals} both claim "{name}". Uninstall one.')
        return next(iter(claims.values()))


class Plugins:
    """Each plugin is loaded and asked apart, so that a broken one costs only what it offers."""

    def __init__(self, loaders: dict[str, Callable[[], object]]) -> None:
        self.broken: dict[str, str] = {}
        self.nodes = Registry("node type", self.broken)
        self.things = Registry("kind of thing", self.broken)
        self.pipelines = Registry("shipped pipeline", self.broken)
        self.rewrites = Registry("table", self.broken)
        self.commands = Registry("command", self.broken)
        self.displays = Registry("display", self.broken)
        self.checks = Registry("check", self.broken)
        for name, loader in loaders.items():
            try:
                self._ask(name, loader())
            except (Exception, SystemExit) as error:
                self.broken[name] = describe_error(error)

    @staticmethod
    @cache
    def installed() -> "Plugins":
        from importlib.metadata import entry_points  # slow, and most workers never get here

        found = entry_points(group="sensepipe")
        return Plugins({f"{point.name} ({point.value})": point.load for point in found})

    def _ask(self, name: str, plugin: object) -> None:
        manager = pluggy.PluginManager("sensepipe")
        manager.add_hookspecs(hookspecs)
        manager.register(plugin, name)
        for paths in manager.hook.sensepipe_pipelines():
            self.pipelines.add(name, [(Path(path).name, str(path)) for path in paths])
        for offers, hook in [
            (self.nodes, manager.hook.sensepipe_nodes),
            (self.things, manager.hook.sensepipe_things),
            (self.rewrites, manager.hook.sensepipe_rewrites),
            (self.commands, manager.hook.sensepipe_commands),
            (self.displays, manager.hook.sensepipe_displays),
            (self.checks, manager.hook.sensepipe_checks),
        ]:
            for answer in hook():
                offers.add(name, answer.items())
        manager.check_pending()  # a mistyped hook would otherwise do nothing, in silence


def installed_kinds() -> list[type]:
    """Import the kinds of thing that plugins offer. One that is broken costs only its own."""
    offers, kinds = Plugins.installed().things, []
    for name in offers.names():
        with suppress(PluginError):
            kinds.append(load(offers.target(name)))
    return kinds
