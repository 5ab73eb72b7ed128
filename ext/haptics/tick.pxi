# One tick: read the device, work out a force, make it safe, write it, and leave a sample.

from sensepipe_plugins.haptics.native cimport (
    SP_NO_READING, SP_READY, sp_device, sp_reading, sp_status
)

cdef double SMOOTHING = 0.002  # of velocity, in seconds. An encoder's step is 0.055 m/s in a tick
cdef double FARTHEST = 1000

cdef enum:
    SAMPLES = 8192


cdef struct Sample:
    # All doubles, as Python reads rows of them.
    double time
    Vec position
    Quat orientation
    Vec proxy
    Vec force
    double buttons, touching, causes
    double cost, late, missed


cdef struct Loop:
    sp_device device
    Vec origin
    Quat turn
    # Python's to write.
    Mailbox bodies, effects
    long fed_at  # in microseconds
    int stopping
    const int* orphaned
    # The tick's own.
    Proxy proxy
    Mixer mixer
    Ease ease
    Vec stretch, wall_force  # the last tick's, before easing
    Guard guard
    sp_tip tip
    int buttons
    bint located
    double last_elapsed
    # A queue, from the tick to Python.
    Sample samples[SAMPLES]
    long written, drained


cdef void tick(Loop* loop, double time, double late, long missed) noexcept nogil:
    cdef double began = monotonic()
    cdef double elapsed = max(time - loop.tip.time, 1e-6) if loop.written else PERIOD
    cdef Vec force = zero()
    cdef Sample sample
    cdef int causes = sense(loop, time, elapsed)
    if causes & (NOT_A_NUMBER | DEVICE):
        idle(loop)
    else:
        force = wanted_force(loop, elapsed, &causes)
    if time - 1e-6 * load(&loop.fed_at) > STALL:
        causes |= STALLED
    if load(loop.orphaned) or load(&loop.stopping):
        causes |= ORPHANED
    force = make_safe(&loop.guard, force, loop.tip.velocity, time, elapsed, &causes)
    loop.device.write(loop.device.self, unturned(loop.turn, force))
    if loop.written - load(&loop.drained) < SAMPLES:
        sample.time, sample.position = time, loop.tip.position
        sample.orientation, sample.force = loop.tip.orientation, force
        sample.proxy = loop.proxy.position if loop.located else loop.tip.position
        sample.buttons, sample.causes = loop.buttons, causes
        sample.touching = not same(sample.proxy, sample.position)
        sample.cost, sample.late, sample.missed = monotonic() - began, late, missed
        loop.samples[loop.written % SAMPLES] = sample
        store(&loop.written, loop.written + 1)


cdef int sense(Loop* loop, double time, double elapsed) noexcept nogil:
    """Bring the tip up to date. Returns the faults that the reading shows."""
    cdef sp_reading reading
    cdef sp_status status = loop.device.read(loop.device.self, time, &reading)
    cdef sp_tip* tip = &loop.tip
    tip.time = time
    if status == SP_NO_READING:
        return DEVICE
    if not (length(reading.position) < FARTHEST and is_rotation(reading.orientation)):
        return NOT_A_NUMBER
    cdef Vec position = plus(turned(loop.turn, reading.position), loop.origin)
    cdef Vec step = minus(position, tip.position) if loop.located else zero()
    tip.position, tip.orientation = position, compose(loop.turn, reading.orientation)
    loop.buttons = reading.buttons
    # A tick that follows a late one comes early, but the device's readings may not.
    cdef Vec velocity = times(step, 1 / max(elapsed, loop.last_elapsed, PERIOD))
    loop.last_elapsed = elapsed
    tip.velocity = along(velocity, minus(tip.velocity, velocity), SMOOTHING / (elapsed + SMOOTHING))
    watch_for_freezing(&loop.guard, not same(step, zero()), tip.orientation, elapsed)
    if status != SP_READY:
        loop.located = False  # it may be anywhere by the time that it can push again
        return DEVICE
    if not loop.located:
        place(&loop.proxy, position)
        loop.located = True
    return RUNAWAY if length(velocity) > RUNAWAY_SPEED else 0


cdef void take_effects(Loop* loop) noexcept nogil:
    cdef const Parcel* parcel = collect(&loop.effects)
    if parcel:
        assign(&loop.mixer, <Effect*>parcel.items, parcel.count, &loop.tip, &loop.guard.limits)
        sign_for(&loop.effects, parcel)


cdef bint take_bodies(Loop* loop) noexcept nogil:
    cdef const Parcel* parcel = collect(&loop.bodies)
    if parcel:
        adopt(&loop.proxy, <Body*>parcel.items, parcel.count)
        sign_for(&loop.bodies, parcel)
    return parcel != NULL


cdef void idle(Loop* loop) noexcept nogil:
    """Parcels must not pile up while the device is out of use."""
    take_effects(loop)
    take_bodies(loop)


cdef Vec wanted_force(Loop* loop, double elapsed, int* causes) noexcept nogil:
    cdef const Limits* limits = &loop.guard.limits
    cdef const sp_tip* tip = &loop.tip
    take_effects(loop)
    cdef Mix effects = mix(&loop.mixer, tip, elapsed, limits)
    cdef Touch touch = follow(&loop.proxy, tip.position)
    cdef Wall wall = wall_from(touch, tip.velocity, effects, limits)
    # Just past the peak, so that safety still tells of it, and easing never has far to go.
    cdef double most = 1.001 * limits.peak + min(limits.peak, length(effects.force))
    cdef Vec before = at_most(wall.force, most)
    if has_slipped(touch.stretch, loop.stretch, times(tip.velocity, elapsed)):
        begin_ease(&loop.ease, loop.wall_force, before, most)
    if take_bodies(loop):
        touch = follow(&loop.proxy, tip.position)
        wall = wall_from(touch, tip.velocity, effects, limits)
        begin_ease(&loop.ease, before, at_most(wall.force, most), most)
    if wall.softened or effects.softened:
        causes[0] |= STIFFNESS
    if effects.turned_down:
        causes[0] |= UNSTABLE
    loop.stretch, loop.wall_force = touch.stretch, at_most(wall.force, most)
    return plus(eased(&loop.ease, loop.wall_force), effects.force)
