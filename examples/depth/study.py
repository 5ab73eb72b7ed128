"""Which of two discs is the nearer? Only stereo and the head's movement can tell."""

import math

from sensepipe import In, Model, Pose, Study, Text, Tone, geometry, vec

CROSS = Text(text="+", size=0.015, position=vec(0, 0, -0.1))
FACING_US = geometry.yaw_pitch_roll(vec(0, math.pi / 2, 0))
DISC = Model(mesh="disc", orientation=FACING_US, color="#c0c0c0", lit=False, shadow=False)


class Depth(Study):
    eye: In[Pose]

    def trial(self, gap: float, nearer: str):
        yield self.show(CROSS, seconds=0.5), self.play(Tone(frequency=880, seconds=0.05))
        onset = yield self.show(self.discs(gap, nearer), frames=30, marker=f"discs {nearer}")
        key = yield self.key("left", "right", within=3)
        if key is None:
            return {"correct": None}  # it is tried again later
        yield self.mark(f"answer {key.name}")
        return {"answer": key.name, "correct": key.name == nearer, "seconds": key.time - onset.time}

    def discs(self, gap, nearer):
        """Each lies on a line of sight, at a size that does not give its distance away."""
        pose = self.eye.latest()
        eye = pose.position if pose else vec(0, 0, 0.6)
        discs = {}
        for side, x in [("left", -0.04), ("right", 0.04)]:
            sight = vec(x, 0, -0.1) - eye
            scale = 1 + (gap if side == nearer else -gap) / 2 / sight[2]
            discs[side] = DISC.replace(position=eye + scale * sight, size=0.04 * scale)
        return discs

    def simulate(self, asked, gap, nearer):
        """For `--pilot`: somebody who is right three times in four at 5 mm."""
        sees_it = asked.rng.random() < 1 - 0.5 ** ((gap / 0.005) ** 2)
        return nearer if sees_it else asked.guess()
