"""Models, as one writes them in `scene.objects`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from sensepipe import (
    BadFile,
    Color,
    Instances,
    Length,
    Model,
    Problem,
    Thing,
    UniformValue,
    Vec3,
    between,
)
from sensepipe.assets import Shape, find_clip, load_surface, shader_problems
from sensepipe.geometry import ZERO
from sensepipe_plugins.scene.joints import HingeEntry, SliderEntry
from sensepipe_plugins.scene.placement import Placement


def model_problems(mesh: str, animation: str | int | None) -> Iterator[Problem]:
    """A mesh that cannot be loaded, or a clip that it lacks, placed by that setting's name."""
    key = "mesh"
    try:
        surface, key = load_surface(mesh), "animation"
        if animation is not None:
            find_clip(surface.rig, animation, mesh)
    except BadFile as error:
        yield Problem(key, str(error))


class Prop(Placement):
    """A model, as one writes it in a pipeline."""

    mesh: Shape | Path
    """A shape, or an OBJ, PLY, STL, OFF or glTF file."""
    size: Length | tuple[Length, Length, Length] | None = None
    """The longest side, or all three, in metres. Without it, a file keeps its scale and origin."""
    positions: tuple[Vec3, ...] | None = None
    """For many copies: where each goes, in this object's own frame."""
    color: Color | None = None
    """Replaces the mesh's own colours and textures."""
    shadow: bool = True
    """Whether it casts one. Turn this off for a floor, to keep the other shadows sharp."""
    opacity: Annotated[float, between(0, 1)] = 1.0
    metallic: Annotated[float, between(0, 1)] | None = None
    """From 0, for paint, plastic or clay, to 1, for bare metal. Without it, the mesh's own."""
    roughness: Annotated[float, between(0, 1)] | None = None
    """From 0, a mirror, to 1, matt. Without it, the mesh's own."""
    emissive: Color | None = None
    """A glow of its own, which lights nothing else."""
    lit: bool = True
    """False shows exactly its colour, with no shading."""
    animation: str | int | None = None
    """The clip of its file that it plays: a name, or a number from 0."""
    animation_time: float | None = None
    """Holds it still, so many seconds into the clip."""
    animation_speed: Annotated[float, between(-1000, 1000)] = 1.0
    """2 is twice as fast. Below 0, it plays backwards from its end."""
    animation_loop: bool = True
    """Whether it plays again and again. If not, it stays in its last pose."""
    animation_start: float | None = None
    """When it starts to play, in seconds of the run. Below 0, it starts part of the way in."""
    animation_phases: tuple[float, ...] | None = None
    """For each of `positions`: how far ahead that copy is, as a share of the clip's length."""
    shader: Path | None = None
    """A fragment shader's file, which colours it in place of the lights."""
    uniforms: dict[str, UniformValue] = {}
    """The shader's own values, by name."""
    solid: bool = True
    """Whether a stylus feels it, and moving things strike it."""
    stiffness: Annotated[float, between(0, 1e6, "N/m")] | None = None
    """In N/m. Without it, the stylus's; and so for `friction`, and `damping` in N s/m."""
    friction: Annotated[float, between(0, 10)] | None = None
    damping: Annotated[float, between(0, 1e3, "N s/m")] | None = None
    static_friction: Annotated[float, between(0, 10)] | None = None
    """What a stylus at rest on it must overcome. It is no less than `friction`."""
    bumps: Annotated[float, between(0, 10)] = 1.0
    """How strongly a stylus feels its file's normal maps."""
    mass: Annotated[float, between(1e-4, 500, "kg")] | None = None
    """With one, `physics.world` moves it. With `positions` too, the copies are "name.0" onward."""
    bounce: Annotated[float, between(0, 1)] = 0.0
    """The share of its speed that a knock gives back."""
    velocity: Vec3 | None = None
    """At first, in the room, in metres a second."""
    angular_velocity_deg: Vec3 | None = None
    """At first, about the room's x, y and z, in degrees a second."""
    hinge: HingeEntry | None = None
    """Lets it only turn, as a door does, on its parent or the room."""
    slider: SliderEntry | None = None
    """Lets it only slide, as a drawer does."""

    def things(self, name: str) -> dict[str, Thing]:
        """Copies that move apart are each a model, in a group that has this one's name."""
        if self.mass is None or self.positions is None:
            return {name: self.thing()}
        one = self.replace(parent=name, rotation_deg=ZERO, positions=None)
        copies = (one.replace(position=place).thing() for place in self.positions)
        return {name: Placement.thing(self)} | {f"{name}.{i}": c for i, c in enumerate(copies)}

    def thing(self) -> Thing:
        fields = self._place() | {name: getattr(self, name) for name in _AS_WRITTEN}
        if self.shader:
            fields |= {"shader": str(self.shader), "uniforms": self.uniforms or None}
        if self.positions is None:
            return Model(mesh=str(self.mesh), **fields, **self._motion())
        positions = np.array(self.positions, np.float32)
        phases = self.animation_phases
        fields["animation_phases"] = None if phases is None else np.array(phases, np.float32)
        return Instances(mesh=str(self.mesh), positions=positions, **fields)

    def _motion(self) -> dict[str, Any]:
        if self.mass is None:
            return {}
        spin, joint = self.angular_velocity_deg, self.hinge or self.slider
        return {
            "mass": self.mass,
            "velocity": self.velocity,
            "angular_velocity": None if spin is None else np.radians(spin),
            "joint": joint and joint.joint(),
        }

    def plays(self) -> bool:
        """Whether its pose goes by the clock."""
        return self.animation is not None and self.animation_time is None

    def problems(self, place: str) -> Iterator[Problem]:
        """Faults in its files, and settings of its animation that would do nothing."""
        if isinstance(self.mesh, Path) or self.animation is not None:
            for problem in model_problems(str(self.mesh), self.animation):
                yield Problem(f"{place}.{problem.place}", problem.text)
        yield from shader_problems(self.shader, self.uniforms, "model", f"{place}.")
        if self.static_friction is not None and self.static_friction < (self.friction or 0):
            yield Problem(f"{place}.static_friction", "cannot be less than `friction`.")
        for key, default in _PLAYBACK.items():
            if getattr(self, key) == default:
                continue
            if self.animation is None:
                yield Problem(f"{place}.{key}", "needs an `animation`: a clip's name or number.")
            elif self.animation_time is not None and key in ("animation_speed", "animation_start"):
                yield Problem(f"{place}.{key}", "does nothing, as animation_time holds it still.")
        if self.animation_phases is not None and self.positions is None:
            yield Problem(f"{place}.animation_phases", "needs `positions`, one for each copy.")
        yield from self._motion_problems(place)

    def _motion_problems(self, place: str) -> Iterator[Problem]:
        given = [key for key in _MOTION if getattr(self, key) is not None]
        if self.mass is None:
            yield from (Problem(f"{place}.{key}", "needs a `mass`, in kg.") for key in given)
        elif (self.hinge or self.slider) and len(given) > 1:
            yield Problem(f"{place}.{given[0]}", f"cannot go with a `{given[-1]}`.")
        elif self.animation_phases is not None:
            yield Problem(f"{place}.animation_phases", "cannot go with a `mass`.")


_AS_WRITTEN = (
    *("size", "color", "shadow", "opacity", "metallic", "roughness", "emissive", "lit"),
    *("animation", "animation_time", "animation_speed", "animation_loop", "animation_start"),
    *("solid", "stiffness", "friction", "damping", "static_friction", "bumps"),
    "bounce",
)
_MOTION = ("velocity", "angular_velocity_deg", "hinge", "slider")
_PLAYBACK = {
    "animation_time": None,
    "animation_speed": 1,
    "animation_loop": True,
    "animation_start": None,
    "animation_phases": None,
}
