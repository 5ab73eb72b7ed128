"""`bunnyhop.stage`."""

import math

from sensepipe import In, Model, Out, Pose, Projector, Scene, Text, Thing, optional, vec
from sensepipe.geometry import Floats, rotation_matrix, yaw_pitch_roll
from sensepipe_plugins.bunnyhop import map_models, overlay
from sensepipe_plugins.bunnyhop.rules import HOP_SECONDS, Game
from sensepipe_plugins.track import Player

RABBIT_SIZE, HOP_HEIGHT = 0.6, 0.22
BEHIND, LOOK_DOWN = vec(0, 2.6, 3.0), math.radians(29)
TURN_SECONDS, SWING_SECONDS, FOLLOW_SECONDS, SHIFT_SECONDS = 0.06, 0.12, 0.1, 0.05
POPUP_SECONDS = 0.9


class SecondOrderLag:
    """Follows a goal through two lags, so that it starts and stops smoothly."""

    def __init__(self, seconds: float, start: Floats) -> None:
        self._seconds, self._lead, self._value = seconds, start, start

    def toward(self, goal: Floats, elapsed: float) -> Floats:
        kept = math.exp(-elapsed / self._seconds)
        self._lead = goal + (self._lead - goal) * kept
        self._value = self._lead + (self._value - self._lead) * kept
        return self._value


class GameView(Projector):
    """Shows a game, from a camera that follows the rabbit and swings round as it turns."""

    game: In[Game]
    player: In[Player] = optional()
    """For the markers of the hands and the hip."""
    field: Out[Scene]
    """It is sent only when it changes."""
    scene: Out[Scene]
    eye: Out[Pose]
    """For a `project.camera`."""

    def start(self) -> None:
        self._last: Game | None = None
        self._time, self._popup = 0.0, (0, -math.inf)

    def step(self) -> None:
        if not (game := self.game.latest()):
            return
        now, player = self.next_frame.time, self.player.latest()
        elapsed, self._time = max(now - self._time, 0), now
        self._on_game(game, now)
        (facing,), (looking,) = (lag.toward(self._yaw(game), elapsed) for lag in self._turns)
        (shift,) = self._shift.toward(vec(game.shift), elapsed)
        foot, height, pitch = _hop_state(game, now)
        behind = rotation_matrix(yaw_pitch_roll([looking, 0, 0])) @ BEHIND
        gaze = yaw_pitch_roll([looking, -LOOK_DOWN, 0])
        self.eye.send(Pose(position=self._follow.toward(foot, elapsed) + behind, orientation=gaze))
        foot = foot + shift * vec(math.cos(facing), 0, -math.sin(facing))
        width, tall = self.next_frame.size
        things = _rabbit(foot, height, yaw_pitch_roll([facing, pitch, 0])) | self._score_popup(
            foot, now
        )
        things |= overlay.markers(player, width / tall) | overlay.labels(game, player, now)
        self.scene.send(Scene(objects=things))

    def _on_game(self, game: Game, now: float) -> None:
        last, self._last = self._last, game
        is_new = not last or (
            game.phase == "ready" and (last.phase, last.rows) != ("ready", game.rows)
        )
        if is_new:
            self._ground = map_models.terrain_models(game.rows)
            self._turns = [
                SecondOrderLag(lag, self._yaw(game)) for lag in (TURN_SECONDS, SWING_SECONDS)
            ]
            self._follow = SecondOrderLag(FOLLOW_SECONDS, map_models.place_of(game.cell))
            self._shift = SecondOrderLag(SHIFT_SECONDS, vec(0))
        elif last and game.score > last.score:
            self._popup = (game.score - last.score, now)
        if is_new or (last and game.rows != last.rows):
            self.field.send(Scene(objects={**self._ground, **map_models.item_models(game.rows)}))

    def _score_popup(self, foot: Floats, now: float) -> dict[str, Thing]:
        points, began = self._popup
        if (share := (now - began) / POPUP_SECONDS) > 1:
            return {}
        place = foot + vec(0, 0.8 + 0.5 * share, 0)
        return {"cheer": Text(text=f"+{points}", position=place, size=0.35, color=map_models.STAR)}

    @staticmethod
    def _yaw(game: Game) -> Floats:
        return vec(-math.radians(game.heading))


def _hop_state(game: Game, now: float) -> tuple[Floats, float, float]:
    """The place below the rabbit, its height, and its pitch."""
    share = min(max((now - game.hopped_at) / HOP_SECONDS, 0), 1) if game.route else 1
    start, end = (map_models.place_of(cell) for cell in ((*game.route, game.cell)[0], game.cell))
    arc = 4 * share * (1 - share)
    pitch = 0.35 * math.sin(2 * math.pi * share)
    return start + (end - start) * share, HOP_HEIGHT * arc * len(game.route), pitch


def _rabbit(foot: Floats, height: float, turn: Floats) -> dict[str, Thing]:
    """Its shadow is a blot, as a real one would have the whole field's cast again in each frame."""
    middle = foot + vec(0, RABBIT_SIZE / 2 + height, 0)
    blot = Model(mesh="disc", size=0.45 - 0.2 * height, position=foot + vec(0, 0.01, 0))
    return {
        "rabbit": Model(
            mesh="rabbit",
            size=RABBIT_SIZE,
            position=middle,
            orientation=turn,
            color="#fff6ea",
            shadow=False,
        ),
        "shadow": blot.replace(color="black", opacity=0.3),
    }
