# cython: cdivision=True
# Solids that a physics engine moves. Scenes give their shapes, but come too seldom and too late
# to give their places. So the tick moves the few that are near the tip itself, by dead reckoning
# from the engine's last word, and blends each correction in.

from libc.stdint cimport int64_t

from sensepipe_plugins.haptics._bodies cimport Body, BodySet, enclose_body
from sensepipe_plugins.haptics._boxes cimport Node, box_distance_squared, grow
from sensepipe_plugins.haptics._safety cimport PERIOD, RAMP
from sensepipe_plugins.haptics._vectors cimport (
    Quat, Vec, along, blended, clamp, compose, cross, inverted, minus, ones, plus, rotated, spun,
    times, to_vec,
)

cdef extern from *:  # constants, which a .pxd can give only as C names
    const double BLEND_TIME "0.003"
    const double DELAY_TIME "0.3"  # over which the round trip is averaged
    const double JITTER "0.012"  # so much over twice the usual round trip is not yet late
    const double LONGEST_TRIP "0.06"
    const double FADE_TIME "0.05"  # for `trust` to go, once the engine is late

cdef enum:
    MOST_MOVERS = 16


cdef struct State:
    # All doubles, as Python gives a row of them.
    double time
    double heard  # the time of the last tick that the engine had word of
    Vec position  # of the rigid body's centre of mass
    Quat orientation
    Vec velocity, spin
    double stiffest, strongest  # that the engine can push it with
    Vec offset  # of the solid, in the rigid body's frame
    Quat turn


cdef struct Motion:
    int source, row
    int64_t id  # the solid's
    int64_t body  # the engine's number for the rigid body. Several solids may make up one
    State state


cdef struct Mover:
    Motion motion
    Body* solid
    Vec position  # this and the next three are the rigid body's, as it is felt
    Quat orientation
    Vec velocity, spin
    double delay  # the usual round trip
    double told_at
    bint late
    double trust  # falls to 0 while the engine is late, and ramps back to 1


cdef inline Vec point_on(const Mover* mover, Vec point) noexcept nogil:
    """In the room, from the rigid body's frame."""
    return plus(mover.position, rotated(mover.orientation, point))


cdef inline Vec velocity_at(const Mover* mover, Vec point) noexcept nogil:
    return plus(mover.velocity, cross(mover.spin, minus(point, mover.position)))


cdef inline Body* find_solid(const BodySet* scene, const Motion* motion) noexcept nogil:
    """NULL if the scene lacks it."""
    if scene == NULL or motion.source >= scene.count:
        return NULL
    cdef const BodySet* things = scene.bodies[motion.source].members
    if things == NULL or motion.row >= things.count:
        return NULL
    cdef Body* solid = &things.bodies[motion.row]
    return solid if solid.shape.mesh and solid.id == motion.id else NULL


cdef inline void start_from_solid(Mover* mover, double time) noexcept nogil:
    cdef const State* state = &mover.motion.state
    mover.orientation = compose(mover.solid.orientation, inverted(state.turn))
    mover.position = minus(mover.solid.position, rotated(mover.orientation, state.offset))
    mover.velocity, mover.spin = state.velocity, state.spin
    mover.delay, mover.trust = clamp(time - state.heard, 0, LONGEST_TRIP), 1


cdef inline void reckon(Mover* mover, double time, double elapsed) noexcept nogil:
    """Bring its pose up to date. When the engine is late, it stops where it was expected."""
    cdef const State* state = &mover.motion.state
    cdef double trip = time - state.heard, longest = min(2 * mover.delay + JITTER, LONGEST_TRIP)
    mover.late = trip > longest
    if not mover.late or time - mover.told_at < JITTER:
        mover.delay += (clamp(trip, 0, LONGEST_TRIP) - mover.delay) * min(elapsed / DELAY_TIME, 1.0)
    cdef double change = -elapsed / FADE_TIME if mover.late else min(elapsed, PERIOD) / RAMP
    mover.trust = clamp(mover.trust + change, 0, 1)

    cdef double ahead = min(time - state.time, longest), gain = elapsed / (elapsed + BLEND_TIME)
    cdef double pace = 1 if ahead < longest else 0
    mover.velocity = along(mover.velocity, minus(times(state.velocity, pace), mover.velocity), gain)
    mover.spin = along(mover.spin, minus(times(state.spin, pace), mover.spin), gain)
    cdef Vec position = along(mover.position, mover.velocity, elapsed)
    cdef Vec expected = along(state.position, state.velocity, ahead)
    mover.position = along(position, minus(expected, position), gain)
    mover.orientation = blended(
        spun(mover.orientation, times(mover.spin, elapsed)),
        spun(state.orientation, times(state.spin, ahead)),
        gain,
    )


cdef inline void make_room(
    const BodySet* scene, const Body* solid, Vec position, Quat orientation
) noexcept nogil:
    """Widen the boxes round a solid, for it to move to a pose. The next scene's are tight again."""
    cdef Body moved = solid[0]
    cdef Node before, after
    moved.position, moved.orientation = position, orientation
    enclose_body(&before, solid)
    enclose_body(&after, &moved)
    cdef Vec middle = times(plus(to_vec(before.low), to_vec(before.high)), 0.5)
    widen(scene.nodes, 0, solid.path[0], NULL, &after)
    widen(scene.bodies[solid.path[0]].members.nodes, 0, solid.path[1], &middle, &after)


cdef inline void enclose_sources(const BodySet* scene) noexcept nogil:
    """A source that is the same as in the last scene still has its solids where they were moved."""
    cdef int source
    for source in range(scene.count if scene else 0):
        if scene.bodies[source].members:
            widen(scene.nodes, 0, source, NULL, scene.bodies[source].members.nodes)


cdef inline bint widen(
    Node* nodes, int number, int leaf, const Vec* within, const Node* box
) noexcept nogil:
    """Returns whether the leaf is under this node. A point `within` it shortens the search."""
    cdef Node* node = &nodes[number]
    if within and box_distance_squared(node, ones(), within[0]) > 0:
        return False
    cdef bint found = node.first == leaf if node.count else (
        widen(nodes, node.first, leaf, within, box)
        or widen(nodes, node.first + 1, leaf, within, box)
    )
    if found:
        grow(node, box.low)
        grow(node, box.high)
    return found
