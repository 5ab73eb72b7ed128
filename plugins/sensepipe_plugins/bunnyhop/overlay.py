"""What is written over the field: the score, the prompts, and markers for the player."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from sensepipe import MAIN_JOINTS, Picture, Text, Thing, rgb, vec
from sensepipe_plugins.bunnyhop import rules
from sensepipe_plugins.bunnyhop.rules import Game
from sensepipe_plugins.track import Player

BACKING = "#14202b"
MIRROR, MIRROR_SIZE, MIRROR_METRES = vec(-0.76, -0.62, 0), 0.3, 2.2
_COLORS = dict(zip(MAIN_JOINTS, ("white", "deepskyblue", "springgreen", "violet"), strict=True))


def labels(game: Game, player: Player | None, now: float) -> dict[str, Thing]:
    """The score, the clock and any prompt."""
    left = math.ceil(rules.seconds_left(game, now))
    things: dict[str, Thing] = {"score": _label(f"Score {game.score}", -0.78, 0.9)}
    if game.phase in ("ready", "playing"):
        clock = _label(f"{left // 60}:{left % 60:02}", 0.86, 0.9)
        things["clock"] = clock.replace(color="tomato") if left <= 10 else clock
    if prompt := _prompt(game, player, now):
        prompt += "\nOr use Space, and the arrow keys." * (game.phase == "ready")
        height = 0.76 - 0.06 * prompt.count("\n")
        things["prompt"] = _label(prompt, 0, height).replace(color="#ffd166")
    return things


def _prompt(game: Game, player: Player | None, now: float) -> str:
    if game.phase in ("won", "lost"):
        verdict = "All gathered!" if game.phase == "won" else "Time is up!"
        again = "\nJump to play again" * (now > game.since + rules.REST_SECONDS)
        return f"{verdict}\n{game.score} points. The best is {game.best}.{again}"
    if player and not player.body:
        return "Stand in front of the camera"
    if game.phase == "ready":
        return "Gather the carrots and the stars!\nJump to hop. Tilt the phone to turn."
    is_blocked = len(game.route) == 1
    return "No way through: turn" * is_blocked


def _label(text: str, x: float, y: float) -> Text:
    return Text(text=text, position=vec(x, y, 0), size=0.06, overlay=True, backing=BACKING)


def markers(player: Player | None, aspect: float) -> dict[str, Thing]:
    """As in a mirror: the hands, the head and the hip, over the hip's place along the floor."""
    if not (player and (body := player.body)):
        return {}
    parts = {name: body.joints[name] for name in MAIN_JOINTS if name in body.joints}
    hip = parts["hip"] if "hip" in parts else parts["head"] - vec(0, 0.65, 0)
    scale = 2 * MIRROR_SIZE / MIRROR_METRES * vec(1 / aspect, 1, 0)

    def dot(color: str, right: float, up: float, size: float) -> Picture:
        place = MIRROR + scale * vec(right, up, 0).clip(-1, 1)
        return Picture(pixels=_disc(color), position=place, size=size, overlay=True)

    things: dict[str, Thing] = {
        "mirror": Picture(pixels=_mirror(), position=MIRROR, size=MIRROR_SIZE, overlay=True),
        "floor": dot("#ffd166", player.place[0], -0.9, 0.03),
    }
    for name, part in parts.items():
        right, up, _ = part - hip
        things[name] = dot(_COLORS[name], player.place[0] + right, up, 0.035)
    return things


@cache
def _disc(color: str) -> NDArray[np.uint8]:
    from_middle = np.hypot(*np.mgrid[-15.5:16, -15.5:16])
    layers = np.broadcast_arrays(*rgb(color), np.clip(15.5 - from_middle, 0, 1))
    return np.asarray(255 * np.dstack(layers), np.uint8)


@cache
def _mirror() -> NDArray[np.uint8]:
    """With a line for the floor, which is bright where a step makes the rabbit reach."""
    pixels = np.tile(np.array([*np.multiply(rgb(BACKING), 255), 150], np.uint8), (66, 66, 1))
    is_reaching = (
        abs(np.linspace(-0.5, 0.5, 66)) * MIRROR_METRES * rules.SHIFT_A_METRE > rules.REACH
    )
    pixels[59:61] = np.where(is_reaching[:, None], (130, 220, 150, 255), (160, 170, 180, 255))
    return pixels
