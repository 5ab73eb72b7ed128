"""The rules, as pure functions. A cell is (column, row), with row 0 in the north."""

import math
from typing import Literal, NamedTuple

from sensepipe import Message, Time

Cell = tuple[int, int]

POINTS = {"c": 10, "o": 10, "*": 50}
LEFT_BEHIND = {"c": ".", "o": "~", "*": "."}
GRASS, WATER = ".c*", "~o"
WAYS = [(0, -1), (1, 0), (0, 1), (-1, 0)]
"""By quarter turns, clockwise from north."""
HOP_SECONDS, REST_SECONDS = 0.4, 3.0
SHIFT_A_METRE, MOST_SHIFT, REACH = 1.0, 0.45, 0.35
"""In cells. A rabbit that is shifted past `REACH` takes what lies in the cell beside it."""
TILT, TURNS_APART = 0.7, 1.0


class Game(Message):
    """All that there is to know of a game of Bunnyhop."""

    name: str
    rows: tuple[str, ...]
    """The map, less what has been gathered."""
    cell: Cell
    heading: int
    """In degrees, clockwise from north. It keeps count of whole turns."""
    seconds: float
    """That are allowed."""
    phase: Literal["ready", "playing", "won", "lost"] = "ready"
    since: Time = 0
    """When the phase began."""
    route: tuple[Cell, ...] = ()
    """Of the hop under way, from where it began. A hop on the spot has only that."""
    hopped_at: Time = 0
    shift: float = 0
    """To the rabbit's right, in cells."""
    score: int = 0
    best: int = 0


def at(rows: tuple[str, ...], cell: Cell) -> str:
    """Beyond the edge is hedge."""
    column, row = cell
    return rows[row][column] if 0 <= row < len(rows) and 0 <= column < len(rows[0]) else "#"


def beside(cell: Cell, heading: int, cells: int = 1) -> Cell:
    """The cell that lies so many `cells` away, along a heading in degrees."""
    east, south = WAYS[heading // 90 % 4]
    return cell[0] + east * cells, cell[1] + south * cells


def items(rows: tuple[str, ...]) -> dict[Cell, str]:
    """What is left to gather, by cell."""
    cells = (((x, y), kind) for y, row in enumerate(rows) for x, kind in enumerate(row))
    return {cell: kind for cell, kind in cells if kind in POINTS}


def seconds_left(game: Game, now: float) -> float:
    """The clock runs only while the game is being played."""
    return max(game.since + game.seconds - now, 0) if game.phase == "playing" else game.seconds


def next_change(game: Game) -> float:
    """When `waited` will next have something to do."""
    if game.phase != "playing":
        return math.inf
    return min(game.hopped_at + HOP_SECONDS if game.route else math.inf, game.since + game.seconds)


def jumped(game: Game, fresh: Game, leaps: bool, now: float) -> Game:
    """The first jump starts the clock. After the end and a rest, one sets `fresh` out again."""
    game = _landed(waited(game, now), now)
    if game.phase in ("won", "lost"):
        return fresh.replace(best=game.best) if now > game.since + REST_SECONDS else game
    if game.phase == "ready":
        game = game.replace(phase="playing", since=now)
    one, two = beside(game.cell, game.heading), beside(game.cell, game.heading, 2)
    route: tuple[Cell, ...] = (game.cell,)
    if leaps and at(game.rows, one) in GRASS + WATER and at(game.rows, two) in GRASS:
        route += (one, two)
    elif at(game.rows, one) in GRASS:
        route += (one,)
    return game.replace(cell=route[-1], route=route, hopped_at=now)


def turned(game: Game, quarters: int) -> Game:
    """The game after so many quarter turns clockwise."""
    return game.replace(heading=game.heading + 90 * quarters)


def sidestepped(game: Game, metres: float) -> Game:
    """The game with the player so far to the right of their spot."""
    return game.replace(shift=round(min(max(metres * SHIFT_A_METRE, -MOST_SHIFT), MOST_SHIFT), 3))


def waited(game: Game, now: float) -> Game:
    """Land, gather what is in reach, and see whether the time is up."""
    if game.phase == "playing" and now >= (ends_at := game.since + game.seconds):
        return _ended(game, "lost", ends_at)
    is_in_the_air = game.route and now < game.hopped_at + HOP_SECONDS
    return game if is_in_the_air else _landed(game, now)


def _landed(game: Game, now: float) -> Game:
    if game.phase != "playing":
        return game
    reached = [*game.route, game.cell]
    if abs(game.shift) > REACH:
        reached.append(beside(game.cell, game.heading + (90 if game.shift > 0 else -90)))
    rows, score = game.rows, game.score
    for x, y in reached:
        if (kind := at(rows, (x, y))) in POINTS:
            row = rows[y][:x] + LEFT_BEHIND[kind] + rows[y][x + 1 :]
            rows, score = (*rows[:y], row, *rows[y + 1 :]), score + POINTS[kind]
    game = game.replace(rows=rows, score=score, route=())
    if items(rows):
        return game
    return _ended(game.replace(score=score + int(seconds_left(game, now))), "won", now)


def _ended(game: Game, phase: str, time: float) -> Game:
    return game.replace(phase=phase, since=time, route=(), best=max(game.best, game.score))


class Steering(NamedTuple):
    """What `steered` keeps between readings, so that one tilt gives one turn."""

    armed: bool = False
    """Whether this phone has been inside since it took the controls, and since the last turn."""
    turned_at: float = -math.inf


def steered(steering: Steering, gravity: float, now: float) -> tuple[Steering, int]:
    """From gravity along the screen, toward its right, in g. Also gives the quarter turns.

    NaN is no phone. The next reading may be from one that was tilted all along.
    """
    if math.isnan(gravity):
        return steering._replace(armed=False), 0
    if abs(gravity) <= TILT:
        return steering._replace(armed=True), 0
    if steering.armed and now > steering.turned_at + TURNS_APART:
        return Steering(False, now), 1 if gravity > 0 else -1
    return steering, 0
