# cython: cdivision=True
# What other modules may use of passivity.pyx.

from sensepipe_plugins.haptics._jacobian cimport Call, Jacobian, Numbers
from sensepipe_plugins.haptics._safety cimport Limits
from sensepipe_plugins.haptics._vectors cimport Vec
from sensepipe_plugins.haptics.native cimport sp_effect, sp_tip


cdef struct Motion:
    double time, elapsed
    Vec position, step
    Vec fast, fast_step  # the position less its running mean, and how that last changed
    Vec slow_velocity
    double speed, progress  # running means of the speed, and of the slow velocity's
    bint shaking, moving


cdef struct Monitor:
    # What is known of one custom effect.
    Call call  # this tick's
    bint has_state  # in its numbers
    bint has_hidden_state  # elsewhere, where probing would disturb it
    Numbers filtered_numbers  # the state that it would have, if the tip did not shake
    Vec mean_force
    Jacobian slopes  # by position
    Vec circulation  # their antisymmetric part
    double stiffness, damping, curl  # the most that it has lately had
    Vec reactions[2]  # in the last tick, and in the one before
    double power, gain


cdef void track_motion(Motion* motion, const sp_tip* tip) noexcept nogil
cdef Vec call_monitored(
    Monitor* monitor, sp_effect function, const sp_tip* tip, Numbers* numbers
) noexcept nogil
cdef void measure_slopes(Monitor* monitor, const Call* call) noexcept nogil
cdef void relax(Monitor* monitor, const Motion* motion) noexcept nogil
cdef void observe(
    Monitor* monitor, const Motion* motion, double share, double level, const Limits* limits
) noexcept nogil
cdef double overflow_of(
    double* tank, double power, const Motion* motion, const Limits* limits
) noexcept nogil
cdef void turn_down(Monitor* monitor, double overflow, const Motion* motion) noexcept nogil


cdef inline void forget_slopes(Monitor* monitor) noexcept nogil:
    monitor.stiffness = monitor.damping = monitor.curl = 0
