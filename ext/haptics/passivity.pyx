# cython: cdivision=True
"""A time-domain passivity observer, for the instability that stiffness and damping do not show:
a curl, negative damping, a step in the force, or a lag in an effect's own state.

A push or a vibration gives out energy and is stable, and so is a detent as the tip falls into
it. So only an effect's reaction counts: the part of its force that answers the tip's fast
movement. The work that reactions do on that movement fills a tank, and what overflows turns down
the gain of the effects that did it.
"""

from libc.math cimport exp
from libc.string cimport memcmp

from sensepipe_plugins.haptics._jacobian cimport (
    POSITION_PROBE, Call, Jacobian, Numbers, applied, axial_vector, by_position, by_velocity,
    change_with, evaluate, minmod, symmetric_norm,
)
from sensepipe_plugins.haptics._safety cimport PERIOD, Limits
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, clamp, clamped, cross, dot, finite_or_zero, length, minus, plus, same, times, zero,
)
from sensepipe_plugins.haptics.native cimport sp_effect, sp_tip

cdef double FAST = 0.03  # seconds. Faster movement than this follows is not a hand's intent
cdef double SLOW = 0.1
cdef double SHAKING = 2  # path over progress, as when it goes to and fro at 2.8 Hz
cdef double MOVING = 0.005  # m/s
cdef double LONGEST_GAP = 0.05
cdef double TANK = 0.001  # joules
cdef double LEAK = 0.0003  # watts, which a device's dry friction takes from the least shaking
cdef double OWN_DAMPING = 0.1  # of the damping that a device can render, how much it has itself
cdef double AVERAGING = 0.03  # of power, so that energy that is only lent does not fill the tank
cdef double CUT = 0.002  # the joules of overflow that turn a gain down by e
cdef double FASTEST_CUT = 0.05, RECOVERY = 3, FORGETTING = 1  # time constants
cdef double LEAST_GAIN = 1e-6


cdef void track_motion(Motion* motion, const sp_tip* tip) noexcept nogil:
    cdef double elapsed = max(tip.time - motion.time, 1e-6)
    cdef bint follows_on = motion.elapsed and elapsed < LONGEST_GAP
    cdef Vec step = minus(tip.position, motion.position) if follows_on else zero()
    cdef Vec fast = times(plus(motion.fast, step), FAST / (FAST + elapsed))
    motion.time, motion.elapsed = tip.time, min(elapsed, LONGEST_GAP)
    motion.position, motion.step = tip.position, step
    motion.fast, motion.fast_step = fast, minus(fast, motion.fast)
    cdef double share = elapsed / (elapsed + SLOW)
    motion.slow_velocity = along(
        motion.slow_velocity, minus(tip.velocity, motion.slow_velocity), share
    )
    motion.speed += (length(tip.velocity) - motion.speed) * share
    motion.progress += (length(motion.slow_velocity) - motion.progress) * share
    motion.shaking = motion.speed > SHAKING * motion.progress
    motion.moving = motion.progress > MOVING and not motion.shaking


cdef Vec call_monitored(
    Monitor* monitor, sp_effect function, const sp_tip* tip, Numbers* numbers
) noexcept nogil:
    """The tick's one true call, which may change the numbers."""
    cdef Call* call = &monitor.call
    cdef Call earlier = call[0]
    call.function, call.tip, call.numbers = function, tip[0], numbers[0]
    call.force = function(tip, numbers.values)
    monitor.has_state |= memcmp(numbers, &call.numbers, sizeof(Numbers)) != 0
    if not monitor.has_hidden_state and not is_repeatable(&earlier if earlier.function else call):
        monitor.has_hidden_state, monitor.circulation = True, zero()
        forget_slopes(monitor)
    measure_slopes(monitor, call)
    return call.force


cdef inline bint is_repeatable(const Call* call) noexcept nogil:
    cdef Vec again = evaluate(call.function, &call.tip, call.numbers)
    return memcmp(&again, &call.force, sizeof(Vec)) == 0  # by its bits, for a NaN's sake


cdef void measure_slopes(Monitor* monitor, const Call* call) noexcept nogil:
    if monitor.has_hidden_state:
        return
    cdef Jacobian ahead = by_position(call, POSITION_PROBE)
    cdef Jacobian behind = by_position(call, -POSITION_PROBE), drag = by_velocity(call)
    monitor.slopes = Jacobian(
        minmod(ahead.x, behind.x), minmod(ahead.y, behind.y), minmod(ahead.z, behind.z)
    )
    monitor.circulation = minmod(axial_vector(ahead), axial_vector(behind))
    monitor.stiffness = max(
        monitor.stiffness, symmetric_norm(monitor.slopes), length(monitor.circulation)
    )
    monitor.damping = max(monitor.damping, symmetric_norm(drag))
    monitor.curl = max(monitor.curl, length(axial_vector(drag)))


cdef void relax(Monitor* monitor, const Motion* motion) noexcept nogil:
    """Only while the hand moves, so that a tip that has come to rest is left at rest."""
    if not motion.moving:
        return
    cdef double kept = exp(-motion.elapsed / FORGETTING)
    monitor.stiffness *= kept
    monitor.damping *= kept
    monitor.curl *= kept
    monitor.gain = min(monitor.gain * exp(motion.elapsed / RECOVERY), 1.0)


cdef Vec reaction_of(Monitor* monitor, const Motion* motion, double delay) noexcept nogil:
    """Its force, less what that would be without the tip's fast movement."""
    cdef const Call* call = &monitor.call
    cdef sp_tip filtered = call.tip
    filtered.position = minus(filtered.position, motion.fast)
    filtered.velocity = times(motion.fast, 1 / FAST)
    cdef Vec reaction, fast_velocity = minus(call.tip.velocity, filtered.velocity)
    if monitor.has_hidden_state:
        reaction = finite_or_zero(minus(call.force, monitor.mean_force))
        monitor.mean_force = along(
            monitor.mean_force, reaction, motion.elapsed / (motion.elapsed + FAST)
        )
        return reaction if motion.shaking else zero()
    if monitor.has_state:
        # What it stores cannot be told from what it gives, unless the tip keeps coming back.
        reaction = minus(call.force, call.function(&filtered, monitor.filtered_numbers.values))
        if motion.shaking:
            return finite_or_zero(along(reaction, fast_velocity, -monitor.stiffness * delay))
    return times(change_with(call, zero(), times(fast_velocity, -1)), -1)


cdef void observe(
    Monitor* monitor, const Motion* motion, double share, double level, const Limits* limits
) noexcept nogil:
    """Bring its power up to date. It is rendered at that share, and faded to that level."""
    cdef double ticks_late = limits.delay / PERIOD
    cdef Vec* reactions = monitor.reactions
    cdef Vec acting = along(reactions[0], minus(reactions[1], reactions[0]), ticks_late - 0.5)
    cdef double work = dot(acting, motion.fast_step)
    # A field that circulates does work on a tip that goes round, even slowly.
    cdef Vec curl_force = cross(monitor.circulation, times(motion.slow_velocity, SLOW * share))
    cdef Vec jump
    work += level * dot(clamped(curl_force, limits.peak), motion.step)
    if not (monitor.has_hidden_state or same(motion.step, zero())):
        # A step in the force comes late too, and no damping is added for it as for a slope.
        jump = change_with(&monitor.call, times(motion.step, -1), zero())
        jump = times(plus(jump, applied(monitor.slopes, motion.step)), share)
        work += level * ticks_late * dot(clamped(jump, limits.peak), motion.step)
    monitor.power = (monitor.power * AVERAGING + work) / (AVERAGING + motion.elapsed)
    cdef Vec reaction = times(reaction_of(monitor, motion, limits.delay), share)
    reactions[1] = reactions[0]
    reactions[0] = times(clamped(reaction, limits.peak), level)


cdef double overflow_of(
    double* tank, double power, const Motion* motion, const Limits* limits
) noexcept nogil:
    """Put a tick's energy in the tank, less what the device itself takes."""
    cdef double speed = length(motion.fast_step) / max(motion.elapsed, PERIOD)
    power -= LEAK + OWN_DAMPING * limits.damping * speed * speed
    cdef double energy = tank[0] + power * motion.elapsed
    tank[0] = clamp(energy, 0, TANK)
    return max(energy - TANK, 0.0)


cdef void turn_down(Monitor* monitor, double overflow, const Motion* motion) noexcept nogil:
    cdef double cut = min(overflow / CUT, motion.elapsed / FASTEST_CUT)
    monitor.gain = max(monitor.gain * exp(-cut), LEAST_GAIN)
