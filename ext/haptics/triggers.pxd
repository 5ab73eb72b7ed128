# cython: cdivision=True
# When an effect starts and ends. Each happens once, as a force that came and went with the tip's
# place could feed a bounce for ever.

from sensepipe_plugins.haptics._vectors cimport Vec, dot, length, minus, same, zero
from sensepipe_plugins.haptics.native cimport sp_tip

cdef extern from *:  # constants, which a .pxd can give only as C names
    const double CLOCK_ROUNDING "1e-09"

cdef enum Phase:
    WAITING, ACTIVE, ENDED


cdef struct Boundary:
    # A plane has a normal. A sphere is crossed outward (1) or inward (-1). All zero is none.
    Vec position, normal
    double radius, outward


cdef struct Triggers:
    # All doubles, as Python gives a row of them.
    double starts_at, ends_at, lasts
    Boundary starts_on, ends_on


cdef struct Progress:
    Phase phase
    double started_at


cdef inline bint exists(const Boundary* boundary) noexcept nogil:
    return boundary.outward != 0 or not same(boundary.normal, zero())


cdef inline bint is_past(const Boundary* boundary, Vec position) noexcept nogil:
    cdef Vec offset = minus(position, boundary.position)
    return dot(offset, boundary.normal) + boundary.outward * (length(offset) - boundary.radius) > 0


cdef inline void follow_triggers(
    Progress* progress, const Triggers* triggers, const sp_tip* tip
) noexcept nogil:
    cdef double time = tip.time + CLOCK_ROUNDING
    if progress.phase == WAITING and time >= triggers.starts_at:
        if not exists(&triggers.starts_on):
            progress[0] = Progress(ACTIVE, max(triggers.starts_at, 0.0))
        elif is_past(&triggers.starts_on, tip.position):
            progress[0] = Progress(ACTIVE, tip.time)
    if progress.phase == ACTIVE and (
        time >= min(triggers.ends_at, progress.started_at + triggers.lasts)
        or is_past(&triggers.ends_on, tip.position)
    ):
        progress.phase = ENDED
