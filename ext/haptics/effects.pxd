# What other modules may use of effects.pyx.

from libc.stdint cimport int64_t

from sensepipe_plugins.haptics._jacobian cimport Numbers
from sensepipe_plugins.haptics._passivity cimport Monitor, Motion
from sensepipe_plugins.haptics._safety cimport Limits
from sensepipe_plugins.haptics._vectors cimport Vec
from sensepipe_plugins.haptics.native cimport sp_effect, sp_tip

cdef enum:
    SLOTS = 64  # twice the effects that may be asked for, as others may still be fading


cdef struct Effect:
    int64_t id, sender
    sp_effect function  # NULL says only that the sender has failed
    Numbers numbers
    double fade
    double until
    double recovered_at  # when its sender last came back from a failure
    double stiffness, damping  # the least that safety assumes
    bint custom


cdef struct Slot:
    Effect effect
    Numbers numbers  # the effect's, with any state that it has put there
    double faded_in
    bint withdrawn
    double presence  # falls once its sender has failed, whatever its own fade
    double level  # those two together
    double share  # of its force, that the device can render stably beside the others'
    Vec force  # the last tick's, at that share
    Vec lag  # what its force was before the effects changed, less what it became
    double lag_rate
    Monitor monitor


cdef struct Mixer:
    Slot slots[SLOTS]
    int count
    Motion motion
    double tank


cdef struct Mix:
    Vec force
    double stiffness, damping
    bint softened, turned_down


cdef void assign(
    Mixer* mixer, const Effect* effects, int count, const sp_tip* tip, const Limits* limits
) noexcept nogil
cdef Mix mix(Mixer* mixer, const sp_tip* tip, double elapsed, const Limits* limits) noexcept nogil
