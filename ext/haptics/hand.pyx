# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""A simulated stylus in a simulated hand, with the faults that make a real one hard to keep stable.

The encoders have steps, the joints have dry friction, and each force acts a tick late.
"""

from libc.math cimport ceil, cos, exp, round, sin

from sensepipe_plugins.haptics._vectors cimport (
    Quat, Vec, along, compose, minus, plus, shortened, times, vec_from,
)
from sensepipe_plugins.haptics.native cimport (
    SP_DEVICE_VERSION, SP_READY, sp_device, sp_device_table, sp_reading, sp_status,
)

cdef double HAND_MASS = 0.15, HAND_DAMPING = 4.8, HAND_STIFFNESS = 600
cdef double SUBSTEP = 1e-4, LONGEST_STEP = 0.05
cdef double GLIDE = 0.04  # seconds, to smooth the mouse's steps


cdef struct Target:
    # What the hand means to do. A row of a path is a time, then one of these.
    Vec position
    Vec angles  # yaw, pitch, roll
    double grip
    double buttons


cdef struct Waypoint:
    double time
    Target aim


cdef struct Mechanics:
    double mass, friction, weight, encoder_step, desk


cdef struct State:
    Mechanics mechanics
    bint rigid, placed
    const Waypoint* path
    Py_ssize_t waypoints, passed
    Target requested  # with no path. Python writes it at any time: a mix of old and new is harmless
    Target aim
    double time
    Vec position, velocity, acting, written


cdef inline Target between(Target one, Target other, double t) noexcept nogil:
    return Target(
        along(one.position, minus(other.position, one.position), t),
        along(one.angles, minus(other.angles, one.angles), t),
        one.grip + t * (other.grip - one.grip),
        one.buttons,
    )


cdef Target aim_at(State* state, double time) noexcept nogil:
    if not state.waypoints:
        return between(state.requested, state.aim, exp((state.time - time) / GLIDE) * state.placed)
    while state.passed + 1 < state.waypoints and state.path[state.passed + 1].time <= time:
        state.passed += 1
    cdef const Waypoint* last = &state.path[state.passed]
    if state.passed + 1 == state.waypoints or time <= last.time:
        return last.aim
    return between(last.aim, last[1].aim, (time - last.time) / (last[1].time - last.time))


cdef void move(State* state, Target aim, double seconds) noexcept nogil:
    cdef const Mechanics* mechanics = &state.mechanics
    cdef int index, count = <int>ceil(seconds / SUBSTEP)
    cdef double step = seconds / count, mass = mechanics.mass + aim.grip * HAND_MASS
    cdef Vec intent = times(minus(aim.position, state.aim.position), 1 / seconds), goal, force
    for index in range(count):
        goal = along(state.aim.position, intent, step * (index + 1))
        force = times(minus(goal, state.position), HAND_STIFFNESS)
        force = times(along(force, minus(intent, state.velocity), HAND_DAMPING), aim.grip)
        force = plus(plus(force, state.acting), Vec(0, -mechanics.weight, 0))
        state.velocity = along(state.velocity, force, step / mass)
        state.velocity = shortened(state.velocity, mechanics.friction * step / mass)
        state.position = along(state.position, state.velocity, step)
        if state.position.y < min(mechanics.desk, goal.y) and not aim.grip:
            state.position.y, state.velocity.y = min(mechanics.desk, goal.y), 0


cdef inline Quat orientation_from(Vec angles) noexcept nogil:
    cdef Vec half = times(angles, 0.5)
    cdef Quat yaw = Quat(0, sin(half.x), 0, cos(half.x))
    cdef Quat pitch = Quat(sin(half.y), 0, 0, cos(half.y))
    return compose(compose(yaw, pitch), Quat(0, 0, sin(half.z), cos(half.z)))


cdef sp_status read(void* address, double time, sp_reading* reading) noexcept nogil:
    cdef State* state = <State*>address
    cdef Target aim = aim_at(state, time)
    cdef Vec steps
    if state.rigid or not state.placed:
        state.position = aim.position
    elif time > state.time:
        move(state, aim, min(time - state.time, LONGEST_STEP))
    state.aim, state.time, state.acting, state.placed = aim, time, state.written, True
    reading.position = state.position
    if not state.rigid:
        steps = times(state.position, 1 / state.mechanics.encoder_step)
        steps = Vec(round(steps.x), round(steps.y), round(steps.z))
        reading.position = times(steps, state.mechanics.encoder_step)
    reading.orientation, reading.buttons = orientation_from(aim.angles), <int>aim.buttons
    return SP_READY


cdef void write(void* address, Vec force) noexcept nogil:
    (<State*>address).written = force


cdef class SimulatedHand:
    """Follows `path`, whose rows are laid out as a `Waypoint`, or else what `aim` last asked."""

    cdef State state
    cdef sp_device_table device_table
    cdef const double[:, ::1] path

    def __init__(self, mechanics, bint rigid, path):
        self.state.mechanics = Mechanics(
            mechanics.mass,
            mechanics.friction,
            mechanics.weight,
            mechanics.encoder_step,
            -mechanics.workspace[1],
        )
        self.state.rigid, self.state.requested.grip = rigid, 1
        if path is not None:
            self.path = path
            self.state.path, self.state.waypoints = <Waypoint*>&self.path[0, 0], len(path)
        self.device_table.version = SP_DEVICE_VERSION
        self.device_table.device = sp_device(&self.state, read, write, NULL, NULL)

    @property
    def table(self):
        return <size_t>&self.device_table

    @property
    def velocity(self):
        """A soft hand's true one at the last reading, in the device's frame."""
        return self.state.velocity.x, self.state.velocity.y, self.state.velocity.z

    def aim(self, position, angles, int buttons):
        self.state.requested = Target(vec_from(position), vec_from(angles), 1, buttons)
