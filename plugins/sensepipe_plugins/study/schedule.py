"""The order of one sitting's trials. It follows from the design, the seed and the outcomes."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sensepipe_plugins.study.conditions import Condition
from sensepipe_plugins.study.design import BlockPlan, DesignSettings
from sensepipe_plugins.study.rows import Row, cells_of, flaws_in
from sensepipe_plugins.study.shuffling import Seed, balanced_order, dealt, draw, shuffled
from sensepipe_plugins.study.staircases import Track


@dataclass(frozen=True)
class Trial:
    """Where a trial stands in its sitting."""

    number: int
    """From 1, through the whole sitting. A trial that is tried again gets a new one."""
    total: int
    """How many the sitting has, if no more are spoilt."""
    block: str
    """Its block's name."""
    number_in_block: int
    """From 1."""
    condition: Condition
    """Its values, with its staircase's level."""
    staircase: str | None
    """The name of the one that it belongs to."""
    catch: bool
    """Whether it is a catch trial."""
    practice: bool
    """Whether it is practice."""
    attempt: int
    """1, unless it is a spoilt trial that is being tried again."""


class _Slot(NamedTuple):
    condition: Condition
    staircase: str | None = None
    catch: bool = False
    attempt: int = 1


class Schedule:
    """Gives the next trial. To resume, `record` each row that is there already."""

    def __init__(
        self, blocks: Sequence[BlockPlan], settings: DesignSettings, seed: Seed, number: int
    ) -> None:
        """`number` is the participant's, for a balanced order of blocks."""
        self.seed, self._retries = seed, settings.retries
        ordered = _in_order(blocks, settings.block_order, seed, number)
        self._waiting = deque((block, _slots(block, seed)) for block in ordered)
        if settings.practice:
            first = next((block for block in ordered if block.trial == "trial"), ordered[0])
            block = replace(first, name="practice", practice=True)
            slots = dealt(_slots(block, seed), settings.practice, *seed, "practice")
            self._waiting.appendleft((block, slots))
        self._done = 0
        self._tracks: dict[tuple[str, str], Track] = {}
        self._thresholds: dict[tuple[str, str], Row] = {}
        self._next_block()

    @property
    def is_finished(self) -> bool:
        return not self._slots

    def upcoming(self) -> Trial:
        slot, block = self._slots[0], self.block
        condition = slot.condition
        if slot.staircase is not None:
            staircase = block.staircases[slot.staircase]
            level = self._tracks[block.name, slot.staircase].level()
            condition = condition | staircase.condition | {staircase.varies: level}
        return Trial(
            self._done + 1,
            self._done + len(self._slots) + sum(len(slots) for _, slots in self._waiting),
            block.name,
            self._done_in_block + 1,
            condition,
            slot.staircase,
            slot.catch,
            block.practice,
            slot.attempt,
        )

    def fits(self, row: Row) -> bool:
        """Whether a row from a file can be the upcoming trial's."""
        if self.is_finished or not row.keys() >= {"block", "practice"}:
            return False
        slot = self._slots[0]
        if slot.staircase is not None:
            staircase = self.block.staircases[slot.staircase]
            level, (low, high) = row.get(staircase.varies), staircase.range
            low, high = low - 1e-6 * abs(low), high + 1e-6 * abs(high)  # levels are rounded
            if not (isinstance(level, float) and low <= level <= high and "correct" in row):
                return False
        expected = cells_of(slot.condition) | {"block": self.block.name}
        return all(row.get(name) == value for name, value in expected.items())

    def record(self, row: Row) -> None:
        """Take the row of the upcoming trial, and move on."""
        slot, block = self._slots.popleft(), self.block
        self._done += 1
        self._done_in_block += 1
        if not row["spoilt"] and slot.staircase is not None:
            key, level = (block.name, slot.staircase), row[block.staircases[slot.staircase].varies]
            self._tracks[key].update(level, bool(row["correct"]))
            self._thresholds[key]["trials"] += 1
            self._thresholds[key]["flawed"] += bool(flaws_in(row))
        elif row["spoilt"] and slot.attempt <= self._retries:
            self._slots.insert(self._place_to_retry(), slot._replace(attempt=slot.attempt + 1))
        if not self._slots and self._waiting:
            self._next_block()

    def thresholds(self) -> Iterator[Row]:
        """A row for each staircase of each block that has had a trial, other than practice."""
        for key, row in self._thresholds.items():
            if row["trials"] and not row["practice"]:
                known = {name: value for name, value in row.items() if name != "practice"}
                yield known | self._tracks[key].estimate()

    def _place_to_retry(self) -> int:
        """Anywhere but next, so that it cannot be foreseen. In a fixed order, it is next."""
        if self.block.order == "fixed" or not self._slots:
            return 0
        return 1 + draw(*self.seed, "retry", self._done) % len(self._slots)

    def _next_block(self) -> None:
        self.block, slots = self._waiting.popleft()
        self._slots, self._done_in_block = deque(slots), 0
        for name, staircase in self.block.staircases.items():
            self._tracks[self.block.name, name] = staircase.begin()
            self._thresholds[self.block.name, name] = {
                "block": self.block.name,
                "staircase": name,
                "practice": self.block.practice,
                **staircase.condition,
                "varies": staircase.varies,
                "method": staircase.method,
                "trials": 0,
                "flawed": 0,
            }


def _in_order(blocks: Sequence[BlockPlan], order: str, seed: Seed, number: int) -> list[BlockPlan]:
    """Practice, and blocks with their own method such as a questionnaire, keep their places."""
    movable = [block for block in blocks if _is_movable(block)]
    if order == "shuffled":
        movable = shuffled(movable, *seed, "blocks")
    elif order == "balanced" and movable:
        movable = [movable[index] for index in balanced_order(len(movable), number)]
    moved = iter(movable)
    return [next(moved) if _is_movable(block) else block for block in blocks]


def _is_movable(block: BlockPlan) -> bool:
    return not block.practice and block.trial == "trial"


def _slots(block: BlockPlan, seed: Seed) -> list[_Slot]:
    seed, is_fixed = (*seed, "block", block.name), block.order == "fixed"

    def taken(conditions: list[Condition], count: int, *purpose: str) -> list[Condition]:
        if is_fixed:
            return [conditions[index % len(conditions)] for index in range(count)]
        return dealt(conditions, count, *seed, *purpose)

    if block.staircases:
        turns = [
            (turn, _Slot(condition, name))
            for name, staircase in block.staircases.items()
            for turn, condition in enumerate(taken(block.conditions, staircase.trials, "in", name))
        ]
    else:
        turns = [(turn, _Slot(each)) for turn in range(block.repeats) for each in block.conditions]
    turns = turns if is_fixed else shuffled(turns, *seed, "trials")
    if block.order != "shuffled":
        turns.sort(key=lambda each: each[0])
    slots = [slot for _, slot in turns]
    count = block.catch_count
    bases, catches = (
        taken(block.conditions, count, "base"),
        taken(block.catch_trials, count, "catch"),
    )
    places = set(shuffled(range(len(slots) + count), *seed, "places")[:count]) if count else set()
    ordinary = iter(slots)
    caught = (_Slot(base | catch, catch=True) for base, catch in zip(bases, catches, strict=True))
    return [next(caught if place in places else ordinary) for place in range(len(slots) + count)]
