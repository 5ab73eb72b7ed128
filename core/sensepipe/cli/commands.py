"""Turns a plain function into a cyclopts command, so that only this package imports cyclopts."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Annotated, Any, get_args, get_origin

from cyclopts import Parameter

from sensepipe.hookspecs import Flag
from sensepipe.options import CORE_FLAGS, Argument, RunOptions, flag_name
from sensepipe.plugins import Plugins

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_PLUGINS = "plugin_flag_"


def as_command(function: Any) -> Any:
    """Translate each `Argument`, and spread a `RunOptions` into the flags that are installed."""
    if not inspect.isfunction(function):
        return function  # an App, which speaks cyclopts already
    signature = inspect.signature(function, eval_str=True)
    own = [p for p in signature.parameters.values() if p.annotation is not RunOptions]
    spread = [name for name, p in signature.parameters.items() if p.annotation is RunOptions]
    if not spread and not any(_argument_in(p.annotation) for p in own):
        return function
    added = list(_run_parameters({flag_name(p.name) for p in own})) if spread else []

    @functools.wraps(function)
    def command(*positional: Any, **keywords: Any) -> Any:
        values = {p.name: keywords.pop(p.name) for p in added if p.name in keywords}
        return function(*positional, **keywords, **dict.fromkeys(spread, _options(values)))

    parameters = sorted([*own, *added], key=lambda parameter: parameter.kind)
    return _with_parameters(command, list(map(_translated, parameters)))


def _run_parameters(taken: set[str]) -> Iterator[inspect.Parameter]:
    """A plugin's flag gives way to a command's own of that name."""
    for keyword, annotation in CORE_FLAGS.items():
        default = getattr(RunOptions, keyword)
        yield inspect.Parameter(keyword, _KEYWORD, default=default, annotation=annotation)
    for flag in Plugins.installed().flags.usable():
        if flag.name not in taken:
            yield _parameter_for(flag)


def _parameter_for(flag: Flag) -> inspect.Parameter:
    kind: Any = flag.type
    default: Any = False
    if flag.repeatable:
        kind, default = tuple[kind, ...], ()
    elif kind is not bool:
        kind, default = kind | None, None
    annotation = Annotated[kind, Argument(flag.help, flag.name)]
    name = _PLUGINS + flag.keyword
    return inspect.Parameter(name, _KEYWORD, default=default, annotation=annotation)


def _options(values: dict[str, Any]) -> RunOptions:
    core = {keyword: value for keyword, value in values.items() if keyword in CORE_FLAGS}
    added = {
        name.removeprefix(_PLUGINS): value
        for name, value in values.items()
        if name not in core and value is not False
    }
    return RunOptions(**core, plugin_flags=added)


def _argument_in(annotation: Any) -> Argument | None:
    marks = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
    return next((mark for mark in marks if isinstance(mark, Argument)), None)


def _translated(parameter: inspect.Parameter) -> inspect.Parameter:
    if not (argument := _argument_in(parameter.annotation)):
        return parameter
    is_shown = False if parameter.default == () else None
    mark = Parameter(argument.name, help=argument.help, show_default=is_shown)
    return parameter.replace(annotation=Annotated[parameter.annotation, mark])


def _with_parameters(command: Any, parameters: list[inspect.Parameter]) -> Callable[..., Any]:
    del command.__wrapped__
    command.__signature__ = inspect.Signature(parameters)
    command.__annotations__ = {
        p.name: p.annotation for p in parameters if p.annotation is not p.empty
    }
    return command  # type: ignore[no-any-return]
