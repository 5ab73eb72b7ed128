"""The rules and the maps."""

import json

import numpy as np
import pytest
from PIL import Image

from sensepipe import BadPipeline, Body, Key, pack, unpack, vec
from sensepipe.testing import Rig
from sensepipe_plugins.bunnyhop.rules import Game, seconds_left
from sensepipe_plugins.phone import Motion, Relayed
from sensepipe_plugins.track import Jump, Player

POND = "seconds = 20\nfield = '''\n* . c\n~ # .\n. o .\n^ . .\n'''"


@pytest.fixture
def game(tmp_path):
    (tmp_path / "pond.toml").write_text(POND)
    with Rig("bunnyhop.game", map=str(tmp_path / "pond.toml")) as rig:
        yield rig


def jump(rig, strength=0.2, id=1):
    rig.send("jumps", Jump(id=id, strength=strength))
    rig.run(0.5)


def tilt(rig, g, seconds=0.1):
    rig.send("motion", Motion(gravity=vec(g, 0, 0)))
    rig.run(seconds)


def test_the_turning_rule(game):
    for g, seconds in [
        (0.69, 2),
        (0.71, 3),
        (0.9, 2),
        (0, 0.1),
        (-0.8, 0.2),
        (0, 0.2),
        (-0.8, 0.2),
        (0, 2),
    ]:
        tilt(game, g, seconds)
    assert [state.heading for state in game.sent("game")] == [0, 90, 0]
    for g, seconds in [(1, 0.3), (0, 0.3), (1, 1), (np.nan, 2)]:
        tilt(game, g, seconds)
    first, held = game.sent("game")
    assert (first.heading, held.heading) == (90, 180)
    assert held.time - first.time == pytest.approx(1, abs=0.01)


def test_water_stops_a_hop_and_not_a_leap_and_a_hedge_stops_both(game):
    cells = []
    for strength, key in [
        (0.2, ""),
        (0.2, ""),
        (0.4, "right"),
        (0.2, "right"),
        (0.4, ""),
        (0.2, ""),
    ]:
        jump(game, strength)
        game.send("keys", Key(name=key))
        cells.append(game.sent("game")[-1].cell)
    assert cells == [(0, 2), (0, 2), (0, 0), (1, 0), (1, 0), (1, 0)]
    assert game.sent("place")[-1].index == 1


def test_only_the_player_plays_and_leaning_reaches_the_next_cell(game):
    game.send("player", Player(body=Body(id=2), place=(0.3, 0)))
    jump(game, id=1)
    assert game.sent("game")[-1].phase == "ready"
    jump(game, id=2)
    assert game.sent("game")[-1].score == 0
    game.send("player", Player(body=Body(id=2), place=(0.9, 0)))
    state = game.sent("game")[-1]
    assert (state.score, state.rows[2], state.shift) == (10, ".~.", 0.45)


def test_time_runs_out_and_after_a_rest_a_jump_starts_again(game):
    game.run(100)
    jump(game)
    jump(game, 0.4)
    game.run(20)
    lost = game.sent("game")[-1]
    assert (lost.phase, lost.score, lost.time) == ("lost", 50, 120)
    jump(game)
    assert game.sent("game") == []
    game.run(3)
    jump(game)
    again = game.sent("game")[-1]
    assert (again.phase, again.score, again.best, again.cell) == ("ready", 0, 50, (0, 3))


def test_a_relays_angle_turns_it_as_it_swings(game):
    for angle in [0, -20, -50, -90, 300, 440]:
        game.send("relay", Relayed(angle=angle))
    assert [state.heading for state in game.sent("game")] == [0, -90, 270, 450]


SCRIPT = """
import json
from sensepipe_plugins.bunnyhop.rules import Game
from sensepipe_plugins.bunnyhop.rules import Game, seconds_left
from sensepipe_plugins.phone import Motion

class Visitor(Source):
    keys: Out[Key]
    pointer: Out[Pointer]
    motion: Out[Motion]
    moves: str
    rate = 1 / 1.05

    def start(self):
        self._moves = iter("." + self.moves + ".")

    def step(self):
        move = next(self._moves, None)
        self.pointer.send(Pointer(x=float(move == "S"), y=0))
        if move in ("L", "R"):
            self.motion.send(Motion())
            self.motion.send(Motion(gravity=vec(1 if move == "R" else -1, 0, 0)))
        elif move in ("h", "J"):
            self.keys.send(Key(name="space" if move == "h" else "up"))
        elif move is None:
            self.finish()

class Referee(Sink):
    game: Queue[Game]

    def step(self):
        for game in self.game:
            log("notes", json.dumps([game.phase, game.since, game.score, "".join(game.rows)]))
"""


def test_a_scripted_visitor_gathers_the_whole_meadow_before_the_camera(pipe):
    pipe.write("", SCRIPT)
    pipe.environment["PYTHONPATH"] = str(pipe.folder)
    settings = ["visitor.type=mine:Visitor", "visitor.moves=JJJRJJJRJRhLSJRhJ", "window.rate=0.1"]
    settings += ["camera.fallback.in.keys=visitor", "camera.fallback.in.pointer=visitor"]
    settings += ["game.in.motion=visitor", "referee.type=mine:Referee", "referee.in.game=game"]
    flags = ["--virtual-time", "--snapshot=.", *(f"--set={setting}" for setting in settings)]
    pipe.run(*flags, file="bunnyhop.toml")

    states = list(map(json.loads, pipe.lines()))
    began = next(since for phase, since, _, _ in states if phase == "playing")
    phase, ended, score, field = states[-1]
    assert (phase, set(field)) == ("won", set("T#.~"))
    assert score == 8 * 10 + 2 * 50 + int(120 - (ended - began))
    picture = np.asarray(Image.open(pipe.folder / "window.png"), int)
    assert (picture[400:600, 540:740].min(axis=2) > 180).sum() > 500  # the white rabbit


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("field = '^c\\q'", "in row 1, column 3, is none of"),
        ('field = "^c\\n..."', "row 2 has 3 cells, and the first has 2"),
        ("field = '.c'", "0 starts"),
        ("field = ''", "0 starts"),
        ("field = '^.'", "nothing to gather"),
        ("field = '^#c'", "no rabbit can reach, in row 1, column 3"),
        ("field = '^~~c'", "no rabbit can reach"),
        (f"field = '^{'c' * 40}'", "limit of 40 cells"),
        ("field = '^c'\nseconds = nan", "seconds"),
        ("field = '^c'\nnmae = 'x'", "unknown field `nmae`"),
        ("^ c .", "line 1"),
    ],
)
def test_a_faulty_map_is_named(tmp_path, text, words):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(BadPipeline, match=f"mine.toml.*{words}"):
        Rig("bunnyhop.game", map=str(tmp_path / "mine.toml"))


def test_a_map_from_notepad_is_the_same_map(tmp_path, game):
    untidy = POND.replace(" .", "\t.").replace("c\n", "c  \n\n").replace("\n", "\r\n")
    (tmp_path / "untidy.toml").write_bytes(untidy.encode("utf-8-sig"))
    with Rig("bunnyhop.game", map=str(tmp_path / "untidy.toml")) as rig:
        assert rig.sent("game") == game.sent("game")


def test_a_phone_that_drops_out_while_tilted_does_not_turn_twice(game):
    tilt(game, 0)
    tilt(game, 0.9, 1)
    game.send("motion", Motion(tracked=False))
    game.run(1)
    tilt(game, 0.9, 2)
    assert [state.heading for state in game.sent("game")] == [0, 90]


@pytest.mark.parametrize("is_first", [True, False])
def test_a_phone_that_takes_over_while_tilted_must_come_level_before_it_turns(game, is_first):
    game.send("keys", Key(name="space"))
    if not is_first:
        tilt(game, 0)
        game.send("motion", Motion(tracked=False))
    tilt(game, 0.9, 2)
    assert [state.heading for state in game.sent("game")] == [0]
    tilt(game, 0)
    tilt(game, -0.9)
    assert [state.heading for state in game.sent("game")] == [-90]


def test_each_event_has_its_tune(game):
    jump(game)
    jump(game, strength=0.4)
    game.run(20)
    with Rig("bunnyhop.sounds") as effects, Rig("sim.sound") as speakers:
        for state in game.sent("game"):
            effects.run(state.time - effects.now)
            effects.send("game", state)
        for scene in effects.sent("scene"):
            speakers.run(scene.time - speakers.now)
            speakers.send("scene", scene)
        speakers.run(2)
        played = speakers.sent("played")
    tunes = [each.name[:-2] for each in played if each.name.endswith(" 0")]
    assert tunes == ["hop", "landing", "leap", "landing", "star", "lost"]
    assert not any(each.late or each.failure for each in played)


def test_a_game_keeps_its_time_on_another_machines_clock(game):
    jump(game)
    here = game.sent("game")[-1]
    there = unpack(pack(here).replace(time=here.time + 100), Game)
    assert seconds_left(there, 105) == pytest.approx(seconds_left(here, 5)) == 15
    assert there.hopped_at == pytest.approx(here.hopped_at + 100)
