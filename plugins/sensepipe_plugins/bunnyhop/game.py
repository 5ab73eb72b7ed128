"""`bunnyhop.game`."""

import math
from collections.abc import Iterator
from pathlib import Path

from sensepipe import BadFile, Filter, In, Key, Length, Many, Out, Problem, Queue, optional
from sensepipe_plugins.bunnyhop import rules
from sensepipe_plugins.bunnyhop.maps import MEADOW, read_map
from sensepipe_plugins.bunnyhop.rules import Game
from sensepipe_plugins.phone import Motion, Place, Relayed
from sensepipe_plugins.track import Jump, Player

TURNS = {"left": -1, "right": 1}


class Bunnyhop(Filter):
    """Keeps the game: jumps make the rabbit hop, and a phone or the arrow keys turn it."""

    jumps: Queue[Jump]
    player: In[Player] = optional()
    """With this, only the player's jumps count, and their sidesteps shift the rabbit."""
    motion: Queue[Motion] = optional()
    keys: Many[Key] = optional()
    """A window's, a phone's buttons, or a list."""
    relay: In[Relayed] = optional()
    """A relay, whose angle then turns the rabbit."""
    game: Out[Game]
    place: Out[Place]
    """For a relay: the rabbit's cell, counted along each row from the north-west corner."""
    map: Path | None = None
    """A TOML file. Without it, the meadow."""
    leap: Length = 0.3
    """How high a jump must be to carry two cells, in metres. Lower it for children."""

    def check_settings(self) -> Iterator[Problem]:
        try:
            read_map(self.map or MEADOW)
        except BadFile as error:
            yield Problem("map", str(error))

    def start(self) -> None:
        self._fresh = self._game = read_map(self.map or MEADOW)
        self._steering, self._tilt = rules.Steering(), math.nan
        self._relayed_heading = 0
        self._player_id: int | None = None
        self._wake_time = math.inf
        self._send_state()

    def step(self) -> None:
        now, before = self.now, self._game
        self._steer(now)
        if player := self.player.latest():
            self._player_id = player.body.id if player.body else self._player_id
            self._game = rules.sidestepped(self._game, player.place[0] if player.body else 0)
        for jump in self.jumps:
            if player is None or jump.id == self._player_id:
                self._game = rules.jumped(self._game, self._fresh, jump.strength >= self.leap, now)
        self._game = rules.waited(self._game, now)
        if self._game != before:
            self._send_state()
        # A tilt that came too soon counts once the second is over, if it is still held.
        turn_at = self._steering.turned_at + rules.TURNS_APART + 1e-6
        due = min(rules.next_change(self._game), turn_at if turn_at > now else math.inf)
        if due != self._wake_time and due < math.inf:
            self._wake_time = due
            self.wake_at(due)

    def _steer(self, now: float) -> None:
        turns = sum(TURNS.get(key.name, 0) for keys in self.keys for key in keys if key.pressed)
        tilts = [float(m.gravity[0]) if m.tracked else math.nan for m in self.motion]
        for tilt in tilts or [self._tilt]:
            self._steering, quarters = rules.steered(self._steering, tilt, now)
            self._tilt, turns = tilt, turns + quarters
        self._game = rules.turned(self._game, turns)
        relayed = self.relay.latest()
        if relayed and (heading := 90 * round(relayed.angle / 90)) != self._relayed_heading:
            # The phone that sends it shows that heading, so the next game must start with it too.
            self._relayed_heading = heading
            self._game, self._fresh = (
                g.replace(heading=heading) for g in (self._game, self._fresh)
            )

    def _send_state(self) -> None:
        game = self._game
        self.game.send(game.replace(time=self.now))
        self.place.send(Place(time=self.now, index=game.cell[1] * len(game.rows[0]) + game.cell[0]))
