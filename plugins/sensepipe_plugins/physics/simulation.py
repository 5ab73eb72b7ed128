"""Steps a layout's things through time, on MuJoCo."""

import math
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from sensepipe import Contact, Model
from sensepipe.geometry import ZERO, Floats, unit
from sensepipe_plugins.physics import compiler
from sensepipe_plugins.physics.bodies import Engine, Hit, RigidBody
from sensepipe_plugins.physics.contact_law import ContactLaw, Contacts
from sensepipe_plugins.physics.followers import FollowerTable
from sensepipe_plugins.physics.knocks import KNOCK_SPEED, KnockDetector
from sensepipe_plugins.physics.layout import Layout
from sensepipe_plugins.physics.rolling import RollingResistance
from sensepipe_plugins.physics.solids import carried
from sensepipe_plugins.physics.triangles import cross_each
from sensepipe_plugins.physics.wedges import WedgeDetector

LONGEST_FALL, LONGEST_FLIGHT = 100.0, 1000.0
_FASTEST = 1000.0
"""In metres or radians a second. MuJoCo cannot step what is far faster."""
_SOLID_GROUPS = np.array(
    [group in (compiler.FIXED, compiler.MOVABLE) for group in range(6)], np.uint8
)


class Simulation:
    """Change the `layout`, and then call `take_changes`."""

    def __init__(
        self, gravity: Floats, timestep: float, time: float, warn: Callable[[str], None]
    ) -> None:
        self.gravity, self.timestep = gravity, timestep
        self.time = time
        """Of the present state, on the run's clock."""
        self.layout = Layout(warn)
        self.bodies: dict[str, RigidBody] = {}
        self.generation = 0
        """Goes up each time that the model is compiled."""
        self.before_step: list[Callable[[], None]] = []
        """Each is called before every step, and may push bodies."""
        self.knocks: list[Contact] = []
        """Those of the last `advance_to`."""
        self._epoch, self._steps = time, 0
        self._warn, self._detector = warn, KnockDetector()
        self._starts: dict[str, Floats] = {}
        log = mujoco.MjLogConfig.get()
        log.logto_file = log.logto_console = False
        log.set()
        self._compile()

    @property
    def model(self) -> Any:
        """MuJoCo's, until the next `generation`."""
        return self._engine.model

    @property
    def data(self) -> Any:
        """The same for its state."""
        return self._engine.current()

    def take_changes(self) -> None:
        layout = self.layout
        mounts = {name: self._start_pose(name) for name in layout.restarted}
        for name in layout.restarted.keys() & self.bodies.keys():
            old, joint = self.bodies[name], layout.solids[name].joint
            old.is_present = False
            self.bodies[name] = RigidBody(name, joint)
            if not layout.needs_compiling:
                self.bodies[name].bind(self._engine, old.id)
        if layout.needs_compiling:
            self._compile()
        for name in layout.restarted:
            if name in self.bodies:
                self._restart(self.bodies[name], mounts[name])
        if layout.paths_changed or layout.needs_compiling:
            self._paths = FollowerTable([layout.followers[name] for name in self._world.followers])
            self._place_followers()
        layout.needs_compiling = layout.paths_changed = False
        layout.restarted.clear()

    def advance_to(self, time: float, is_out_of_time: Callable[[], bool] = lambda: False) -> None:
        """Take the whole steps that fit before a time."""
        self.knocks = []
        if not self.bodies:
            self.skip_to(time)
            return
        while self.time + self.timestep <= time + 1e-7:
            self._step()
            if is_out_of_time():
                break
        self._drop_lost()
        for geoms in self._wedges.wedged(self.data, self.time):
            first, second = sorted(self._world.geom_names[geom] for geom in geoms)
            self._warn(f'"{first}" and "{second}" are wedged into each other, with no way out.')
        self.layout.apply_deferred_meshes(self.time)
        if self.layout.needs_compiling:
            self.take_changes()

    def skip_to(self, time: float) -> None:
        """Move the clock on, with nothing else moving but the followers."""
        self.time, self._epoch, self._steps = time, time, 0
        self._place_followers()

    def set_timestep(self, timestep: float) -> None:
        self.timestep, self.layout.needs_compiling = timestep, True
        self.skip_to(self.time)
        self.take_changes()

    def states(self) -> Floats:
        """A row for each of `bodies`: its position, orientation, velocity and angular velocity."""
        data, ids = self.data, self._ids
        positions, twists = data.xpos[ids], data.cvel[ids]
        arms = positions - data.subtree_com[self.model.body_rootid[ids]]
        velocities = twists[:, 3:] + cross_each(twists[:, :3], arms)
        turns = data.xquat[ids][:, compiler.TO_XYZW]
        return np.concatenate([positions, turns, velocities, twists[:, :3]], axis=1)

    def nearest(self, point: Floats, reach: float) -> Hit | None:
        """The body whose surface is nearest, within reach. Inside it, the distance is negative."""
        model, data, probe = self.model, self.data, self._world.probe
        data.geom_xpos[probe] = point
        gaps = np.linalg.norm(data.geom_xpos - point, axis=1) - model.geom_rbound
        hit, ends = None, np.empty(6)
        for geom in np.flatnonzero((gaps < reach) & (model.geom_group == compiler.MOVABLE)):
            distance = mujoco.mj_geomDistance(model, data, probe, geom, reach + 1e-3, ends)
            if distance <= (reach if hit is None else hit.distance):
                hit = Hit(self._by_id[model.geom_bodyid[geom]], ends[3:].copy(), distance)
        return hit

    def along_ray(self, origin: Floats, direction: Floats, reach: float = math.inf) -> Hit | None:
        """The first solid thing that a ray meets, if that is a body."""
        direction, geom = unit(direction), np.empty(1, np.int32)
        distance = mujoco.mj_ray(
            self.model, self.data, origin, direction, _SOLID_GROUPS, True, -1, geom
        )
        if 0 <= distance <= reach and (body := self._by_id.get(self.model.geom_bodyid[geom[0]])):
            return Hit(body, origin + distance * direction, distance)
        return None

    def _step(self) -> None:
        for callback in self.before_step:
            callback()
        engine = self._engine
        model, data = engine.model, engine.current()
        are_following = self.time < self._paths.last_arrival
        if data.ncon and len((contacts := Contacts(data)).velocities):
            if are_following:
                contacts.move_followers(self._paths.twists_at(self.time), self._world.geom_mocaps)
            self._law.prepare(contacts)
            if has_knock := contacts.velocities[:, 0].min() < -KNOCK_SPEED:
                self.knocks += self._detector.knocks(contacts, self._world, self.time)
            self._law.apply(contacts, has_knock)
            self._rolling.resist(contacts, self.timestep)
        mujoco.mj_step2(model, data)
        self._law.finish()
        self._steps += 1
        self.time = self._epoch + self._steps * self.timestep
        engine.is_stale = True
        data.xfrc_applied.fill(0)
        if are_following:
            self._place_followers()

    def _place_followers(self) -> None:
        poses, data = self._paths.poses_at(self.time), self._engine.data
        data.mocap_pos, data.mocap_quat = poses[:, :3], poses[:, 3 + compiler.TO_WXYZ]
        self._engine.is_stale = True

    def _compile(self) -> None:
        layout = self.layout
        pieces = layout.pieces()
        solids = {name: layout.solids[name] for name in pieces}
        following = {name for name, each in layout.followers.items() if each.has_moved}
        self._world = compiler.compile_world(solids, pieces, following, self.gravity, self.timestep)
        compiler.set_timestep(self._world.model, self.timestep)
        self._engine = Engine(self._world.model)
        before, self.bodies = self.bodies, {}
        for name, body_id in self._world.body_ids.items():
            joint = solids[name].joint
            if (body := before.pop(name, None)) and name not in layout.restarted:
                coordinates, speeds = body.coordinates, body.speeds
                body.bind(self._engine, body_id)
                body.coordinates[:], body.speeds[:] = coordinates, speeds
            else:
                body = RigidBody(name, joint)
                body.bind(self._engine, body_id)
            self.bodies[name] = body
        for body in before.values():
            body.is_present = False
        self._by_id = {body.id: body for body in self.bodies.values()}
        self._ids = np.array(list(self._by_id), np.intp)
        self._starts = {name: self._starts.get(name, ZERO) for name in self.bodies}
        self._paths = FollowerTable([layout.followers[name] for name in self._world.followers])
        self._law = ContactLaw(self.model, self._engine.data, self._world.geom_bounces)
        self._rolling = RollingResistance(self._engine, list(self.bodies.values()), self.gravity)
        self._wedges = WedgeDetector(self.model)
        self.generation += 1

    def _start_pose(self, name: str) -> Floats:
        """In the room. On a moving parent, that is by where the parent now is."""
        solid = self.layout.solids[name]
        if solid.owner is None or solid.owner not in self.layout.solids:
            return np.array(solid.poses[0])
        if solid.owner in self.layout.restarted or solid.owner not in self.bodies:
            return carried(self._start_pose(solid.owner), solid.poses[0])
        owner = self.bodies[solid.owner]
        return carried(np.concatenate([owner.position, owner.orientation]), solid.poses[0])

    def _restart(self, body: RigidBody, pose: Floats) -> None:
        model = self.layout.things[body.name]
        assert isinstance(model, Model)
        self._law.expect_overlaps()
        self._by_id[body.id], self._starts[body.name] = body, pose[:3]
        if joint := model.joint:
            low, high = joint.limits or (-math.inf, math.inf)
            body.coordinates[0], body.speeds[0] = (
                min(max(joint.position, low), high),
                joint.velocity,
            )
            self._engine.is_stale = True
        else:
            velocity, spin = model.velocity, model.angular_velocity
            body.place(pose, ZERO if velocity is None else velocity, ZERO if spin is None else spin)
        body.speeds.clip(-_FASTEST, _FASTEST, out=body.speeds)

    def _drop_lost(self) -> None:
        flights = self.data.xpos[self._ids] - np.array(list(self._starts.values()))
        is_kept = np.linalg.norm(flights, axis=1) < LONGEST_FLIGHT
        is_kept &= flights @ self.gravity <= LONGEST_FALL * math.hypot(*self.gravity)
        if is_kept.all():
            return
        for name, kept in zip(self.bodies, is_kept, strict=True):
            if not kept:
                self._warn(f'"{name}" has left the world. It is gone until it is placed anew.')
                self.layout.lose(name)
