# What other modules may use of inside.pyx.

from sensepipe_plugins.haptics._mesh cimport Shape
from sensepipe_plugins.haptics._vectors cimport Vec

cdef enum:
    MOST_CROSSINGS = 32


cdef bint is_in_solid(const Shape* shape, Vec point) noexcept nogil
cdef bint is_walled_in(const Shape* shape, Vec point, bint was_in, bint appeared) noexcept nogil
