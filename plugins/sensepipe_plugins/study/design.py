"""A study's design: its settings, and the blocks that they come to."""

import inspect
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from sensepipe import BadFile, Problem, between, suggest
from sensepipe_plugins.study.conditions import Condition, Parameters, read_conditions
from sensepipe_plugins.study.rows import Flaw, own_columns_among
from sensepipe_plugins.study.staircases import Count, Staircase

MAX_TRIALS = 100_000
Conditions = list[dict[str, Any]] | Path
"""A list of tables, or a CSV file."""
Order = Literal["shuffled", "rounds", "fixed"]
"""How the trials of a block are ordered."""
CatchShare = Annotated[float, between(0, 0.9)]
"""How much of a block is catch trials."""


@dataclass(frozen=True, kw_only=True)
class Block:
    """One of a study's `blocks`. What it leaves out is as the study has it."""

    name: str = ""
    """For the table. By default, its number."""
    instructions: str = ""
    """Shown before it."""
    practice: bool = False
    """Whether its rows are marked as practice. It then keeps its place among the blocks."""
    trial: str = "trial"
    """The method that runs its trials. With another, it takes nothing from the study's design."""
    conditions: Conditions | None = None
    """In place of the study's."""
    factors: dict[str, list[Any]] = field(default_factory=dict)
    """Beside the study's, or in place of those of the same names."""
    repeats: Count | None = None
    """In place of the study's."""
    order: Order | None = None
    """In place of the study's."""
    catch_trials: Conditions | None = None
    """In place of the study's."""
    catch_share: CatchShare | None = None
    """In place of the study's."""
    staircases: dict[str, Staircase] | None = None
    """In place of the study's."""


class DesignSettings:
    """The settings of a `Study` that say which trials there are, and in what order."""

    conditions: Conditions | None = None
    """A list of tables, or a CSV file, with values for the parameters of `trial`."""
    factors: dict[str, list[Any]] = {}
    """Each parameter's levels. They are crossed with each other, and with `conditions`."""
    repeats: Count = 1
    """How often each condition comes in a block."""
    order: Order = "shuffled"
    """Of the trials in a block. With "rounds", each repeat is shuffled by itself."""
    staircases: dict[str, Staircase] = {}
    """By any names. They are interleaved, and their trials take the conditions in turn."""
    catch_trials: Conditions | None = None
    """Conditions to mix in, which move no staircase. Each changes an ordinary condition."""
    catch_share: CatchShare = 0.1
    """How much of a block they make up."""
    blocks: tuple[Block, ...] = ()
    """Tables that each change the settings above for one block. By default there is one."""
    block_order: Literal["fixed", "shuffled", "balanced"] = "fixed"
    """With "balanced", the number in the participant's name picks a row of a Latin square."""
    practice: Annotated[int, between(0, 1000)] = 0
    """How many trials of the first block to try before it begins."""
    break_every: Count | None = None
    """A break comes after this many trials of a block."""
    spoilt_by: tuple[Flaw, ...] = ()
    """The flaws that spoil a trial. A trial also spoils itself, by returning `spoilt`."""
    retries: Annotated[int, between(0, 100)] = 2
    """How often a spoilt trial is tried again, later in its block."""


@dataclass(frozen=True)
class BlockPlan:
    """A block with nothing left out, its files read and its factors crossed."""

    name: str
    instructions: str
    practice: bool
    trial: str
    conditions: list[Condition]
    repeats: int
    order: Order
    catch_trials: list[Condition]
    catch_share: float
    staircases: dict[str, Staircase]

    @property
    def size(self) -> int:
        """How many trials it has, other than catch trials."""
        adaptive = sum(staircase.trials for staircase in self.staircases.values())
        return adaptive or len(self.conditions) * self.repeats

    @property
    def catch_count(self) -> int:
        if not (self.catch_trials and self.catch_share):
            return 0
        return max(1, round(self.size * self.catch_share / (1 - self.catch_share)))


class BadDesign(ValueError):
    """A fault in one setting."""

    def __init__(self, place: str, text: object) -> None:
        super().__init__(str(text))
        self.problem = Problem(place, str(text))


def plan_blocks(study: DesignSettings, folder: Path) -> list[BlockPlan]:
    """In the order in which they were written. Raises BadDesign."""
    plans: list[BlockPlan] = []
    for number, block in enumerate(study.blocks or [Block()], 1):
        block = _completed(replace(block, name=block.name or str(number)), study)
        try:
            plans.append(_plan(block, study, folder))
        except BadDesign as fault:
            if not study.blocks:
                raise
            raise BadDesign("blocks", f"in block {block.name}, {fault}") from None
        if sum(plan.size + plan.catch_count for plan in plans) > MAX_TRIALS:
            raise BadDesign("", f"this study is past the limit of {MAX_TRIALS:,} trials.")
    names = [plan.name for plan in plans] + ["practice"] * bool(study.practice)
    if twice := [name for name in names if names.count(name) > 1]:
        raise BadDesign("blocks", f'two blocks are called "{twice[0]}". Rename one.')
    return plans


def _completed(block: Block, study: DesignSettings) -> Block:
    base = study if block.trial == "trial" else DesignSettings()
    absent = [each.name for each in fields(block) if getattr(block, each.name) is None]
    inherited = {name: getattr(base, name) for name in absent}
    return replace(block, **inherited, factors=base.factors | block.factors)


def _plan(block: Block, study: DesignSettings, folder: Path) -> BlockPlan:
    parameters = Parameters(_method(study, block.trial), folder)
    listed = _listed("conditions", block.conditions, parameters)
    if block.conditions == []:
        raise BadDesign("conditions", "the list of conditions is empty.")
    plan = BlockPlan(
        block.name,
        block.instructions,
        block.practice,
        block.trial,
        _crossed(listed or [{}], block.factors),
        block.repeats or 1,
        block.order or "shuffled",
        _listed("catch_trials", block.catch_trials, parameters),
        block.catch_share or 0,
        block.staircases or {},
    )
    if plan.staircases and plan.repeats > 1:
        raise BadDesign("repeats", "a staircase has its own number of trials. Leave out repeats.")
    for place, condition in _samples(plan, "conditions" if listed else "factors"):
        if taken := own_columns_among(condition):
            raise BadDesign(place, f'the table has its own column "{taken[0]}". Rename yours.')
        try:
            parameters.check(condition)
        except ValueError as error:
            raise BadDesign(place, error) from None
    return plan


def _method(study: DesignSettings, name: str) -> Any:
    method = getattr(study, name, None)
    if not inspect.isgeneratorfunction(method):
        own = [k for k, value in vars(type(study)).items() if inspect.isgeneratorfunction(value)]
        hint = f" {suggest(name, own)}" * bool(own)
        text = f"{type(study).__name__} needs a method called {name} that yields what happens."
        raise BadDesign("", text + hint)
    return method


def _listed(place: str, given: Conditions | None, parameters: Parameters) -> list[Condition]:
    try:
        return read_conditions(given, parameters) if isinstance(given, Path) else given or []
    except BadFile as error:
        raise BadDesign(place, error) from None


def _crossed(conditions: list[Condition], factors: dict[str, list[Any]]) -> list[Condition]:
    for name, levels in factors.items():
        if not levels:
            raise BadDesign("factors", f"{name} has no levels.")
        if any(name in condition for condition in conditions):
            raise BadDesign("factors", f"the conditions give {name} too. Give it in one place.")
    if len(conditions) * math.prod(map(len, factors.values())) > MAX_TRIALS:
        raise BadDesign("factors", f"these cross to more than the limit of {MAX_TRIALS:,} trials.")
    return [
        condition | dict(zip(factors, levels, strict=True))
        for condition in conditions
        for levels in itertools.product(*factors.values())
    ]


def _samples(plan: BlockPlan, place: str) -> Iterator[tuple[str, Condition]]:
    """Each kind of condition that a trial can be given, with the setting to blame for it."""
    for name, staircase in plan.staircases.items():
        given = {key for condition in plan.conditions for key in condition}
        if twice := sorted(given & {staircase.varies, *staircase.condition}):
            text = f"{name} sets {twice[0]}, and so do the conditions. Give it in one place."
            raise BadDesign("staircases", text)
        for condition, level in itertools.product(plan.conditions, staircase.range):
            yield "staircases", condition | staircase.condition | {staircase.varies: float(level)}
    if not plan.staircases:
        yield from ((place, condition) for condition in plan.conditions)
    yield from (("catch_trials", plan.conditions[0] | catch) for catch in plan.catch_trials)
