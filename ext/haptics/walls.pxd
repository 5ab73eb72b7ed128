# cython: cdivision=True
# What other modules may use of walls.pyx.

from sensepipe_plugins.haptics._effects cimport Mix
from sensepipe_plugins.haptics._safety cimport Limits
from sensepipe_plugins.haptics._touch cimport Touch
from sensepipe_plugins.haptics._vectors cimport Vec, length, minus, same, zero

cdef extern from *:  # constants, which a .pxd can give only as C names
    const double LEAST_SLIP "0.0002"


cdef struct Ease:
    Vec lag  # what the force was, less what it has become
    double rate
    bint rising


cdef struct Wall:
    Vec force
    double stiffness
    Vec withheld  # what its own stiffness would have added
    bint softened


cdef Wall wall_from(Touch touch, Vec velocity, Mix effects, const Limits* limits) noexcept nogil
cdef void begin_ease(Ease* ease, Vec before, Vec after, double peak) noexcept nogil
cdef Vec eased(Ease* ease, Vec force) noexcept nogil


cdef inline bint has_slipped(Vec stretch, Vec last_stretch, Vec tip_step) noexcept nogil:
    """From one hollow or facet to the next, under a deep tip. A drop off an edge stays crisp."""
    cdef bint leapt = length(minus(stretch, last_stretch)) > 4 * length(tip_step) + LEAST_SLIP
    return leapt and not same(stretch, zero())
