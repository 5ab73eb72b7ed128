# What every force passes through on its way to the motors. docs/haptics.md gives the rules.

from libc.math cimport isfinite

cdef double PERIOD = 0.001
cdef double RAMP = 0.3  # seconds from no force to all of it
cdef double REST = 0.25  # seconds with no force, after a fault
cdef double COOLING = 20  # the motors' time constant, on the short side
cdef double GENTLE_SPEED = 0.3, FASTEST_PUSHED = 0.7, RUNAWAY_SPEED = 2.5
cdef double UNHELD = 22  # m/s2. With a hand's mass on it, a stylus is not sped up so fast
cdef double RECENT = 0.006, BRAKE_FOR = 0.1, BRAKE_ON = 0.005, BRAKE_OFF = 0.03
cdef double STALL = 0.25
cdef double STILL_WHILE_TURNING = 0.25, STILL_WHILE_PUSHED = 1.0
cdef double TURNED = 0.999  # the likeness of rotations five degrees apart
cdef double MOVING_FORCE = 0.3  # more than a device's own friction

cpdef enum Cause:
    # These change the force,
    PEAK = 1
    HEAT = 2
    RAMPING = 4
    STIFFNESS = 8
    SPEED = 16
    UNSTABLE = 32
    # and these take it away.
    FROZEN = 64
    NOT_A_NUMBER = 128
    RUNAWAY = 256
    STALLED = 512
    ORPHANED = 1024
    DEVICE = 2048


cdef struct Limits:
    double peak, continuous, stiffness, damping, delay
    bint can_freeze


cdef struct Guard:
    Limits limits
    double level
    double heat  # 1 is as hot as the continuous force makes the motors
    double rest_until
    int resting_from
    double still_for, pushed_for
    Quat still_as
    Vec recent_velocity, recent_force
    double brake, brake_until


cdef void watch_for_freezing(
    Guard* guard, bint moved, Quat orientation, double elapsed
) noexcept nogil:
    """A hand is never quite still, and a stylus that is let go gives way to a push."""
    if moved or not guard.limits.can_freeze:
        guard.still_for, guard.pushed_for, guard.still_as = 0, 0, orientation
        return
    guard.still_for += elapsed
    if guard.still_for > STILL_WHILE_TURNING and likeness(orientation, guard.still_as) < TURNED:
        guard.pushed_for = INFINITY


cdef Vec make_safe(
    Guard* guard, Vec force, Vec velocity, double time, double elapsed, int* causes
) noexcept nogil:
    """`causes` comes with the faults that are known already, and gains what acts here."""
    cdef const Limits* limits = &guard.limits
    if not isfinite(length(force)):
        causes[0] |= NOT_A_NUMBER
    if causes[0] >= NOT_A_NUMBER:
        guard.rest_until, guard.resting_from = time + REST, causes[0] & -NOT_A_NUMBER
    if time < guard.rest_until:
        causes[0] |= guard.resting_from
        force, guard.level = zero(), 0
    else:
        force = plus(force, braking(guard, force, velocity, time, elapsed, causes))
    cdef double coolness = clamp(2 * (1 - guard.heat), 0, 1)
    cdef double ceiling = limits.continuous + (limits.peak - limits.continuous) * coolness
    if length(force) > ceiling:
        causes[0] |= PEAK if coolness == 1 else HEAT
        force = at_most(force, ceiling * (1 - 1e-12))  # so that rounding cannot pass it
    force = governed(force, velocity, limits.peak, causes)

    if guard.still_for and length(force) > MOVING_FORCE:
        guard.pushed_for += elapsed
    cdef bint frozen = guard.pushed_for > STILL_WHILE_PUSHED
    if guard.level < 1 and length(force):
        causes[0] |= FROZEN if frozen else RAMPING
    force = times(force, guard.level)
    # A late tick ramps no more than a timely one.
    guard.level = clamp(guard.level + (-elapsed if frozen else min(elapsed, PERIOD)) / RAMP, 0, 1)
    cdef double heating = dot(force, force) / (limits.continuous * limits.continuous)
    guard.heat += (heating - guard.heat) * min(elapsed / COOLING, 1.0)
    return force


cdef Vec braking(
    Guard* guard, Vec force, Vec velocity, double time, double elapsed, int* causes
) noexcept nogil:
    """Catch a stylus that slips from the hand while it is pushed, or it would coast to its stop."""
    cdef double share = elapsed / (elapsed + RECENT)
    cdef Vec gain = minus(velocity, guard.recent_velocity), heading = unit(velocity)
    guard.recent_velocity = along(guard.recent_velocity, gain, share)
    guard.recent_force = along(guard.recent_force, minus(force, guard.recent_force), share)
    if (
        guard.limits.delay  # or else it is a path, which has no mass
        and length(velocity) > GENTLE_SPEED
        and dot(gain, heading) > UNHELD * (elapsed + RECENT)
        and dot(guard.recent_force, heading) > 2 * MOVING_FORCE
    ):
        guard.brake_until = time + BRAKE_FOR
    guard.brake += PERIOD / (BRAKE_ON if time < guard.brake_until else -BRAKE_OFF)
    guard.brake = clamp(guard.brake, 0, 1)
    if guard.brake:
        causes[0] |= SPEED
    return times(velocity, -guard.brake * guard.limits.damping)


cdef Vec governed(Vec force, Vec velocity, double peak, int* causes) noexcept nogil:
    """Stop speeding up a stylus that is going fast already, as one that was let go would be."""
    cdef double speed = length(velocity)
    if speed <= GENTLE_SPEED:
        return force
    cdef double room = max(FASTEST_PUSHED - speed, 0.0) / (FASTEST_PUSHED - GENTLE_SPEED)
    cdef double excess = dot(force, velocity) / speed - peak * room * room
    if excess <= 0:
        return force
    causes[0] |= SPEED
    return along(force, velocity, -excess / speed)
