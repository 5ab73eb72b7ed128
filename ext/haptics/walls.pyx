# cython: cdivision=True
"""The force of a touch. What a change of scene, or a slip of the proxy, does to it is eased in."""

from sensepipe_plugins.haptics._effects cimport Mix
from sensepipe_plugins.haptics._safety cimport Limits
from sensepipe_plugins.haptics._touch cimport Touch
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, clamp, clamped, dot, length, minus, plus, shortened, times, zero,
)

cdef double EASE_TICKS = 33  # a frame, at 30 Hz
cdef double STEEPEST_EASE = 0.03  # newtons a tick
cdef double LEAST_BLUR = 0.02  # of a bump's slope, that counts as a limit


cdef Wall wall_from(Touch touch, Vec velocity, Mix effects, const Limits* limits) noexcept nogil:
    """A damped spring, within what the effects have left of the device's stable range."""
    cdef double depth = length(touch.stretch)
    if depth == 0:
        return Wall(zero(), 0, zero(), False)
    cdef double stiffest = max(limits.stiffness - effects.stiffness, limits.stiffness / 4)
    cdef double stiffness = min(touch.material.stiffness, stiffest)
    # A spring that is rendered late gives back more than it took, unless it is damped this much.
    cdef double least_damping = stiffness * limits.delay
    cdef double spare_damping = limits.damping - effects.damping
    cdef double most_damping = max(spare_damping, min(least_damping, limits.damping))
    cdef double damping = min(max(touch.material.damping, least_damping), most_damping)
    cdef Vec outward = times(touch.stretch, 1 / depth)
    # So that it begins at nothing, and never pulls.
    cdef double pressure = stiffness * depth
    pressure += clamp(-damping * dot(velocity, outward), -pressure, pressure)
    cdef Vec sliding = along(velocity, outward, -dot(velocity, outward))
    cdef Vec drag = clamped(times(sliding, touch.ripple * min(least_damping, damping)), pressure)
    cdef Vec withheld = times(touch.stretch, touch.material.stiffness - stiffness)
    cdef bint is_past = touch.material.stiffness > stiffest or touch.material.damping > most_damping
    return Wall(
        minus(times(outward, pressure), drag),
        stiffness,
        along(withheld, touch.blurred, touch.material.stiffness),
        is_past or length(touch.blurred) > LEAST_BLUR * depth,
    )


cdef void begin_ease(Ease* ease, Vec before, Vec after, double peak) noexcept nogil:
    before = clamped(plus(before, ease.lag), peak)
    ease.lag = minus(before, after)
    ease.rising = length(after) > length(before)
    ease.rate = min(length(ease.lag) / EASE_TICKS, STEEPEST_EASE)


cdef Vec eased(Ease* ease, Vec force) noexcept nogil:
    ease.lag = shortened(ease.lag, ease.rate)
    if ease.rising:  # what is held back of a push must not become a pull
        ease.lag = clamped(ease.lag, length(force))
    return plus(force, ease.lag)
