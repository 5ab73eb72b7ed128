# cython: cdivision=True
"""One tick: read the device, work out a force, make it safe, write it, and leave a sample."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from sensepipe_platform cimport exchange, load, monotonic, store
from sensepipe_plugins.haptics._bodies cimport LEVELS, BodySet
from sensepipe_plugins.haptics._changes cimport place, replace_scene
from sensepipe_plugins.haptics._contacts cimport Contact
from sensepipe_plugins.haptics._coupling cimport (
    coupled_wall, describe_couplings, enter_scene, grip_point, let_go, move_movers, slewed,
    take_up, work_button,
)
from sensepipe_plugins.haptics._effects cimport Effect, Mix, assign, mix
from sensepipe_plugins.haptics._handoff cimport Snapshot, acknowledge, newest
from sensepipe_plugins.haptics._movers cimport Motion, Mover
from sensepipe_plugins.haptics._proxy cimport Proxy, tip_radius
from sensepipe_plugins.haptics._safety cimport (
    CROWDED, DEVICE, LATE, NOT_A_NUMBER, ORPHANED, PEAK, PERIOD, RUNAWAY, RUNAWAY_SPEED, STALL,
    STALLED, STIFFNESS, UNSTABLE, Limits, make_safe, watch_for_freezing,
)
from sensepipe_plugins.haptics._touch cimport Touch, follow
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, clamped, compose, is_rotation, length, minus, plus, rotated, same, times, unrotated,
    zero,
)
from sensepipe_plugins.haptics._velocity cimport corrected, steady_estimate, velocity_ahead
from sensepipe_plugins.haptics._walls cimport Wall, begin_ease, eased, has_slipped
from sensepipe_plugins.haptics.native cimport SP_NO_READING, SP_READY, sp_reading, sp_status, sp_tip

cdef double SMOOTHING = 0.002  # of velocity, in seconds. An encoder's step is 0.055 m/s in a tick
cdef double FARTHEST = 1000
cdef double LONGEST_ESTIMATED = 0.005  # between ticks. An acceleration is not carried over more


cdef void tick(Loop* loop, double time, double late, int64_t missed) noexcept nogil:
    cdef double began = monotonic()
    cdef double elapsed = max(time - loop.tip.time, 1e-6) if loop.written else PERIOD
    cdef Vec force = zero()
    cdef Sample sample
    memset(&sample, 0, sizeof(Sample))
    sample.copy = -1
    cdef int causes = sense(loop, time, elapsed)
    if causes & (NOT_A_NUMBER | DEVICE):
        idle(loop)
    else:
        force = wanted_force(loop, elapsed, &causes, &sample.requested)
        describe_contact(&loop.proxy, loop.tip.position, &sample)
    if time - 1e-6 * load(&loop.fed_at) > STALL:
        causes |= STALLED
    if load(loop.orphaned) or load(&loop.stopping):
        causes |= ORPHANED
    force = make_safe(&loop.limiter, force, loop.tip.velocity, time, elapsed, &causes)
    if loop.table.write_torque:
        loop.table.write_torque(loop.table.device.self, zero())
    loop.table.device.write(loop.table.device.self, unrotated(loop.rotation, force))
    store(&loop.heat, Bits(number=loop.limiter.heat).word)
    if causes >= NOT_A_NUMBER:
        let_go(&loop.coupler, &loop.proxy)
    if loop.written - load(&loop.drained) < SAMPLES:
        sample.time, sample.position = time, loop.tip.position
        sample.orientation, sample.force = loop.tip.orientation, force
        sample.velocity = loop.estimate.velocity
        sample.proxy = loop.proxy.position if loop.located else loop.tip.position
        sample.buttons, sample.causes = loop.buttons, causes
        sample.touching = not same(sample.proxy, sample.position)
        if loop.coupler.grip.mover:
            describe_grip(loop, &sample)
        describe_couplings(
            &loop.coupler, &loop.proxy, &loop.tip, loop.estimate.velocity, causes < NOT_A_NUMBER,
            &loop.couplings[loop.own_couplings],
        )
        loop.own_couplings = exchange(&loop.spare_couplings, loop.own_couplings | FRESH) & ~FRESH
        sample.cost, sample.late, sample.missed = monotonic() - began, late, missed
        loop.samples[loop.written % SAMPLES] = sample
        store(&loop.written, loop.written + 1)


cdef void describe_contact(const Proxy* proxy, Vec tip, Sample* sample) noexcept nogil:
    """Of several, the one that bears the most."""
    if same(proxy.position, tip) or not proxy.contacts.count:
        return
    cdef const Contact* contact = &proxy.contacts.items[0]
    cdef int index
    for index in range(1, proxy.contacts.count):
        if proxy.contacts.items[index].load > contact.load:
            contact = &proxy.contacts.items[index]
    cdef double radius = tip_radius(proxy, contact.body)
    sample.contact_point = along(proxy.position, contact.plane.normal, -radius)
    sample.contact_normal, sample.thing = contact.plane.normal, contact.body.id
    if contact.body.copies:
        sample.copy = contact.body.path[LEVELS - 1]
        sample.thing -= contact.body.path[LEVELS - 1]


cdef void describe_grip(const Loop* loop, Sample* sample) noexcept nogil:
    """The pen is drawn on what it holds, unless that has been left behind."""
    cdef const Mover* mover = loop.coupler.grip.mover
    sample.held = mover.motion.id
    if not mover.late:
        sample.proxy = sample.contact_point = grip_point(&loop.coupler.grip)
        sample.contact_normal = rotated(mover.orientation, loop.coupler.grip.normal)
        sample.touching, sample.thing, sample.copy = True, sample.held, -1


cdef int sense(Loop* loop, double time, double elapsed) noexcept nogil:
    """Bring the tip up to date. Returns the faults that the reading shows."""
    cdef sp_reading reading
    cdef sp_status status = loop.table.device.read(loop.table.device.self, time, &reading)
    cdef sp_tip* tip = &loop.tip
    tip.time = time
    if status == SP_NO_READING:
        return DEVICE
    if not (length(reading.position) < FARTHEST and is_rotation(reading.orientation)):
        return NOT_A_NUMBER
    cdef Vec position = plus(rotated(loop.rotation, reading.position), loop.origin)
    cdef Vec step = minus(position, tip.position) if loop.located else zero()
    tip.position, tip.orientation = position, compose(loop.rotation, reading.orientation)
    loop.buttons = reading.buttons
    # A tick that follows a late one comes early, but the device's readings may not.
    cdef Vec velocity = times(step, 1 / max(elapsed, loop.last_elapsed, PERIOD))
    loop.last_elapsed = elapsed
    tip.velocity = along(velocity, minus(tip.velocity, velocity), SMOOTHING / (elapsed + SMOOTHING))
    if loop.located and elapsed < LONGEST_ESTIMATED:
        loop.estimate = corrected(&loop.estimate, position, elapsed)
    else:
        loop.estimate = steady_estimate(position, tip.velocity)
    loop.mixer.velocity = velocity_ahead(&loop.estimate, loop.limiter.limits.delay)
    watch_for_freezing(&loop.limiter, not same(step, zero()), tip.orientation, elapsed)
    if status != SP_READY:
        loop.located = False  # it may be anywhere by the time that it can push again
        return DEVICE
    if not loop.located:
        place(&loop.proxy, position)
        loop.located = True
    return RUNAWAY if length(velocity) > RUNAWAY_SPEED else 0


cdef void take_effects(Loop* loop) noexcept nogil:
    cdef const Snapshot* snapshot = newest(&loop.effects)
    cdef const Limits* limits = &loop.limiter.limits
    if snapshot:
        assign(&loop.mixer, <Effect*>snapshot.items, snapshot.count, &loop.tip, limits)
        acknowledge(&loop.effects, snapshot)


cdef bint take_bodies(Loop* loop) noexcept nogil:
    cdef const Snapshot* snapshot = newest(&loop.bodies)
    if snapshot:
        enter_scene(&loop.coupler, &loop.proxy, <BodySet*>snapshot.items)
        replace_scene(&loop.proxy, <BodySet*>snapshot.items)
        acknowledge(&loop.bodies, snapshot)
    return snapshot != NULL


cdef void take_motions(Loop* loop) noexcept nogil:
    cdef const Snapshot* snapshot = newest(&loop.motions)
    if snapshot:
        take_up(&loop.coupler, &loop.proxy, <Motion*>snapshot.items, snapshot.count, loop.tip.time)
        acknowledge(&loop.motions, snapshot)


cdef void idle(Loop* loop) noexcept nogil:
    """Snapshots must not pile up while the device is out of use."""
    take_effects(loop)
    take_motions(loop)
    take_bodies(loop)


cdef Vec wanted_force(Loop* loop, double elapsed, int* causes, Vec* requested) noexcept nogil:
    """Within what the device renders stably. `requested` is set to what it would be otherwise."""
    cdef const Limits* limits = &loop.limiter.limits
    cdef const sp_tip* tip = &loop.tip
    take_effects(loop)
    cdef Mix effects = mix(&loop.mixer, tip, elapsed, limits)
    if loop.proxy.crowded:
        place(&loop.proxy, tip.position)
    cdef bint was_holding = loop.coupler.grip.mover != NULL
    take_motions(loop)
    move_movers(&loop.coupler, &loop.proxy, tip, elapsed)
    work_button(&loop.coupler, &loop.proxy, tip, loop.buttons & 1, limits)
    cdef Touch touch = follow(&loop.proxy, tip.position)
    cdef Wall wall = coupled_wall(&loop.coupler, &loop.proxy, touch, tip, effects, limits)
    # Just past the peak, so that safety still tells of it, and easing never has far to go.
    cdef double most = 1.001 * limits.peak + min(limits.peak, length(effects.force))
    cdef Vec before = clamped(wall.force, most)
    cdef Vec step = times(tip.velocity, elapsed)
    if was_holding != (loop.coupler.grip.mover != NULL) or has_slipped(
        touch.stretch, loop.stretch, step
    ):
        begin_ease(&loop.ease, loop.wall_force, before, most)
    if take_bodies(loop):
        touch = follow(&loop.proxy, tip.position)
        wall = coupled_wall(&loop.coupler, &loop.proxy, touch, tip, effects, limits)
        begin_ease(&loop.ease, before, clamped(wall.force, most), most)
    if wall.softened or effects.softened:
        causes[0] |= STIFFNESS
    if loop.proxy.crowded:
        causes[0] |= CROWDED
    if loop.coupler.late:
        causes[0] |= LATE
    if effects.clipped:
        causes[0] |= PEAK
    if effects.turned_down:
        causes[0] |= UNSTABLE
    loop.stretch, loop.wall_force = touch.stretch, clamped(wall.force, most)
    cdef Vec force = slewed(&loop.coupler, eased(&loop.ease, loop.wall_force), limits)
    force = plus(force, effects.force)
    cdef Vec withheld = plus(wall.withheld, minus(wall.force, loop.wall_force))
    requested[0] = plus(force, plus(withheld, effects.withheld))
    return force
