# What other modules may use of pinch.pyx.

from sensepipe_plugins.haptics._bodies cimport Body
from sensepipe_plugins.haptics._proxy cimport Proxy
from sensepipe_plugins.haptics._vectors cimport Vec

cdef void push_ball(Proxy* proxy, Body* body, Vec place, Vec outward) noexcept nogil
cdef void review_pinch(Proxy* proxy, Body* body) noexcept nogil
