"""A physics world under test, and things to put in it."""

from contextlib import contextmanager

from sensepipe import Model, Scene, vec
from sensepipe.testing import Rig

G = 9.81
FLOOR = Model(mesh="plane", size=20.0)


def block(x=0.0, y=0.02, z=0.0, **fields):
    """A 4 cm cube of 100 g, by default at rest on the floor."""
    return Model(**{"mesh": "box", "size": 0.04, "mass": 0.1} | fields, position=vec(x, y, z))


def ball(x=0.0, y=0.02, z=0.0, **fields):
    return block(x, y, z, mesh="sphere", **fields)


class WorldUnderTest:
    def __init__(self, rig):
        self.rig, self.scenes, self.knocks, self.given = rig, [], [], {}

    def put(self, **things):
        """Add or replace things. None removes one."""
        self.given = {k: v for k, v in (self.given | things).items() if v is not None}
        self.rig.send("scene", Scene(objects=self.given))

    def run(self, seconds):
        """Gives the last scene's things."""
        end = self.rig.now + seconds
        while self.rig.now < end - 1e-8:
            self.rig.run(min(0.25, end - self.rig.now))
            self.scenes += self.rig.sent("scene")
            self.knocks += self.rig.sent("contacts")
        return self.scenes[-1].objects

    def animate(self, seconds, things_at, rate=60):
        for frame in range(round(seconds * rate)):
            self.put(**things_at(frame / rate))
            self.run(1 / rate)
        return self.scenes[-1].objects

    def states(self, name):
        return [scene.objects[name] for scene in self.scenes if name in scene.objects]

    def top_speed(self, *names):
        return max(float(m.velocity @ m.velocity) ** 0.5 for n in names for m in self.states(n))


@contextmanager
def world(things, **settings):
    with Rig("physics.world", **settings) as rig:
        under_test = WorldUnderTest(rig)
        under_test.put(**things)
        yield under_test
