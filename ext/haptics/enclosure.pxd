# What other modules may use of enclosure.pyx.

from sensepipe_plugins.haptics._bodies cimport Body
from sensepipe_plugins.haptics._proxy cimport Proxy

cdef void track(Proxy* proxy, Body* body) noexcept nogil
cdef void drop_untracked(Proxy* proxy) noexcept nogil
cdef void reset_tracked(Proxy* proxy) noexcept nogil
cdef bint classify(Proxy* proxy, Body* body, bint was_passable, bint appeared) noexcept nogil
