# What other modules may use of safety.pyx.

from sensepipe_plugins.haptics._vectors cimport Quat, Vec

cdef extern from *:  # constants, which a .pxd can give only as C names
    const double PERIOD "0.001"
    const double RAMP "0.3"  # seconds from no force to all of it
    const double RUNAWAY_SPEED "2.5"
    const double STALL "0.25"


cpdef enum Cause:
    # These change the force,
    PEAK = 1
    HEAT = 2
    RAMPING = 4
    STIFFNESS = 8
    SPEED = 16
    UNSTABLE = 32
    LATE = 64
    # and these take it away.
    FROZEN = 128
    NOT_A_NUMBER = 256
    RUNAWAY = 512
    STALLED = 1024
    ORPHANED = 2048
    DEVICE = 4096
    CROWDED = 8192


cdef struct Limits:
    double peak, continuous, stiffness, damping, delay
    bint can_freeze


cdef struct Limiter:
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
    Limiter* limiter, bint moved, Quat orientation, double elapsed
) noexcept nogil
cdef Vec make_safe(
    Limiter* limiter, Vec force, Vec velocity, double time, double elapsed, int* causes
) noexcept nogil
