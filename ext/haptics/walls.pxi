# The force of a touch. What a change of scene, or a slip of the proxy, does to it is eased in.

cdef double EASE_TICKS = 33  # a frame, at 30 Hz
cdef double STEEPEST_EASE = 0.03  # newtons a tick
cdef double LEAST_SLIP = 0.0002


cdef struct Ease:
    Vec lag  # what the force was, less what it has become
    double pace
    bint rising


cdef struct Wall:
    Vec force
    bint softened


cdef Wall wall_from(Touch touch, Vec velocity, Mix effects, const Limits* limits) noexcept nogil:
    """A damped spring, within what the effects have left of the device's stable range."""
    cdef double depth = length(touch.stretch)
    if depth == 0:
        return Wall(zero(), False)
    cdef double stiffest = max(limits.stiffness - effects.stiffness, limits.stiffness / 4)
    cdef double stiffness = min(touch.material.stiffness, stiffest)
    # A spring that is rendered late gives back more than it took, unless it is damped this much.
    cdef double steadying = stiffness * limits.delay
    cdef double thickest = max(limits.damping - effects.damping, min(steadying, limits.damping))
    cdef double damping = min(max(touch.material.damping, steadying), thickest)
    cdef Vec outward = times(touch.stretch, 1 / depth)
    # So that it begins at nothing, and never pulls.
    cdef double pressure = stiffness * depth
    pressure += clamp(-damping * dot(velocity, outward), -pressure, pressure)
    return Wall(
        times(outward, pressure),
        touch.material.stiffness > stiffest or touch.material.damping > thickest,
    )


cdef inline bint has_slipped(Vec stretch, Vec last_stretch, Vec tip_step) noexcept nogil:
    """From one hollow or facet to the next, under a deep tip. A drop off an edge stays crisp."""
    cdef bint leapt = length(minus(stretch, last_stretch)) > 4 * length(tip_step) + LEAST_SLIP
    return leapt and not same(stretch, zero())


cdef void begin_ease(Ease* ease, Vec before, Vec after, double peak) noexcept nogil:
    before = at_most(plus(before, ease.lag), peak)
    ease.lag = minus(before, after)
    ease.rising = length(after) > length(before)
    ease.pace = min(length(ease.lag) / EASE_TICKS, STEEPEST_EASE)


cdef Vec eased(Ease* ease, Vec force) noexcept nogil:
    ease.lag = shortened(ease.lag, ease.pace)
    if ease.rising:  # what is held back of a push must not become a pull
        ease.lag = at_most(ease.lag, length(force))
    return plus(force, ease.lag)
