"""From solids to a MuJoCo model."""

import math
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from sensepipe import Joint
from sensepipe.geometry import UNROTATED, ZERO, Floats
from sensepipe_plugins.physics.contact_law import IMPEDANCE, RECOVERY
from sensepipe_plugins.physics.shapes import Piece
from sensepipe_plugins.physics.solids import Solid, carried

DEFAULT_FRICTION = 0.5
FIXED, MOVABLE, UNSOLID = range(3)
"""The groups of geoms."""
TO_WXYZ, TO_XYZW = np.array([3, 0, 1, 2]), np.array([1, 2, 3, 0])
_ORIGIN = np.concatenate([ZERO, UNROTATED])
_DAMPING_RATIO, _COASTING_SECONDS = 0.5, 1.0
_OVERLAP = 1e-4


class CompiledWorld(NamedTuple):
    """A model, and the way back from its numbers to the scene's names."""

    model: Any
    body_ids: dict[str, int]
    """Of the things that have a mass."""
    followers: list[str]
    """In the order of their mocap bodies."""
    geom_names: list[str]
    geom_bounces: Floats
    geom_mocaps: NDArray[np.int32]
    """The mocap body that each geom goes with, or -1."""
    probe: int
    """A tiny geom that strikes nothing, for measuring distances from a point."""


def compile_world(
    solids: dict[str, Solid],
    pieces: dict[str, list[list[Piece]]],
    following: set[str],
    gravity: Floats,
    timestep: float,
) -> CompiledWorld:
    """`pieces` has those of each copy. Of things placed by nodes, only `following` can move."""
    builder = _Builder(solids, pieces, following)
    _set_options(builder.spec, gravity, timestep)
    model = builder.spec.compile()
    if builder.exclude_mountings(model):
        model = builder.spec.compile()
    body_ids = {name: body.id for name, body in builder.movable.items()}
    for name, body in body_ids.items():
        if joint := solids[name].joint:
            _tune_joint(model, model.body_dofadr[body], joint, timestep)
    names, bounces = [""] * model.ngeom, np.zeros(model.ngeom)
    for geom, name in builder.geoms:
        names[geom.id], bounces[geom.id] = name, solids[name].thing.bounce
    mocaps = model.body_mocapid[model.body_rootid[model.geom_bodyid]]
    return CompiledWorld(
        model, body_ids, builder.followers, names, bounces, mocaps, builder.probe.id
    )


def _set_options(spec: Any, gravity: Floats, timestep: float) -> None:
    option, enable, disable = spec.option, mujoco.mjtEnableBit, mujoco.mjtDisableBit
    option.timestep, option.gravity = timestep, gravity
    option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    option.fricmix = mujoco.mjtFricMix.mjFRICMIX_GEOMETRIC
    option.enableflags = int(enable.mjENBL_SLEEP) | int(enable.mjENBL_SPECULATIVE)
    option.disableflags = int(disable.mjDSBL_AUTORESET) | int(disable.mjDSBL_SENSOR)
    option.sleep_tolerance = 1e-4
    option.iterations, option.tolerance = 60, 1e-7
    # The broad phase reserves four bytes for each pair of bodies, though it touches few of them.
    spec.memory = (128 << 20) + 2 * len(spec.bodies) ** 2


class _Builder:
    def __init__(
        self, solids: dict[str, Solid], pieces: dict[str, list[list[Piece]]], following: set[str]
    ) -> None:
        self.spec = mujoco.MjSpec()
        self.spec.compiler.degree = False
        self.movable: dict[str, Any] = {}
        self.followers: list[str] = []
        self.geoms: list[tuple[Any, str]] = []
        self.probe = self.spec.worldbody.add_geom(
            size=[1e-6, 0, 0], contype=0, conaffinity=0, group=UNSOLID
        )
        self._solids, self._pieces, self._following = solids, pieces, following
        self._meshes: dict[int, str] = {}
        self._bodies = 0
        self._parts: dict[str | None, list[str]] = {}
        for name, solid in solids.items():
            self._parts.setdefault(None if solid.is_free else solid.owner, []).append(name)
        for name in self._parts.get(None, ()):
            self._add_root(name)

    def exclude_mountings(self, model: Any) -> bool:
        """A jointed thing passes through its parent, and what it is sunk in: those would jam it."""
        jointed = {body.id: name for name, body in self.movable.items() if self._solids[name].joint}
        if not jointed:
            return False
        data = mujoco.MjData(model)
        mujoco.mj_fwdPosition(model, data)
        sunk = model.geom_bodyid[data.contact.geom[data.contact.dist < -_OVERLAP]].tolist()
        free = {body.id for body in self.movable.values()} - jointed.keys()
        # What moves apart from it, such as a hand, is only passing.
        follows = model.body_mocapid[model.body_rootid] >= 0
        pairs = {
            (min(a, b), max(a, b))
            for a, b in sunk
            if follows[a] == follows[b] and free.isdisjoint((a, b))
        }
        for body, name in jointed.items():
            parent = self._solids[name].thing.parent
            holders = {int(model.geom_bodyid[geom.id]) for geom, of in self.geoms if of == parent}
            pairs |= {(min(body, holder), max(body, holder)) for holder in holders}
        for first, second in sorted(pairs):
            self.spec.add_exclude(
                bodyname1=model.body(first).name, bodyname2=model.body(second).name
            )
        return bool(pairs)

    def _add_root(self, name: str) -> None:
        solid, world = self._solids[name], self.spec.worldbody
        if solid.is_free:
            self._add_movable(name, world, solid.poses[0])
            return
        if follows := name in self._following:
            self.followers.append(name)
        for pose, pieces in zip(solid.poses, self._pieces[name], strict=True):
            body = self._add_body(world, pose, mocap=follows)
            if solid.joint:
                self._add_movable(name, body, _ORIGIN)
            else:
                for piece in pieces:
                    self._add_geom(body, name, piece, piece_pose(piece), FIXED)

    def _add_body(self, parent: Any, pose: Floats, **more: Any) -> Any:
        self._bodies += 1
        return parent.add_body(name=str(self._bodies), **_place(pose), **more)

    def _add_movable(self, name: str, parent: Any, pose: Floats) -> None:
        solid = self._solids[name]
        self.movable[name] = body = self._add_body(parent, pose)
        if solid.joint:
            _add_joint(body, solid.joint)
        else:
            body.add_freejoint(align=False)
        placed = [(name, piece, piece_pose(piece)) for piece in self._pieces[name][0]]
        for part in self._parts.get(name, ()):
            poses = self._solids[part].poses
            if self._solids[part].joint:
                self._add_movable(part, body, poses[0])
                continue
            for frame, pieces in zip(poses, self._pieces[part], strict=True):
                placed += [(part, piece, carried(frame, piece_pose(piece))) for piece in pieces]
        density = (solid.mass or 0) / sum(piece.volume for _, piece, _ in placed)
        for part, piece, place in placed:
            group = MOVABLE if self._solids[part].thing.solid else UNSOLID
            self._add_geom(body, part, piece, place, group).mass = density * piece.volume

    def _add_geom(self, body: Any, name: str, piece: Piece, pose: Floats, group: int) -> Any:
        friction = self._solids[name].thing.friction
        geom = body.add_geom(
            type=getattr(mujoco.mjtGeom, f"mjGEOM_{piece.kind.upper()}"),
            size=piece.half_sizes,
            group=group,
            contype=int(group != UNSOLID),
            conaffinity=int(group == MOVABLE),
            friction=[DEFAULT_FRICTION if friction is None else friction, 0, 0],
            priority=int(friction is not None),  # so a coefficient that is given beats the default
            solimp=IMPEDANCE,
            **_place(pose),
        )
        if piece.vertices is not None:
            geom.meshname = self._mesh_name(piece.vertices)
        self.geoms.append((geom, name))
        return geom

    def _mesh_name(self, vertices: NDArray[np.float64]) -> str:
        if id(vertices) not in self._meshes:
            self._meshes[id(vertices)] = name = str(len(self._meshes))
            inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX
            self.spec.add_mesh(name=name, uservert=vertices.ravel().tolist(), inertia=inertia)
        return self._meshes[id(vertices)]


def set_timestep(model: Any, timestep: float) -> None:
    """MuJoCo's speculative contacts must assume the same law that `ContactLaw` applies."""
    model.opt.timestep = timestep
    model.geom_solref[:] = -RECOVERY / timestep**2, -1 / timestep
    model.jnt_solref[:] = model.dof_solref[:] = 2 * timestep, 1


def piece_pose(piece: Piece) -> Floats:
    return np.concatenate([piece.position, piece.orientation])


def _place(pose: Floats) -> dict[str, Floats]:
    return {"pos": pose[:3], "quat": pose[3:][TO_WXYZ]}


def _add_joint(body: Any, joint: Joint) -> None:
    kinds = {"hinge": mujoco.mjtJoint.mjJNT_HINGE, "slider": mujoco.mjtJoint.mjJNT_SLIDE}
    body.add_joint(
        type=kinds[joint.kind],
        axis=joint.axis / np.abs(joint.axis).max(),
        pos=joint.pivot,
        range=joint.limits or (0, 0),
        stiffness=joint.stiffness,
        springref=joint.rest,
        frictionloss=joint.friction,
        solimp_limit=IMPEDANCE,
        solimp_friction=[0.9999, 0.9999, *IMPEDANCE[2:]],
    )


def _tune_joint(model: Any, dof: int, joint: Joint, timestep: float) -> None:
    # A spring too stiff for the step would diverge, so its load is made heavy enough.
    inertia = max(float(model.dof_M0[dof]), joint.stiffness * timestep**2)
    model.dof_armature[dof] = inertia - model.dof_M0[dof]
    settling = inertia / _COASTING_SECONDS + 2 * _DAMPING_RATIO * math.sqrt(
        joint.stiffness * inertia
    )
    model.dof_damping[dof] = settling if joint.damping is None else joint.damping
