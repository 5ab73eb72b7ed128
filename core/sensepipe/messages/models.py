"""The things of a scene that are made of triangles, to be seen and touched."""

import math

import msgspec
import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Quaternion, Vec3
from sensepipe.messages.fields import as_array, as_vector, check_color, make_plain
from sensepipe.messages.physics import HEAVIEST, LIGHTEST, Joint
from sensepipe.messages.uniforms import UniformValue, plain_uniforms
from sensepipe.messages.visible import VisibleThing
from sensepipe.records import Record, Time
from sensepipe.settings import Color, Length, rgb

MAX_INSTANCES = 1_000_000
_LONGEST_TIME = 1e12
_INSTANCE_ROWS: dict[str, list[tuple[int, ...]]] = {
    "positions": [(3,)],
    "orientations": [(4,)],
    "sizes": [(), (3,)],
    "colors": [(3,)],
    "animation_phases": [()],
}


class Mesh(Record):
    """Triangles made at run time, for the `mesh` of a `Model` or of `Instances`.

    ```python
    corners = np.float32([(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0)])
    Model(mesh=Mesh(vertices=corners, triangles=np.uint32([(0, 1, 2)])))
    ```
    """

    vertices: NDArray[np.float32]
    """N by 3, in metres, in the model's own frame."""
    triangles: NDArray[np.uint32]
    """M by 3 indices into `vertices`."""
    colors: NDArray[np.uint8] | None = None
    """N by 3: a colour for each vertex, in sRGB from 0 to 255."""
    normals: NDArray[np.float32] | None = None
    """N by 3. They save a renderer much work, on a mesh that changes often."""


class MeshThing(VisibleThing, abstract=True):
    """What a `Model` and `Instances` share."""

    mesh: str | Mesh
    """A shape's name, a file's absolute path, or triangles."""
    size: Length | tuple[Length, Length, Length] | None = None
    """The longest side, or all three, about the middle. None keeps the mesh's scale and origin."""
    color: Color | None = None
    """None keeps the mesh's own colours."""
    shadow: bool = True
    """Whether it casts one."""
    opacity: float = 1.0
    """From 0, unseen, to 1, opaque. Only an opaque one casts a shadow."""
    solid: bool = True
    """Whether a stylus feels it, and moving things strike it."""
    stiffness: float | None = None
    """In newtons a metre. For this and the next two, None leaves it to the stylus."""
    friction: float | None = None
    """Coulomb's coefficient, for a stylus and for moving things."""
    damping: float | None = None
    """In newton seconds a metre."""
    static_friction: float | None = None
    """What a stylus at rest on it must overcome, which is then `friction`'s as it slides."""
    bumps: float = 1.0
    """How strongly a stylus feels its file's normal maps, from 0 to 10."""
    bounce: float = 0.0
    """The share of its speed that a knock gives back, from 0 to 1. The greater of two counts."""
    metallic: float | None = None
    """From 0, for paint, plastic or clay, to 1, for bare metal. None keeps the mesh's own."""
    roughness: float | None = None
    """From 0, a mirror, to 1, matt. None keeps the mesh's own."""
    emissive: Color | None = None
    """A glow of its own, which lights nothing else. None keeps the mesh's own."""
    lit: bool = True
    """False shows exactly its colour, with no shading."""
    animation: str | int | None = None
    """The clip of its file that it plays: a name, or a number from 0. None is the rest pose."""
    animation_time: float | None = None
    """Holds it still, so many seconds into the clip."""
    animation_speed: float = 1.0
    """2 is twice as fast. Below 0, it plays backwards from its end."""
    animation_loop: bool = True
    """Whether it plays again and again. If not, it stays in its last pose."""
    animation_start: Time | None = None
    """When it starts to play: by default, at 0. Until then, it is in its first pose."""
    shader: str | None = None
    """The absolute path of a fragment shader, which colours it in place of the lights."""
    uniforms: dict[str, UniformValue] | None = None
    """The shader's own values, by name. Changing them compiles nothing."""

    def __post_init__(self) -> None:
        # This runs for every model that moves, in every reader, so the usual case comes first.
        VisibleThing.__post_init__(self)
        if type(self.mesh) is not str or type(self.size) is not float:
            make_plain(self, "mesh")
            make_plain(self, "size")
        if type(self.color) is str:
            rgb(self.color)
        elif self.color is not None:
            check_color(self, "color")
        if self.opacity != 1 or self.stiffness or self.friction or self.damping:
            for name in ("opacity", "stiffness", "friction", "damping"):
                if not 0 <= (value := getattr(self, name) or 0) < math.inf:
                    raise ValueError(f"{name} must be finite and not negative: {value}")
        if self.static_friction is not None or self.bumps != 1:
            self._check_feel()
        if self.metallic or self.roughness or self.bounce:
            for name in ("metallic", "roughness", "bounce"):
                if not 0 <= (value := getattr(self, name) or 0) <= 1:
                    raise ValueError(f"{name} must be from 0 to 1: {value}")
        if self.emissive is not None:
            check_color(self, "emissive")
        if self.animation is not None or self.animation_time is not None:
            self._check_animation()
        if self.shader is not None or self.uniforms:
            self._check_shader()

    def _check_feel(self) -> None:
        if not 0 <= self.bumps <= 10:
            raise ValueError(f"bumps must be from 0 to 10: {self.bumps}")
        static = self.static_friction
        if static is not None and not (self.friction or 0) <= static < math.inf:
            raise ValueError(f"static_friction must be finite, and no less than friction: {static}")

    def _check_shader(self) -> None:
        make_plain(self, "shader")
        if not self.shader:
            raise ValueError("uniforms do nothing without a shader")
        if (self.metallic, self.roughness, self.emissive) != (None, None, None):
            raise ValueError("a shader takes the place of metallic, roughness and emissive")
        if self.uniforms is not None:
            msgspec.structs.force_setattr(self, "uniforms", plain_uniforms(self.uniforms))

    def _check_animation(self) -> None:
        if isinstance(self.animation, np.integer):
            msgspec.structs.force_setattr(self, "animation", int(self.animation))
        if not isinstance(self.animation, str) and type(self.animation) is not int:
            raise ValueError(f"animation must be a clip's name or number, not {self.animation}")
        if isinstance(self.mesh, Mesh):
            raise ValueError("a Mesh has no animation. Only a glTF file has")
        for name in ("animation_time", "animation_speed", "animation_start"):
            if not abs(value := getattr(self, name) or 0) < _LONGEST_TIME:
                raise ValueError(f"{name} must be finite, and under {_LONGEST_TIME:g}: {value}")
        if self.animation_start is None:  # so that a link has a time to convert
            msgspec.structs.force_setattr(self, "animation_start", 0.0)

    def is_empty(self) -> bool:
        """Whether its mesh has no triangles."""
        return isinstance(self.mesh, Mesh) and not self.mesh.triangles.size


class Model(MeshThing):
    """A mesh in a scene, to be seen and touched.

    ```python
    Model(mesh="sphere", size=0.1, color="red", position=vec(0, 0.2, 0))
    ```
    """

    colors: NDArray[np.uint8] | None = None
    """N by 3, sRGB: a colour for each vertex, in place of the mesh's own and its textures."""
    bone_rotations: dict[str, Quaternion] | None = None
    """By the names of its file's bones: each one's rotation in its parent's frame, in place of
    that at rest. It cannot also have an `animation`."""
    bone_positions: dict[str, Vec3] | None = None
    """The same for their translations, in the file's units."""
    mass: float | None = None
    """In kilograms, from 0.0001 to 500. With one, `physics.world` moves it."""
    velocity: Vec3 | None = None
    """In the room, in metres a second: at first, or now if `physics.world` sent it."""
    angular_velocity: Vec3 | None = None
    """The same for its spin, in radians a second."""
    joint: Joint | None = None
    """A hinge or a slider, which holds it to its parent or the room."""

    def __post_init__(self) -> None:
        MeshThing.__post_init__(self)
        if self.bone_rotations or self.bone_positions:
            self._check_bones()
        if self.mass is not None:
            self._check_motion(self.mass)
        elif self.joint or self.velocity is not None or self.angular_velocity is not None:
            raise ValueError("a velocity or a joint does nothing without a mass")

    def _check_motion(self, mass: float) -> None:
        if not LIGHTEST <= mass <= HEAVIEST:
            raise ValueError(
                f"mass must be from {LIGHTEST:g} to {HEAVIEST:g} kg, not {mass:g}. "
                "Leave it out for a thing that stands still"
            )
        if self.velocity is not None:
            as_vector(self, "velocity")
        if self.angular_velocity is not None:
            as_vector(self, "angular_velocity")

    def _check_bones(self) -> None:
        if self.animation is not None:
            raise ValueError("a Model has either an animation, or bones that are posed")
        if isinstance(self.mesh, Mesh):
            raise ValueError("a Mesh has no bones. Only a glTF file has")
        for name, width in (("bone_rotations", 4), ("bone_positions", 3)):
            if given := getattr(self, name):
                rows = {bone: np.asarray(row, np.float64) for bone, row in given.items()}
                is_shaped = all(row.shape == (width,) for row in rows.values())
                if not (is_shaped and np.isfinite([*rows.values()]).all()):
                    raise ValueError(f"each of {name} is {width} finite numbers")
                msgspec.structs.force_setattr(self, name, rows)


class Instances(MeshThing):
    """Many copies of one mesh. Each array has a row for each copy, in this thing's own frame."""

    positions: NDArray[np.float32]
    """N by 3."""
    orientations: NDArray[np.float32] | None = None
    """N by 4: quaternions."""
    sizes: NDArray[np.float32] | None = None
    """N, or N by 3, in place of `size`."""
    colors: NDArray[np.uint8] | None = None
    """N by 3, sRGB from 0 to 255, in place of `color`."""
    animation_phases: NDArray[np.float32] | None = None
    """N: how far ahead in the `animation` each copy is, as a share of the clip's length."""

    def __post_init__(self) -> None:
        MeshThing.__post_init__(self)
        if (count := len(self.positions)) > MAX_INSTANCES:
            raise ValueError(f"{count:,} instances are past the limit of {MAX_INSTANCES:,}")
        for name, rows in _INSTANCE_ROWS.items():
            if (given := getattr(self, name)) is None:
                continue
            array = as_array(self, name, np.uint8 if name == "colors" else np.float32, rows[0])
            if array.ndim == 0 or array.shape[1:] not in rows:
                wanted = " or ".join(" by ".join(map(str, ["N", *row])) for row in rows)
                raise ValueError(f"the {name} of Instances are {wanted}, not {array.shape}")
            if len(given) != count:
                raise ValueError(f"Instances has {count} positions, but {len(given)} {name}")
        if self.animation_phases is not None and not np.isfinite(self.animation_phases).all():
            raise ValueError("the animation_phases of Instances must be finite")
