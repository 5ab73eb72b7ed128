# cython: cdivision=True
"""What every force passes through on its way to the motors. docs/haptics.md gives the rules."""

from libc.math cimport INFINITY, isfinite

from sensepipe_plugins.haptics._vectors cimport (
    Quat, Vec, along, clamp, clamped, dot, length, minus, plus, quat_dot, times, unit, zero,
)

cdef double REST = 0.25  # seconds with no force, after a fault
cdef double COOLING = 20  # the motors' time constant, on the short side
cdef double GENTLE_SPEED = 0.3, FASTEST_PUSHED = 0.7
cdef double UNHELD = 22  # m/s2. With a hand's mass on it, a stylus is not sped up so fast
cdef double RECENT = 0.006, BRAKE_FOR = 0.1, BRAKE_ON = 0.005, BRAKE_OFF = 0.03
cdef double STILL_WHILE_TURNING = 0.25, STILL_WHILE_PUSHED = 1.0
cdef double TURNED = 0.999  # the quat_dot of rotations five degrees apart
cdef double MOVING_FORCE = 0.3  # more than a device's own friction
cdef double GAP = 0.01  # between ticks, in which a hand may have moved far into a surface

COOLING_TIME = COOLING
STALL_TIME = STALL


cdef void watch_for_freezing(
    Limiter* limiter, bint moved, Quat orientation, double elapsed
) noexcept nogil:
    """A hand is never quite still, and a stylus that is let go gives way to a push."""
    if moved or not limiter.limits.can_freeze:
        limiter.still_for, limiter.pushed_for, limiter.still_as = 0, 0, orientation
        return
    limiter.still_for += elapsed
    if limiter.still_for > STILL_WHILE_TURNING and quat_dot(orientation, limiter.still_as) < TURNED:
        limiter.pushed_for = INFINITY


cdef Vec make_safe(
    Limiter* limiter, Vec force, Vec velocity, double time, double elapsed, int* causes
) noexcept nogil:
    """`causes` comes with the faults that are known already, and gains what acts here."""
    cdef const Limits* limits = &limiter.limits
    if not isfinite(length(force)):
        causes[0] |= NOT_A_NUMBER
    if causes[0] >= NOT_A_NUMBER:
        limiter.rest_until, limiter.resting_from = time + REST, causes[0] & -NOT_A_NUMBER
    if elapsed > STALL:
        limiter.level = 0
    elif elapsed > GAP and length(force) > length(limiter.recent_force) + MOVING_FORCE:
        limiter.level *= (length(limiter.recent_force) + MOVING_FORCE) / length(force)
    if time < limiter.rest_until:
        causes[0] |= limiter.resting_from
        force, limiter.level = zero(), 0
    else:
        force = plus(force, braking(limiter, force, velocity, time, elapsed, causes))
    cdef double coolness = clamp(2 * (1 - limiter.heat), 0, 1)
    cdef double ceiling = limits.continuous + (limits.peak - limits.continuous) * coolness
    if length(force) > ceiling:
        causes[0] |= PEAK if coolness == 1 else HEAT
        force = clamped(force, ceiling * (1 - 1e-12))  # so that rounding cannot pass it
    force = speed_limited(force, velocity, limits.peak, causes)

    if limiter.still_for and length(force) > MOVING_FORCE:
        limiter.pushed_for += elapsed
    cdef bint frozen = limiter.pushed_for > STILL_WHILE_PUSHED
    if limiter.level < 1 and length(force):
        causes[0] |= FROZEN if frozen else RAMPING
    force = times(force, limiter.level)
    # A late tick ramps no more than a timely one.
    cdef double ramped = -elapsed if frozen else min(elapsed, PERIOD)
    limiter.level = clamp(limiter.level + ramped / RAMP, 0, 1)
    cdef double heating = dot(force, force) / (limits.continuous * limits.continuous)
    limiter.heat += (heating - limiter.heat) * min(elapsed / COOLING, 1.0)
    return force


cdef Vec braking(
    Limiter* limiter, Vec force, Vec velocity, double time, double elapsed, int* causes
) noexcept nogil:
    """Catch a stylus that slips from the hand while it is pushed, or it would coast to its stop."""
    cdef double alpha = elapsed / (elapsed + RECENT)
    cdef Vec gain = minus(velocity, limiter.recent_velocity), heading = unit(velocity)
    limiter.recent_velocity = along(limiter.recent_velocity, gain, alpha)
    limiter.recent_force = along(limiter.recent_force, minus(force, limiter.recent_force), alpha)
    if (
        limiter.limits.delay  # or else it is a path, which has no mass
        and length(velocity) > GENTLE_SPEED
        and dot(gain, heading) > UNHELD * (elapsed + RECENT)
        and dot(limiter.recent_force, heading) > 2 * MOVING_FORCE
    ):
        limiter.brake_until = time + BRAKE_FOR
    limiter.brake += PERIOD / (BRAKE_ON if time < limiter.brake_until else -BRAKE_OFF)
    limiter.brake = clamp(limiter.brake, 0, 1)
    if limiter.brake:
        causes[0] |= SPEED
    return times(velocity, -limiter.brake * limiter.limits.damping)


cdef Vec speed_limited(Vec force, Vec velocity, double peak, int* causes) noexcept nogil:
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
