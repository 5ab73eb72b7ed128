# What other modules may use of effects.pyx.

from libc.stdint cimport int64_t

from sensepipe_plugins.haptics._fields cimport CurlGuard, Field, Shares
from sensepipe_plugins.haptics._jacobian cimport Numbers
from sensepipe_plugins.haptics._passivity cimport Monitor, Motion
from sensepipe_plugins.haptics._safety cimport Limits
from sensepipe_plugins.haptics._triggers cimport Progress, Triggers
from sensepipe_plugins.haptics._vectors cimport Vec
from sensepipe_plugins.haptics.native cimport sp_effect, sp_tip

cdef enum:
    SLOTS = 64  # twice the effects that may be asked for, as others may still be fading


cdef struct Effect:
    int64_t id, sender
    sp_effect function  # NULL for a field. For anything else, that says the sender has failed
    Numbers numbers
    Field field
    Triggers triggers
    double fade
    double until
    double recovered_at  # when its sender last came back from a failure
    double stiffness, damping  # the least that safety assumes
    bint custom, is_field
    bint eased  # it comes, changes and goes no faster than a wall does, whatever its fade


cdef struct Slot:
    Effect effect
    Numbers numbers  # the effect's, with any state that it has put there
    double faded_in
    Progress progress
    bint withdrawn, left_out
    double presence  # falls once its sender has failed, whatever its own fade
    double level  # those two together
    double share  # of its force, that the device can render stably beside the others'
    Shares shares  # in place of that, for a field
    Vec force  # the last tick's, at that share
    Vec lag  # what its force was before the effects changed, less what it became
    double lag_rate
    Monitor monitor


cdef struct Mixer:
    Slot slots[SLOTS]
    int count
    Motion motion
    double tank
    CurlGuard guard
    Vec velocity  # as it is expected to be when this tick's force acts


cdef struct Mix:
    Vec force
    Vec withheld  # what was asked for, less that
    double stiffness, damping
    double field_stiffness, field_curl  # the fields' part
    bint softened, turned_down, clipped


cdef void assign(
    Mixer* mixer, const Effect* effects, int count, const sp_tip* tip, const Limits* limits
) noexcept nogil
cdef Mix mix(Mixer* mixer, const sp_tip* tip, double elapsed, const Limits* limits) noexcept nogil
