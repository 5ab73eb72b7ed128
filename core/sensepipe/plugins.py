"""Finds the installed plugins, and what they offer."""

import pkgutil
import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import pluggy

from sensepipe import hookspecs
from sensepipe.errors import SensepipeError, suggest
from sensepipe.hookspecs import Flag, Rewrite
from sensepipe.options import RESERVED_FLAGS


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
        """Take names, each with its "module:attribute"."""
        for name, target in offers:
            if not (isinstance(name, str) and isinstance(target, str)):
                raise TypeError(f'a {self._noun} must be a name with a "module:attribute" string')
            self._claims[name][plugin] = target

    def names(self) -> list[str]:
        """All that are claimed, in alphabetical order."""
        return sorted(self._claims)

    def target(self, name: str) -> str:
        """Its "module:attribute". Raises PluginError, unless exactly one plugin claims it."""
        claims = self._claims.get(name)
        if not claims:
            hint = suggest(name, self._claims) + _broken_note(self._broken)
            raise PluginError(f'there is no {self._noun} "{name}". {hint}')
        if len(claims) > 1:
            raise _conflict(name, claims)
        return next(iter(claims.values()))


class RewriteRegistry(Registry):
    """The top-level tables that plugins rewrite."""

    def __init__(self, broken: dict[str, str]) -> None:
        super().__init__("table", broken)
        self._rewrites: dict[str, Rewrite] = {}

    def add_rewrites(self, plugin: str, answer: Mapping[str, str | Rewrite]) -> None:
        """Take one plugin's answer to the hook."""
        for table, given in answer.items():
            rewrite = given if isinstance(given, Rewrite) else Rewrite(given)
            self.add(plugin, [(table, rewrite.function)])
            self._rewrites[table] = rewrite

    def order_of(self, table: str) -> float:
        """0 for a table that no plugin claims."""
        return self._rewrites[table].order if table in self._rewrites else 0

    def node_keys(self) -> dict[str, dict[str, str]]:
        """Each key that rewrites read in nodes' tables: by the rewrite's table, its help."""
        keys: dict[str, dict[str, str]] = {}
        for table, rewrite in self._rewrites.items():
            for key, text in rewrite.node_keys.items():
                keys.setdefault(key, {})[table] = text
        return keys


class FlagRegistry:
    """The flags that plugins add to a run. Each claims both its keyword and its name."""

    def __init__(self) -> None:
        self._flags: list[Flag] = []
        self._claimants: dict[str, list[str]] = defaultdict(list)

    def add(self, plugin: str, flags: Iterable[Flag]) -> None:
        """Take one plugin's answer to the hook."""
        for flag in flags:
            if not isinstance(flag, Flag):
                raise TypeError(f"sensepipe_flags must give a list of Flag, not of {flag!r}")
            for word in (flag.name, flag.keyword):
                if word in RESERVED_FLAGS or plugin in self._claimants.get(word, ()):
                    raise ValueError(f'its flag "{word}" is taken already')
            self._flags.append(flag)
            for word in (flag.name, flag.keyword):
                self._claimants[word].append(plugin)

    def usable(self) -> list[Flag]:
        """Those that no other plugin claims too."""
        conflicts = self.conflicts()
        return [flag for flag in self._flags if flag.name not in conflicts]

    def conflicts(self) -> dict[str, PluginError]:
        """The error for each name and keyword that is lost, as several plugins claim it."""
        errors: dict[str, PluginError] = {}
        for flag in self._flags:
            for word in (flag.keyword, flag.name):
                if len(claimants := self._claimants[word]) > 1:
                    errors |= dict.fromkeys([flag.name, flag.keyword], _conflict(word, claimants))
        return errors


def _conflict(name: str, plugins: Iterable[str]) -> PluginError:
    rivals = " and ".join(sorted(plugins))
    return PluginError(f'the plugins {rivals} both claim "{name}". Uninstall one.')


def _broken_note(broken: Mapping[str, str]) -> str:
    return "".join(f" The plugin {plugin} is broken: {why}" for plugin, why in broken.items())


class Plugins:
    """Each plugin is loaded and asked apart, so that a broken one costs only what it offers."""

    def __init__(self, loaders: dict[str, Callable[[], object]]) -> None:
        self.broken: dict[str, str] = {}
        """The plugins that failed to load, each with the reason."""
        self.nodes = Registry("node type", self.broken)
        """The `Registry` of node types."""
        self.classes = Registry("class", self.broken)
        """The `Registry` of classes that plugins add to the package `sensepipe`."""
        self.things = Registry("kind of thing", self.broken)
        """The `Registry` of kinds of thing."""
        self.pipelines = Registry("shipped pipeline", self.broken)
        """The `Registry` of shipped pipelines, whose targets are paths."""
        self.rewrites = RewriteRegistry(self.broken)
        """The `Registry` of top-level tables, each with the function that rewrites it."""
        self.flags = FlagRegistry()
        """The flags that plugins add to a run. `flags.usable()` lists them."""
        self.commands = Registry("command", self.broken)
        """The `Registry` of `pipe`'s commands."""
        self.displays = Registry("display", self.broken)
        """The `Registry` of displays."""
        self.checks = Registry("check", self.broken)
        """The `Registry` of what `pipe doctor` checks."""
        manager = _new_manager()
        for name, loader in loaders.items():
            try:
                self._ask(manager, name, loader())
            except (Exception, SystemExit) as error:
                self.broken[name], manager = describe_error(error), _new_manager()

    @staticmethod
    @cache
    def installed() -> "Plugins":
        """Those in the "sensepipe" entry-point group, loaded once."""
        from importlib.metadata import entry_points  # slow, and most workers never get here

        found = entry_points(group="sensepipe")
        return Plugins({f"{point.name} ({point.value})": point.load for point in found})

    def broken_note(self) -> str:
        """Sentences that name each broken plugin, to follow an error about an unknown name."""
        return _broken_note(self.broken)

    def _ask(self, manager: pluggy.PluginManager, name: str, plugin: object) -> None:
        manager.register(plugin, name)
        for paths in manager.hook.sensepipe_pipelines():
            self.pipelines.add(name, [(Path(path).name, str(path)) for path in paths])
        for registry, hook in [
            (self.nodes, manager.hook.sensepipe_nodes),
            (self.classes, manager.hook.sensepipe_classes),
            (self.things, manager.hook.sensepipe_things),
            (self.commands, manager.hook.sensepipe_commands),
            (self.displays, manager.hook.sensepipe_displays),
            (self.checks, manager.hook.sensepipe_checks),
        ]:
            for answer in hook():
                registry.add(name, answer.items())
        for answer in manager.hook.sensepipe_rewrites():
            self.rewrites.add_rewrites(name, answer)
        for flags in manager.hook.sensepipe_flags():
            self.flags.add(name, flags)
        manager.check_pending()  # a mistyped hook would otherwise do nothing, in silence
        manager.unregister(name=name)


def _new_manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager("sensepipe")
    manager.add_hookspecs(hookspecs)
    return manager


def node_class(type_name: str) -> type | None:
    """Import an installed node type. None if it is unknown, ambiguous or broken."""
    try:
        cls = load(Plugins.installed().nodes.target(type_name))
    except PluginError:
        return None
    return cls if isinstance(cls, type) else None


def installed_kinds() -> list[type]:
    """Import the kinds of thing that plugins offer. One that is broken costs only its own."""
    registry, kinds = Plugins.installed().things, []
    for name in registry.names():
        with suppress(PluginError):
            kinds.append(load(registry.target(name)))
    return kinds


def added_class(name: str) -> Any:
    """The package's `__getattr__`. Only a class's name, with its capital, makes plugins load."""
    if name[:1].isupper() and name in (classes := Plugins.installed().classes).names():
        return load(classes.target(name))
    raise AttributeError(f"module 'sensepipe' has no attribute {name!r}")
