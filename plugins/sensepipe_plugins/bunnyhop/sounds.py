"""`bunnyhop.sounds`."""

from collections.abc import Iterator

from sensepipe import Filter, Out, Queue, Scene, Thing, Tone
from sensepipe_plugins.bunnyhop.rules import Game, items

# Each note is its pitch in semitones above middle C, when it begins, how long it rings, and its
# volume. All are of one pentatonic scale, so that they agree when they overlap.
TUNES: dict[str, list[tuple[int, float, float, float]]] = {
    "hop": [(7, 0, 0.07, 0.06), (12, 0.04, 0.1, 0.06)],
    "leap": [(7, 0, 0.07, 0.06), (12, 0.04, 0.07, 0.06), (19, 0.08, 0.14, 0.05)],
    "landing": [(-8, 0, 0.07, 0.09)],
    "pickup": [(16, 0, 0.15, 0.06), (24, 0.07, 0.3, 0.05)],
    "star": [(19, 0, 0.2, 0.05), (24, 0.07, 0.2, 0.05), (28, 0.14, 0.45, 0.04)],
    "won": [(12, 0.35, 0.3, 0.06), (16, 0.5, 0.3, 0.06), (19, 0.65, 0.8, 0.05), (24, 0.8, 1, 0.06)],
    "lost": [(7, 0, 0.3, 0.06), (4, 0.25, 0.3, 0.06), (0, 0.5, 0.8, 0.06)],
}
MIDDLE_C = 261.63
LEAD = 0.05
"""Time for a device's buffer, so that a tune's first note keeps its distance from the second."""
_CLOCK_JITTER = 0.02  # a link converts the times of each message afresh


class GameSounds(Filter):
    """Gives a game its sounds, as a scene for `sound.out`."""

    game: Queue[Game]
    scene: Out[Scene]

    def start(self) -> None:
        self._last: Game | None = None
        self._notes: dict[str, Thing] = {}

    def step(self) -> None:
        for game in self.game:
            last, self._last = self._last, game
            if last and (tunes := list(tunes_for(last, game))):
                for tune in tunes:
                    self._notes |= notes_of(tune, self.now + LEAD)
                self.scene.send(Scene(objects=self._notes))


def tunes_for(last: Game, game: Game) -> Iterator[str]:
    """What has happened between two states."""
    is_later = game.hopped_at > last.hopped_at + _CLOCK_JITTER
    has_hopped = bool(game.route) and (is_later or game.route != last.route)
    if last.route and (has_hopped or not game.route):
        yield "landing"
    if has_hopped:
        yield "leap" if len(game.route) > 2 else "hop"
    if game.score > last.score:
        left = items(game.rows)
        gathered = [kind for cell, kind in items(last.rows).items() if cell not in left]
        yield "star" if "*" in gathered else "pickup"
    if game.phase != last.phase and game.phase in TUNES:
        yield game.phase


def notes_of(tune: str, at: float) -> dict[str, Tone]:
    """Each dies away as a chime does."""
    return {
        f"{tune} {number}": Tone(
            frequency=MIDDLE_C * 2 ** (pitch / 12),
            at=at + delay,
            seconds=seconds,
            fade_in=0.008,
            fade_out=seconds,
            volume=volume,
        )
        for number, (pitch, delay, seconds, volume) in enumerate(TUNES[tune])
    }
