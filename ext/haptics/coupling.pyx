# cython: cdivision=True
"""The tick's half of a virtual coupling: a spring between the tip and a physics engine's body.

No force crosses the delay, as a late one would make a light body ring. Positions do (the
position-position scheme of teleoperation), and each side works out the spring for itself, between
its own end and a prediction of the other. Prediction takes away the drag that the delay would
add, and leaves an apparent mass of about k T^2 / 2, for a stiffness k and a round trip T. The
stiffness is bounded by that delay, and by what the engine can give to a body of that mass.
"""

from libc.string cimport memset

from sensepipe_plugins.haptics._bodies cimport Body, BodySet, Material, has_same_shape, to_body
from sensepipe_plugins.haptics._changes cimport move_body
from sensepipe_plugins.haptics._contacts cimport Contact, Contacts
from sensepipe_plugins.haptics._effects cimport Mix
from sensepipe_plugins.haptics._enclosure cimport track
from sensepipe_plugins.haptics._movers cimport (
    MOST_MOVERS, Motion, Mover, enclose_sources, find_solid, make_room, point_on, reckon,
    start_from_solid, velocity_at,
)
from sensepipe_plugins.haptics._proxy cimport Proxy, tip_radius
from sensepipe_plugins.haptics._safety cimport PERIOD, Limits
from sensepipe_plugins.haptics._sweep cimport away_from_mesh
from sensepipe_plugins.haptics._touch cimport Touch
from sensepipe_plugins.haptics._vectors cimport (
    Quat, Vec, along, clamped, compose, dot, inverted, length, minus, plus, quat_dot, rotated, same,
    times, unit, unrotated, zero,
)
from sensepipe_plugins.haptics._walls cimport Wall, wall_from
from sensepipe_plugins.haptics.native cimport sp_tip

cdef double MOST_ADDED_MASS = 0.02  # kg, by the delay. A bare stylus of 45 g rings with twice this
cdef double NEAR = 0.003  # so close, a body can be picked up, and the engine is told of its surface
cdef double TORN_AWAY = 0.05  # so much past the stretch that gives the peak force, a grip is lost
cdef double EXTRA_DAMPING = 0.5  # N s/m
cdef double SLACK_TIME = 0.1, FASTEST_SLACK = 0.15  # at which it is taken up, in m/s
cdef double STEEPEST = 0.03  # newtons a tick
cdef double STILL = 1e-9, UNTURNED = 1 - 1e-15


cdef void take_up(
    Coupler* coupler, Proxy* proxy, const Motion* motions, int count, double time
) noexcept nogil:
    """Follow these solids from now on. One that is left out stays where it is, and is let go."""
    cdef Mover movers[MOST_MOVERS]
    cdef Mover* mover
    cdef const Mover* old
    cdef int index, kept = 0, held = -1
    for index in range(count):
        mover, old = &movers[kept], mover_of(coupler, find_solid(proxy.scene, &motions[index]))
        if old and old.motion.body == motions[index].body:
            mover[0] = old[0]
            mover.motion = motions[index]
            held = kept if old == coupler.grip.mover else held
        else:
            mover.motion, mover.solid = motions[index], find_solid(proxy.scene, &motions[index])
            if mover.solid == NULL:
                continue
            start_from_solid(mover, time)
            if old:  # it has been put somewhere, which is no movement
                mover.position = mover.motion.state.position
                mover.orientation = mover.motion.state.orientation
                place_solid(proxy, mover, NULL)
        mover.told_at, mover.solid.gives_way = time, True
        kept += 1
    if held < 0:
        let_go(coupler, proxy)
    else:
        mark_held(coupler, proxy, False)
        coupler.grip.mover = &coupler.movers[held]
    for index in range(kept):
        coupler.movers[index] = movers[index]
    coupler.count = kept
    if held >= 0:
        mark_held(coupler, proxy, True)


cdef void enter_scene(Coupler* coupler, Proxy* proxy, const BodySet* scene) noexcept nogil:
    """Before the proxy does. The scene's own places for the movers are older than the tick's."""
    cdef Mover* mover = coupler.grip.mover
    cdef Body* solid = find_solid(scene, &mover.motion) if mover else NULL
    if solid == NULL or not has_same_shape(solid, mover.solid):
        let_go(coupler, proxy)
    enclose_sources(scene)
    cdef int index, kept = 0
    for index in range(coupler.count):
        mover = &coupler.movers[index]
        solid = find_solid(scene, &mover.motion)
        if solid and has_same_shape(solid, mover.solid):
            make_room(scene, solid, mover.solid.position, mover.solid.orientation)
            solid.position, solid.orientation = mover.solid.position, mover.solid.orientation
            solid.held, solid.gives_way, mover.solid = mover.solid.held, True, solid
            coupler.movers[kept] = mover[0]
            if mover == coupler.grip.mover:
                coupler.grip.mover = &coupler.movers[kept]
            kept += 1
    coupler.count = kept


cdef void move_movers(
    Coupler* coupler, Proxy* proxy, const sp_tip* tip, double elapsed
) noexcept nogil:
    cdef Contacts touched = proxy.contacts
    cdef Grip* grip = &coupler.grip
    cdef int index
    coupler.step, coupler.tip = minus(tip.position, coupler.tip), tip.position
    for index in range(coupler.count):
        reckon(&coupler.movers[index], tip.time, elapsed)
        place_solid(proxy, &coupler.movers[index], &touched)
    if grip.mover:
        grip.slack_velocity = clamped(times(grip.slack, -1 / SLACK_TIME), FASTEST_SLACK)
        grip.slack_velocity = times(grip.slack_velocity, grip.mover.trust)
        grip.slack = along(grip.slack, grip.slack_velocity, min(elapsed, SLACK_TIME))
        grip.slack = along(grip.slack, coupler.step, grip.mover.trust - 1)


cdef void place_solid(Proxy* proxy, const Mover* mover, const Contacts* touched) noexcept nogil:
    cdef Body* solid = mover.solid
    cdef Vec position = point_on(mover, mover.motion.state.offset)
    cdef Quat orientation = compose(mover.orientation, mover.motion.state.turn)
    if (
        length(minus(position, solid.position)) > STILL
        or quat_dot(orientation, solid.orientation) < UNTURNED
    ):
        make_room(proxy.scene, solid, position, orientation)
        move_body(proxy, solid, position, orientation, touched)


cdef void work_button(
    Coupler* coupler, Proxy* proxy, const sp_tip* tip, bint pressed, const Limits* limits
) noexcept nogil:
    """Each press picks up one thing: the first that the tip comes to while it lasts."""
    cdef Grip* grip = &coupler.grip
    if not pressed or (length(grip.stretch) - TORN_AWAY) * grip.stiffness > limits.peak:
        let_go(coupler, proxy)
    coupler.spent &= pressed
    if coupler.spent or not pressed:
        return
    cdef Mover* mover
    cdef Vec normal
    cdef double gap, least = NEAR
    cdef int index
    memset(grip, 0, sizeof(Grip))
    for index in range(coupler.count):
        mover = &coupler.movers[index]
        gap = gap_to(proxy, mover.solid, &normal)
        if gap < least and not mover.late:
            grip.mover, grip.normal, least = mover, unrotated(mover.orientation, normal), gap
    if grip.mover:
        grip.anchor = unrotated(grip.mover.orientation, minus(proxy.position, grip.mover.position))
        grip.turn = compose(inverted(tip.orientation), grip.mover.orientation)
        coupler.spent = True
        mark_held(coupler, proxy, True)


cdef void let_go(Coupler* coupler, Proxy* proxy) noexcept nogil:
    if coupler.grip.mover:
        mark_held(coupler, proxy, False)
        coupler.grip.mover = NULL


cdef void mark_held(Coupler* coupler, Proxy* proxy, bint held) noexcept nogil:
    """Each solid of the held body. Once let go, one is felt again when the proxy has left it."""
    cdef Body* solid
    cdef int index
    for index in range(coupler.count):
        solid = coupler.movers[index].solid
        if coupler.movers[index].motion.body == coupler.grip.mover.motion.body:
            solid.held = held
            if held:
                solid.passable, solid.yielded, solid.self_pinched = True, False, False
                track(proxy, solid)


cdef Wall coupled_wall(
    Coupler* coupler, const Proxy* proxy, Touch touch, const sp_tip* tip, Mix effects,
    const Limits* limits,
) noexcept nogil:
    """The force of what is touched and what is held, which share the device's stable range."""
    cdef Grip* grip = &coupler.grip
    cdef Vec velocity = tip.velocity
    cdef const Contact* contact
    cdef const Mover* mover
    cdef double own, depth = length(touch.stretch)
    cdef int index
    coupler.engaged, coupler.late = grip.mover != NULL, False
    for index in range(proxy.contacts.count if coupler.count else 0):
        contact = &proxy.contacts.items[index]
        mover = mover_of(coupler, contact.body)
        if mover and contact.load:
            own = contact.body.material.stiffness
            touch.material.stiffness += contact.load * (secant(mover, own, depth) - own)
            velocity = along(velocity, velocity_at(mover, proxy.position), -contact.load)
            coupler.engaged = True
            coupler.late |= is_degraded(mover, min(own, limits.stiffness))
    if coupler.engaged:
        touch.material.stiffness = max(touch.material.stiffness, 0.0)
        own = min(touch.material.stiffness, limits.stiffness) * limits.delay
        touch.material.damping = max(touch.material.damping, own + EXTRA_DAMPING)
    if grip.mover:
        pull(grip, tip, &effects, limits)
    cdef Wall wall = wall_from(touch, velocity, effects, limits)
    coupler.wall_stiffness = wall.stiffness
    if grip.mover:
        wall.force = along(wall.force, grip.force, grip.mover.trust)
        wall.withheld = along(wall.withheld, grip.force, 1 - grip.mover.trust)
        coupler.late |= is_degraded(grip.mover, grip.stiffness)
    return wall


cdef void pull(Grip* grip, const sp_tip* tip, Mix* used, const Limits* limits) noexcept nogil:
    """Work out the grip's force, and add what it takes of the device's range to `used`."""
    cdef const Mover* mover = grip.mover
    cdef double spare = 0.75 * max(limits.stiffness - used.stiffness, limits.stiffness / 4)
    grip.stiffness = min(mover.solid.material.stiffness, spare, stiffest_through(mover.delay))
    cdef double damping = grip.stiffness * limits.delay
    damping += max(min(EXTRA_DAMPING, limits.damping - used.damping - damping), 0.0)
    used.stiffness, used.damping = used.stiffness + grip.stiffness, used.damping + damping
    if mover.late:
        return
    cdef Vec anchor = grip_point(grip)
    cdef Vec slip = minus(velocity_at(mover, anchor), end_velocity(grip, tip.velocity))
    grip.stretch = minus(anchor, plus(tip.position, grip.slack))
    grip.force = times(grip.stretch, secant(mover, grip.stiffness, length(grip.stretch)))
    grip.force = clamped(along(grip.force, slip, damping), 1.001 * limits.peak)


cdef inline Vec end_velocity(const Grip* grip, Vec tip_velocity) noexcept nogil:
    return along(grip.slack_velocity, tip_velocity, grip.mover.trust)


cdef inline double stiffest_through(double delay) noexcept nogil:
    return 2 * MOST_ADDED_MASS / max(delay, PERIOD) ** 2


cdef inline bint is_degraded(const Mover* mover, double stiffness) noexcept nogil:
    return mover.trust < 1 or stiffness >= stiffest_through(mover.delay)


cdef double secant(const Mover* mover, double stiffness, double stretch) noexcept nogil:
    """Force over stretch. It is as soft as the engine's spring, until that can give no more."""
    stiffness = min(stiffness, stiffest_through(mover.delay))
    cdef double soft = min(stiffness, mover.motion.state.stiffest)
    if soft * stretch <= mover.motion.state.strongest:
        return soft
    return soft + (stiffness - soft) * (1 - mover.motion.state.strongest / (soft * stretch))


cdef Vec slewed(Coupler* coupler, Vec force, const Limits* limits) noexcept nogil:
    """The tip's own movement may change the force as at any wall, but a body's only so fast."""
    cdef Vec change = minus(force, coupler.force)
    cdef double most = STEEPEST + limits.stiffness * length(coupler.step)
    cdef bint is_limited = (coupler.engaged or coupler.slewing) and length(change) > most
    coupler.force = plus(coupler.force, clamped(change, most)) if is_limited else force
    coupler.slewing = coupler.engaged or is_limited
    return coupler.force


cdef void describe_couplings(
    Coupler* coupler, const Proxy* proxy, const sp_tip* tip, Vec velocity, bint is_felt,
    Couplings* couplings,
) noexcept nogil:
    """The springs that the engine is to apply. There are none unless their force `is_felt`."""
    cdef const Grip* grip = &coupler.grip
    cdef const Mover* mover
    cdef Coupling* coupling
    cdef int index
    couplings.time, couplings.proxy, couplings.count = tip.time, proxy.position, 0
    for index in range(coupler.count if is_felt else 0):
        mover, coupling = &coupler.movers[index], &couplings.items[couplings.count]
        memset(coupling, 0, sizeof(Coupling))
        coupling.body, coupling.velocity = mover.motion.body, velocity
        if mover == grip.mover:
            coupling.anchor, coupling.target = grip.anchor, plus(tip.position, grip.slack)
            coupling.velocity, coupling.stiffness = end_velocity(grip, velocity), grip.stiffness
            coupling.orientation = compose(tip.orientation, grip.turn)
            couplings.count += 1
        else:
            couplings.count += describe_touch(coupler, proxy, mover, coupling)


cdef bint describe_touch(
    const Coupler* coupler, const Proxy* proxy, const Mover* mover, Coupling* coupling
) noexcept nogil:
    """False if the tip is not near. One that only nears a body may be at it in the engine."""
    cdef Vec stretch = minus(proxy.position, proxy.tip), push = zero(), normal = zero()
    cdef Vec anchor = proxy.position, own
    cdef double load = 0, gap, depth
    cdef const Contact* contact
    cdef int index
    for index in range(proxy.contacts.count):
        contact = &proxy.contacts.items[index]
        push = along(push, contact.plane.normal, contact.load)
        if contact.body == mover.solid:
            normal, load = along(normal, contact.plane.normal, contact.load), load + contact.load
    coupling.stiffness = min(mover.solid.material.stiffness, stiffest_through(mover.delay))
    if load and dot(stretch, push) > 0:
        depth = dot(stretch, push) / dot(push, push)
        own = along(times(normal, depth), along(stretch, push, -depth), load)  # with its friction
        coupling.target, coupling.stiffness = minus(anchor, own), coupler.wall_stiffness
    else:
        gap = gap_to(proxy, mover.solid, &normal)
        if gap >= NEAR:
            return False
        anchor, coupling.target = along(anchor, normal, -gap), anchor
    coupling.anchor = unrotated(mover.orientation, minus(anchor, mover.position))
    coupling.normal = unrotated(mover.orientation, unit(normal))
    coupling.stiffness *= mover.trust
    cdef Material material = mover.solid.material
    coupling.friction = material.static_friction if proxy.is_stuck else material.friction
    return True


cdef double gap_to(const Proxy* proxy, const Body* solid, Vec* normal) noexcept nogil:
    """From the tip's skin, or `NEAR` if that is less. Sets `normal` to point out of the solid."""
    if solid.passable:
        return NEAR
    cdef double radius = tip_radius(proxy, solid)
    cdef Vec away = away_from_mesh(&solid.shape, to_body(solid, proxy.centre), radius + NEAR)
    if same(away, zero()):
        return NEAR
    normal[0] = rotated(solid.orientation, unit(away))
    return length(away) - radius


cdef Mover* mover_of(Coupler* coupler, const Body* solid) noexcept nogil:
    cdef int index
    for index in range(coupler.count):
        if coupler.movers[index].solid == solid:
            return &coupler.movers[index]
    return NULL
