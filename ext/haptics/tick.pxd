# What other modules may use of tick.pyx.

from libc.stdint cimport int64_t

from sensepipe_plugins.haptics._coupling cimport Coupler, Couplings
from sensepipe_plugins.haptics._effects cimport Mixer
from sensepipe_plugins.haptics._handoff cimport Handoff
from sensepipe_plugins.haptics._proxy cimport Proxy
from sensepipe_plugins.haptics._safety cimport Limiter
from sensepipe_plugins.haptics._vectors cimport Quat, Vec
from sensepipe_plugins.haptics._velocity cimport Estimate
from sensepipe_plugins.haptics._walls cimport Ease
from sensepipe_plugins.haptics.native cimport sp_device_table, sp_tip

cdef enum:
    SAMPLES = 8192
    FRESH = 4  # added to `spare_couplings`, until Python has taken them


cdef struct Sample:
    # Eight bytes to a number, as Python reads rows of them.
    double time
    Vec position
    Quat orientation
    Vec proxy
    Vec force, requested, velocity
    Vec contact_point, contact_normal
    double buttons, touching, causes
    double cost, late, missed
    double copy  # the row of an `Instances` that it touches, or -1
    int64_t thing  # the id of what it touches, or 0
    int64_t held  # the same


cdef union Bits:
    double number
    int64_t word


cdef struct Loop:
    sp_device_table table
    Vec origin
    Quat rotation
    # Python's to write.
    Handoff bodies, effects, motions
    int64_t fed_at  # in microseconds
    int64_t stopping
    const int64_t* orphaned  # the runtime's stop flag
    # The tick's own.
    Proxy proxy
    Mixer mixer
    Coupler coupler
    Ease ease
    Vec stretch, wall_force  # the last tick's, before easing
    Limiter limiter
    sp_tip tip
    Estimate estimate
    int buttons
    bint located
    double last_elapsed
    # A queue, from the tick to Python.
    Sample samples[SAMPLES]
    int64_t written, drained
    # A triple buffer. Each side has one, and exchanges its number for the spare one's.
    Couplings couplings[3]
    int64_t own_couplings, spare_couplings
    int64_t heat  # the bits of the limiter's, for Python to read at any time


cdef void tick(Loop* loop, double time, double late, int64_t missed) noexcept nogil
