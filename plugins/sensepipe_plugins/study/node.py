"""`Study`."""

from typing import Any

from sensepipe import prepared_by
from sensepipe_plugins.study.arrangement import Arrangement
from sensepipe_plugins.study.asked import Asked
from sensepipe_plugins.study.assembly import Authored
from sensepipe_plugins.study.drivers import Driver, LiveDriver, ReplayDriver
from sensepipe_plugins.study.schedule import Trial


@prepared_by("sensepipe_plugins.study.wiring:wire_study")
class Study(Authored):
    """Runs an experiment. A subclass writes one trial, as a generator called `trial`.

    ```python
    class Reaction(Study):
        def trial(self, word: str):
            onset = yield self.show(word)
            key = yield self.key("space", within=2)
            return {"seconds": key and key.time - onset.time}
    ```

    Its parameters come from the conditions, and what it returns is its row in the table. In a
    trial, `rng` is that trial's own, and is the same after a resume. A subclass may add ports and
    settings, and override `start`.
    """

    _study_driver: Driver | None = None

    @property
    def now(self) -> float:
        """In a trial, when the last thing that it waited for happened. A replay gives the same."""
        return self._study_driver.time if self._study_driver else super().now

    @property
    def this_trial(self) -> Trial:
        """The number, block and condition of the trial that is running."""
        return self._study_trial

    def simulate(self, asked: Asked) -> Any:
        """What a scripted participant does. Override it, with any of the condition's parameters.

        Return a key's name or a choice; `asked.press(name, after)`; messages for the input that is
        waited on; None to do nothing; or `asked.guess()`, as this does.
        """
        return asked.guess()

    def is_finite(self) -> bool:
        return True

    def warm_up(self) -> None:
        self.wake_at(0)

    def step(self) -> None:
        if self._study_driver is None:  # only by its first step does it know of any fallbacks
            is_replay = bool(Arrangement.read(self.arrangement).replays)
            driver = ReplayDriver if is_replay else LiveDriver
            self._study_driver = driver(self, lambda: super(Study, self).now)
        self._study_driver.step()

    def stop(self) -> None:
        if self._study_driver:
            self._study_driver.close()
