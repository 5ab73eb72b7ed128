"""`bunnyhop.chart`."""

import math

import numpy as np

from sensepipe import Filter, In, Out, rgb
from sensepipe_plugins.bunnyhop import map_models
from sensepipe_plugins.bunnyhop.rules import Game, items
from sensepipe_plugins.phone import Chart, Mark

_PHASES = {"ready": "Jump to start", "won": "All gathered!", "lost": "Time is up!"}


class Minimap(Filter):
    """A game from above, for a phone: the field, what is left, and the rabbit."""

    game: In[Game]
    chart: Out[Chart]

    _shown: object = None

    def step(self) -> None:
        game = self.game.latest()
        if not game or (shown := game.replace(time=0, shift=0)) == self._shown:
            return
        self._shown = shown
        cells = [[(kind, (x, y)) for x, kind in enumerate(row)] for y, row in enumerate(game.rows)]
        colors = [
            [rgb(map_models.HEDGE if c[0] in "#T" else map_models.ground_color(*c)) for c in row]
            for row in cells
        ]
        left = items(game.rows)
        marks = [
            Mark(shape="star", x=x + 0.5, y=y + 0.5, size=0.8, color=map_models.STAR)
            if kind == "*"
            else Mark(shape="disc", x=x + 0.5, y=y + 0.5, size=0.5, color=map_models.CARROT)
            for (x, y), kind in left.items()
        ]
        x, y = game.cell
        marks.append(Mark(shape="arrow", x=x + 0.5, y=y + 0.5, angle=math.radians(game.heading)))
        caption = f"Score {game.score} · {_PHASES.get(game.phase, f'{len(left)} to go')}"
        ground = np.rint(np.multiply(colors, 255)).astype(np.uint8)
        self.chart.send(Chart(title=game.name, caption=caption, ground=ground, marks=tuple(marks)))
