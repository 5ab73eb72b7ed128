# What other modules may use of tick.pyx.

from libc.stdint cimport int64_t

from sensepipe_plugins.haptics._effects cimport Mixer
from sensepipe_plugins.haptics._handoff cimport Handoff
from sensepipe_plugins.haptics._proxy cimport Proxy
from sensepipe_plugins.haptics._safety cimport Limiter
from sensepipe_plugins.haptics._vectors cimport Quat, Vec
from sensepipe_plugins.haptics._walls cimport Ease
from sensepipe_plugins.haptics.native cimport sp_device_table, sp_tip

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
    sp_device_table table
    Vec origin
    Quat rotation
    # Python's to write.
    Handoff bodies, effects
    int64_t fed_at  # in microseconds
    int64_t stopping
    const int64_t* orphaned  # the runtime's stop flag
    # The tick's own.
    Proxy proxy
    Mixer mixer
    Ease ease
    Vec stretch, wall_force  # the last tick's, before easing
    Limiter limiter
    sp_tip tip
    int buttons
    bint located
    double last_elapsed
    # A queue, from the tick to Python.
    Sample samples[SAMPLES]
    int64_t written, drained


cdef void tick(Loop* loop, double time, double late, int64_t missed) noexcept nogil
