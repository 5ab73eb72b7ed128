"""Which of a scene's things take part in the physics, and how each has changed."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sensepipe import Instances, Joint, Mesh, Model, Thing
from sensepipe.geometry import UNROTATED, ZERO, Floats, compose, compose_each, rotate_each, unit
from sensepipe_plugins.physics.shapes import Size

FARTHEST = 1e5


class Solid(NamedTuple):
    """A thing that has a mass, or can be struck."""

    thing: Model | Instances
    owner: str | None
    """Its nearest ancestor that has a mass."""
    poses: Floats
    """A position and a quaternion for each copy, in its owner's frame or else the room."""

    @property
    def mass(self) -> float | None:
        return self.thing.mass if isinstance(self.thing, Model) else None

    @property
    def joint(self) -> Joint | None:
        return self.thing.joint if isinstance(self.thing, Model) else None

    @property
    def is_free(self) -> bool:
        return self.mass is not None and self.joint is None

    @property
    def is_placed_by_node(self) -> bool:
        """Whether it, or else the mount of its joint, is wherever its node says."""
        return self.owner is None and not self.is_free

    def sizes(self) -> list[Size]:
        """One for each copy."""
        if isinstance(self.thing, Model) or self.thing.sizes is None:
            return [self.thing.size] * len(self.poses)
        return [tuple(row) if isinstance(row, list) else row for row in self.thing.sizes.tolist()]


def takes_part(thing: Model | Instances) -> bool:
    return has_mass(thing) or (thing.solid and not thing.is_empty())


def has_mass(thing: Thing) -> bool:
    return isinstance(thing, Model) and thing.mass is not None


def solid_of(thing: Model | Instances, things: dict[str, Thing], room_pose: Floats) -> Solid:
    """Raises ValueError if it has no usable place."""
    chain: list[Thing] = [thing]
    while (owner := chain[-1].parent) is not None and not has_mass(things[owner]):
        chain.append(things[owner])
    pose = room_pose if owner is None or np.isnan(room_pose[0]) else _chained(chain)
    poses = pose[None] if isinstance(thing, Model) else carried(pose, _copies(thing))
    if not (np.abs(poses) < FARTHEST).all():
        raise ValueError(f"its place must be finite, and within {FARTHEST / 1000:g} km")
    solid = Solid(thing, owner, poses)
    sizes = np.array([size for size in solid.sizes() if size is not None])
    if not ((sizes > 0) & (sizes < FARTHEST)).all():
        raise ValueError(f"its size must be above 0, and under {FARTHEST / 1000:g} km")
    return solid


def carried(frame: Floats, poses: Floats) -> Floats:
    """Poses that are given in a frame, in whatever that frame is given in."""
    positions = frame[:3] + rotate_each(frame[3:], poses[..., :3])
    return np.concatenate([positions, compose_each(frame[3:], poses[..., 3:])], axis=-1)


def is_same_mesh(old: str | Mesh, new: str | Mesh) -> bool:
    """But for its colours and normals."""
    if isinstance(old, str) or isinstance(new, str):
        return old == new
    return not _differ(old, new, ("vertices", "triangles"))


def is_built_alike(old: Solid, new: Solid) -> bool:
    """Whether one compiled model serves for both."""
    is_attached = new.owner is not None and not new.is_free
    return (
        old.sizes() == new.sizes()
        and is_same_mesh(old.thing.mesh, new.thing.mesh)
        and not _differ(old.thing, new.thing, ("solid", "friction", "bounce", "parent"))
        and (old.mass, old.owner, _mechanism(old)) == (new.mass, new.owner, _mechanism(new))
        and (not is_attached or np.array_equal(old.poses, new.poses))
    )


def starts_alike(old: Solid, new: Solid) -> bool:
    """For two that have a mass: whether the node has left its state to the physics."""
    if old.joint and new.joint:
        return not _differ(old.joint, new.joint, ("kind", "position", "velocity"))
    written = ("parent", "position", "orientation", "velocity", "angular_velocity")
    return old.joint is new.joint and not _differ(old.thing, new.thing, written)


def _mechanism(solid: Solid) -> Joint | None:
    return solid.joint and solid.joint.replace(position=0.0, velocity=0.0)


def _differ(old: object, new: object, fields: Iterable[str]) -> bool:
    pairs = ((getattr(old, name), getattr(new, name)) for name in fields)
    return any(a is not b and not np.array_equal(a, b) for a, b in pairs)


def _chained(chain: list[Thing]) -> Floats:
    position, orientation = ZERO, UNROTATED
    for thing in chain:
        turn = unit(np.asarray(thing.orientation, np.float64))
        position, orientation = (
            thing.position + rotate_each(turn, position),
            compose(turn, orientation),
        )
    return np.concatenate([position, orientation])


def _copies(thing: Instances) -> Floats:
    poses = np.empty((len(thing.positions), 7))
    poses[:, :3] = thing.positions
    poses[:, 3:] = UNROTATED if thing.orientations is None else thing.orientations
    with np.errstate(all="ignore"):
        poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
    return poses
