"""Runs a generator of actions, as far as it can go without waiting."""

from collections.abc import Callable, Generator
from typing import Any

from sensepipe_plugins.study.actions import Action, Nested, Together
from sensepipe_plugins.study.context import Context
from sensepipe_plugins.study.prompts import Script


class Runner:
    """A script may also yield a tuple of actions, or another script, whose result it is sent."""

    def __init__(
        self, script: Script[Any], context: Context, on_begin: Callable[[Action], None]
    ) -> None:
        self._script, self._context, self._on_begin = _flattened(script), context, on_begin
        self._action: Action | None = None
        self.resumptions = 0
        """How often the script has been run on."""

    def advance(self) -> float | None:
        """When to call this again, if no message comes first. None once the script has ended."""
        while True:
            result = None
            if action := self._action:
                if (due := action.poll(self._context)) is not None:
                    return due
                action.conclude(self._context)
                result = action.result
            self.resumptions += 1
            try:
                self._action = action = self._script.send(result)
            except StopIteration:
                self._action = None
                return None
            action.is_begun = True
            action.begin(self._context)
            self._on_begin(action)

    def close(self) -> None:
        self._script.close()


def _flattened(script: Script[Any]) -> Generator[Action, Any, Any]:
    result = None
    try:
        while True:
            try:
                yielded = script.send(result)
            except StopIteration as end:
                return end.value
            if isinstance(yielded, Nested):
                yielded.is_begun, yielded = True, yielded.script
            if isinstance(yielded, Generator):
                result = yield from _flattened(yielded)
                continue
            try:
                action = _as_action(yielded)
            except (TypeError, ValueError) as error:
                script.throw(error)  # so that its traceback shows the line that yielded it
                raise
            result = yield action
    finally:
        script.close()


def _as_action(yielded: Any) -> Action:
    if isinstance(yielded, tuple | list):
        return Together(yielded)
    if not isinstance(yielded, Action):
        text = "a trial yields what the study's methods give, such as self.show(things) or"
        raise TypeError(f"{text} self.pause(0.5), and not {yielded!r}.")
    return yielded
