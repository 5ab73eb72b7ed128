# cython: cdivision=True
"""A time-domain passivity controller for the curls of fields.

A curl pushes across the velocity, and so does no work, unless it comes late to a tip that is
turning. Predicting the velocity makes up for the delay at a hand's frequencies. What work is done
all the same is added up as a debt, and damping in proportion to the debt takes it back. A stylus
that nobody holds is so light that it whirls faster than either can follow, and then curls are cut.
"""

from sensepipe_plugins.haptics._passivity cimport Motion
from sensepipe_plugins.haptics._safety cimport PERIOD, RAMP, Limits
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, clamp, clamped, dot, finite_or_zero, length, minus,
)

cdef double FULLY_DAMPED = 0.0005, MOST_DEBT = 0.0015  # joules
cdef double CUT_OVER = 0.03, FORGIVEN_OVER = 0.2
cdef double CUT_FOR = 1  # seconds, in which a stylus that was let go falls to the desk
cdef double LIGHTEST = 0.08, HEAVIEST = 0.35  # newtons, of an arm's weight at the tip
cdef double AVERAGING = 0.15, LONGEST_CARRY = 1
cdef double REACHING = 0.03  # m/s


cdef double guard_damping(const CurlGuard* guard, double curl, double spare) noexcept nogil:
    """In N s/m. It is never more than the curl, so it fades with that."""
    return clamp(spare, 0, curl) * min(guard.debt / FULLY_DAMPED, 1.0)


cdef void watch_curls(
    CurlGuard* guard, Vec force, Vec curl_force, const Motion* motion, const Limits* limits
) noexcept nogil:
    """`force` is all that fields make of this tick's velocity, with the guard's own damping."""
    cdef Vec* forces = guard.forces
    cdef Vec acting = along(forces[0], minus(forces[1], forces[0]), limits.delay / PERIOD - 0.5)
    forces[1] = forces[0]
    forces[0] = clamped(finite_or_zero(force), limits.peak)
    if motion.moving and motion.progress > REACHING and motion.time >= guard.cut_until:
        guard.cuts = min(guard.cuts, 1) if guard.cut else 0
    # After a second cut it waits for a hand, or a loose stylus could whirl again and again.
    cdef bint is_cut = motion.time < guard.cut_until or guard.cuts > 1
    if is_cut:
        guard.cut = min(guard.cut + motion.elapsed / CUT_OVER, 1.0)
        guard.debt = max(guard.debt - MOST_DEBT * motion.elapsed / FORGIVEN_OVER, 0.0)
    else:
        guard.cut = max(guard.cut - PERIOD / RAMP, 0.0)
        guard.debt = clamp(guard.debt + dot(acting, motion.step), 0, MOST_DEBT)
    if is_carrying(guard, curl_force, motion.elapsed) or guard.debt == MOST_DEBT:
        guard.cuts += not is_cut
        guard.cut_until = motion.time + CUT_FOR


cdef bint is_carrying(CurlGuard* guard, Vec curl_force, double elapsed) noexcept nogil:
    """A loose stylus does not fall through an upright curl, but glides sideways on it."""
    cdef Vec change = minus(finite_or_zero(curl_force), guard.mean_curl_force)
    guard.mean_curl_force = along(guard.mean_curl_force, change, elapsed / (elapsed + AVERAGING))
    if guard.mean_curl_force.y > LIGHTEST and length(guard.mean_curl_force) < HEAVIEST:
        guard.carried_for += elapsed
    else:
        guard.carried_for = 0
    return guard.carried_for > LONGEST_CARRY
