"""`track.angles`."""

from sensepipe import Bodies, Filter, Message, Out, Queue, Record
from sensepipe_plugins.track.goniometry import joint_angles


class BodyAngles(Record):
    """One person's joint angles, in radians. Each is 0 for someone who stands straight with their
    arms hanging, and None if a joint that it needs is not seen."""

    id: int
    """Their body's."""
    left_elbow: float | None = None
    """Flexion: 0 is straight, and it is never negative."""
    right_elbow: float | None = None
    """The same, on the right."""
    left_knee: float | None = None
    """Flexion: 0 is straight, and it is never negative."""
    right_knee: float | None = None
    """The same, on the right."""
    left_shoulder_flexion: float | None = None
    """The forward part of the elevation. Extension is negative."""
    right_shoulder_flexion: float | None = None
    """The same, on the right."""
    left_shoulder_abduction: float | None = None
    """The outward part of the elevation. Adduction is negative."""
    right_shoulder_abduction: float | None = None
    """The same, on the right."""
    left_shoulder_elevation: float | None = None
    """Between the upper arm and the trunk's downward axis, from 0 to pi."""
    right_shoulder_elevation: float | None = None
    """The same, on the right."""
    left_shoulder_plane: float | None = None
    """Of elevation: 0 is outward, and pi/2 forward. None within 10 degrees of the trunk's axis."""
    right_shoulder_plane: float | None = None
    """The same, on the right."""
    left_hip_flexion: float | None = None
    """Of the thigh from the trunk, about the line of the hips. Extension is negative."""
    right_hip_flexion: float | None = None
    """The same, on the right."""
    left_hip_abduction: float | None = None
    """Of the thigh, out of the sagittal plane. Adduction is negative."""
    right_hip_abduction: float | None = None
    """The same, on the right."""
    left_hip_elevation: float | None = None
    """Between the thigh and the pelvis's downward axis, from 0 to pi."""
    right_hip_elevation: float | None = None
    """The same, on the right."""


class Angles(Message):
    """The joint angles of everyone in view."""

    bodies: tuple[BodyAngles, ...] = ()
    """One for each person."""


class AngleMeter(Filter):
    """Each person's elbow, knee, shoulder and hip angles, for every frame, unsmoothed."""

    bodies: Queue[Bodies]
    angles: Out[Angles]

    def step(self) -> None:
        for seen in self.bodies:
            each = (BodyAngles(id=body.id, **joint_angles(body.joints)) for body in seen.bodies)
            self.angles.send(Angles(time=seen.time, bodies=tuple(each)))
